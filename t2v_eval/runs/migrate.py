"""Opens runs of formats 1 and 2. No other module knows how they differ from the current format.

A command that only reads gets the converted records in a temporary folder, and leaves the run as it is. One that
writes calls `upgrade` first, which converts the run for good and keeps what it replaces under `before-upgrade/`.
A format-1 run that was scored again calls itself format 2, so what needs converting is told by content.
"""

import json
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import EVENTS, EXPRESSIONS, CheckResult, Finding, Instrument, Record, digest
from t2v_eval.errors import InputError
from t2v_eval.generators.hosted.models import find_model
from t2v_eval.judges.hosted.endpoint import server_identity
from t2v_eval.runs.calibration import state_of
from t2v_eval.runs.draws import pin_earlier_draw
from t2v_eval.runs.folder import (
    MANIFEST,
    SUITE,
    Run,
    editing,
    is_run,
    manifest_fields,
    read_manifest,
    read_prompts,
    write_manifest,
)
from t2v_eval.runs.instruments import Basis, Instruments, StoredCalibration
from t2v_eval.runs.records import FORMAT, VideoRecord, check_key, instrument_key
from t2v_eval.runs.store import Store, read_record
from t2v_eval.runs.verdicts import best_result
from t2v_eval.utils import log
from t2v_eval.utils.files import Scratch, path_as_text, path_from_text, slug
from t2v_eval.video.containers import is_truncated

_CONVERTED_FOLDERS = ("records", "verdicts", "checks", "replies", "preferences")
_DRAFT, _READY, _KEPT = ".upgrade-draft", ".upgrade", "before-upgrade"
_REMOVED_OPTIONS = {"method", "face_rule"}
_TEMPLATE_MARKS = {"thought_closed", "times_listed"}  # format 2's keys for chat templates that format 1 misrendered
_FIRST_BLIND_VERSION = 3  # of the expression check
_BIASED_EXPRESSIONS = (
    "These expressions were judged by a rule under which any moment with the wanted emotion counted, so their scores "
    "and completion are too high. Score the run again for a row without that fault."
)


def current_manifest(path: Path, fields: dict[str, Any]) -> dict[str, Any]:
    """Convert the fields of an earlier manifest to the current format."""
    fields = fields | {"format": FORMAT}
    if fields.get("asked") is None:  # every story had every seed
        fields["asked"] = {prompt.id: fields.get("seeds", [0]) for prompt in read_prompts(path / SUITE)}
        if not fields["asked"]:
            raise InputError(f"{path / SUITE} is damaged: it holds no stories. Restore it from a copy.")
    if fields.get("suite_origin") in ("social@1", "social-mini@1") and "@" not in fields["suite"]:
        fields["suite_origin"] = fields["suite_origin"].removesuffix("@1")
    generator = fields.get("generator")
    if generator and generator["name"].startswith("runway:") and (model := find_model(generator["name"])):
        settings = generator["settings"]
        if "audio" in model.fixed and "audio" not in settings:  # it was left to Runway, which makes sound
            settings["extra"] = {"audio": True} | settings.get("extra", {})
    return fields


def converted_copy(path: Path) -> Scratch | None:
    """Convert an old run's records into a temporary folder. Return None if they can be read as they are."""
    if (path / _READY).exists():
        upgrade(path)
    if manifest_fields(path)["format"] == FORMAT or not (conversion := _Conversion(path)).is_needed():
        return None
    copy = Scratch()
    conversion.write(copy.path)
    return copy


def upgrade(path: Path) -> None:
    """Bring the run at `path`, if there is one, to the current format. After a kill, the next call completes it."""
    if not is_run(path):
        return
    if manifest_fields(path)["format"] != FORMAT or (path / _READY).exists():
        with editing(path):
            if manifest_fields(path)["format"] < FORMAT and not (path / _READY).exists():
                _prepare(path)
            if (path / _READY).exists():
                _swap_in(path)
    pin_earlier_draw(path)


def _prepare(path: Path) -> None:
    """Write the converted run into a draft folder inside it, and rename that to `_READY` once it is complete."""
    draft = path / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    manifest, conversion = read_manifest(path), _Conversion(path)
    if conversion.is_needed():
        conversion.write(draft)
        for file in _visible_files(draft):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
    write_manifest(draft, manifest)
    draft.rename(path / _READY)


def _swap_in(path: Path) -> None:
    """Move the prepared folders into place and the old ones to `before-upgrade/`. The manifest goes last."""
    ready, kept = path / _READY, path / _KEPT
    for part in _CONVERTED_FOLDERS:
        if not (ready / part).exists():
            continue
        if (path / part).exists():
            kept.mkdir(exist_ok=True)
            shutil.copyfile(path / MANIFEST, kept / MANIFEST)
            (path / part).rename(kept / part)
        (ready / part).rename(path / part)
    if (ready / MANIFEST).exists():
        (ready / MANIFEST).replace(path / MANIFEST)
    ready.rmdir()


class _Format1Vote(CheckResult):
    """Format 1 kept one record a vote, for all checks together."""

    findings: tuple[Finding, ...] = ()  # type: ignore[assignment]
    identity: float | None = None

    def part(self, check: str, instrument: Instrument) -> CheckResult:
        """Extract one check's result from this vote. All that was sent and spent goes with the events."""
        fields: dict[str, Any] = {"status": self.status, "reason": self.reason}
        if self.status == "judge_refused" and self.frames and instrument.protocol.startswith("storyeval"):
            fields["status"] = "failed"  # a later check's refusal erased findings, which the kept replies bring back
        if check in (EVENTS, EXPRESSIONS):
            fields["findings"] = dict(enumerate(self.findings))
        if check == EVENTS:
            fields |= {name: getattr(self, name) for name in ("frames", "exchanges", "usage", "environment")}
        if check == ("beliefs" if "beliefs" in instrument.settings else EVENTS):
            fields["answers"] = self.answers
        if check == "identity":
            fields["score"] = self.identity
        return CheckResult(**fields)


class _Pick(Record):
    """The only field of a stored pairwise pick that needs converting."""

    instrument: Instrument


class _VerdictFolder(NamedTuple):
    """A folder under `verdicts/`."""

    folder: Path
    asked: Instrument
    final: Instrument  # the same, unless format 2 has judged its expressions again
    config: JudgeConfig | None

    def votes(self) -> Iterator[tuple[str, _Format1Vote]]:
        """Yield the key and record of each format-1 vote in the folder."""
        store = Store(self.folder, _Format1Vote)
        for key in store.all_keys():
            if vote := store.get(key):
                yield key, vote


class _Conversion:
    """Reads a run of format 1 or 2, and writes its records elsewhere in the current format."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._entries = []
        for folder in sorted(self._path.glob("verdicts/*/")):
            if asked := read_record(folder / "instrument.json", Instrument):
                final = read_record(folder / "replaced.json", Instrument) or asked
                self._entries.append(
                    _VerdictFolder(folder, asked, final, read_record(folder / "judging.json", JudgeConfig))
                )
        self._servers: dict[str, str] = {}  # by `_judge_key`, as the votes of format 1 give them
        self._biased: set[str] = set()  # the keys of expression checks whose old rule has credited a face

    def is_needed(self) -> bool:
        """Return whether anything in the run, besides its format number, differs from the current format."""
        if manifest_fields(self._path).get("asked") is None:
            return True
        for entry in self._entries:
            if "server" not in entry.asked.model_fields_set or any(entry.folder.glob("??")):
                return True
            if _TEMPLATE_MARKS & entry.asked.settings.get("judge", {}).keys():
                return True
            if entry.config and _REMOVED_OPTIONS & entry.config.settings.keys():
                return True
            if any(map(_lacks_basis, entry.folder.glob("audit-*.json"))):
                return True
        return any(self._old_replies(instrument.judge).is_dir() for instrument in self._instruments())

    def write(self, target: Path) -> None:
        """Write the run's records into `target`, in the current format."""
        for part in _CONVERTED_FOLDERS:
            (target / part).mkdir(parents=True)
        self._survey_votes()
        self._write_videos(target)
        self._write_checks(target)
        self._write_entries(target)
        self._write_replies(target)
        self._write_picks(target)
        self._write_bases(target)

    # Format 1 had no server in its keys. Format 2 gave that work to the first server that came, named in server.txt.

    def _old_replies(self, judge: str) -> Path:
        """Return the folder in which format 1 kept this judge's replies."""
        return self._path / "replies" / f"{slug(judge)}-{digest(judge)[:8]}"

    def _server_of_old_replies(self, judge: str) -> str:
        """Return the server to which format 2 assigned this judge's format-1 work, or ""."""
        file = self._old_replies(judge) / "server.txt"
        return file.read_text(encoding="utf-8") if file.exists() else ""

    def _as_stored(self, instrument: Instrument) -> Instrument:
        """Return the instrument in the form from which its stored keys were made."""
        if instrument.server == self._server_of_old_replies(instrument.judge):
            instrument = instrument.model_copy(update={"server": ""})
        return _with_belief_frames(instrument)

    def _as_current(self, instrument: Instrument) -> Instrument:
        """Return the instrument as the current format records it, with its server filled in."""
        if not instrument.server and not instrument.revision:
            server = self._servers.get(_judge_key(instrument))
            if server != "":  # "" is a vendor's own server, which has no name
                server = self._server_of_old_replies(instrument.judge) or server or ""
            instrument = instrument.model_copy(update={"server": server})
        return _with_belief_frames(self._without_template_marks(instrument))

    def _without_template_marks(self, instrument: Instrument) -> Instrument:
        """Drop format 2's marks for a corrected chat template, and mark the uncorrected instrument instead."""
        settings = instrument.settings.get("judge", {})
        if _TEMPLATE_MARKS & settings.keys():
            return instrument.with_settings(
                {"judge": {key: settings[key] for key in settings if key not in _TEMPLATE_MARKS}}
            )
        for entry in self._entries:  # verdicts under the misrendered template must not pass for the others
            if entry.asked.judge == instrument.judge and _TEMPLATE_MARKS & entry.asked.settings.get("judge", {}).keys():
                return instrument.with_settings({"judge": settings | {"chat_template": "misrendered"}})
        return instrument

    def _survey_votes(self) -> None:
        """Find, from the format-1 votes, each judge's server and the expression checks that are biased."""
        addresses: dict[str, Counter[str]] = defaultdict(Counter)
        for entry in self._entries:
            version = entry.final.settings.get(EXPRESSIONS, {}).get("version", _FIRST_BLIND_VERSION)
            for _, vote in entry.votes():
                if address := vote.environment.get("server"):
                    addresses[_judge_key(entry.asked)][address] += 1
                if version < _FIRST_BLIND_VERSION and any(
                    finding.face and finding.p > 0.5 for finding in vote.findings
                ):
                    self._biased.add(check_key(entry.final, EXPRESSIONS))
        for judge_key, counts in addresses.items():
            self._servers[judge_key] = server_identity(counts.most_common(1)[0][0])

    def _instruments(self) -> list[Instrument]:
        """Return the instruments that have scored the run or picked between its videos."""
        instruments = [entry.asked for entry in self._entries]
        for folder in self._path.glob("preferences/*/"):
            if (file := next(_visible_files(folder), None)) and (pick := read_record(file, _Pick)):
                instruments.append(pick.instrument)
        return instruments

    def _write_videos(self, target: Path) -> None:
        """Copy the video records, marking damaged generated files and filling in the source of others."""
        manifest, store, ids = read_manifest(self._path), Store(self._path / "records", VideoRecord), set()
        for key in store.all_keys():
            if not (record := store.get(key)):
                continue
            ids.add(record.id)
            if record.file:
                file = self._path / path_from_text(record.file)
                if manifest.generator and file.is_file() and (not file.stat().st_size or is_truncated(file)):
                    record = record.model_copy(update={"altered": True})  # its hash may be that of the damaged file
                if not manifest.generator and not record.source:
                    record = record.model_copy(update={"source": path_as_text(file.parent)})
            _write_unsynced(target / "records" / key[:2] / f"{key}.json", record)
        if manifest_fields(self._path).get("asked") is None and (lost := ids - manifest.asked.keys()):
            log.warning(
                "%s has videos of %d stories that its suite.jsonl lacks, and they do not count. Unless they were taken "
                "out of the suite on purpose, that file is damaged: restore it from a copy.",
                self._path,
                len(lost),
            )

    def _write_checks(self, target: Path) -> None:
        """Write each check's results under its current key, from format-1 votes and format-2 folders."""
        new_keys = {}
        for entry in self._entries:
            for instrument in (entry.asked, entry.final):
                for check in instrument.checks:
                    new_keys[check_key(self._as_stored(instrument), check)] = check_key(
                        self._as_current(instrument), check
                    )
            self._split_votes(entry, target)
        for folder in self._path.glob("checks/*/"):  # a record of format 2 is the later one, so it wins
            _copy_files(folder, target / "checks" / new_keys.get(folder.name, folder.name))

    def _split_votes(self, entry: _VerdictFolder, target: Path) -> None:
        """Split each format-1 vote of an entry into a record for each check."""
        instrument = self._as_current(entry.asked)
        folders = {check: target / "checks" / check_key(instrument, check) for check in instrument.checks}
        for key, vote in entry.votes():
            for check, folder in folders.items():
                file, result = folder / key[:2] / f"{key}.json", vote.part(check, instrument)
                if other := read_record(file, CheckResult):  # from an entry with other optional checks
                    result = best_result([other, result])
                _write_unsynced(file, result)

    def _write_entries(self, target: Path) -> None:
        """Write each instrument with its options and audits, dropping the options that no longer exist."""
        for entry in self._entries:
            instrument = self._as_current(entry.final)
            if check_key(entry.final, EXPRESSIONS) in self._biased:
                instrument = instrument.model_copy(update={"note": f"{instrument.note} {_BIASED_EXPRESSIONS}".strip()})
            config = entry.config
            if config:
                settings = {key: value for key, value in config.settings.items() if key not in _REMOVED_OPTIONS}
                config = config.model_copy(update={"settings": settings})
            Instruments(target).add(instrument, config)
            for file in entry.folder.glob("audit-*.json"):
                shutil.copyfile(file, target / "verdicts" / instrument_key(instrument) / file.name)

    def _write_replies(self, target: Path) -> None:
        """Copy the paid replies. Those of format 1 go into the folder of their judge and its server."""
        destinations = defaultdict(set)
        for instrument in self._instruments():
            if not self._as_stored(instrument).server:
                destination = Instruments(target).replies(instrument.judge, self._as_current(instrument).server)
                destinations[self._old_replies(instrument.judge)].add(destination)
        for folder in self._path.glob("replies/*/"):
            for destination in destinations.get(folder) or [target / "replies" / folder.name]:
                _copy_files(folder, destination)
                (destination / "server.txt").unlink(missing_ok=True)

    def _write_picks(self, target: Path) -> None:
        """Copy the judges' pairwise picks under their instruments' current keys."""
        for file in _visible_files(self._path / "preferences"):
            if pick := read_record(file, _Pick):
                instrument = self._as_current(pick.instrument)
                moved = target / "preferences" / instrument_key(instrument) / file.parent.name / file.name
                moved.parent.mkdir(parents=True, exist_ok=True)
                moved.write_text(json.dumps(json.loads(file.read_bytes()) | {"instrument": instrument.model_dump()}))

    def _write_bases(self, target: Path) -> None:
        """Record what each format-1 audit was measured on, which is taken to be the run as it is now."""
        manifest = read_manifest(self._path)
        prompts = [prompt for prompt in read_prompts(self._path / SUITE) if prompt.id in manifest.asked]
        if len(prompts) < len(manifest.asked):
            raise InputError(f"{self._path / SUITE} is damaged: it lacks some of the stories. Restore it from a copy.")
        run = Run(self._path, manifest, prompts, target)
        for entry in run.instruments.entries():
            for file in filter(_lacks_basis, entry.folder.glob("audit-*.json")):
                if not (audit := read_record(file, StoredCalibration)):
                    continue
                stories = tuple(sorted(manifest.asked)) if file.stem == "audit-probes" else None
                votes = run.instruments.reported_as(entry.instrument).votes
                audited_votes = (json.loads(file.read_bytes()).get("measured_on") or {}).get("votes", votes)
                state = (
                    state_of(run, entry.instrument, stories) if audited_votes == votes else "measured on fewer votes"
                )
                _write_unsynced(
                    file, audit.model_copy(update={"measured_on": Basis(runs={".": state}, stories=stories)})
                )


def _judge_key(instrument: Instrument) -> str:
    """Return a hash of the judge's name and its settings, without its server."""
    return digest(instrument.judge, instrument.settings.get("judge"))


def _with_belief_frames(instrument: Instrument) -> Instrument:
    """Add the setting that format 1 left out: that the belief check was shown the frames of the events."""
    beliefs = instrument.settings.get("beliefs")
    if not beliefs or beliefs.get("frames"):
        return instrument
    return instrument.with_settings({"beliefs": {"frames_of": instrument.settings.get(EVENTS)} | beliefs})


def _lacks_basis(file: Path) -> bool:
    """Return whether the file holds an audit that does not say what it was measured on."""
    audit = read_record(file, StoredCalibration)
    return audit is not None and not audit.measured_on.runs


def _visible_files(folder: Path) -> Iterator[Path]:
    """Yield the files at any depth, except drafts, and links, which could bring outside files into the run."""
    return (file for file in folder.rglob("[!.]*") if file.is_file() and not file.is_symlink())


def _copy_files(folder: Path, target: Path) -> None:
    for file in _visible_files(folder):
        copy = target / file.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _write_unsynced(file: Path, record: Record) -> None:
    """Write a record without waiting for the disk, as `write_record` would for each."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(record.model_dump_json(exclude_none=True) + "\n", encoding="utf-8")
