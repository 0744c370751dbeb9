"""File helpers: atomic writes, hashes, paths as text, and a guard against overwriting inputs."""

import errno
import hashlib
import os
import re
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote_to_bytes

from t2v_eval.errors import InputError


class Scratch:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="t2v-eval-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def require_writable(folder: Path, what: str) -> None:
    """Raise `InputError` unless files can be made in `folder`, which is to keep `what`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"Cannot keep {what} in {folder}: {error.strerror}. Make it writable.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`; what is written there is synced and renamed into place on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Write text, or pieces of it, as UTF-8, so that a crash leaves the old file or the new one."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines([text] if isinstance(text, str) else text)


def sha256(path: Path) -> str:
    """The hash of a file, or of the names and contents of a folder's visible files."""
    if path.is_dir():
        return sha256_of_all(
            member for member in path.iterdir() if member.is_file() and not member.name.startswith(".")
        )
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of_all(files: Iterable[Path]) -> str:
    """Return one hash of these files' names and contents, whatever their order."""
    return hashlib.sha256(
        b"".join(os.fsencode(member.name) + sha256(member).encode() for member in sorted(files))
    ).hexdigest()


def readable(name: str | Path) -> str:
    """Return a file's name as valid text, whatever the locale. If it is not UTF-8, it is read as Latin-1."""
    raw = str(name).encode(errors="surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def path_as_text(path: Path) -> str:
    """Return a path as text that JSON can hold: itself, or a URI if it is not UTF-8."""
    try:
        return os.fsencode(path).decode()
    except UnicodeDecodeError:
        return path.absolute().as_uri()


def path_from_text(text: str) -> str:
    """Undo `path_as_text`, giving a path that this system can open."""
    if text.startswith("file:///"):
        return os.fsdecode(unquote_to_bytes(text.removeprefix("file://")))
    return os.fsdecode(text.encode(errors="surrogateescape"))


def slug(text: str, length: int = 60) -> str:
    """One short path component made from any text. Different texts may share a slug."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text)[:length].strip("-.") or "unnamed"


# What a folder keeps for itself, by the file that makes it a run or a sweep.
_RESERVED_NAMES = {
    "manifest.json": {
        *("manifest.json", "suite.jsonl", "videos", "records", "checks", "verdicts", "replies", "work", "receipts"),
        *("labels", "preferences", "audit", "locks", "before-upgrade"),
    },
    "sweep.json": {"sweep.json", "auto-judge.json"},
}


def refuse_overwriting(output: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Raise `InputError` if `output` is one of the `inputs`, a file in one of them, or a part of any run."""
    real = output.resolve()
    for place in (real, output.parent.resolve() / output.name):  # the second differs if the output is a link
        for folder in place.parents:
            for marker, names in _RESERVED_NAMES.items():
                if place.relative_to(folder).parts[0].lower() in names and (folder / marker).is_file():
                    raise InputError(f"{output} belongs to the run in {folder}. Give -o another name.")
    if not output.is_file():
        return
    for source in inputs:
        if source and source.exists() and (source.samefile(output) or real.is_relative_to(source.resolve())):
            raise InputError(f"{output} is an input, and would be overwritten. Give -o another name.")
