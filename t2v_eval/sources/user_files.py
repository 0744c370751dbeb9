"""Finding the files that the user supplies for a source, and saying what is wrong with one."""

from pathlib import Path

from pydantic import ValidationError

from t2v_eval.errors import InputError


def own_files(source: str, path: Path | None, *suffixes: str) -> list[Path]:
    """The file itself, or a folder's files of this kind."""
    if path is None:
        raise InputError(f"{source!r} reads your own files. Give a file or a folder, as in --suite {source}:PATH.")
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.suffix.lower() in suffixes and not file.name.startswith("."))
    if not files:
        raise InputError(f"{path} holds no {' or '.join(suffixes)} file. Give the file's own path.")
    return files


def shape_error(path: Path, error: ValidationError, mend: str) -> InputError:
    """An `InputError` for a document's first validation error, with list items counted from 1."""
    problem = error.errors()[0]
    place = " ".join(f"item {step + 1}," if isinstance(step, int) else step for step in problem["loc"]).rstrip(",")
    said = {"extra_forbidden": "there is no such key", "model_type": "keys and values are expected here"}
    reason = said.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return InputError(f"{path}, at {place or 'the top level'}: {reason}. {mend}")
