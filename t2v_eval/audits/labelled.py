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
from t2v_eval.metrics.votes import EVEN, successful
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
    prompt: Prompt
    shown: bool
    answer: str  # as given: yes, no, an emotion, or no face

    @property
    def emotion(self) -> str | None:
        return self.answer if self.answer in EMOTIONS else None


Marks = dict[EventRef, dict[str, Mark]]  # by labeller


def collect_marks(results: Sequence[RunResult], labels: Mapping[Path, Sequence[Label]]) -> Marks:
    """The decided answers among each run's labels. `results` has one item per run."""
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
    """Measure a judge against the labellers' majority, with a threshold if one helps; on each run; and against each."""
    others = ({name: mark for name, mark in by.items() if name != results[0].judge} for by in marks.values())
    marks = {place: by for place, by in zip(marks, others, strict=True) if by}  # it may be standing in for people
    videos = {(run.folder, video.prompt.id, video.seed): video for run in results for video in run.videos}
    judged = {place: video for place in marks if (video := videos.get(place[:3])) and video.scored}
    rows = {
        place: _rated(video, place.event, shown)
        for place, video in judged.items()
        if (shown := _majority(marks[place])) is not None
    }
    if not rows:
        return None
    actions = [place for place in rows if judged[place].prompt.events[place.event].kind == "action"]
    threshold, note = None, f"No threshold: fitting needs probabilities, and {FEWEST_OF_EACH} true and false actions."
    if fitted := fit_threshold([rows[place] for place in actions]):
        before, after = (
            agreement(some)["balanced_accuracy"].value or 0 for some in ([rows[p] for p in actions], fitted[1])
        )
        note = f"Balanced accuracy on actions is {before:.2f} at 0.5, and {after:.2f} fitted with each story left out."
        if after >= before:
            threshold = fitted[0]
            rows |= dict(zip(actions, fitted[1], strict=True))

    if disputed := len(judged) - len(rows):
        note += f" {disputed} of the events are left out, since their labellers are evenly divided."

    def measured(places: Sequence[EventRef]) -> tuple[str, dict[str, Estimate]]:
        faces = [
            (judged[place].prompt.cluster, float(result.observed == mark.emotion))
            for place in places
            for mark in marks[place].values()
            if mark.emotion and (result := judged[place].events[place.event]).face
        ]
        own = [rows[place] for place in places if place in rows]
        basis = f"{len(own)} labelled events in {len({place[:3] for place in places if place in rows})} videos"
        return basis, agreement(own) | ({"same_emotion": estimate(faces)} if faces else {})

    by_run = {
        run.folder: Measurement(
            judge, *measured([place for place in judged if place.run == run.folder]), threshold, model=run.model
        )
        for run in results
    }
    found = []
    if len(labellers := _labellers(marks)) > 1:
        for name in labellers:
            own = [rows[place]._replace(truth=marks[place][name].shown) for place in rows if name in marks[place]]
            own += [
                _rated(video, place.event, marks[place][name].shown, threshold)
                for place, video in judged.items()
                if place not in rows and name in marks[place]
            ]
            found += [Measurement(judge, f"the labels of {name}", agreement(own))] if own else []
    return JudgeAgainstLabels(Measurement(judge, *measured(list(judged)), threshold, note), by_run, found)


def between_labellers(marks: Marks) -> Iterator[Measurement]:
    for first, second in combinations(_labellers(marks), 2):
        pairs = [(by[first], by[second]) for by in marks.values() if first in by and second in by]
        answers = [(one.prompt.cluster, *_comparable(one, other)) for one, other in pairs]
        figures = {
            "agreement": estimate((cluster, float(one == other)) for cluster, _, one, other in answers),
            "kappa": kappa_of_answers(answers),
            "same_emotion": estimate((cluster, float(one == other)) for cluster, face, one, other in answers if face),
        }
        if pairs:
            yield Measurement(first, f"the labels of {second}", {name: one for name, one in figures.items() if one.n})


def _comparable(one: Mark, other: Mark) -> tuple[bool, str, str]:
    """Whether both said what a face shows, and then what they said; otherwise whether they found the event shown."""
    if {one.answer, other.answer}.isdisjoint(("yes", "no")):
        return True, one.answer, other.answer
    return False, str(one.shown), str(other.shown)


def _rated(video: VideoResult, event: int, shown: bool, threshold: float | None = None) -> Rated:
    # Under the unanimous rule the least convinced vote decides.
    p = min(vote.findings[event].p for vote in successful(video.votes))
    cut = threshold if threshold is not None and video.prompt.events[event].kind == "action" else EVEN
    return Rated(video.prompt.cluster, shown, p > cut, p)


def _majority(by: dict[str, Mark]) -> bool | None:
    counts = Counter(mark.shown for mark in by.values())
    return None if counts[True] == counts[False] else counts[True] > counts[False]


def _labellers(marks: Marks) -> list[str]:
    return sorted({name for by in marks.values() for name in by}, key=str.casefold)
