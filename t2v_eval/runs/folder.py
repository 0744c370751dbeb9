"""The run folder: one model, one suite, any number of seeds and judges."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from shlex import quote

from filelock import FileLock
from pydantic import ValidationError

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import Instrument, Prompt, Suite, collector_paused
from t2v_eval.errors import InputError
from t2v_eval.runs.compact import Compactor
from t2v_eval.runs.instruments import Instruments
from t2v_eval.runs.records import FORMAT, Item, Manifest, VideoRecord, items_of
from t2v_eval.runs.stamps import Stamp, content_hash, is_same, stamp
from t2v_eval.runs.store import Store
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log
from t2v_eval.utils.files import path_from_text, write_text

MANIFEST = "manifest.json"
SUITE = "suite.jsonl"


class Run:
    """A run folder, read or about to be made. Building one writes nothing; `save` does."""

    def __init__(self, path: Path, manifest: Manifest, prompts: Sequence[Prompt]) -> None:
        self.path = path.absolute()
        self.manifest = manifest
        self.prompts = tuple(prompts)
        self.videos = Store(self.path / "records", VideoRecord)
        self.instruments = Instruments(self.path)
        self.made_here = manifest.generator is not None
        self.part = ""  # which of its stories these are, if they are not all

    @classmethod
    def open(cls, path: Path) -> "Run":
        if not is_run(path):
            raise InputError(f"{path} is not a run folder: it has no {MANIFEST}. Make one with generate or score.")
        manifest, prompts = _read_manifest(path / MANIFEST), _read_prompts(path / SUITE)
        if manifest.asked is not None:
            prompts = [prompt for prompt in prompts if prompt.id in manifest.asked]  # others are still being added
        if prompts and len(prompts) == len(manifest.asked or prompts):
            return cls(path, manifest, prompts)
        if _read_manifest(path / MANIFEST) != manifest:  # another process has just changed the run
            return cls.open(path)
        holds = f"{len(prompts)} of the run's {len(manifest.asked)}" if manifest.asked else "no"
        raise InputError(f"{path / SUITE} is damaged: it holds {holds} stories. Restore it from a copy.")

    @classmethod
    def existing(cls, path: Path, manifest: Manifest) -> "Run | None":
        """The run at `path` if there is one, after checking that work under `manifest` belongs in it."""
        return cls.open(path) if held_manifest(path, manifest) else None

    def save(self) -> None:
        """Write the suite and the manifest, whose presence makes the folder a run.

        At no moment does the manifest ask for a story that the suite lacks, so that can be taken for damage.
        """
        asked = {prompt.id: self.manifest.seeds_of(prompt.id) for prompt in self.prompts}
        held = _read_manifest(self.path / MANIFEST) if is_run(self.path) else None
        if held and held.asked and held.asked.keys() - asked.keys():
            staying = {story: seeds for story, seeds in held.asked.items() if story in asked}
            _write_manifest(self.path, held.asking(staying) if staying else held.model_copy(update={"asked": None}))
        _write_if_changed(self.path / SUITE, self.suite_text())
        _write_manifest(self.path, self.manifest.asking(asked))

    def suite_text(self) -> str:
        return "".join(prompt.model_dump_json(exclude_defaults=True) + "\n" for prompt in self.prompts)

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
        if record.sha256 and is_same(record.stamp, now):
            return record.sha256
        return content_hash(self.path / path_from_text(str(record.file)))

    @property
    def is_whole(self) -> bool:
        return not self.part and len(self.prompts) == len(self.manifest.asked or self.prompts)

    def stories_lost(self, records: int) -> int:
        """Format 1 did not list its stories, so only records beyond its items' `records` show that some are gone."""
        if self.manifest.asked is not None or self.part or self.videos.count() <= records:
            return 0
        ids = {record.id for key in self.videos.all_keys() if (record := self.videos.get(key))}
        return len(ids - {prompt.id for prompt in self.prompts})

    def only(self, stories: Collection[str], option: object) -> "Run":
        """A view of the run with these stories only, which `option` chose."""
        part, held = copy(self), len(self.prompts)
        part.prompts = tuple(prompt for prompt in self.prompts if prompt.id in stories)
        if len(part.prompts) < held:
            part.part = f"Only {len(part.prompts)} of the {held} stories count: {option}."
        part.__dict__.pop("items", None)
        return part

    def add_instrument(self, instrument: Instrument, config: JudgeConfig | None = None) -> None:
        """Also raise the format, or an earlier release would take the new records for missing."""
        with editing(self.path):
            if (held := _read_manifest(self.path / MANIFEST)).format < FORMAT:
                self.manifest = held.model_copy(update={"format": FORMAT})
                _write_manifest(self.path, self.manifest)
            self.instruments.add(instrument, config)

    def stories_lacking_in(self, suite: Suite) -> int:
        offered = {(prompt.story_key, prompt.text) for prompt in suite.prompts}
        return sum((prompt.story_key, prompt.text) not in offered for prompt in self.prompts)

    def check_same_suite(self, suite: Suite) -> None:
        """Raise `InputError` unless `suite` holds all of the run's stories, or is its suite after an edit."""
        if not (lost := self.stories_lacking_in(suite)):
            return
        origin, total = self.manifest.suite_origin, len(self.prompts)
        related = total == 1 or not {one.id for one in self.prompts}.isdisjoint(one.id for one in suite.prompts)
        # Format 1 did not say where its suite came from, so there a small difference counts as an edit.
        if not (origin == suite.origin and related if origin else 2 * lost <= total):
            raise InputError(
                f"{self.path} holds another suite called {suite.name!r}{f', from {origin}' if origin else ''}: "
                f"{suite.origin} lacks or changes {lost} of its {total} stories. Choose another --out. If it is the "
                f"same suite, moved and edited, give it once unedited from its new place (see {self.path / SUITE})."
            )
        log.warning("%d of the %d stories in %s have changed in %s, or left it.", lost, total, self.path, suite.origin)


def held_manifest(path: Path, wanted: Manifest) -> Manifest | None:
    """The manifest at `path`, or None if it is free. Raises `InputError` if `wanted` does not belong there."""
    if is_run(path):
        held = _read_manifest(path / MANIFEST)
        if difference := _difference(held, wanted):
            is_batch = held.suite == wanted.suite and not (held.generator or wanted.generator)
            raise InputError(
                f"{path} holds {difference}. One score must not mix them: choose another --out."
                + f" If these are more videos of that model, add --model {quote(held.model)}." * is_batch
            )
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


def _difference(held: Manifest, wanted: Manifest) -> str | None:
    if held.suite != wanted.suite:
        return f"the suite {held.suite!r}, not {wanted.suite!r}"
    if not (held.generator and wanted.generator):
        same = held.generator == wanted.generator and held.model == wanted.model
        return None if same else f"videos of {_origin(held)}, not of {_origin(wanted)}"
    if held.generator.name != wanted.generator.name:
        return f"videos of {held.generator.name!r}, not of {wanted.generator.name!r}"
    if held.events_per_shot != wanted.events_per_shot:
        return f"videos made with --events-per-shot {held.events_per_shot or 'left out'}"
    old, new = held.generator.settings, wanted.generator.model_dump(mode="json")["settings"]
    changed = [f"{key}={old.get(key)!r}, not {new.get(key)!r}" for key in old | new if old.get(key) != new.get(key)]
    return f"videos made with {'; '.join(changed)}" if changed else None


def _origin(manifest: Manifest) -> str:
    return f"{manifest.model!r} made {'here' if manifest.generator else 'elsewhere'}"


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    """With a line for each story."""
    text = manifest.model_dump_json(indent=2, exclude={"asked"})
    if manifest.asked is not None:
        rows = (f"    {json.dumps(story, ensure_ascii=False)}: {list(own)}" for story, own in manifest.asked.items())
        text = text.removesuffix("\n}") + ',\n  "asked": {\n' + ",\n".join(rows) + "\n  }\n}"
    _write_if_changed(folder / MANIFEST, text + "\n")


def _write_if_changed(file: Path, text: str) -> None:
    if not file.exists() or file.read_bytes() != text.encode():
        write_text(file, text)


def _read_manifest(file: Path) -> Manifest:
    try:
        fields = json.loads(file.read_bytes())
        if fields["format"] <= FORMAT:
            return Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file} is damaged or is not a t2v-eval manifest. Restore it from a copy.") from error
    raise InputError(f"{file} has format {fields['format']}; this release reads up to {FORMAT}. Upgrade t2v-eval.")


@collector_paused()
def _read_prompts(file: Path) -> list[Prompt]:
    prompts: list[Prompt] = []
    try:
        with file.open("rb") as lines:
            prompts.extend(map(Compactor().prompt, map(Prompt.model_validate_json, lines)))
    except (FileNotFoundError, ValidationError) as error:
        raise InputError(
            f"{file} is missing, or damaged at line {len(prompts) + 1}. Restore it from a copy."
        ) from error
    return prompts
