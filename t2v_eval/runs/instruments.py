"""The instruments of a run: the judges that have scored it, each with its checks, votes and measured error."""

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
    """Reads and writes a run's instruments. Entries that differ only in optional checks or votes are merged."""

    def __init__(self, run: Path) -> None:
        self._run = run

    def entries(self, like: Instrument | None = None) -> list[InstrumentEntry]:
        """Return the stored entries: all, or those that are one row of a report with `like`."""
        entries = []
        for folder in sorted(self._run.glob("verdicts/*")):
            if folder.is_dir() and (instrument := read_record(folder / "instrument.json", Instrument)):
                entries.append(InstrumentEntry(folder, instrument, read_record(folder / "judging.json", JudgeConfig)))
        return [entry for entry in entries if not like or _report_row_key(entry.instrument) == _report_row_key(like)]

    def all(self, like: Instrument | None = None) -> list[Instrument]:
        """Return an instrument for each row of a report: all, or those that decide events as `like` does."""
        groups = defaultdict(list)
        for entry in self.entries(like):
            groups[_report_row_key(entry.instrument)].append(entry.instrument)
        instruments = [instrument for group in groups.values() for instrument in _merge_optional_checks(group)]
        return sorted(instruments, key=lambda instrument: (instrument.judge, instrument.protocol))

    def reported_as(self, asked: Instrument) -> Instrument:
        """Return the merged instrument under which the results of `asked` are reported."""
        return next((merged for merged in self.all(asked) if asked.optional.items() <= merged.optional.items()), asked)

    def add(self, instrument: Instrument, config: JudgeConfig | None = None) -> None:
        """Record an instrument. A greater number of votes, or an early stop, that was asked for before is kept."""
        folder = self._run / "verdicts" / instrument_key(instrument)
        if stored := next((entry for entry in self.entries() if entry.folder == folder), None):
            instrument = instrument.model_copy(update={"votes": max(instrument.votes, stored.instrument.votes)})
            if config and stored.config and stored.config.early_stop:
                config = config.model_copy(update={"early_stop": True})
        if not stored or (stored.instrument, stored.config) != (instrument, config):
            if config:
                write_record(folder / "judging.json", config)
            write_record(folder / "instrument.json", instrument)

    def add_doubt(self, instrument: Instrument, doubt: str) -> None:
        """Record a warning that the instrument gave verdicts without passing the test that it sees frames."""
        write_text(self._run / "verdicts" / instrument_key(instrument) / "doubt.txt", doubt)

    def doubts(self, instrument: Instrument) -> list[str]:
        """Return the warnings that `add_doubt` has recorded."""
        files = (entry.folder / "doubt.txt" for entry in self.entries(instrument))
        return [read_text(file) for file in files if file.is_file() and not file.is_symlink()]

    def stops_early(self, instrument: Instrument) -> bool:
        """Return whether the instrument was ever run with --early-stop."""
        return any(entry.config and entry.config.early_stop for entry in self.entries(instrument))

    def replies(self, judge: str, server: str) -> Path:
        """Return the folder of a judge's paid replies."""
        return self._run / "replies" / f"{slug(judge)}-{digest(judge, server)[:8]}"

    def calibrations(self, instrument: Instrument) -> dict[str, StoredCalibration]:
        """Return the stored audits by source ("labels" or "probes"), whether or not they are current."""
        files = {file.stem: file for entry in self.entries(instrument) for file in entry.folder.glob("audit-*.json")}
        parts = {name.removeprefix("audit-"): read_record(file, StoredCalibration) for name, file in files.items()}
        return {source: part for source, part in parts.items() if part}

    def set_calibration(
        self, instrument: Instrument, source: str, calibration: Calibration, basis: Basis | None = None
    ) -> None:
        """Store an audit's figures, and what they were measured on, in each of the instrument's entries."""
        stored = StoredCalibration.model_validate(dict(calibration) | {"measured_on": basis or Basis()})
        for entry in self.entries(instrument):
            write_record(entry.folder / f"audit-{source}.json", stored)


def _merge_optional_checks(group: list[Instrument]) -> list[Instrument]:
    """Merge instruments that decide events alike into one with all their optional checks and the most votes.

    If an optional check was run with different settings, there is one instrument for each combination.
    """
    variants: dict[str, dict[str, object]] = defaultdict(dict)  # each check's distinct settings, by their hash
    for instrument in group:
        for check, settings in instrument.optional.items():
            variants[check][digest(settings)] = settings
    base = group[0].model_copy(update={"votes": max(instrument.votes for instrument in group)})
    checks = sorted(variants)
    combinations = product(*(variants[check].values() for check in checks))
    return [base.with_settings(dict(zip(checks, settings, strict=True))) for settings in combinations]


def _report_row_key(instrument: Instrument) -> tuple[str, ...]:
    """Return a key that is equal for instruments that decide events alike, and so are one row of a report."""
    return check_key(instrument, EVENTS), check_key(instrument, EXPRESSIONS)
