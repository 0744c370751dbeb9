"""Opens the runs that a command names."""

from collections.abc import Sequence
from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.runs.folder import Run, find_runs
from t2v_eval.runs.migrate import upgrade


def distinct_runs(folders: Sequence[str | Path]) -> list[Path]:
    """Each run once, however it is named: by itself, or within a sweep's folder."""
    if not folders:
        raise InputError("Name at least one run folder.")
    return list({path.resolve(): path for folder in folders for path in find_runs(Path(folder))}.values())


def open_runs(folders: Sequence[str | Path], writing: bool = False) -> list[Run]:
    """With `writing`, runs of an earlier format are upgraded, so that records can be added to them."""
    paths = distinct_runs(folders)
    if writing:
        for path in paths:
            upgrade(path)
    return [Run.open(path) for path in paths]
