"""The instruments of a run: the judges that it has met, each with its checks, votes and measured error."""

from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import EVENTS, EXPRESSIONS, Calibration, Instrument, Record, digest
from t2v_eval.runs import format1
from t2v_eval.runs.records import instrument_key
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.utils.files import slug, write_text


class Entry(NamedTuple):
    """One set of checks that a command asked for."""

    folder: Path
    asked: Instrument
    current: Instrument  # the same, unless its expressions have since been judged again
    config: JudgeConfig | None


class Basis(Record):
    """What an audit was measured on."""

    runs: dict[str, str] = {}  # a hash of the labels and verdicts of each, by its path from this run
    stories: tuple[str, ...] | None = None  # whose videos were probed
    threshold: float | None = None  # at which the probes were graded
    votes: int | None = None  # all that is known of an audit of format 1


class StoredCalibration(Calibration):
    measured_on: Basis | None = None


class Instruments:
    """Entries that differ only in their optional checks or votes are read as one instrument."""

    def __init__(self, run: Path) -> None:
        self._run = run

    def entries(self, like: Instrument | None = None) -> list[Entry]:
        found = []
        for folder in sorted(self._run.glob("verdicts/*")):
            if folder.is_dir() and (asked := read_record(folder / "instrument.json", Instrument)):
                current = read_record(folder / "replaced.json", Instrument) or asked
                config = read_record(folder / "judging.json", JudgeConfig)
                found.append(Entry(folder, format1.completed(asked), format1.completed(current), config))
        return [entry for entry in found if not like or self._base(entry.current) == self._base(like)]

    def all(self, like: Instrument | None = None) -> list[Instrument]:
        """One for each judge and way of deciding events. An optional check that was run in two ways makes two."""
        groups = defaultdict(list)
        for entry in self.entries(like):
            groups[self._base(entry.current)].append(entry.current)
        found = []
        for group in groups.values():
            ways: dict[str, dict[str, object]] = defaultdict(dict)
            for name, own in (pair for one in group for pair in one.optional.items()):
                ways[name][digest(own)] = own
            most = {"votes": max(one.votes for one in group), "server": max(one.server for one in group)}
            for chosen in product(*(ways[name].values() for name in sorted(ways))):
                found.append(
                    group[0].model_copy(update=most).with_settings(dict(zip(sorted(ways), chosen, strict=True)))
                )
        return sorted(found, key=lambda instrument: (instrument.judge, instrument.protocol))

    def holding(self, asked: Instrument) -> Instrument:
        """The instrument under which the results of `asked` are reported."""
        return next((one for one in self.all(asked) if asked.optional.items() <= one.optional.items()), asked)

    def add(self, instrument: Instrument, config: JudgeConfig | None = None) -> None:
        """Note that it was asked for. Votes asked for earlier, and an earlier early stop, still hold."""
        self.claim(instrument)
        if (votes := self.holding(instrument.without_optional()).votes) < instrument.votes:
            for source, part in self.calibrations(instrument).items():
                self.set_calibration(instrument, source, part, part.measured_on or Basis(votes=votes))
        folder = self._run / "verdicts" / instrument_key(instrument)
        if held := next((entry for entry in self.entries() if entry.folder == folder), None):
            instrument = instrument.model_copy(update={"votes": max(instrument.votes, held.asked.votes)})
            if config and held.config and held.config.early_stop:
                config = config.model_copy(update={"early_stop": True})
        if not held or (held.asked, held.config) != (instrument, config):
            if config:
                write_record(folder / "judging.json", config)
            write_record(folder / "instrument.json", instrument)

    def replace_expressions(self, old: Instrument, new: Instrument) -> None:
        for entry in self.entries(old):
            write_record(
                entry.folder / "replaced.json", entry.asked.with_settings({EXPRESSIONS: new.settings[EXPRESSIONS]})
            )

    def stops_early(self, instrument: Instrument) -> bool:
        return any(entry.config and entry.config.early_stop for entry in self.entries(instrument))

    def check_key(self, instrument: Instrument, check: str) -> str:
        """Names a check's records by all that changes them, and by nothing that belongs to another check."""
        own = [instrument.settings.get(name) for name in ("judge", "decoder", check)]
        server = self.stored_server(instrument.judge, instrument.server)
        protocol = instrument.protocol if check == EVENTS else ""
        return f"{slug(check)}-{digest(instrument.judge, instrument.revision, server, protocol, own)[:16]}"

    def stored_server(self, judge: str, server: str) -> str:
        """The server as it goes into keys. Format 1 named none, so its work goes to the first that judges again."""
        if not server or not self._replies(judge).is_dir():
            return server
        owner = self._replies(judge) / "server.txt"
        return server if owner.exists() and owner.read_text(encoding="utf-8") != server else ""

    def claim(self, instrument: Instrument) -> None:
        """Record that format 1's work is this server's, if no other has it."""
        if instrument.server and not self.stored_server(instrument.judge, instrument.server):
            write_text(self._replies(instrument.judge) / "server.txt", instrument.server)

    def replies(self, judge: str, server: str) -> Path:
        """The folder of a judge's paid replies."""
        inherits = not self.stored_server(judge, server) and self._replies(judge).is_dir()
        return self._replies(judge) if inherits else self._replies(judge, server)

    def _replies(self, judge: str, *server: str) -> Path:
        return self._run / "replies" / f"{slug(judge)}-{digest(judge, *server)[:8]}"

    def calibrations(self, instrument: Instrument) -> dict[str, StoredCalibration]:
        """What audits have stored, by their source, whether or not it still holds."""
        files = {file.stem: file for entry in self.entries(instrument) for file in entry.folder.glob("audit-*.json")}
        parts = {name.removeprefix("audit-"): read_record(file, StoredCalibration) for name, file in files.items()}
        return {source: part for source, part in parts.items() if part}

    def set_calibration(
        self, instrument: Instrument, source: str, calibration: Calibration, basis: Basis | None = None
    ) -> None:
        stored = StoredCalibration.model_validate(dict(calibration) | {"measured_on": basis})
        for entry in self.entries(instrument):
            write_record(entry.folder / f"audit-{source}.json", stored)

    def _base(self, instrument: Instrument) -> tuple[str, ...]:
        return tuple(self.check_key(instrument, check) for check in (EVENTS, EXPRESSIONS))
