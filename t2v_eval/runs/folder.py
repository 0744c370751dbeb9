"""The run folder: one model, one suite, any number of seeds and judges.

`Run` is an opened folder. After it come the functions that find runs, and those that read and write the two files
that define one: the manifest and the suite.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import Instrument, Prompt, Suite, with_stored_events, with_twin_events
from t2v_eval.errors import InputError
from t2v_eval.runs.differences import refuse_if_different, refuse_if_other_suite
from t2v_eval.runs.instruments import Instruments
from t2v_eval.runs.records import FORMAT, Item, Manifest, VideoRecord, items_of
from t2v_eval.runs.stamps import Stamp, content_hash, stamp
from t2v_eval.runs.store import Store
from t2v_eval.suites.load import suite_file
from t2v_eval.suites.selection import Selection
from t2v_eval.utils.files import Scratch, path_from_text, write_text

MANIFEST = "manifest.json"
SUITE = "suite.jsonl"


class Run:
    """A run folder, read or about to be made. Building one writes nothing; `save` does."""

    def __init__(self, path: Path, manifest: Manifest, prompts: Sequence[Prompt], data: Path | None = None) -> None:
        self.path = path.absolute()
        self.given_path = path
        self.data = data or self.path  # where its records are: a temporary copy for an old run that is only read
        self.manifest = manifest
        self.prompts = tuple(prompts)
        self.videos = Store(self.data / "records", VideoRecord)
        self.instruments = Instruments(self.data)
        self.made_here = manifest.generator is not None
        self.part = ""  # in a view of some stories: a sentence for reports that says which
        self._scratch: Scratch | None = None  # keeps the temporary copy alive

    @classmethod
    def open(cls, path: Path) -> "Run":
        """Read a run of any format. To write to it, call `migrate.upgrade` first."""
        from t2v_eval.runs.migrate import converted_copy  # imported late, since that module imports this one

        if not is_run(path):
            raise InputError(f"{path} is not a run folder: it has no {MANIFEST}. Make one with generate or score.")
        scratch = converted_copy(path)
        manifest = read_manifest(path)
        # Stories that the manifest lacks are still being added by another process.
        prompts = [prompt for prompt in read_prompts(path / SUITE) if prompt.id in manifest.asked]
        if len(prompts) != len(manifest.asked):
            if read_manifest(path) != manifest:  # another process has just changed the run
                return cls.open(path)
            counts = f"{len(prompts)} of the run's {len(manifest.asked)}"
            raise InputError(f"{path / SUITE} is damaged: it holds {counts} stories. Restore it from a copy.")
        run = cls(path, manifest, with_twin_events(prompts), scratch.path if scratch else None)
        run._scratch = scratch
        return run

    @classmethod
    def existing(cls, path: Path, manifest: Manifest) -> "Run | None":
        """Open the run at `path`, or return None if there is none. Raises `InputError` if `manifest` conflicts."""
        return cls.open(path) if existing_manifest(path, manifest) else None

    def changed_to(self, manifest: Manifest, prompts: Sequence[Prompt]) -> "Run":
        """Return a run on the same folder and records with another manifest and stories. Writes nothing."""
        run = Run(self.given_path, manifest, prompts, self.data)
        run._scratch = self._scratch
        return run

    def save(self) -> None:
        """Write the suite and the manifest, whose presence makes the folder a run.

        Dropped stories leave the manifest first, and new ones enter it last. So it never lists a story that the suite
        file lacks, and a reader can treat that as damage.
        """
        assert self.data == self.path, "the run has not been upgraded"
        asked = {prompt.id: self.manifest.seeds_of(prompt.id) for prompt in self.prompts}
        stored = read_manifest(self.path) if is_run(self.path) else None
        if stored and stored.asked.keys() - asked.keys():
            remaining = {story: seeds for story, seeds in stored.asked.items() if story in asked}
            write_manifest(self.path, stored.asking(remaining))
        _write_if_changed(self.path / SUITE, self.suite_text())
        write_manifest(self.path, self.manifest.asking(asked))

    def reload_stories(self) -> None:
        """Reread the events of stories given as prose, which another process may have extracted meanwhile."""
        if any(prompt.prose for prompt in self.prompts):
            self._set_prompts(with_stored_events(self.prompts, read_prompts(self.path / SUITE)))

    def _set_prompts(self, prompts: Sequence[Prompt]) -> None:
        """Replace the prompts, and clear the cached `items`."""
        self.prompts = tuple(prompts)
        self.__dict__.pop("items", None)

    def replace_stories(self, stories: Sequence[Prompt]) -> None:
        """Write these stories' events into the suite file, in place of those stored for them."""
        with editing(self.path):
            stored = read_prompts(self.path / SUITE)
            _write_if_changed(self.path / SUITE, _as_json_lines(with_stored_events(stored, stories)))
        self.reload_stories()

    def stored_suite(self) -> Suite:
        """Return the run's stored stories as a `Suite`, with which the run can be continued."""
        manifest = self.manifest
        return Suite(
            name=manifest.suite,
            prompts=self.prompts,
            terms=manifest.terms,
            origin=manifest.suite_origin,
            content=manifest.suite_content,
            events_per_shot=manifest.events_per_shot,
            seconds=manifest.seconds,
            too_long=manifest.too_long,
        )

    def suite_text(self) -> str:
        """Return the stories as the text of a suite file."""
        return _as_json_lines(self.prompts)

    @cached_property
    def items(self) -> list[Item]:
        """One item for each story and seed."""
        return list(self.each_item())

    def each_item(self) -> Iterator[Item]:
        """Yield the items without caching them."""
        return (item for prompt in self.prompts for item in items_of(prompt, self.manifest))

    def locate(self, record: VideoRecord) -> Path | None:
        """Return the path of the record's video, or None if it names no file."""
        return None if record.file is None else self.path / path_from_text(record.file)

    def stamp_of(self, record: VideoRecord) -> Stamp | None:
        """Return the current size and times of the record's video, or None if there is no such file."""
        if not record.file:
            return None
        return stamp(self.path / path_from_text(record.file))

    def hash_of(self, record: VideoRecord, now: Stamp) -> str:
        """Return the hash of the record's video, whose stamp is `now`. It is read only if it may have changed."""
        if record.sha256 and record.stamp == now:
            return record.sha256
        return content_hash(self.path / path_from_text(str(record.file)))

    @property
    def suite_files(self) -> tuple[Path, ...]:
        """The file or folder that its suite was read from, if it has one."""
        origin = self.manifest.suite_origin
        file = suite_file(origin) if origin else None
        return (file,) if file and file.is_absolute() else ()

    def inputs(self) -> Iterator[Path]:
        """Yield the files that the run was made from: its suite file and its videos."""
        yield from self.suite_files
        for item in self.each_item():
            if (record := self.videos.get(item.key)) and (file := self.locate(record)):
                yield file

    @property
    def is_whole(self) -> bool:
        """Whether this holds all of the run's stories, and is not a view of some."""
        return not self.part and len(self.prompts) == len(self.manifest.asked or self.prompts)

    def only(self, stories: Collection[str], option: object) -> "Run":
        """Return a view of the run with only these story ids. `option` says what chose them, for reports."""
        view = copy(self)
        view._set_prompts([prompt for prompt in self.prompts if prompt.id in stories])
        if len(view.prompts) < len(self.prompts):
            view.part = f"Only {len(view.prompts)} of the {len(self.prompts)} stories count: {option}."
        return view

    def add_instrument(self, instrument: Instrument, config: JudgeConfig | None = None) -> None:
        """Record, under the folder's lock, that this instrument judges the run."""
        assert self.data == self.path, "the run has not been upgraded"
        with editing(self.path):
            self.instruments.add(instrument, config)

    def check_same_suite(self, suite: Suite) -> None:
        """Raise `InputError` unless `suite` holds all of the run's stories, or is its suite after an edit."""
        refuse_if_other_suite(self.path / SUITE, self.manifest.suite_origin, self.prompts, suite)


def selected_views(runs: Sequence[Run], selection: Selection, checked: bool = False) -> list[Run]:
    """Return a view of each run with only the selected stories.

    The selection is made over all the runs together, so it is the same in each. `checked` means that it has already
    been validated against a suite, of which the runs may hold only a part.
    """
    if not selection.narrows:
        return list(runs)
    prompts = [prompt for run in runs for prompt in run.prompts]
    if checked:
        picked = selection.pick(prompts)
    else:
        selection.check(prompts)
        picked = selection.model_copy(update={"all": True}).pick(prompts)
    chosen = {id(prompt) for prompt in picked}  # by identity, since two runs may use one id for different stories
    if not chosen:
        raise InputError(f"No story of these runs is chosen by {selection}.")
    return [run.only({prompt.id for prompt in run.prompts if id(prompt) in chosen}, selection) for run in runs]


# Finding and locking run folders.


def existing_manifest(path: Path, wanted: Manifest) -> Manifest | None:
    """Return the manifest of the run at `path`, or None if a new run can be made there.

    Raises `InputError` if the folder holds other files, or a run that conflicts with `wanted`.
    """
    if is_run(path):
        stored = read_manifest(path)
        refuse_if_different(path, stored, wanted)
        return stored
    if not _is_vacant(path):
        raise InputError(f"{path} exists and is not a run folder. Choose a new or empty folder for --out.")
    return None


def is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def find_runs(path: Path) -> list[Path]:
    """Return `path` if it is a run, and otherwise the runs directly inside it, as in a sweep's folder."""
    if is_run(path):
        return [path]
    if runs := sorted(file.parent for file in path.glob(f"*/{MANIFEST}")):
        return runs
    problem = "holds no run" if path.exists() else "does not exist"
    raise InputError(f"{path} {problem}. Give a folder that generate, score, import or sweep wrote.")


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Lock the folder, so that no other process changes its suite or manifest meanwhile."""
    (path / "locks").mkdir(parents=True, exist_ok=True)
    with FileLock(path / "locks" / "folder"):
        yield


def _is_vacant(path: Path) -> bool:
    """Return whether the folder is absent, empty, or holds only a run that another process is creating."""
    if not path.is_dir():
        return not path.exists()
    names = {member.name for member in path.iterdir() if not member.name.startswith(".")}
    return not names or ("locks" in names and (MANIFEST in names or names <= {"locks", SUITE}))


# Reading and writing the manifest and the suite file.


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write the manifest as indented JSON, with each story's seeds on one line."""
    text = manifest.model_dump_json(indent=2, exclude={"asked"})
    rows = (f"    {json.dumps(story, ensure_ascii=False)}: {list(seeds)}" for story, seeds in manifest.asked.items())
    text = text.removesuffix("\n}") + ',\n  "asked": {\n' + ",\n".join(rows) + "\n  }\n}"
    _write_if_changed(folder / MANIFEST, text + "\n")


def _as_json_lines(prompts: Sequence[Prompt]) -> str:
    return "".join(prompt.model_dump_json(exclude_defaults=True) + "\n" for prompt in prompts)


def _write_if_changed(file: Path, text: str) -> None:
    if not file.exists() or file.read_bytes() != text.encode():
        write_text(file, text)


def manifest_fields(folder: Path) -> dict[str, Any]:
    """Read the manifest's raw JSON. Raises `InputError` if it is damaged or of a newer format."""
    file = folder / MANIFEST
    try:
        fields: dict[str, Any] = json.loads(file.read_bytes())
        if fields["format"] <= FORMAT:
            return fields
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged_manifest_error(file) from error
    raise InputError(f"{file} has format {fields['format']}; this release reads up to {FORMAT}. Upgrade t2v-eval.")


def read_manifest(folder: Path) -> Manifest:
    """Read a run's manifest, converting one of an earlier format in memory."""
    from t2v_eval.runs.migrate import current_manifest  # imported late, since that module imports this one

    fields = manifest_fields(folder)
    try:
        if fields["format"] < FORMAT:
            fields = current_manifest(folder, fields)
        if "asked" not in fields:  # the model has a default for it, but a stored manifest must list its stories
            raise KeyError("asked")
        return Manifest.model_validate(fields)
    except (ValidationError, KeyError, TypeError, AttributeError) as error:
        raise _damaged_manifest_error(folder / MANIFEST) from error


def _damaged_manifest_error(manifest: Path) -> InputError:
    return InputError(f"{manifest} is damaged or is not a t2v-eval manifest. Restore it from a copy.")


def read_prompts(file: Path) -> list[Prompt]:
    """Read a run's suite file, which has one prompt a line."""
    prompts: list[Prompt] = []
    try:
        with file.open("rb") as lines:
            for line in lines:
                prompts.append(Prompt.model_validate_json(line))
    except (FileNotFoundError, ValidationError) as error:
        raise InputError(
            f"{file} is missing, or damaged at line {len(prompts) + 1}. Restore it from a copy."
        ) from error
    return prompts
