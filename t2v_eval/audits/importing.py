"""Labels from outside the labelling page: a user's file, or a stronger judge's verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from t2v_eval.core import RunResult, VideoResult
from t2v_eval.errors import InputError
from t2v_eval.runs.labels import Label, blank_label
from t2v_eval.suites.labels import EventLabel, read_labels
from t2v_eval.utils import log


def from_file(results: Sequence[RunResult], file: Path, at_random: bool) -> dict[Path, list[Label]]:
    """The file's labels, by run. `results` has one item per run."""
    found: dict[Path, dict[object, Label]] = defaultdict(dict)
    for run, video, given in _matched(results, file):
        name, event = given.labeller or file.name, given.index_in(video.prompt)
        key = name, video.prompt.id, video.seed
        label = found[run.folder].get(key) or blank_label(name, video.prompt, video.seed, video.sha256 or "")
        shown = list(label.shown)
        shown[event] = given.emotion in video.prompt.events[event].emotions if given.done is None else given.done
        observed = label.observed | ({event: given.emotion} if given.emotion else {})
        changed = {"shown": tuple(shown), "observed": observed, "source": "file", "at_random": at_random}
        found[run.folder][key] = label.model_copy(update=changed)
    return {run.folder: list(found[run.folder].values()) for run in results}


def from_judge(result: RunResult) -> list[Label]:
    """A judge's verdicts as labels."""
    return [
        blank_label(str(result.judge), video.prompt, video.seed, video.sha256 or "").model_copy(
            update={
                "shown": tuple(one.done for one in video.events),
                "observed": {one.index: one.observed for one in video.events if one.face and not one.event.absent},
                "source": "judge",
            }
        )
        for video in result.videos
        if video.scored
    ]


def _matched(results: Sequence[RunResult], file: Path) -> Iterator[tuple[RunResult, VideoResult, EventLabel]]:
    index: dict[tuple[str, str], list[tuple[RunResult, VideoResult]]] = defaultdict(list)
    for run in results:
        for video in run.videos:
            index["id", video.prompt.id].append((run, video))
            index["file", video.file.name if video.file else ""].append((run, video))
    labels, strays = read_labels(file), []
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
        yield from ((run, video, label) for run, video in fitting)
    if len(strays) == len(labels):
        example = f"id {results[0].videos[0].prompt.id!r} of model {results[0].model!r}"
        raise InputError(f"No label in {file} names a video of these runs, such as {example}.")
    if strays:
        log.warning(
            "%d of %d labels name no video of these runs, such as %s.", len(strays), len(labels), strays[0].place
        )
