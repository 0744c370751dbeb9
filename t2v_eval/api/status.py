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
    """Return a row per stage of a run, of each run in a folder, or of a sweep, named by its folder or its file."""
    folder = _folder_of(target)
    if index := read_record(folder / INDEX, SweepIndex):
        return [row for name in index.runs for row in stage_statuses(Run.open(folder / name), index.judges)]
    sweep_rows = [row for file in sorted(folder.glob(f"*/{INDEX}")) for row in status(file.parent)]
    if sweep_rows and not any(folder.glob("*/manifest.json")):
        return sweep_rows
    return [row for run in find_runs(folder) for row in stage_statuses(Run.open(run), judges=1)] + sweep_rows


def comparisons_of(target: str | Path) -> list[ComparisonStatus]:
    """Return the state of the comparisons of any sweep that stops early. `target` is as for `status`."""
    folder = _folder_of(target)
    folders = [folder, *(file.parent for file in sorted(folder.glob(f"*/{INDEX}")))]
    return [comparison for sweep in folders for comparison in read_comparisons(sweep)]


def _folder_of(target: str | Path) -> Path:
    """Return the output folder of a sweep file, or else `target` itself."""
    path = Path(target)
    return read_sweep(path).folder(path) if path.is_file() else path
