"""Which format a file's name asks for."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, TypeVar, cast, get_args

from t2v_eval.errors import InputError, unknown
from t2v_eval.utils.files import refuse_overwriting

ReportFormat = Literal["table", "json", "csv", "latex", "html", "storyeval", "pdf", "png", "methods"]
Split = Literal["suite", "mode", "belief", "tag", "source", "emotion", "skin", "age", "gender"]
Format = TypeVar("Format", bound=str)
SUFFIXES = {".txt": "table", ".json": "json", ".csv": "csv", ".tex": "latex", ".pdf": "pdf", ".png": "png"}
SUFFIXES |= {".html": "html", ".htm": "html", ".zip": "html"}


def check_output(path: Path | None, format: ReportFormat | None, inputs: Iterable[Path | None] = ()) -> None:
    """Raise `InputError` if a report could not be written to this file in this format. Call it before the work."""
    if path:
        format_of(path, format, get_args(ReportFormat))
        refuse_overwriting(path, inputs)
    elif format in {"pdf", "png"}:
        raise InputError(f"Figures need a file. Add -o figures.{format}.")


def format_of(path: Path, given: Format | None, known: Sequence[Format]) -> Format:
    """Return the format that is given, or else the one that the file's ending stands for. It must be in `known`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give -o the name of a file.")
    if given is not None and given not in known:
        raise unknown("format", given, known)
    chosen = given or SUFFIXES.get(path.suffix.lower() or ".txt")
    if chosen not in known:
        endings = ", ".join(suffix for suffix, format in SUFFIXES.items() if format in known)
        raise InputError(f"Cannot tell the format from the name {path.name}. Give --format, or end it in: {endings}.")
    return cast(Format, chosen)
