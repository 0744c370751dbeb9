"""Reading text files as editors, Windows and spreadsheets save them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import webencodings

from t2v_eval.errors import InputError

MAX_BYTES = 1 << 30

_HINT = "Save it as UTF-8 (in Excel, as CSV UTF-8)."


def read_bytes(path: Path) -> bytes:
    """Read a user's file. Raises `InputError` if it is a folder, too large or unreadable."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(f"{path} holds {size / 2**30:.1f} GiB; the limit is {MAX_BYTES >> 30} GiB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def decode(data: bytes, path: Path) -> str:
    """Decode UTF-8, or the UTF-16 that a byte-order mark announces, and end lines with `\\n`."""
    try:
        text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not valid {error.encoding.upper()}. {_HINT}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL byte, so this is not UTF-8 text. {_HINT}")
    # Files joined with `cat` keep a mark at the start of each part; DOS tools end a file with Ctrl-Z.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").removesuffix("\x1a")


def without_repeats(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as a dict. Raises `ValueError` for a repeated key, which parsers silently accept."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice in one object; keep one")
    return fields
