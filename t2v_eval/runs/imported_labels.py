"""Labels from outside the page: users' files, and judges that stand in for people."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from t2v_eval.core import Instrument, Record, digest
from t2v_eval.metrics.votes import count_votes
from t2v_eval.runs.draws import Draw
from t2v_eval.runs.folder import Run
from t2v_eval.runs.labels import Label, blank_label, page_labels, time_after
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.utils.files import path_as_text, slug


class Import(Record):
    """What one `audit` command was given from one file, or the name of one judge."""

    origin: str = ""  # the file's path from the run's folder
    judge: str = ""
    labels: tuple[Label, ...] = ()  # of a file
    draw: Draw | None = None  # if the user has stated that its videos were drawn at random
    not_random: bool = False  # the user has taken back any such statement about earlier imports from here
    time: int = 0

    @property
    def stand_in(self) -> str:
        """The name of the judge that stands in, or "". Old records have it only in copied verdicts, now unused."""
        return self.judge or next((label.labeller for label in self.labels if label.source == "judge"), "")

    @property
    def content(self) -> object:
        """The judge, or the labels without their times, for telling whether two imports give the same labels."""
        return self.stand_in, [label.model_copy(update={"time": 0}) for label in self.labels]


def origin_of(file: Path, folder: Path) -> str:
    """Return the path of a label file relative to the run's folder, as it is stored."""
    return path_as_text(Path(os.path.relpath(file.resolve(), folder.resolve())))


def read_imports(folder: Path) -> dict[Path, Import]:
    """Return the run's imports by file, oldest first. A withdrawn one is skipped even if it is copied back."""
    imports = {}
    for file in sorted(folder.glob("labels/imported/[!.]*.json")):
        if not _withdrawn_path(file).exists() and (imported := read_record(file, Import)):
            imports[file] = imported
    return dict(sorted(imports.items(), key=lambda pair: pair[1].time))


def add_import(folder: Path, imported: Import, at_random: bool | None) -> None:
    """Store an import. One that only repeats the last import from the same file keeps that import's place in time.

    `at_random` says whether its videos were drawn at random. With None, an earlier statement about them holds.
    """
    imports = read_imports(folder)
    times = [earlier.time for earlier in imports.values()] + [label.time for label in page_labels(folder)]
    when, drawn = time_after(times), imported.draw if at_random else None
    same_source = [file for file, earlier in imports.items() if _have_one_source(earlier, imported, folder)]
    repeated = [file for file in same_source[-1:] if imports[file].content == imported.content]
    labels = tuple(label.model_copy(update={"time": when}) for label in imported.labels)
    not_random = at_random is False
    for file in repeated:
        labels = imports[file].labels
        if at_random is None:
            drawn, not_random = imports[file].draw, imports[file].not_random
    record = imported.model_copy(update={"labels": labels, "draw": drawn, "not_random": not_random, "time": when})
    name = slug(PurePath(record.origin).name or record.judge)
    write_record(folder / "labels" / "imported" / f"{name}-{digest(record)[:16]}.json", record)
    withdraw_records(repeated)


def _have_one_source(earlier: Import, later: Import, folder: Path) -> bool:
    """Return whether two imports are from the same judge or the same file, even if the run has moved between them."""
    if earlier.stand_in or later.stand_in:
        return earlier.stand_in == later.stand_in
    if earlier.origin == later.origin:
        return True
    ending = tuple(part for part in PurePath(earlier.origin).parts if part != "..")
    path = (folder.resolve() / later.origin).resolve()
    return bool(ending) and path.parts[-len(ending) :] == ending and not (folder / earlier.origin).exists()


def stated_draws(folder: Path) -> list[Draw]:
    """Return the draws that the user has stated to be random, and has not taken back since."""
    stated: list[Import] = []
    for imported in read_imports(folder).values():
        if imported.not_random:
            stated = [earlier for earlier in stated if not _have_one_source(earlier, imported, folder)]
        stated.append(imported)
    return [imported.draw for imported in stated if imported.draw]


def imports_named(folder: Path, name: str) -> list[Path]:
    """Return the files of the imports from this judge or label file. One that is gone needs no folder."""
    imports, bare_name = read_imports(folder), Path(name).name
    as_file = Import(origin=origin_of(Path(name), folder))
    exact = [
        file
        for file, imported in imports.items()
        if name == imported.stand_in or _have_one_source(imported, as_file, folder)
    ]
    by_old_name = [file for file in imports if file.stem == f"{slug(bare_name)}-{digest(bare_name)[:8]}"]
    if exact or by_old_name or Path(name).exists():
        return exact + by_old_name
    namesakes = {file: imported.origin for file, imported in imports.items() if PurePath(imported.origin).name == name}
    return list(namesakes) if len(set(namesakes.values())) == 1 else []


def origins(folder: Path) -> Iterator[str]:
    """Yield the judges and files that the run has labels from, as they would be typed in the current folder."""
    for file, imported in read_imports(folder).items():
        if imported.origin:
            yield os.path.relpath(folder.resolve() / imported.origin)
        else:
            yield imported.stand_in or file.stem.rpartition("-")[0]


def withdraw_records(records: Sequence[Path]) -> None:
    """Move these imports' files to `labels/withdrawn`, so that they no longer count."""
    for file in records:
        _withdrawn_path(file).parent.mkdir(exist_ok=True)
        file.replace(_withdrawn_path(file))


def _withdrawn_path(file: Path) -> Path:
    return file.parent.with_name("withdrawn") / file.name


def all_labels(run: Run) -> list[Label]:
    """Return people's labels, and the present verdicts of each judge that stands in for people."""
    judges = {imported.stand_in for imported in read_imports(run.path).values() if imported.stand_in}
    return people_labels(run.path) + [label for judge in sorted(judges) for label in stand_in_labels(run, judge)]


def people_labels(folder: Path) -> list[Label]:
    """Return the labels given on the labelling page or imported from files."""
    from_files = [imported.labels for imported in read_imports(folder).values() if not imported.stand_in]
    return page_labels(folder) + [label for labels in from_files for label in labels]


def stand_in_labels(run: Run, judge: str) -> list[Label]:
    """Return a judge's verdicts as labels. Of several instruments, the one that covers most videos is used."""
    by_instrument = [
        list(_verdicts_as_labels(run, instrument)) for instrument in run.instruments.all() if instrument.judge == judge
    ]
    return max(by_instrument, key=len, default=[])


def _verdicts_as_labels(run: Run, instrument: Instrument) -> Iterator[Label]:
    """Yield a label for each video that the instrument was asked about. A failure is all "unsure"."""
    store = VerdictStore(run, instrument, brief=True)
    for item in run.each_item():
        record = run.videos.get(item.key)
        if record is None or record.status != "ready":
            continue
        checks = store.read(item, record.sha256)
        label = blank_label(instrument.judge, item.prompt, item.seed, record.sha256 or "")
        if checks.status[0] == "scored":
            events = count_votes(item.prompt, checks.verdicts, "unanimous")
            observed = {event.index: event.observed for event in events if event.face and not event.event.absent}
            shown = tuple(event.done for event in events)
            yield label.model_copy(update={"shown": shown, "observed": observed, "source": "judge"})
        elif checks.status[0] != "missing":  # it was asked, so its draw is covered
            yield label.model_copy(update={"unsure": tuple(range(len(label.texts))), "source": "judge"})
