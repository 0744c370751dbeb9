"""What `audit` measured of a run's judge. It holds only while what it was measured on is unchanged."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from t2v_eval.core import EVENTS, EXPRESSIONS, BenchmarkResult, Calibration, Instrument, digest
from t2v_eval.errors import InputError
from t2v_eval.metrics.votes import EVEN, successful
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.runs.imported_labels import all_labels
from t2v_eval.runs.instruments import Basis, StoredCalibration
from t2v_eval.runs.records import check_key
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.utils import cache
from t2v_eval.utils.files import path_as_text, path_from_text

Source = Literal["labels", "probes"]


class Audited(NamedTuple):
    calibration: Calibration | None
    outdated: tuple[str, ...]  # the sources whose figures are left out

    @property
    def threshold(self) -> float:
        """The probability above which an action counts as done."""
        return EVEN if self.calibration is None or self.calibration.threshold is None else self.calibration.threshold


def audited(run: Run, instrument: Instrument) -> Audited:
    stored = run.instruments.calibrations(instrument)
    parts: dict[str, StoredCalibration] = {}
    for source, part in sorted(stored.items()):  # labels come first, and probes are graded at their threshold
        if _holds(part, run, instrument, Audited(_together(list(parts.values())), ()).threshold):
            parts[source] = part
    return Audited(_together(list(parts.values())), tuple(sorted(stored.keys() - parts.keys())))


def keep_audit(
    judged: Sequence[tuple[Run, Instrument]],
    source: Source,
    calibrations: Mapping[Path, Calibration],
    probed: Collection[str] = (),
) -> None:
    """Store each run's figures with a hash of their basis: all the runs' labels, or the `probed` stories."""
    stories = tuple(sorted(probed)) if source == "probes" else None
    states = {run.path: state_of(run, instrument, stories) for run, instrument in judged}
    for run, instrument in judged:
        basis = Basis(
            runs={path_as_text(Path(os.path.relpath(path, run.path))): state for path, state in states.items()},
            stories=stories,
            threshold=audited(run, instrument).threshold if source == "probes" else None,
        )
        run.instruments.set_calibration(instrument, source, calibrations[run.path], basis)


def _holds(part: StoredCalibration, run: Run, instrument: Instrument, threshold: float) -> bool:
    basis = part.measured_on
    if basis.threshold not in (None, threshold):
        return False
    for name, state in basis.runs.items():
        path = run.path / path_from_text(name)
        try:
            other = run if name == "." and run.is_whole else Run.open(path) if is_run(path) else None
        except InputError:
            other = None
        if other and state_of(other, instrument, basis.stories) != state:  # a run that is out of reach counts as it was
            return False
    return True


def state_of(run: Run, instrument: Instrument, stories: Collection[str] | None) -> str:
    """A hash of the verdicts on these stories or, for None, of the labels and the verdicts on their videos."""
    labels = all_labels(run) if stories is None else []
    wanted = {label.id for label in labels} | set(stories or ())
    held = next(iter(run.instruments.all(instrument)), instrument)
    store, rows = VerdictStore(run, held.without_optional()), []
    labelled = {(label.id, label.seed) for label in labels}
    for item in run.only(wanted, "").items:
        if (stories or (item.prompt.id, item.seed) in labelled) and (record := run.videos.get(item.key)):
            content = run.hash_of(record, now) if (now := run.stamp_of(record)) else record.sha256
            votes = successful(store.read(item, content).verdicts)
            rows += [(item.prompt.id, item.seed, item.truth, content, vote.findings) for vote in votes]
    return digest(sorted(map(digest, labels)), sorted(map(digest, rows)))


def _together(parts: Sequence[Calibration]) -> Calibration | None:
    if not parts:
        return None
    return Calibration(
        threshold=next((part.threshold for part in parts if part.threshold is not None), None),
        figures={name: figure for part in parts for name, figure in part.figures.items()},
        basis=" and ".join(part.basis for part in parts if part.figures),
    )


def keep_benchmark(instrument: Instrument, result: BenchmarkResult) -> None:
    """A result from fewer clips does not replace one from more."""
    held = cache.cached(BenchmarkResult, *_key(instrument))
    if held is None or _size(result) >= _size(held):
        cache.keep(result, *_key(instrument))


def benchmark_of(run: Run, instrument: Instrument) -> BenchmarkResult | None:
    """This machine's result or the one that came with the run, whichever rests on more clips."""
    results = [cache.cached(BenchmarkResult, *_key(instrument))]
    results += [read_record(file, BenchmarkResult) for file in _files(run, instrument)]
    return max(filter(None, results), key=_size, default=None)


def copy_into_run(run: Run, instrument: Instrument) -> None:
    """So that the run's reports quote it on other machines too."""
    if result := benchmark_of(run, instrument):
        for file in _files(run, instrument):
            if read_record(file, BenchmarkResult) != result:
                write_record(file, result)


def _files(run: Run, instrument: Instrument) -> list[Path]:
    return [entry.folder / "benchmark.json" for entry in run.instruments.entries(instrument)]


def _key(instrument: Instrument) -> tuple[str, str]:
    return check_key(instrument, EVENTS), check_key(instrument, EXPRESSIONS)


def _size(result: BenchmarkResult) -> int:
    return sum(part.n for part in (result.pairs, result.faces) if part)
