"""Writing files so that a crash leaves the old one or the new one, never half of either."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def sha256(path: Path) -> str:
    """The hash of a file, or of the names and contents of a folder's visible files."""
    if path.is_dir():
        members = sorted(member for member in path.iterdir() if member.is_file() and not member.name.startswith("."))
        listing = b"".join(os.fsencode(member.name) + sha256(member).encode() for member in members)
        return hashlib.sha256(listing).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def slug(text: str, length: int = 60) -> str:
    """One short path component made from any text. Different texts may share a slug."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text)[:length].strip("-.") or "unnamed"
