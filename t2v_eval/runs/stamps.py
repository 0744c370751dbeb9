"""Tells cheaply whether a video's file may have changed since it was hashed."""

import os
import zlib
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from t2v_eval.utils.files import sha256
from t2v_eval.video.picture import MAX_BYTES

Stamp = tuple[int, ...]  # the size, then what any write or renaming changes
UNREADABLE = "unreadable"  # stands for the hash of a file that the decoder will refuse, with the reason


def stamp(path: Path) -> Stamp | None:
    """Return the size and change times of a file or a folder of frames, or None if it is gone or is neither."""
    try:
        info = path.stat()
        if S_ISREG(info.st_mode):
            return info.st_size, info.st_mtime_ns, info.st_ctime_ns  # `cp -p` keeps the first time, but not the second
        if not S_ISDIR(info.st_mode):
            return None
        members = [(entry.name, entry.stat()) for entry in os.scandir(path)]
    except (FileNotFoundError, NotADirectoryError):
        return None
    listing = sorted((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in members)
    return sum(stat.st_size for _, stat in members), zlib.crc32(ascii(listing).encode())


def content_hash(path: Path) -> str:
    """Return the video's SHA-256, or `UNREADABLE` if it is over the size limit or cannot be read."""
    try:
        return UNREADABLE if path.is_file() and path.stat().st_size > MAX_BYTES else sha256(path)
    except OSError:
        return UNREADABLE
