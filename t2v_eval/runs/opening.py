"""Opens the runs that a command names."""

from collections.abc import Sequence
from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.runs.folder import Run, find_runs
from t2v_eval.runs.migrate import upgrade


def distinct_runs(folders: Sequence[str | Path]) -> list[Path]:
    """Return the path of each run in these run or sweep folders, once however often it is named."""
    if not folders:
        raise InputError("Name at least one run folder.")
    return list({path.resolve(): path for folder in folders for path in find_runs(Path(folder))}.values())


def open_runs(folders: Sequence[str | Path], writing: bool = False) -> list[Run]:
    """Open the runs in these folders. With `writing`, those of an earlier format are upgraded first."""
    paths = distinct_runs(folders)
    if writing:
        for path in paths:
            upgrade(path)
    return [Run.open(path) for path in paths]
