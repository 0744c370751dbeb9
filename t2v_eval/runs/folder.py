"""The run folder: one model, one suite, any number of seeds and judges."""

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
from t2v_eval.core import Instrument, Prompt, Suite, with_events_found, with_twin_events
from t2v_eval.errors import InputError
from t2v_eval.runs.compact import Compactor
from t2v_eval.runs.differences import refuse_if_different
from t2v_eval.runs.instruments import Instruments
from t2v_eval.runs.records import FORMAT, Item, Manifest, VideoRecord, items_of
from t2v_eval.runs.stamps import Stamp, content_hash, stamp
from t2v_eval.runs.store import Store
from t2v_eval.suites.load import suite_file
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log
from t2v_eval.utils.files import Scratch, path_from_text, write_text

MANIFEST = "manifest.json"
SUITE = "suite.jsonl"


class Run:
    """A run folder, read or about to be made. Building one writes nothing; `save` does."""

    def __init__(self, path: Path, manifest: Manifest, prompts: Sequence[Prompt], data: Path | None = None) -> None:
        self.path = path.absolute()
        self.given_path = path
        self.data = data or self.path  # where its records are: elsewhere only if it is read without being upgraded
        self.manifest = manifest
        self.prompts = tuple(prompts)
        self.videos = Store(self.data / "records", VideoRecord)
        self.instruments = Instruments(self.data)
        self.made_here = manifest.generator is not None
        self.part = ""  # which of its stories these are, if they are not all
        self._scratch: Scratch | None = None

    @classmethod
    def open(cls, path: Path) -> "Run":
        """Read a run of any format. To write to it, call `migrate.upgrade` first."""
        from t2v_eval.runs.migrate import converted_copy  # which reads runs itself

        if not is_run(path):
            raise InputError(f"{path} is not a run folder: it has no {MANIFEST}. Make one with generate or score.")
        scratch, manifest = converted_copy(path), read_manifest(path)
        prompts = [one for one in read_prompts(path / SUITE) if one.id in manifest.asked]  # others are being added
        if len(prompts) == len(manifest.asked):
            run = cls(path, manifest, with_twin_events(prompts), scratch.path if scratch else None)
            run._scratch = scratch
            return run
        if read_manifest(path) != manifest:  # another process has just changed the run
            return cls.open(path)
        holds = f"{len(prompts)} of the run's {len(manifest.asked)}"
        raise InputError(f"{path / SUITE} is damaged: it holds {holds} stories. Restore it from a copy.")

    @classmethod
    def existing(cls, path: Path, manifest: Manifest) -> "Run | None":
        """The run at `path` if there is one, after checking that work under `manifest` belongs in it."""
        return cls.open(path) if held_manifest(path, manifest) else None

    def changed_to(self, manifest: Manifest, prompts: Sequence[Prompt]) -> "Run":
        """The same folder and records, asked for other videos."""
        run = Run(self.given_path, manifest, prompts, self.data)
        run._scratch = self._scratch
        return run

    def save(self) -> None:
        """Write the suite and the manifest, whose presence makes the folder a run.

        At no moment does the manifest ask for a story that the suite lacks, so that can be taken for damage.
        """
        assert self.data == self.path, "the run has not been upgraded"
        asked = {prompt.id: self.manifest.seeds_of(prompt.id) for prompt in self.prompts}
        held = read_manifest(self.path) if is_run(self.path) else None
        if held and held.asked.keys() - asked.keys():
            write_manifest(self.path, held.asking({story: own for story, own in held.asked.items() if story in asked}))
        _write_if_changed(self.path / SUITE, self.suite_text())
        write_manifest(self.path, self.manifest.asking(asked))

    def reload_stories(self) -> None:
        """Take up the events that another process has found in the stories' prose."""
        if any(prompt.prose for prompt in self.prompts):
            self.prompts = tuple(with_events_found(self.prompts, read_prompts(self.path / SUITE)))
            self.__dict__.pop("items", None)

    def replace_stories(self, stories: Sequence[Prompt]) -> None:
        """Store these stories' events in place of those that the run holds for them."""
        with editing(self.path):
            held = read_prompts(self.path / SUITE)
            _write_if_changed(self.path / SUITE, _as_lines(with_events_found(held, stories)))
        self.reload_stories()

    def own_suite(self) -> Suite:
        """Its stories as a suite that goes on with it."""
        held = self.manifest
        return Suite(
            name=held.suite,
            prompts=self.prompts,
            terms=held.terms,
            origin=held.suite_origin,
            content=held.suite_content,
            events_per_shot=held.events_per_shot,
            seconds=held.seconds,
            too_long=held.too_long,
        )

    def suite_text(self) -> str:
        return _as_lines(self.prompts)

    @cached_property
    def items(self) -> list[Item]:
        return list(self.each_item())

    def each_item(self) -> Iterator[Item]:
        """The items, without keeping them."""
        return (item for prompt in self.prompts for item in items_of(prompt, self.manifest))

    def locate(self, record: VideoRecord) -> Path | None:
        return None if record.file is None else self.path / path_from_text(record.file)

    def stamp_of(self, record: VideoRecord) -> Stamp | None:
        """The stamp of the record's file as it is now. Building a Path would take longer than asking the disk."""
        if not record.file:
            return None
        file = path_from_text(record.file)
        return stamp(file if file[0] == "/" else f"{self.path}/{file}")

    def hash_of(self, record: VideoRecord, now: Stamp) -> str:
        """The hash of the record's file, whose stamp is `now`. The file is read only if it may have changed."""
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
        """The user's own files that the run rests on: its suite, and its videos."""
        yield from self.suite_files
        for item in self.each_item():
            if (record := self.videos.get(item.key)) and (file := self.locate(record)):
                yield file

    @property
    def is_whole(self) -> bool:
        return not self.part and len(self.prompts) == len(self.manifest.asked or self.prompts)

    def only(self, stories: Collection[str], option: object) -> "Run":
        """A view of the run with these stories only, which `option` chose."""
        part, held = copy(self), len(self.prompts)
        part.prompts = tuple(prompt for prompt in self.prompts if prompt.id in stories)
        if len(part.prompts) < held:
            part.part = f"Only {len(part.prompts)} of the {held} stories count: {option}."
        part.__dict__.pop("items", None)
        return part

    def add_instrument(self, instrument: Instrument, config: JudgeConfig | None = None) -> None:
        assert self.data == self.path, "the run has not been upgraded"
        with editing(self.path):
            self.instruments.add(instrument, config)

    def stories_lacking_in(self, suite: Suite) -> int:
        offered = {(prompt.story_key, prompt.text) for prompt in with_events_found(suite.prompts, self.prompts)}
        return sum((prompt.story_key, prompt.text) not in offered for prompt in self.prompts)

    def check_same_suite(self, suite: Suite) -> None:
        """Raise `InputError` unless `suite` holds all of the run's stories, or is its suite after an edit."""
        if not (lost := self.stories_lacking_in(suite)):
            return
        origin, total = self.manifest.suite_origin, len(self.prompts)
        related = total == 1 or not {one.id for one in self.prompts}.isdisjoint(one.id for one in suite.prompts)
        if origin != suite.origin or not related:
            raise InputError(
                f"{self.path} holds another suite called {suite.name!r}{f', from {origin}' if origin else ''}: "
                f"{suite.origin} lacks or changes {lost} of its {total} stories. Choose another --out. If it is the "
                f"same suite, moved and edited, give it once unedited from its new place (see {self.path / SUITE})."
            )
        log.warning("%d of the %d stories in %s have changed in %s, or left it.", lost, total, self.path, suite.origin)


def held_manifest(path: Path, wanted: Manifest) -> Manifest | None:
    """The manifest at `path`, or None if it is free. Raises `InputError` if `wanted` does not belong there."""
    if is_run(path):
        held = read_manifest(path)
        refuse_if_different(path, held, wanted)
        return held
    if not _is_vacant(path):
        raise InputError(f"{path} exists and is not a run folder. Choose a new or empty folder for --out.")
    return None


def is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def chosen_parts(runs: Sequence[Run], selection: Selection, checked: bool = False) -> list[Run]:
    """Views of the runs with the chosen stories only. The choice is made over them all, so it is the same in each."""
    if not selection.narrows:
        return list(runs)
    prompts = [prompt for run in runs for prompt in run.prompts]
    if not checked:  # against a suite, of which the runs hold a part
        selection.check(prompts)
    if not (
        chosen := {
            id(one) for one in (selection if checked else selection.model_copy(update={"all": True})).pick(prompts)
        }
    ):
        raise InputError(f"No story of these runs is chosen by {selection}.")
    return [run.only({one.id for one in run.prompts if id(one) in chosen}, selection) for run in runs]


def find_runs(path: Path) -> list[Path]:
    """The run itself, or the runs directly inside a sweep's folder."""
    if is_run(path):
        return [path]
    if runs := sorted(file.parent for file in path.glob(f"*/{MANIFEST}")):
        return runs
    problem = "holds no run" if path.exists() else "does not exist"
    raise InputError(f"{path} {problem}. Give a folder that generate, score, import or sweep wrote.")


@contextmanager
def editing(path: Path) -> Iterator[None]:
    """Keep other processes from changing the folder's suite or manifest."""
    (path / "locks").mkdir(parents=True, exist_ok=True)
    with FileLock(path / "locks" / "folder"):
        yield


def _is_vacant(path: Path) -> bool:
    """Whether it is empty, or holds only what a process writes while it creates a run."""
    if not path.is_dir():
        return not path.exists()
    names = {member.name for member in path.iterdir() if not member.name.startswith(".")}
    return not names or ("locks" in names and (MANIFEST in names or names <= {"locks", SUITE}))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """With a line for each story."""
    text = manifest.model_dump_json(indent=2, exclude={"asked"})
    rows = (f"    {json.dumps(story, ensure_ascii=False)}: {list(own)}" for story, own in manifest.asked.items())
    text = text.removesuffix("\n}") + ',\n  "asked": {\n' + ",\n".join(rows) + "\n  }\n}"
    _write_if_changed(folder / MANIFEST, text + "\n")


def _as_lines(prompts: Sequence[Prompt]) -> str:
    return "".join(prompt.model_dump_json(exclude_defaults=True) + "\n" for prompt in prompts)


def _write_if_changed(file: Path, text: str) -> None:
    if not file.exists() or file.read_bytes() != text.encode():
        write_text(file, text)


def manifest_fields(folder: Path) -> dict[str, Any]:
    """The manifest as it is stored."""
    file = folder / MANIFEST
    try:
        fields: dict[str, Any] = json.loads(file.read_bytes())
        if fields["format"] <= FORMAT:
            return fields
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(file) from error
    raise InputError(f"{file} has format {fields['format']}; this release reads up to {FORMAT}. Upgrade t2v-eval.")


def read_manifest(folder: Path) -> Manifest:
    from t2v_eval.runs.migrate import current_manifest  # which reads runs itself

    fields = manifest_fields(folder)
    try:
        if fields["format"] < FORMAT:
            fields = current_manifest(folder, fields)
        return Manifest.model_validate(fields | {"asked": fields["asked"]})
    except (ValidationError, KeyError, TypeError, AttributeError) as error:
        raise _damaged(folder / MANIFEST) from error


def _damaged(manifest: Path) -> InputError:
    return InputError(f"{manifest} is damaged or is not a t2v-eval manifest. Restore it from a copy.")


def read_prompts(file: Path) -> list[Prompt]:
    prompts: list[Prompt] = []
    try:
        with file.open("rb") as lines:
            prompts.extend(map(Compactor().prompt, map(Prompt.model_validate_json, lines)))
    except (FileNotFoundError, ValidationError) as error:
        raise InputError(
            f"{file} is missing, or damaged at line {len(prompts) + 1}. Restore it from a copy."
        ) from error
    return prompts
