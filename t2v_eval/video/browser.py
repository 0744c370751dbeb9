"""Checks whether web browsers play a video, and converts it so that they do."""

import re
from pathlib import Path
from typing import BinaryIO

from t2v_eval.video.containers import mp4_boxes

MAX_INDEX_BYTES = 1 << 20
H264_PROFILES = {b"\x42", b"\x4d", b"\x64"}  # Baseline, Main and High: 8 bits, 4:2:0


def plays_in_browser(path: Path) -> bool:
    """Whether this is H.264 in MP4 of a kind that every browser plays, at the times that we give its frames."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        index = _movie_box(file)
    _, found, configuration = index.partition(b"avcC")
    return bool(found) and configuration[1:2] in H264_PROFILES and not _may_start_late(index)


def convert_for_browser(source: Path, target: Path) -> None:
    """Write any readable video, image or folder of frames as MP4, keeping its timing. Raises `Unreadable`."""
    from t2v_eval.video.writer import join_videos

    join_videos([source], target)


def _may_start_late(index: bytes) -> bool:
    """A browser counts time from the file's zero, and we count it from the first frame."""
    if b"mvex" in index or (b"ctts" in index and b"elst" not in index):  # fragments; reordered frames left late
        return True
    # An edit list of version 0 or 1 that opens with a gap: a duration, and then a media time of -1.
    return bool(re.search(rb"elst(\x00.{11}|\x01.{15})\xff{4}", index, re.DOTALL))


def _movie_box(file: BinaryIO) -> bytes:
    for kind, start, end in mp4_boxes(file):
        if kind == b"moov":
            file.seek(start)
            return file.read(min(end - start, MAX_INDEX_BYTES))
    return b""
