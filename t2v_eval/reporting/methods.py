"""A methods paragraph for a paper, written from what the runs record."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from statistics import median
from typing import NamedTuple

from t2v_eval.core import EVENTS, EXPRESSIONS, Prompt, RunResult, Stopping, digest
from t2v_eval.metrics.correction import RATES
from t2v_eval.metrics.floors import floors
from t2v_eval.metrics.ranking import ranked_metric_of
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.leaderboards import held_notes, method, mode_of, names, suite_of, unshared
from t2v_eval.suites.load import list_suites, load_suite

UNSCORED = {
    "missing": "missing or not judged",
    "unreadable": "unreadable",
    "refused": "refused by the generator",
    "judge_refused": "refused by the judge",
    "failed": "lost to errors",
}
VOTES = {
    "unanimous": "counted as shown if every successful vote said so",
    "majority": "counted as shown if more than half of the successful votes said so",
    "mean": "counted by its share of yes votes",
}
STORYEVAL = "StoryEval (Wang et al., CVPR 2025, arXiv 2412.16211), for the completion rate"
PPI = "PPI++ (Angelopoulos, Duchi and Zrnic, 2023, arXiv 2311.01453), for the correction by labels"
FERPLUS = "FER+ (Barsoum, Zhang, Canton Ferrer and Zhang, 2016), on which the face reader was trained"


class _Recorded(NamedTuple):
    """What the votes say of how they were cast."""

    releases: set[str]
    served: set[str]
    frames: list[int]


def paragraphs(runs: Sequence[RunResult]) -> list[str]:
    """A paragraph for each way of judging, then the sources to cite, then the runs' caveats."""
    groups = defaultdict(list)
    for run in runs:
        groups[digest({part: own for part, own in method(run).items() if part not in ("suite", "mode")})].append(run)
    found = [" ".join(filter(None, _sentences(own))) for own in groups.values()]
    found.append("Sources to cite: " + " ".join(f"[{n}] {one.rstrip('.')}." for n, one in enumerate(_sources(runs), 1)))
    notes = [(whose, note) for whose, note in held_notes(runs, names(runs)) if not note.startswith("Videos of ")]
    notes = [(whose, note) for whose, note in notes if note not in {str(run.benchmark) for run in runs}]
    caveats = [f"{whose}: {note}" if whose else note for whose, note in notes]
    return [words.one_line(one) for one in found + ["Caveats to weigh: " + " ".join(caveats)] * bool(caveats)]


def _sentences(runs: Sequence[RunResult]) -> Iterator[str]:
    models = _models(runs)
    recorded = _recorded(runs)
    releases = sorted(recorded.releases) or [version("t2v-eval")]
    suites = [_suite([run for run in runs if suite_of(run) == name]) for name in dict.fromkeys(map(suite_of, runs))]
    yield f"We evaluated {words.series(models)} with t2v-eval {words.series(releases)}."
    yield from suites
    made = defaultdict(list)
    for name, own in models.items():
        made[_generation(own)].append(name)
    for how, who in made.items():
        yield f"The videos{f' of {words.series(who)}' * (len(who) < len(models))} {how}."
    if not runs[0].instrument:
        yield "They have not been judged."
        return
    yield from _judging(runs, recorded)
    yield _counts(models)
    yield (
        "Completion is the share of a story's required events that a video shows, averaged over videos. Intervals are "
        "95% Wilson intervals at the sample size that the variance between stories is worth, with a story's seeds and "
        "twins in one cluster."
    )
    yield words.what_is_measured(runs)
    yield from _inference([run for run in runs if mode_of(run) == "implied"])
    if len(models) > 1:
        yield "Models were compared on shared stories, by a paired cluster-robust t test with Holm's correction."
        yield from dict.fromkeys(_stopping(run.stopping, runs) for run in runs if run.stopping)
        if runs[0].unfit and not any(run.corrected for run in runs):
            yield trust.no_winner(runs[0].unfit)
    yield from _error(runs)


def _stopping(stopping: Stopping, runs: Sequence[RunResult]) -> str:
    baseline = next((run.model for run in runs if run.folder.name == stopping.baseline), None)
    against = f" with {baseline}" if baseline else ""
    margin = f", or an interval within {100 * stopping.margin:g} points of zero" if stopping.margin else ""
    return (
        f"Stories were taken in one random order, with a look at {stopping.metric} after "
        f"{words.series(map(str, stopping.looks))} clusters of them. A model stopped once each of its comparisons"
        f"{against} had a winner at a Bonferroni-corrected Pocock boundary{margin}. Intervals and p values are "
        "repeated ones, which hold at every look (Jennison and Turnbull, 1989)."
    )


def _inference(implied: Sequence[RunResult]) -> Iterator[str]:
    metric = ranked_metric_of(implied)
    if metric == "completion":
        return
    scored = {
        "twin_pairs": "twin pairs in which both videos show the events that tell the true belief from the false one",
        "right_inference": "videos that show the set-up and the withheld ending",
    }
    yield f"Implied runs were ranked on the share of {scored[metric]}."
    levels = floors(video.prompt for run in implied for video in run.videos)
    said = [f"{words.percent(own[metric])}% if it {floor.lower()}" for floor, own in levels.items()]
    yield f"A model that draws all that it is told gets {words.series(said)}."


def _models(runs: Sequence[RunResult]) -> dict[str, list[RunResult]]:
    """The runs of each model. Namesakes with other settings are numbered."""
    found: dict[str, dict[str, list[RunResult]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        found[run.model][digest(run.generator_settings)].append(run)
    return {
        model + f" (setting {number})" * (len(ways) > 1): own
        for model, ways in found.items()
        for number, own in enumerate(ways.values(), 1)
    }


def _suite(runs: Sequence[RunResult]) -> str:
    name = suite_of(runs[0])
    by_mode: dict[str, dict[object, Prompt]] = defaultdict(dict)
    for run in runs:
        by_mode[mode_of(run)] |= {video.prompt.story_key: video.prompt for video in run.videos}
    stories = {key: prompt for own in by_mode.values() for key, prompt in own.items()}
    events = [event for prompt in stories.values() for event in prompt.events]
    kinds = Counter("absent" if event.absent else event.kind for event in events)
    titles = {"action": "action", "expression": "facial expression"}
    held = [words.plural(kinds[kind], title) for kind, title in titles.items() if kinds[kind]]
    held += [f"{words.plural(kinds['absent'], 'event')} that must not happen"] * bool(kinds["absent"])
    size = _size(name, set(stories))
    texts = sorted(
        ((prompt.id, prompt.event_texts), prompt.text) for own in by_mode.values() for prompt in own.values()
    )
    count = words.plural(len(stories), "story", "stories")
    text = (
        f"From the suite {name} (fingerprint {digest(texts)[:8]}) we used "
        f"{f'{len(stories):,} of its {size:,} stories' if len(stories) < size else count}, with {words.series(held)}."
    )
    if implied := len(by_mode.get("implied", ())):
        told = f"; {len(by_mode['told']):,} were also run with every event told" if "told" in by_mode else ""
        told = told if implied == len(stories) else told.replace(" also", "")
        text += f" The prompts of {implied:,} left the belief-driven events for the model to infer{told}."
    for mode in by_mode:
        if unshared([run for run in runs if mode_of(run) == mode]):
            return f"{text} Not every model was scored on all of them."
    return text


def _size(name: str, stories: set[object]) -> int:
    """The size of the built-in suite that holds these stories. 0 for any other suite."""
    if not any(one.name == name and not one.terms for one in list_suites()):
        return 0
    prompts = load_suite(name).prompts
    return len(prompts) if stories <= {prompt.story_key for prompt in prompts} else 0


def _generation(runs: Sequence[RunResult]) -> str:
    seeds = sorted({video.seed for run in runs for video in run.videos})
    if (settings := runs[0].generator_settings) is None:
        how = "were made outside t2v-eval" + f", up to {len(seeds)} for each story" * (len(seeds) > 1)
    else:
        how = f"were generated with seed{'s' * (len(seeds) > 1)} {words.series(map(str, seeds))}"
        how += f" ({words.settings(settings)})" * bool(words.settings(settings))
    if not (formats := [run.format for run in runs if run.format]):
        return how
    shortest, longest = min(one.shortest for one in formats), max(one.longest for one in formats)
    length = f"{shortest:.3g} to {longest:.3g} s" if longest > 1.1 * shortest else f"{formats[0].seconds:.3g} s"
    length += f" (median {formats[0].seconds:.3g})" * (len(formats) == 1 and longest > 1.1 * shortest)
    shapes = dict.fromkeys(f"{'mostly ' * one.mixed}{one.width}x{one.height} and {one.fps:g} fps" for one in formats)
    return f"{how}, and last {length} at {' or '.join(shapes)}"


def _judging(runs: Sequence[RunResult], recorded: _Recorded) -> Iterator[str]:
    tool, served, frames = runs[0].instrument, sorted(recorded.served), recorded.frames
    assert tool
    if tool.protocol == "labels":
        yield "The scores rest on labels alone: an event counted as shown if most of its labellers said so."
        return
    about = [f"revision {tool.revision}"] * bool(tool.revision) + [f"served as {words.series(served)}"] * bool(served)
    saw = f", seeing a median of {median(frames):g} frames of a video" if frames else ""
    protocol = f"the protocol {tool.protocol}"
    if tool.protocol.endswith("@imported"):
        protocol = "StoryEval's protocol, as recorded in imported result files"
    own = tool.settings.get(EVENTS)
    own = {key: value for key, value in own.items() if key != "written"} if isinstance(own, dict) else {}
    protocol += f" ({words.settings(own)})" * bool(words.settings(own))
    yield f"The judge was {tool.judge}{f' ({words.series(about)})' * bool(about)}, under {protocol}{saw}."
    if tool.votes > 1:
        yield f"It cast {tool.votes} votes on a video, and an event {VOTES[runs[0].vote]}."
        if runs[0].vote != "mean" and any(event.absent for video in runs[0].videos for event in video.prompt.events):
            yield "An event that must not happen counted as avoided by the same rule."
    else:
        yield "It cast one vote on each video."
    if (fitted := runs[0].calibration) and fitted.threshold is not None:
        yield f"A vote said yes to an action above a probability of {fitted.threshold:.3g}, fitted to labels."
    if _has_faces(runs):
        reader = _trained_reader(runs)
        who = f"a network trained on FER+ ({reader}), with the judge as a fallback" if reader else "the judge"
        yield f"Facial expressions were read as one of seven emotions by {who}."
    if checks := sorted({name for run in runs if run.instrument for name in run.instrument.optional}):
        yield f"We also ran the {words.series(checks)} check{'s' * (len(checks) > 1)}."


def _counts(models: dict[str, list[RunResult]]) -> str:
    runs = [run for own in models.values() for run in own]
    scored, asked = sum(run.counts.get("scored", 0) for run in runs), sum(len(run.videos) for run in runs)
    if scored == asked:
        return f"All {asked:,} videos were scored." if asked > 1 else "The video was scored."
    gaps = []
    for status, said in UNSCORED.items():
        each = {
            name: sum(video.status == status for run in own for video in run.videos) for name, own in models.items()
        }
        whose = ", ".join(f"{name} {count:,}" for name, count in each.items() if count)
        gaps += [f"{sum(each.values()):,} {said}" + f" ({whose})" * (len(models) > 1)] * bool(whose)
    fate = "were left out" if runs[0].unscored == "skip" else "counted as 0"
    return f"Of {asked:,} videos, {scored:,} were scored. The others {fate}: {words.series(gaps)}."


def _error(runs: Sequence[RunResult]) -> Iterator[str]:
    titles = names(runs)
    measured = [words.judge_error(*one) for one in trust.calibrations(runs, titles)]
    if runs[0].benchmark:
        yield str(runs[0].benchmark)
    yield from measured
    if labelled := [(name, run) for name, run in zip(titles, runs, strict=True) if run.corrected]:
        count = sum(bool(video.labels) for _, run in labelled for video in run.videos)
        yield (
            f"Corrected scores use labels on {words.plural(count, 'video')}, taken as a random sample, with "
            "prediction-powered inference (PPI++) clustered by story."
        )
        rates = [
            f"{' and '.join(words.with_interval(run.errors.get(rate)) for rate in RATES)} on {name}"
            for name, run in labelled
            if not (run.calibration and RATES.keys() <= run.calibration.figures.keys())
        ]
        if rates:
            yield f"Against those labels, the judge's false-yes and false-no rates in per cent were {'; '.join(rates)}."
        yield from trust.warnings(runs, titles, ranked_metric_of(runs)) if len({run.suite for run in runs}) == 1 else ()
    elif not measured and runs[0].judge != "people":
        yield "The judge's error was not measured on these videos, and the intervals do not allow for it."


def _sources(runs: Sequence[RunResult]) -> Iterable[str]:
    found = [run.terms for run in runs if run.terms and not run.terms.startswith("The terms of")]
    found += [STORYEVAL] * (not any(terms.startswith("StoryEval") for terms in found))
    found += [PPI] * any(run.corrected for run in runs)
    return dict.fromkeys(found + [FERPLUS] * any(_has_faces([run]) and _trained_reader([run]) != "" for run in runs))


def _recorded(runs: Sequence[RunResult]) -> _Recorded:
    found = _Recorded(set(), set(), [])
    for vote in (vote for run in runs for video in run.videos for vote in video.votes if vote.status == "scored"):
        found.releases.update(filter(None, [vote.environment.get("t2v-eval")]))
        found.served.update(vote.environment.get("served_as", ()))
        found.frames.extend([len(vote.frames)] * bool(vote.frames))
    return found


def _has_faces(runs: Sequence[RunResult]) -> bool:
    return any(one.face for run in runs for video in run.videos for one in video.events)


def _trained_reader(runs: Sequence[RunResult]) -> str:
    tool = runs[0].instrument
    return str(tool.settings.get(EXPRESSIONS, {}).get("reader", "")) if tool else ""
