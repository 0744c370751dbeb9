"""Checks whether web browsers play a video, and converts it so that they do."""

from pathlib import Path
from typing import BinaryIO

from t2v_eval.video.containers import mp4_boxes

MAX_INDEX_BYTES = 1 << 20
H264_PROFILES = {b"\x42", b"\x4d", b"\x64"}  # Baseline, Main and High: 8 bits, 4:2:0


def plays_in_browser(path: Path) -> bool:
    """Whether this is H.264 in MP4 of a kind that every browser plays. Reads only the file's index."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        index = _movie_box(file)
    _, found, configuration = index.partition(b"avcC")
    return bool(found) and configuration[1:2] in H264_PROFILES


def convert_for_browser(source: Path, target: Path) -> None:
    """Write any readable video, image or folder of frames as MP4, keeping its timing. Raises `Unreadable`."""
    from t2v_eval.video.writer import join_videos

    join_videos([source], target)


def _movie_box(file: BinaryIO) -> bytes:
    for kind, start, end in mp4_boxes(file):
        if kind == b"moov":
            file.seek(start)
            return file.read(min(end - start, MAX_INDEX_BYTES))
    return b""
