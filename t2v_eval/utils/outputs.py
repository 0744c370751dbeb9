"""Keeps an output from taking the place of an input, or of a run's own files."""

from collections.abc import Iterable
from pathlib import Path

from t2v_eval.errors import InputError

# What a folder keeps for itself, by the file that makes it a run or a sweep.
_KEPT = {
    "manifest.json": {
        *("manifest.json", "suite.jsonl", "videos", "records", "checks", "verdicts", "replies", "work", "receipts"),
        *("labels", "preferences", "audit", "locks", "before-upgrade"),
    },
    "sweep.json": {"sweep.json", "auto-judge.json", "finished.json"},
}


def refuse_overwriting(output: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Raise `InputError` if `output` is one of the `inputs`, a file in one of them, or a part of any run."""
    real = output.resolve()
    for place in (real, output.parent.resolve() / output.name):  # the second differs if the output is a link
        for folder in place.parents:
            for mark, names in _KEPT.items():
                if place.relative_to(folder).parts[0].lower() in names and (folder / mark).is_file():
                    raise InputError(f"{output} belongs to the run in {folder}. Give -o another name.")
    if not output.is_file():
        return
    for source in inputs:
        if source and source.exists() and (source.samefile(output) or real.is_relative_to(source.resolve())):
            raise InputError(f"{output} is an input, and would be overwritten. Give -o another name.")
