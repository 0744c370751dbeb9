"""A methods paragraph for a paper, written from what the runs record."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from statistics import median
from typing import Any, NamedTuple

from t2v_eval.core import EVENTS, EXPRESSIONS, Instrument, Prompt, RunResult, Stopping, VideoFormat, digest
from t2v_eval.metrics.correction import RATES
from t2v_eval.metrics.floors import floors
from t2v_eval.metrics.paired import baselines_of
from t2v_eval.metrics.ranking import ranked_metric_of
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.leaderboards import merged_notes, method, mode_of, names, suite_of, unshared_stories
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
SIGLIP = "SigLIP 2 (Tschannen et al., 2025, arXiv 2502.14786), whose image encoder the face reader uses"


class _VoteMetadata(NamedTuple):
    """What the stored votes record: releases of this package, the models that a server named, and frame counts."""

    releases: set[str]
    served: set[str]
    frames: list[int]


def paragraphs(runs: Sequence[RunResult]) -> list[str]:
    """Return a paragraph for each way of judging, then one of the sources to cite, then one of the runs' caveats."""
    by_judging = defaultdict(list)
    for run in runs:
        judging = {part: value for part, value in method(run).items() if part not in ("suite", "mode")}
        by_judging[digest(judging)].append(run)
    texts = [" ".join(filter(None, _sentences(group))) for group in by_judging.values()]
    sources = [f"[{number}] {source.rstrip('.')}." for number, source in enumerate(_sources(runs), 1)]
    texts.append("Sources to cite: " + " ".join(sources))
    # The paragraphs have already given the videos' formats and the judge's benchmark.
    benchmarks = {str(run.benchmark) for run in runs if run.benchmark}
    caveats = [str(note) for note in merged_notes(runs, names(runs), with_formats=False) if note.text not in benchmarks]
    if caveats:
        texts.append("Caveats to weigh: " + " ".join(caveats))
    return [words.one_line(text) for text in texts]


def _sentences(runs: Sequence[RunResult]) -> Iterator[str]:
    """Yield the sentences of the paragraph on runs that were judged alike. Some may be empty."""
    models = _runs_by_model(runs)
    recorded = _vote_metadata(runs)
    releases = sorted(recorded.releases) or [version("t2v-eval")]
    yield f"We evaluated {words.series(models)} with t2v-eval {words.series(releases)}."
    for suite in dict.fromkeys(map(suite_of, runs)):
        yield _describe_suite([run for run in runs if suite_of(run) == suite])
    models_by_generation = defaultdict(list)
    for name, model_runs in models.items():
        models_by_generation[_describe_generation(model_runs)].append(name)
    for generation, model_names in models_by_generation.items():
        of_models = f" of {words.series(model_names)}" if len(model_names) < len(models) else ""
        yield f"The videos{of_models} {generation}."
    if not runs[0].instrument:
        yield "They have not been judged."
        return
    yield from _describe_judging(runs, recorded)
    yield _describe_video_counts(models)
    yield (
        "Completion is the share of a story's required events that a video shows, averaged over videos. Intervals are "
        "95% Wilson intervals at the sample size that the variance between stories is worth, with a story's seeds and "
        "twins in one cluster."
    )
    yield words.what_is_measured(runs)
    yield from _describe_implied_ranking([run for run in runs if mode_of(run) == "implied"])
    if len(models) > 1:
        yield "Models were compared on shared stories, by a paired cluster-robust t test with Holm's correction."
        yield from dict.fromkeys(_describe_stopping(run.stopping, runs) for run in runs if run.stopping)
        if runs[0].unfit and not any(run.corrected for run in runs):
            yield trust.no_winner(runs[0].unfit)
    yield from _describe_judge_error(runs)


def _describe_stopping(stopping: Stopping, runs: Sequence[RunResult]) -> str:
    """Describe the rule by which a sweep stopped early."""
    baseline = next((runs[index].model for index in baselines_of(runs)), "the baseline")
    against = f" with {baseline}" if stopping.baseline else ""
    margin = f", or an interval within {100 * stopping.margin:g} points of zero" if stopping.margin else ""
    return (
        f"Stories were taken in one random order, with a look at {stopping.metric} after "
        f"{words.series(map(str, stopping.looks))} clusters of them. A model stopped once each of its comparisons"
        f"{against} had a winner at a Bonferroni-corrected Pocock boundary{margin}. Intervals and p values are "
        "repeated ones, which hold at every look (Jennison and Turnbull, 1989)."
    )


def _describe_implied_ranking(implied: Sequence[RunResult]) -> Iterator[str]:
    """Yield the sentences on what implied runs were ranked by, and on its floors. None if that is completion."""
    metric = ranked_metric_of(implied)
    if metric == "completion":
        return
    definitions = {
        "twin_pairs": "twin pairs in which both videos show the events that tell the true belief from the false one",
        "right_inference": "videos that show the set-up and the withheld ending",
    }
    yield f"Implied runs were ranked on the share of {definitions[metric]}."
    levels = floors(video.prompt for run in implied for video in run.videos)
    floor_scores = [f"{words.percent(scores[metric])}% if it {floor.lower()}" for floor, scores in levels.items()]
    yield f"A model that draws all that it is told gets {words.series(floor_scores)}."


def _runs_by_model(runs: Sequence[RunResult]) -> dict[str, list[RunResult]]:
    """Return the runs of each model. A model that was run with several settings gets a numbered name for each."""
    by_model: dict[str, dict[str, list[RunResult]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        by_model[run.model][digest(run.generator_settings)].append(run)
    named = {}
    for model, by_settings in by_model.items():
        for number, model_runs in enumerate(by_settings.values(), 1):
            named[f"{model} (setting {number})" if len(by_settings) > 1 else model] = model_runs
    return named


def _describe_suite(runs: Sequence[RunResult]) -> str:
    """Describe the stories that these runs of one suite used: their number, events, fingerprint and modes."""
    name = suite_of(runs[0])
    by_mode: dict[str, dict[object, Prompt]] = defaultdict(dict)
    for run in runs:
        by_mode[mode_of(run)] |= {video.prompt.story_key: video.prompt for video in run.videos}
    prompts = [prompt for mode_prompts in by_mode.values() for prompt in mode_prompts.values()]
    stories: dict[object, Prompt] = {prompt.story_key: prompt for prompt in prompts}
    fingerprint = digest(sorted(((prompt.id, prompt.event_texts), prompt.text) for prompt in prompts))[:8]
    suite_size = _built_in_suite_size(name, set(stories))
    if len(stories) < suite_size:
        used = f"{len(stories):,} of its {suite_size:,} stories"
    else:
        used = words.plural(len(stories), "story", "stories")
    text = f"From the suite {name} (fingerprint {fingerprint}) we used {used}, with {_event_counts(stories.values())}."
    if implied := len(by_mode.get("implied", ())):
        text += f" The prompts of {implied:,} left the belief-driven events for the model to infer"
        if "told" in by_mode:
            were = "were also" if implied == len(stories) else "were"
            text += f"; {len(by_mode['told']):,} {were} run with every event told"
        text += "."
    if any(unshared_stories([run for run in runs if mode_of(run) == mode]) for mode in by_mode):
        text += " Not every model was scored on all of them."
    return text


def _event_counts(prompts: Iterable[Prompt]) -> str:
    """Count the prompts' events by kind, as in "12 actions and 4 facial expressions"."""
    kinds = Counter("absent" if event.absent else event.kind for prompt in prompts for event in prompt.events)
    nouns = {"action": "action", "expression": "facial expression"}
    counts = [words.plural(kinds[kind], noun) for kind, noun in nouns.items() if kinds[kind]]
    if kinds["absent"]:
        counts.append(f"{words.plural(kinds['absent'], 'event')} that must not happen")
    return words.series(counts)


def _built_in_suite_size(name: str, stories: set[object]) -> int:
    """Return the number of stories in the built-in suite of this name, or 0 if there is none that holds these."""
    if not any(suite.name == name and not suite.terms for suite in list_suites()):
        return 0
    prompts = load_suite(name).prompts
    return len(prompts) if stories <= {prompt.story_key for prompt in prompts} else 0


def _describe_generation(runs: Sequence[RunResult]) -> str:
    """Say how one model's videos were made and what format they have, in words that follow "The videos"."""
    seeds = sorted({video.seed for run in runs for video in run.videos})
    settings = runs[0].generator_settings
    if settings is None:
        text = "were made outside t2v-eval"
        if len(seeds) > 1:
            text += f", up to {len(seeds)} for each story"
    else:
        noun = "seeds" if len(seeds) > 1 else "seed"
        text = f"were generated with {noun} {words.series(map(str, seeds))}{_in_brackets(words.settings(settings))}"
    formats = [run.format for run in runs if run.format]
    return f"{text}, and last {_length_and_size(formats)}" if formats else text


def _length_and_size(formats: Sequence[VideoFormat]) -> str:
    """Describe video formats, as in "5 s at 1280x720 and 24 fps"."""
    shortest, longest = min(format.shortest for format in formats), max(format.longest for format in formats)
    if longest > 1.1 * shortest:
        length = f"{shortest:.3g} to {longest:.3g} s"
        if len(formats) == 1:
            length += f" (median {formats[0].seconds:.3g})"
    else:
        length = f"{formats[0].seconds:.3g} s"
    sizes = []
    for format in formats:
        mostly = "mostly " if format.mixed else ""
        sizes.append(f"{mostly}{format.width}x{format.height} and {format.fps:g} fps")
    return f"{length} at {' or '.join(dict.fromkeys(sizes))}"


def _in_brackets(text: str) -> str:
    """Return a space and the text in brackets, or nothing for an empty text."""
    return f" ({text})" if text else ""


def _describe_judging(runs: Sequence[RunResult], recorded: _VoteMetadata) -> Iterator[str]:
    """Yield the sentences on the judge, its votes, its threshold, the reading of faces, and optional checks."""
    first_run = runs[0]
    instrument = first_run.instrument
    assert instrument
    if instrument.protocol == "labels":
        yield "The scores rest on labels alone: an event counted as shown if most of its labellers said so."
        return
    yield _judge_sentence(instrument, recorded)
    if instrument.votes > 1:
        yield f"It cast {instrument.votes} votes on a video, and an event {VOTES[first_run.vote]}."
        has_absent_events = any(event.absent for video in first_run.videos for event in video.prompt.events)
        if first_run.vote != "mean" and has_absent_events:
            yield "An event that must not happen counted as avoided by the same rule."
    else:
        yield "It cast one vote on each video."
    calibration = first_run.calibration
    if calibration and calibration.threshold is not None:
        yield f"A vote said yes to an action above a probability of {calibration.threshold:.3g}, fitted to labels."
    if any(map(_has_faces, runs)):
        yield f"Facial expressions were read as one of seven emotions by {_face_reader(first_run)}."
    if checks := sorted({name for run in runs if run.instrument for name in run.instrument.optional}):
        yield f"We also ran the {words.series(checks)} {'checks' if len(checks) > 1 else 'check'}."


def _judge_sentence(instrument: Instrument, recorded: _VoteMetadata) -> str:
    """Name the judge and its version, its protocol and settings, and how many frames it saw."""
    versions = []
    if instrument.revision:
        versions.append(f"revision {instrument.revision}")
    if recorded.served:
        versions.append(f"served as {words.series(sorted(recorded.served))}")
    if instrument.protocol.endswith("@imported"):
        protocol = "StoryEval's protocol, as recorded in imported result files"
    else:
        protocol = f"the protocol {instrument.protocol}"
    settings = instrument.settings.get(EVENTS)
    if isinstance(settings, dict):
        protocol += _in_brackets(words.settings({key: value for key, value in settings.items() if key != "written"}))
    frames = f", seeing a median of {median(recorded.frames):g} frames of a video" if recorded.frames else ""
    return f"The judge was {instrument.judge}{_in_brackets(words.series(versions))}, under {protocol}{frames}."


def _describe_video_counts(models: dict[str, list[RunResult]]) -> str:
    """Say how many videos were scored, and why the others were not."""
    runs = [run for model_runs in models.values() for run in model_runs]
    scored, asked = sum(run.counts.get("scored", 0) for run in runs), sum(len(run.videos) for run in runs)
    if scored == asked:
        return f"All {asked:,} videos were scored." if asked > 1 else "The video was scored."
    gaps = []
    for status, description in UNSCORED.items():
        counts = {
            name: sum(video.status == status for run in model_runs for video in run.videos)
            for name, model_runs in models.items()
        }
        if total := sum(counts.values()):
            gap = f"{total:,} {description}"
            if len(models) > 1:
                gap += _in_brackets(", ".join(f"{name} {count:,}" for name, count in counts.items() if count))
            gaps.append(gap)
    treatment = "were left out" if runs[0].unscored == "skip" else "counted as 0"
    return f"Of {asked:,} videos, {scored:,} were scored. The others {treatment}: {words.series(gaps)}."


def _describe_judge_error(runs: Sequence[RunResult]) -> Iterator[str]:
    """Yield the sentences on the judge's measured error, and on the correction by labels."""
    run_names = names(runs)
    measured = [
        words.judge_error(measured_runs, calibration)
        for measured_runs, calibration in trust.calibrations(runs, run_names)
    ]
    if runs[0].benchmark:
        yield str(runs[0].benchmark)
    yield from measured
    if labelled := [(name, run) for name, run in zip(run_names, runs, strict=True) if run.corrected]:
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
        if len({run.suite for run in runs}) == 1:
            yield from trust.warnings(runs, run_names, ranked_metric_of(runs))
    elif not measured and runs[0].judge != "people":
        yield "The judge's error was not measured on these videos, and the intervals do not allow for it."


def _sources(runs: Sequence[RunResult]) -> Iterable[str]:
    """Return the works to cite, each once: the suites' sources, and the methods that were used."""
    sources = _suite_credits(runs)
    if any(run.corrected for run in runs):
        sources.append(PPI)
    with_faces = [run for run in runs if _has_faces(run)]
    if any(_expression_settings(run).get("reader", "").startswith("trained@") for run in with_faces):
        sources.append(FERPLUS)
    if any("encoder" in _expression_settings(run) for run in with_faces):
        sources.append(SIGLIP)
    return dict.fromkeys(sources)


def _suite_credits(runs: Sequence[RunResult]) -> list[str]:
    """Return the credits of the runs' benchmarks, and StoryEval's for its metric unless it is one of them.

    A run stores its credit only as text, so the opening words tell a user's own file, which has nothing to cite, and
    StoryEval from the rest. They are those of `sources/catalog.py`.
    """
    suite_credits = [run.terms for run in runs if run.terms and not run.terms.startswith("The terms of")]
    if not any(credit.startswith("StoryEval") for credit in suite_credits):
        suite_credits.append(STORYEVAL)
    return suite_credits


def _vote_metadata(runs: Sequence[RunResult]) -> _VoteMetadata:
    """Collect what the runs' successful votes record of how they were cast."""
    recorded = _VoteMetadata(releases=set(), served=set(), frames=[])
    videos = [video for run in runs for video in run.videos]
    for video in videos:
        for vote in video.votes:
            if vote.status != "scored":
                continue
            if release := vote.environment.get("t2v-eval"):
                recorded.releases.add(release)
            recorded.served.update(vote.environment.get("served_as", ()))
            if vote.frames:
                recorded.frames.append(len(vote.frames))
    return recorded


def _has_faces(run: RunResult) -> bool:
    """Return whether a face was read for any of the run's events."""
    return any(event.face for video in run.videos for event in video.events)


def _face_reader(run: RunResult) -> str:
    """Describe what read the run's faces."""
    settings = _expression_settings(run)
    reader = settings.get("reader")
    if not reader:
        return "the judge"
    if not reader.startswith("trained@"):
        return f"a plug-in ({reader})"
    if "encoder" in settings:
        return f"a classifier trained on FER+ over features of SigLIP 2 ({reader}), with the judge as a fallback"
    return f"a network trained on FER+ ({reader}), with the judge as a fallback"


def _expression_settings(run: RunResult) -> dict[str, Any]:
    return run.instrument.settings.get(EXPRESSIONS, {}) if run.instrument else {}
