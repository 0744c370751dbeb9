"""Tells whether a file ends before its container says it does. FFmpeg plays such a file and reports nothing."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip")
_EBML = b"\x1a\x45\xdf\xa3"
_UNKNOWN_RIFF_SIZES = (0, 0xFFFFFFFF)


def is_truncated(path: Path) -> bool:
    """Whether an MP4, Matroska, GIF or RIFF file is shorter than its container declares. False for other formats."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(12)
        file.seek(0)
        if head[4:8] in _MP4_BOXES:
            # Phones append data of their own, which need not be a valid box.
            return any(end > size for kind, _, end in mp4_boxes(file) if kind in _MP4_BOXES)
        if head.startswith(_EBML):
            return _matroska_end(file) > size
        if head.startswith(b"GIF8"):
            return not _gif_has_end(file)
        if head.startswith(b"RIFF"):
            declared = int.from_bytes(head[4:8], "little")
            return declared not in _UNKNOWN_RIFF_SIZES and declared + 8 > size
    return False


def mp4_boxes(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Yield the type, start and declared end of each top-level MP4 box. Yields nothing if the file is no MP4."""
    size, start = file.seek(0, os.SEEK_END), 0
    while start + 8 <= size:
        file.seek(start)
        head = file.read(16)
        kind, length = head[4:8], int.from_bytes(head[:4])
        if length == 0:  # the box runs to the end of the file
            length = size - start
        elif length == 1:  # a 64-bit length follows
            length = int.from_bytes(head[8:])
        if length < 8 or (start == 0 and kind not in _MP4_BOXES):
            return
        yield kind, start, start + length
        start += length


def _matroska_end(file: BinaryIO) -> int:
    """Return the offset at which the segment ends or, in a live recording that gives no sizes, its last element."""
    segment_id = 0x08538067
    while (element_id := _read_ebml_number(file)) and (length := _read_ebml_number(file)):
        value, bits = length
        if value == (1 << bits) - 1:  # size unknown: its children follow
            continue
        end = file.seek(min(file.tell() + value, 2**40))
        if element_id[0] == segment_id:
            return end
    return file.tell()


def _read_ebml_number(file: BinaryIO) -> tuple[int, int] | None:
    """Read a variable-length EBML integer. Return its value and its width in bits, or None at the end of the data."""
    first = file.read(1)
    if first in (b"", b"\0"):
        return None
    width = 9 - first[0].bit_length()
    bits = 7 * width
    return int.from_bytes(first + file.read(width - 1)) & ((1 << bits) - 1), bits


def _gif_has_end(file: BinaryIO) -> bool:
    """Whether any byte, normally the trailer, follows the GIF's last whole block."""

    def skip_header(length: int, flags_offset: int) -> None:
        flags = file.read(length).ljust(length)[flags_offset]
        file.read(3 * (2 << (flags & 7)) if flags & 0x80 else 0)  # the palette

    skip_header(13, 10)
    while (block := file.read(1)) in (b"!", b","):
        if block == b",":
            skip_header(9, 8)
        file.read(1)
        while length := int.from_bytes(file.read(1)):
            file.read(length)
    return bool(block)
