"""Which files are videos, and which are frames of one."""

import os
import re
from contextlib import suppress
from pathlib import Path

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".wmv", ".flv", ".ogv"}
    | {".3gp", ".mxf", ".y4m", ".gif", ".webp", ".apng"}
)
FRAME_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"})
_ANIMATION_FLAG = 2


def without_suffix(name: str) -> str:
    """Return the name without a video's or image's extension. Other dots stay, since prompts end in one."""
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and f"{dot}{suffix}".lower() in VIDEO_SUFFIXES | FRAME_SUFFIXES else name


def is_video(file: Path) -> bool:
    """Whether the file is a video, by its extension. A WebP or PNG must be animated, or it may be a frame of one."""
    if file.suffix.lower() == ".png" and file.is_file():
        with suppress(OSError):
            return _png_frame_count(file) > 1
    if file.suffix.lower() == ".webp" and file.is_file():
        with suppress(OSError), file.open("rb") as webp:
            head = webp.read(21)
            return len(head) < 21 or (head[12:16] == b"VP8X" and bool(head[20] & _ANIMATION_FLAG))
    return file.suffix.lower() in VIDEO_SUFFIXES


def _png_frame_count(file: Path) -> int:
    """Return the frame count in a PNG's animation control chunk, which comes before the pixels, or 1 if it has none."""
    with file.open("rb") as png:
        png.seek(8)
        while len(head := png.read(8)) == 8 and head[4:].isalpha() and head[4:] != b"IDAT":
            if head[4:] == b"acTL":
                return int.from_bytes(png.read(4))
            png.seek(int.from_bytes(head[:4]) + 4, os.SEEK_CUR)
    return 1


def frame_files(folder: Path) -> list[Path]:
    """Return the folder's images in natural order: 2 before 10."""
    frames = [file for file in folder.iterdir() if file.suffix.lower() in FRAME_SUFFIXES and file.name[0] != "."]
    return sorted(frames, key=natural_order)


def natural_order(file: Path) -> tuple[list[str | int], str]:
    """Return a sort key that compares the numbers in a file's name by value, and ignores case."""
    parts = re.split(r"(\d+)", file.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], file.name
