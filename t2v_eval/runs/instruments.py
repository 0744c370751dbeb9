"""The instruments of a run: the judges that it has met, each with its checks, votes and measured error."""

from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import NamedTuple

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import EVENTS, EXPRESSIONS, Calibration, Instrument, Record, digest
from t2v_eval.runs.records import check_key, instrument_key
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.utils.files import slug, write_text
from t2v_eval.utils.text import read_text


class InstrumentEntry(NamedTuple):
    """One set of checks that a command asked for."""

    folder: Path
    instrument: Instrument
    config: JudgeConfig | None


class Basis(Record):
    """What an audit was measured on."""

    runs: dict[str, str] = {}  # a hash of the labels and verdicts of each, by its path from this run
    stories: tuple[str, ...] | None = None  # whose videos were probed
    threshold: float | None = None  # at which the probes were graded


class StoredCalibration(Calibration):
    measured_on: Basis = Basis()


class Instruments:
    """Entries that differ only in their optional checks or votes are read as one instrument."""

    def __init__(self, run: Path) -> None:
        self._run = run

    def entries(self, like: Instrument | None = None) -> list[InstrumentEntry]:
        found = []
        for folder in sorted(self._run.glob("verdicts/*")):
            if folder.is_dir() and (instrument := read_record(folder / "instrument.json", Instrument)):
                found.append(InstrumentEntry(folder, instrument, read_record(folder / "judging.json", JudgeConfig)))
        return [entry for entry in found if not like or _row(entry.instrument) == _row(like)]

    def all(self, like: Instrument | None = None) -> list[Instrument]:
        """One for each judge and way of deciding events. An optional check that was run in two ways makes two."""
        groups = defaultdict(list)
        for entry in self.entries(like):
            groups[_row(entry.instrument)].append(entry.instrument)
        found = []
        for group in groups.values():
            ways: dict[str, dict[str, object]] = defaultdict(dict)
            for name, own in (pair for one in group for pair in one.optional.items()):
                ways[name][digest(own)] = own
            most = {"votes": max(one.votes for one in group)}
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
        folder = self._run / "verdicts" / instrument_key(instrument)
        if held := next((entry for entry in self.entries() if entry.folder == folder), None):
            instrument = instrument.model_copy(update={"votes": max(instrument.votes, held.instrument.votes)})
            if config and held.config and held.config.early_stop:
                config = config.model_copy(update={"early_stop": True})
        if not held or (held.instrument, held.config) != (instrument, config):
            if config:
                write_record(folder / "judging.json", config)
            write_record(folder / "instrument.json", instrument)

    def add_doubt(self, instrument: Instrument, doubt: str) -> None:
        """Note that it gave verdicts without having passed its proof."""
        write_text(self._run / "verdicts" / instrument_key(instrument) / "doubt.txt", doubt)

    def doubts(self, instrument: Instrument) -> list[str]:
        files = (entry.folder / "doubt.txt" for entry in self.entries(instrument))
        return [read_text(file) for file in files if file.is_file() and not file.is_symlink()]

    def stops_early(self, instrument: Instrument) -> bool:
        return any(entry.config and entry.config.early_stop for entry in self.entries(instrument))

    def replies(self, judge: str, server: str) -> Path:
        """The folder of a judge's paid replies."""
        return self._run / "replies" / f"{slug(judge)}-{digest(judge, server)[:8]}"

    def calibrations(self, instrument: Instrument) -> dict[str, StoredCalibration]:
        """What audits have stored, by their source, whether or not it still holds."""
        files = {file.stem: file for entry in self.entries(instrument) for file in entry.folder.glob("audit-*.json")}
        parts = {name.removeprefix("audit-"): read_record(file, StoredCalibration) for name, file in files.items()}
        return {source: part for source, part in parts.items() if part}

    def set_calibration(
        self, instrument: Instrument, source: str, calibration: Calibration, basis: Basis | None = None
    ) -> None:
        stored = StoredCalibration.model_validate(dict(calibration) | {"measured_on": basis or Basis()})
        for entry in self.entries(instrument):
            write_record(entry.folder / f"audit-{source}.json", stored)


def _row(instrument: Instrument) -> tuple[str, ...]:
    """What instruments share that are one row of a report."""
    return check_key(instrument, EVENTS), check_key(instrument, EXPRESSIONS)
