"""Keeps an instrument's result on the people benchmark: in the user's cache, and in each run that it scores."""

from pathlib import Path

from t2v_eval.core import EVENTS, EXPRESSIONS, BenchmarkResult, Instrument
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import check_key
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.utils import cache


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
