"""What is done, failed and left."""

from pathlib import Path

from t2v_eval.runs.folder import Run, find_runs
from t2v_eval.runs.store import read_record
from t2v_eval.runs.tally import Tally, tally
from t2v_eval.sweeps.orders import ROSTER, Roster
from t2v_eval.sweeps.reading import read_sweep


def status(target: str | Path = "runs") -> list[Tally]:
    """A row per stage of a run, of each run in a folder, or of a sweep, named by its folder or its file."""
    path = Path(target)
    folder = read_sweep(path).folder(path) if path.is_file() else path
    if roster := read_record(folder / ROSTER, Roster):
        return [row for name in roster.runs for row in tally(Run.open(folder / name), roster.judges)]
    sweeps = [row for file in sorted(folder.glob(f"*/{ROSTER}")) for row in status(file.parent)]
    runs = [] if sweeps and not any(folder.glob("*/manifest.json")) else find_runs(folder)
    return [row for run in runs for row in tally(Run.open(run), judges=1)] + sweeps
