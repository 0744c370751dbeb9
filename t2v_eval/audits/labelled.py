"""A judge against labels, and labellers against each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from t2v_eval.audits.measurement import Measurement
from t2v_eval.core import Emotion, Prompt, RunResult, VideoResult
from t2v_eval.errors import InputError
from t2v_eval.metrics.agreement import FEWEST_OF_EACH, Rated, agreement, fit_threshold, kappa
from t2v_eval.metrics.intervals import estimate
from t2v_eval.metrics.votes import EVEN, successful
from t2v_eval.runs.labels import read_labels
from t2v_eval.suites import labels as label_files
from t2v_eval.utils import log


class EventRef(NamedTuple):
    """One event of one video."""

    run: Path
    id: str
    seed: int
    event: int


@dataclass(frozen=True)
class Mark:
    labeller: str
    prompt: Prompt
    shown: bool
    emotion: Emotion | None = None


Marks = dict[EventRef, dict[str, Mark]]


def collect_marks(results: Sequence[RunResult], file: Path | None) -> Marks:
    """The labels kept in the runs, and those of a file. `results` has one item per run."""
    marks: Marks = defaultdict(dict)
    for place, mark in (*_stored(results), *(_from_file(results, file) if file else ())):
        marks[place][mark.labeller] = mark
    return marks


def against_labels(judge: str, results: Sequence[RunResult], marks: Marks) -> list[Measurement]:
    """Measure a judge against the labellers' majority, with a threshold if one helps; then against each."""
    videos = {(run.folder, video.prompt.id, video.seed): video for run in results for video in run.videos}
    judged = {place: video for place in marks if (video := videos.get(place[:3])) and video.scored}
    rows = {
        place: _rated(video, place.event, shown)
        for place, video in judged.items()
        if (shown := _majority(marks[place])) is not None
    }
    if not rows:
        return []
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
    figures = agreement(list(rows.values()))
    faces = [
        (video.prompt.cluster, float(video.events[place.event].observed == mark.emotion))
        for place, video in judged.items()
        for mark in marks[place].values()
        if mark.emotion and video.events[place.event].face
    ]
    figures |= {"same_emotion": estimate(faces)} if faces else {}
    basis = f"{len(rows)} labelled events in {len({place[:3] for place in rows})} videos"
    found = [Measurement(judge, basis, figures, threshold, note)]
    if len(labellers := _labellers(marks)) > 1:
        for name in labellers:
            own = [rows[place]._replace(truth=marks[place][name].shown) for place in rows if name in marks[place]]
            own += [
                _rated(video, place.event, marks[place][name].shown, threshold)
                for place, video in judged.items()
                if place not in rows and name in marks[place]
            ]
            found += [Measurement(judge, f"the labels of {name}", agreement(own))] if own else []
    return found


def between_labellers(marks: Marks) -> Iterator[Measurement]:
    for first, second in combinations(_labellers(marks), 2):
        pairs = [(by[first], by[second]) for by in marks.values() if first in by and second in by]
        rows = [Rated(one.prompt.cluster, one.shown, other.shown, other.shown) for one, other in pairs]
        figures = {
            "agreement": estimate((row.cluster, float(row.truth == row.said)) for row in rows),
            "kappa": kappa(rows),
        }
        if rows:
            yield Measurement(first, f"the labels of {second}", {name: one for name, one in figures.items() if one.n})


def _rated(video: VideoResult, event: int, shown: bool, threshold: float | None = None) -> Rated:
    # Under the unanimous rule the least convinced vote decides.
    p = min(vote.findings[event].p for vote in successful(video.votes))
    cut = threshold if threshold is not None and video.prompt.events[event].kind == "action" else EVEN
    return Rated(video.prompt.cluster, shown, p > cut, p)


def _majority(by: dict[str, Mark]) -> bool | None:
    counts = Counter(mark.shown for mark in by.values())
    return None if counts[True] == counts[False] else counts[True] > counts[False]


def _labellers(marks: Marks) -> list[str]:
    return sorted({name for by in marks.values() for name in by})


def _stored(results: Sequence[RunResult]) -> Iterator[tuple[EventRef, Mark]]:
    for run in results:
        videos = {(video.prompt.id, video.seed): video for video in run.videos}
        for label in read_labels(run.folder):
            if (video := videos.get((label.id, label.seed))) and label.applies_to(video):
                for event, shown in enumerate(label.shown):
                    if shown is not None:
                        mark = Mark(label.labeller, video.prompt, shown, label.observed.get(event))
                        yield EventRef(run.folder, label.id, label.seed, event), mark


def _from_file(results: Sequence[RunResult], file: Path) -> Iterator[tuple[EventRef, Mark]]:
    index: dict[tuple[str, str], list[tuple[RunResult, VideoResult]]] = defaultdict(list)
    for run in results:
        for video in run.videos:
            index["id", video.prompt.id].append((run, video))
            index["file", video.file.name if video.file else ""].append((run, video))
    labels, strays = label_files.read_labels(file), []
    models = {run.model for run in results}
    for label in labels:
        named = index["file", PurePosixPath(label.file.replace("\\", "/")).name] if label.file else []
        # A file names its video outright, and a model column may then only say what made it.
        by_model = label.model in models or not named
        fitting = [
            (run, video)
            for run, video in named or index["id", label.id or ""]
            if label.seed in (None, video.seed) and (not by_model or label.model in (None, run.model))
        ]
        if len(fitting) > 1:
            raise InputError(f"{label.place}: the label fits {len(fitting)} videos. Add a 'seed' or 'model' column.")
        strays += [] if fitting else [label]
        for run, video in fitting:
            event = label.index_in(video.prompt)
            shown = label.emotion in video.prompt.events[event].emotions if label.done is None else label.done
            mark = Mark(label.labeller or file.name, video.prompt, shown, label.emotion)
            yield EventRef(run.folder, video.prompt.id, video.seed, event), mark
    if len(strays) == len(labels):
        example = f"id {results[0].videos[0].prompt.id!r} of model {results[0].model!r}"
        raise InputError(f"No label in {file} names a video of these runs, such as {example}.")
    if strays:
        log.warning(
            "%d of %d labels name no video of these runs, such as %s.", len(strays), len(labels), strays[0].place
        )
