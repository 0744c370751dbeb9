"""The note in a run that it was made by a sweep which stops early."""

from pathlib import Path

from t2v_eval.core import Stopping
from t2v_eval.errors import InputError
from t2v_eval.runs.store import read_record, write_record

_FILE = "stopping.json"


def read_stopping(folder: Path) -> Stopping | None:
    """Read the run's early-stopping plan, or return None if its size was fixed beforehand."""
    stopping = read_record(folder / _FILE, Stopping)
    if stopping is None and (folder / _FILE).exists():  # without it, the intervals would be too narrow
        raise InputError(f"{folder / _FILE} is damaged. Restore it, or delete it and run the sweep again.")
    return stopping


def write_stopping(folder: Path, stopping: Stopping | None) -> None:
    """Store the run's early-stopping plan, or with None remove it."""
    if stopping:
        write_record(folder / _FILE, stopping)
    else:
        (folder / _FILE).unlink(missing_ok=True)
