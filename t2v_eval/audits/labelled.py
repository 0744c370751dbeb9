"""A judge against labels, and labellers against each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from t2v_eval.audits.measurement import Measurement
from t2v_eval.core import EMOTIONS, Estimate, Prompt, RunResult, VideoResult
from t2v_eval.metrics.agreement import FEWEST_OF_EACH, Rated, agreement, fit_threshold, kappa_of_answers
from t2v_eval.metrics.intervals import estimate
from t2v_eval.metrics.votes import DEFAULT_THRESHOLD, successful
from t2v_eval.runs.label_results import answers_by_video
from t2v_eval.runs.labels import Label


class EventRef(NamedTuple):
    """One event of one video."""

    run: Path
    id: str
    seed: int
    event: int


@dataclass(frozen=True)
class Mark:
    """One labeller's answer on one event."""

    prompt: Prompt
    shown: bool
    answer: str  # as given: yes, no, an emotion, or no face

    @property
    def emotion(self) -> str | None:
        return self.answer if self.answer in EMOTIONS else None


Marks = dict[EventRef, dict[str, Mark]]  # by labeller


def collect_marks(results: Sequence[RunResult], labels: Mapping[Path, Sequence[Label]]) -> Marks:
    """Return each labeller's answer on each event that they decided. `results` has one item per run."""
    marks: Marks = defaultdict(dict)
    names: dict[str, str] = {}
    for run in results:
        prompts = {video.prompt.id: video.prompt for video in run.videos}
        for (story, seed), labellers in answers_by_video(labels[run.folder], run.videos).items():
            for answers in labellers:
                name = names.setdefault(answers.labeller.casefold(), answers.labeller)
                for event, (mark, shown) in enumerate(zip(answers.marks, answers.shown, strict=True)):
                    if shown is not None:
                        marks[EventRef(run.folder, story, seed, event)][name] = Mark(
                            prompts[story], shown, mark or "yes"
                        )
    return marks


class JudgeAgainstLabels(NamedTuple):
    overall: Measurement
    by_run: dict[Path, Measurement]  # under the same threshold
    by_labeller: list[Measurement]


def against_labels(judge: str, results: Sequence[RunResult], marks: Marks) -> JudgeAgainstLabels | None:
    """Measure a judge against the labellers' majority, overall and on each run, and against each labeller.

    A threshold is fitted and used if it helps. Returns None if no scored video has a decided label.
    """
    marks = _without_labeller(marks, results[0].judge)  # the judge may be standing in for people
    videos = {(run.folder, video.prompt.id, video.seed): video for run in results for video in run.videos}
    judged: dict[EventRef, VideoResult] = {}
    rows: dict[EventRef, Rated] = {}
    for ref, by_labeller in marks.items():
        video = videos.get((ref.run, ref.id, ref.seed))
        if video and video.scored:
            judged[ref] = video
            if (shown := _majority(by_labeller)) is not None:
                rows[ref] = _rated(video, ref.event, shown)
    if not rows:
        return None

    actions = {ref: row for ref, row in rows.items() if judged[ref].prompt.events[ref.event].kind == "action"}
    threshold, refitted, note = _fit_if_it_helps(list(actions.values()))
    rows |= dict(zip(actions, refitted, strict=True))
    if disputed := len(judged) - len(rows):
        note += f" {disputed} of the events are left out, since their labellers are evenly divided."

    by_run = {}
    for run in results:
        in_run = {ref: video for ref, video in judged.items() if ref.run == run.folder}
        basis, figures = _against_majority(in_run, rows, marks)
        by_run[run.folder] = Measurement(judge, basis, figures, threshold, model=run.model)
    basis, figures = _against_majority(judged, rows, marks)
    overall = Measurement(judge, basis, figures, threshold, note)
    return JudgeAgainstLabels(overall, by_run, _against_each_labeller(judge, judged, rows, marks, threshold))


def _without_labeller(marks: Marks, name: str | None) -> Marks:
    """Return the marks without this labeller's, dropping events that nobody else has labelled."""
    remaining = {}
    for ref, by_labeller in marks.items():
        if others := {labeller: mark for labeller, mark in by_labeller.items() if labeller != name}:
            remaining[ref] = others
    return remaining


def _fit_if_it_helps(actions: list[Rated]) -> tuple[float | None, list[Rated], str]:
    """Fit a threshold, and return it with the rows as it decides them and a note.

    If none can be fitted, or it lowers cross-validated accuracy, return None and the rows as they are.
    """
    fitted = fit_threshold(actions)
    if fitted is None:
        return None, actions, f"No threshold: fitting needs probabilities, and {FEWEST_OF_EACH} true and false actions."
    threshold, refitted = fitted
    before = agreement(actions)["balanced_accuracy"].value or 0
    after = agreement(refitted)["balanced_accuracy"].value or 0
    note = f"Balanced accuracy on actions is {before:.2f} at 0.5, and {after:.2f} fitted with each story left out."
    return (threshold, refitted, note) if after >= before else (None, actions, note)


def _against_majority(
    judged: Mapping[EventRef, VideoResult], rows: Mapping[EventRef, Rated], marks: Marks
) -> tuple[str, dict[str, Estimate]]:
    """Return a phrase that counts the `judged` events with a majority, and the judge's agreement figures on them."""
    decided = [ref for ref in judged if ref in rows]
    figures = agreement([rows[ref] for ref in decided])
    same_emotion = []
    for ref, video in judged.items():
        for mark in marks[ref].values():
            if mark.emotion and video.events[ref.event].face:
                same_emotion.append((video.prompt.cluster, float(video.events[ref.event].observed == mark.emotion)))
    if same_emotion:
        figures["same_emotion"] = estimate(same_emotion)
    videos = {(ref.run, ref.id, ref.seed) for ref in decided}
    return f"{len(decided)} labelled events in {len(videos)} videos", figures


def _against_each_labeller(
    judge: str,
    judged: Mapping[EventRef, VideoResult],
    rows: Mapping[EventRef, Rated],
    marks: Marks,
    threshold: float | None,
) -> list[Measurement]:
    """Measure the judge against each labeller alone, including events with no majority. Empty for one labeller."""
    labellers = _labellers(marks)
    if len(labellers) < 2:
        return []
    measurements = []
    for name in labellers:
        rated = [row._replace(truth=marks[ref][name].shown) for ref, row in rows.items() if name in marks[ref]]
        for ref, video in judged.items():
            if ref not in rows and name in marks[ref]:
                rated.append(_rated(video, ref.event, marks[ref][name].shown, threshold))
        if rated:
            measurements.append(Measurement(judge, f"the labels of {name}", agreement(rated)))
    return measurements


def between_labellers(marks: Marks) -> Iterator[Measurement]:
    """Yield how well every two labellers agree on the events that both have labelled."""
    for first, second in combinations(_labellers(marks), 2):
        pairs = [
            (by_labeller[first], by_labeller[second])
            for by_labeller in marks.values()
            if first in by_labeller and second in by_labeller
        ]
        answers = [(ours.prompt.cluster, *_comparable(ours, theirs)) for ours, theirs in pairs]
        figures = {
            "agreement": estimate((cluster, float(ours == theirs)) for cluster, _, ours, theirs in answers),
            "kappa": kappa_of_answers(answers),
            "same_emotion": estimate(
                (cluster, float(ours == theirs)) for cluster, face, ours, theirs in answers if face
            ),
        }
        if pairs:
            yield Measurement(
                first, f"the labels of {second}", {name: figure for name, figure in figures.items() if figure.n}
            )


def _comparable(first: Mark, second: Mark) -> tuple[bool, str, str]:
    """Return (True, both answers) if both marks say what a face shows, and else (False, whether each is shown)."""
    if {first.answer, second.answer}.isdisjoint(("yes", "no")):
        return True, first.answer, second.answer
    return False, str(first.shown), str(second.shown)


def _rated(video: VideoResult, event: int, shown: bool, threshold: float | None = None) -> Rated:
    """Pair an event's label, `shown`, with the judge's probability and its yes or no at the threshold."""
    # Under the unanimous rule the least convinced vote decides.
    p = min(vote.findings[event].p for vote in successful(video.votes))
    cut = threshold if threshold is not None and video.prompt.events[event].kind == "action" else DEFAULT_THRESHOLD
    return Rated(video.prompt.cluster, shown, p > cut, p)


def _majority(by_labeller: dict[str, Mark]) -> bool | None:
    """Return whether most labellers say that the event is shown, or None for a tie."""
    counts = Counter(mark.shown for mark in by_labeller.values())
    return None if counts[True] == counts[False] else counts[True] > counts[False]


def _labellers(marks: Marks) -> list[str]:
    return sorted({name for by_labeller in marks.values() for name in by_labeller}, key=str.casefold)
