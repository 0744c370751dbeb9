"""What is done, failed and left."""

from pathlib import Path

from t2v_eval.runs.folder import Run, find_runs
from t2v_eval.runs.status import StageStatus, stage_statuses
from t2v_eval.runs.store import read_record
from t2v_eval.sweeps.reading import read_sweep
from t2v_eval.sweeps.rounds import ComparisonStatus, read_comparisons
from t2v_eval.sweeps.tasks import INDEX, SweepIndex
from t2v_eval.utils.arguments import checks_arguments


@checks_arguments
def status(target: str | Path = "runs") -> list[StageStatus]:
    """A row per stage of a run, of each run in a folder, or of a sweep, named by its folder or its file."""
    path = Path(target)
    folder = read_sweep(path).folder(path) if path.is_file() else path
    if index := read_record(folder / INDEX, SweepIndex):
        return [row for name in index.runs for row in stage_statuses(Run.open(folder / name), index.judges)]
    sweeps = [row for file in sorted(folder.glob(f"*/{INDEX}")) for row in status(file.parent)]
    runs = [] if sweeps and not any(folder.glob("*/manifest.json")) else find_runs(folder)
    return [row for run in runs for row in stage_statuses(Run.open(run), judges=1)] + sweeps


def comparisons_of(target: str | Path) -> list[ComparisonStatus]:
    """Where the comparisons of a sweep that stops early stand. `target` is as for `status`."""
    path = Path(target)
    folder = read_sweep(path).folder(path) if path.is_file() else path
    folders = [folder, *(file.parent for file in sorted(folder.glob(f"*/{INDEX}")))]
    return [comparison for sweep in folders for comparison in read_comparisons(sweep)]
