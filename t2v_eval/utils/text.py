"""Reading text files as editors, Windows and spreadsheets save them."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError

MAX_BYTES = 1 << 30

# UTF-32's mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_MEND = "Save it as UTF-8."


def read_bytes(path: Path) -> bytes:
    """The content of a user's file, or an `InputError` that says why there is none."""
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
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, dropping the byte-order mark and ending lines with `\\n`."""
    text = _characters(data, path)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL byte, so this is not a text file. {_MEND}")
    # Files joined with `cat` keep a mark at the start of each part; DOS tools end a file with Ctrl-Z.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").removesuffix("\x1a")


def without_repeats(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs as a dict, refusing a repeated key, of which JSON and YAML readers would silently keep the last."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} appears twice in one object; keep one")
    return fields


def _characters(data: bytes, path: Path) -> str:
    declared = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked_utf16(data)
    try:
        return data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if not declared and (text := _as_cp1252(data)) is not None:
            return text
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not valid {error.encoding.upper()}. {_MEND}") from None


def _unmarked_utf16(data: bytes) -> str | None:
    even, odd = data[:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return None


def _as_cp1252(data: bytes) -> str | None:
    """The text in Windows-1252, unless it looks like damaged UTF-8 or like another script's code page."""
    if not data.decode("utf-8", errors="ignore").isascii() or re.search(rb"[\xa1-\xff]{4}", data):
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None
