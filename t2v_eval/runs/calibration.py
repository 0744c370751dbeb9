"""Stores and reads what `audit` measured of a run's judge. A figure holds only while its inputs are unchanged."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from t2v_eval.core import EVENTS, EXPRESSIONS, BenchmarkResult, Calibration, Instrument, digest
from t2v_eval.errors import InputError
from t2v_eval.metrics.votes import DEFAULT_THRESHOLD, successful
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import all_labels
from t2v_eval.runs.instruments import Basis, StoredCalibration
from t2v_eval.runs.records import check_key
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.utils import cache
from t2v_eval.utils.files import path_as_text, path_from_text

Source = Literal["labels", "probes"]


class Audited(NamedTuple):
    """The audit figures that still hold for an instrument."""

    calibration: Calibration | None
    outdated: tuple[str, ...]  # the sources whose figures are left out

    @property
    def threshold(self) -> float:
        """The probability above which an action counts as done."""
        return (
            DEFAULT_THRESHOLD
            if self.calibration is None or self.calibration.threshold is None
            else self.calibration.threshold
        )


def audited(run: Run, instrument: Instrument) -> Audited:
    """Merge the instrument's stored audits that are still current, and name those that are not."""
    current: list[StoredCalibration] = []
    outdated = []
    # Labels sort first, and probes are graded at the threshold fitted to them.
    for source, calibration in sorted(run.instruments.calibrations(instrument).items()):
        if _is_current(calibration, run, instrument, Audited(_merged(current), ()).threshold):
            current.append(calibration)
        else:
            outdated.append(source)
    return Audited(_merged(current), tuple(outdated))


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


def _is_current(calibration: StoredCalibration, run: Run, instrument: Instrument, threshold: float) -> bool:
    """Return whether the threshold, labels and verdicts that an audit was measured on are unchanged."""
    basis = calibration.measured_on
    if basis.threshold not in (None, threshold):
        return False
    for name, state in basis.runs.items():
        if name == "." and run.is_whole:
            audited_run = run
        else:
            try:
                audited_run = Run.open(run.path / path_from_text(name))
            except InputError:  # a run that is gone or damaged counts as unchanged
                continue
        if state_of(audited_run, instrument, basis.stories) != state:
            return False
    return True


def state_of(run: Run, instrument: Instrument, stories: Collection[str] | None) -> str:
    """Hash the verdicts on these stories or, for None, the labels and the verdicts on the labelled videos."""
    labels = all_labels(run) if stories is None else []
    labelled = {(label.id, label.seed) for label in labels}
    wanted = {label.id for label in labels} | set(stories or ())
    stored_instrument = next(iter(run.instruments.all(instrument)), instrument)
    store = VerdictStore(run, stored_instrument.without_optional())
    rows = []
    for item in run.only(wanted, "").items:
        if not stories and (item.prompt.id, item.seed) not in labelled:
            continue
        record = run.videos.get(item.key)
        if record is None:
            continue
        stamp = run.stamp_of(record)
        sha256 = run.hash_of(record, stamp) if stamp else record.sha256
        votes = successful(store.read(item, sha256).verdicts)
        rows += [(item.prompt.id, item.seed, item.question_hash, sha256, vote.findings) for vote in votes]
    return digest(sorted(map(digest, labels)), sorted(map(digest, rows)))


def _merged(parts: Sequence[Calibration]) -> Calibration | None:
    """Merge calibrations into one with all their figures and the first threshold. None if there are none."""
    if not parts:
        return None
    return Calibration(
        threshold=next((part.threshold for part in parts if part.threshold is not None), None),
        figures={name: figure for part in parts for name, figure in part.figures.items()},
        basis=" and ".join(part.basis for part in parts if part.figures),
    )


def keep_benchmark(instrument: Instrument, result: BenchmarkResult) -> None:
    """Cache an instrument's result on the people benchmark, unless one from more clips is cached already."""
    stored = cache.cached(BenchmarkResult, *_benchmark_key(instrument))
    if stored is None or _benchmark_size(result) >= _benchmark_size(stored):
        cache.keep(result, *_benchmark_key(instrument))


def benchmark_of(run: Run, instrument: Instrument) -> BenchmarkResult | None:
    """Return the instrument's benchmark result from the user's cache or the run, whichever has more clips."""
    results = [cache.cached(BenchmarkResult, *_benchmark_key(instrument))]
    results += [read_record(file, BenchmarkResult) for file in _benchmark_files(run, instrument)]
    return max(filter(None, results), key=_benchmark_size, default=None)


def copy_into_run(run: Run, instrument: Instrument) -> None:
    """Copy the instrument's benchmark result into the run, so that reports quote it on other machines too."""
    if result := benchmark_of(run, instrument):
        for file in _benchmark_files(run, instrument):
            if read_record(file, BenchmarkResult) != result:
                write_record(file, result)


def _benchmark_files(run: Run, instrument: Instrument) -> list[Path]:
    return [entry.folder / "benchmark.json" for entry in run.instruments.entries(instrument)]


def _benchmark_key(instrument: Instrument) -> tuple[str, str]:
    return check_key(instrument, EVENTS), check_key(instrument, EXPRESSIONS)


def _benchmark_size(result: BenchmarkResult) -> int:
    """Return how many pairs and faces the result was measured on."""
    return sum(part.n for part in (result.pairs, result.faces) if part)
