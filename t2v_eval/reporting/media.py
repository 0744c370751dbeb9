"""Stores a page's videos, beside it or inside it, in a form that browsers play."""

import base64
import os
import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from t2v_eval.core import VideoResult, digest
from t2v_eval.errors import ItemError
from t2v_eval.utils import log
from t2v_eval.utils.files import replacing, write_text
from t2v_eval.video.browser import convert_for_browser, plays_in_browser

EMBED_BYTES = 48 << 20
OURS = re.compile(r"[0-9a-f]{32}\.(mp4|js)")


def has_video(video: VideoResult) -> bool:
    return video.file is not None and video.status != "unreadable" and video.file.exists()


def playable(source: Path, converted: Path) -> Path | None:
    """The file itself if browsers play it, else a conversion made once at `converted`. None if it is unreadable."""
    try:
        if plays_in_browser(source):
            return source
        if not converted.exists():
            convert_for_browser(source, converted)
    except (ItemError, PermissionError) as error:
        log.warning("%s cannot be shown: %s", source.name, error)
        return None
    return converted


class Folder:
    """Stores media in files beside the page, named by their content so that a second build copies nothing twice."""

    def __init__(self, page: Path) -> None:
        self.path = page.with_name(f"{page.stem}_files")
        self.used: set[str] = set()

    def video(self, video: VideoResult) -> str | None:
        assert video.file
        stat = video.file.stat()
        target = self.path / f"{digest(video.sha256 or str(video.file), stat.st_size, stat.st_mtime_ns)}.mp4"
        if not target.exists():
            source = playable(video.file, target)
            if source is None:
                return None
            if source != target:
                _link_or_copy(source, target)
        return self._address(target)

    def script(self, text: str) -> str:
        target = self.path / f"{digest(text)}.js"
        if not target.exists():
            write_text(target, text)
        return self._address(target)

    def tidy(self) -> None:
        """Remove what earlier builds of this page left, and nothing else."""
        for file in self.path.glob("*"):
            if OURS.fullmatch(file.name) and file.name not in self.used:
                file.unlink()

    def _address(self, file: Path) -> str:
        self.used.add(file.name)
        return f"{quote(os.fsencode(self.path.name))}/{file.name}"


class Embedded:
    """Embeds videos in the page as data URLs, until it has grown too large to open quickly."""

    def __init__(self) -> None:
        self._room = EMBED_BYTES

    def video(self, video: VideoResult) -> str | None:
        assert video.file
        if self._room < 0:
            return None
        with tempfile.TemporaryDirectory() as scratch:
            source = playable(video.file, Path(scratch, "video.mp4"))
            if source is None:
                return None
            self._room -= source.stat().st_size
            if self._room < 0:
                log.warning("One file holds only the first videos. Give -o report.html for a page with them all.")
                return None
            return f"data:video/mp4;base64,{base64.b64encode(source.read_bytes()).decode()}"


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source.resolve())
    except OSError:
        with replacing(target) as draft:
            shutil.copyfile(source, draft)
