"""Brings labels into runs: from a user's file, or by naming a judge that stands in for people."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from t2v_eval.core import Event, RunResult, VideoResult
from t2v_eval.errors import InputError
from t2v_eval.runs.draws import Draw, blind_name
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import Import, origin_of, people_labels, read_imports, stand_in_labels
from t2v_eval.runs.labels import Label, blank_label, time_after
from t2v_eval.suites.labels import EventLabel, read_labels
from t2v_eval.utils import log

UNNAMED = "the unnamed labeller"  # of every file without a labeller column


def from_file(results: Sequence[RunResult], file: Path) -> dict[Path, Import]:
    """Read a label file as an import for each run that it has labels for. `results` has one item per run."""
    stored = [label for run in results for label in people_labels(run.folder)]
    # Stored labels may name their labeller after the file, and a corrected copy of it must replace them.
    unnamed = file.name if any(label.labeller == file.name for label in stored) else UNNAMED
    when = time_after(label.time for label in stored)
    by_run: dict[Path, dict[Hashable, Label]] = defaultdict(dict)
    for run, video, given in _match_labels(results, file):
        name, event = given.labeller or unnamed, given.index_in(video.prompt)
        key = name.casefold(), video.prompt.id, video.seed
        label = by_run[run.folder].get(key) or blank_label(name, video.prompt, video.seed, video.sha256 or "")
        label = _with_answer(label, event, video.prompt.events[event], given)
        by_run[run.folder][key] = label.model_copy(update={"source": "file", "time": when})
    imports = {}
    for run in results:
        if labels := tuple(by_run[run.folder].values()):
            origin = origin_of(file, run.folder)
            imports[run.folder] = Import(origin=origin, labels=labels, draw=_as_draw(run, labels))
    _warn_of_earlier_labels(file, imports)
    return imports


def from_judge(run: Run, result: RunResult, judge: str) -> Import:
    """Return the import that lets `judge` stand in for people in this run."""
    return Import(judge=judge, draw=_as_draw(result, stand_in_labels(run, judge)))


def _as_draw(run: RunResult, labels: Sequence[Label]) -> Draw:
    """The draw that these labels make, should the user state that it is random."""
    videos = sorted({(label.id, label.seed) for label in labels})
    return Draw(videos=tuple(videos), stories=tuple(dict.fromkeys(video.prompt.id for video in run.videos)))


def _with_answer(label: Label, index: int, event: Event, given: EventLabel) -> Label:
    """Return the label with one row's answer on the event at `index`: a yes or no, an emotion, or both."""
    knows_face = given.emotion is not None and given.emotion != "unsure"
    if knows_face and not event.emotion and not isinstance(given.done, bool):
        raise InputError(f"{given.place}: {event.text!r} is not a facial expression. Answer it with yes or no.")
    if knows_face:
        label = label.with_mark(index, event, given.emotion)
    if isinstance(given.done, bool):
        label = label.with_mark(index, event, "yes" if given.done else "no")
    if label.mark(index) is None:
        return label.with_mark(index, event, "unsure")
    return label.model_copy(update={"unsure": tuple(other for other in label.unsure if other != index)})


def _warn_of_earlier_labels(file: Path, imports: dict[Path, Import]) -> None:
    """Warn if the file overrules another unnamed labeller, or leaves labels of its earlier version in force."""
    overruled, left = set(), set()
    for folder, imported in imports.items():
        given = {(label.labeller.casefold(), label.video): label for label in imported.labels}
        for earlier in read_imports(folder).values():
            for old in earlier.labels:
                new = given.get((old.labeller.casefold(), old.video))
                if new is None and earlier.origin == imported.origin:
                    left.add((folder, old.video))
                elif (
                    new and old.labeller == UNNAMED and earlier.origin != imported.origin and _answers_differ(old, new)
                ):
                    overruled.add((folder, old.video))
    if overruled:
        log.warning(
            "%s replaces another file's labels on %d videos, since neither names a labeller. If it is a second "
            "person's, withdraw it with --withdraw, and give it again with a 'labeller' column.",
            file,
            len(overruled),
        )
    if left:
        log.warning(
            "The labels on %d videos that %s held before still count. To drop them, give it with both --withdraw and "
            "--labels.",
            len(left),
            file,
        )


def _answers_differ(old: Label, new: Label) -> bool:
    """Return whether some event has an answer in both labels, and a different one."""
    pairs = [(old.mark(event), new.mark(event)) for event in range(len(old.texts))]
    return any(before and after and before != after for before, after in pairs)


def _match_labels(results: Sequence[RunResult], file: Path) -> Iterator[tuple[RunResult, VideoResult, EventLabel]]:
    """Yield each label in the file with its run and video, found by blind name, file name or story id.

    Raises `InputError` if a label fits several videos, or if no label fits any.
    """
    index: dict[tuple[str, str], list[tuple[RunResult, VideoResult]]] = defaultdict(list)
    for run in results:
        for video in run.videos:
            index["id", video.prompt.id].append((run, video))
            index["file", video.file.name if video.file else ""].append((run, video))
            index["blind", blind_name(video.prompt, video.seed, video.sha256 or "")].append((run, video))
    labels, strays = read_labels(file), []
    # A file name identifies its video, so a model column may be a mere note. It counts if it names one of these runs.
    names_models = not {run.model for run in results}.isdisjoint(label.model for label in labels)
    folders = defaultdict(set)  # by file name, the folders in which the labels place it
    for label in labels:
        folders[_path_of(label).name].add(_path_of(label).parent)
    claimed: dict[Hashable, EventLabel] = {}
    for label in labels:
        path = _path_of(label)
        if from_sheet := index["blind", path.stem]:  # several, if runs hold the same clip
            yield from ((run, video, label) for run, video in from_sheet)
            continue
        named = index["file", path.name] if label.file else []
        fitting = [
            (run, video) for run, video in named or index["id", label.id or ""] if label.seed in (None, video.seed)
        ]
        if label.model and (names_models or not named):
            fitting = [(run, video) for run, video in fitting if run.model == label.model]
        elif len(folders[path.name]) > 1:
            fitting = [
                (run, video) for run, video in fitting if video.file and video.file.parent.name == path.parent.name
            ]
        if len(fitting) > 1:
            raise InputError(f"{label.place}: the label fits {len(fitting)} videos. Add a 'seed' or 'model' column.")
        if not fitting:
            strays.append(label)
        for run, video in fitting:
            earlier = claimed.setdefault((run.folder, video.prompt.id, video.seed), label)
            if earlier.model and label.model and earlier.model != label.model:
                raise InputError(
                    f"{label.place}: this label is for {label.model!r} and an earlier one for {earlier.model!r}, but "
                    f"both fit one video of {run.model!r}. Write the model's name as the run has it."
                )
            yield run, video, label
    if len(strays) == len(labels):
        example = f"id {results[0].videos[0].prompt.id!r} of model {results[0].model!r}"
        raise InputError(f"No label in {file} names a video of these runs, such as {example}.")
    if strays:
        log.warning(
            "%d of %d labels name no video of these runs, such as %s.", len(strays), len(labels), strays[0].place
        )


def _path_of(label: EventLabel) -> PurePosixPath:
    return PurePosixPath((label.file or "").replace("\\", "/"))
