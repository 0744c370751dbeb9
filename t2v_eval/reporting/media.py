"""Stores a page's videos, beside it or inside it, in a form that browsers play."""

import base64
import os
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from t2v_eval.core import VideoResult, digest
from t2v_eval.errors import ItemError
from t2v_eval.reporting import words
from t2v_eval.utils import log
from t2v_eval.utils.files import replacing, sha256, write_text
from t2v_eval.video.writer import convert_for_browser, plays_in_browser

EMBED_BYTES = 48 << 20
EVIDENCE_FILE_NAME = re.compile(r"[0-9a-f]{32}\.js")


class Shown(NamedTuple):
    """How the page shows a video: the address of its file, and a note."""

    src: str | None = None
    note: str = ""  # why there is no player, or what is odd about it


UNPLAYABLE = Shown(note="The video could not be converted for the browser.")


def playable(source: Path, converted: Path) -> Path | None:
    """Return the file itself if browsers play it, or else its conversion at `converted`. None if it is unreadable."""
    try:
        if plays_in_browser(source):
            return source
        if not converted.exists():
            convert_for_browser(source, converted)
    except (ItemError, PermissionError) as error:
        log.warning("%s cannot be shown: %s", source.name, error)
        return None
    return converted


def copy_playable(source: Path, target: Path) -> bool:
    """Copy or convert a video for browsers, and return False if it is unreadable.

    It makes no link, since that would change along with the source.
    """
    playable_file = playable(source, target)
    if playable_file == source:
        with replacing(target) as draft:
            shutil.copyfile(source, draft)
    return playable_file is not None


class Media(ABC):
    """Stores the videos of one page, and keeps track of those that it cannot show."""

    def __init__(self) -> None:
        self.playing = 0  # the number of videos that have a player
        self._missing: dict[Path, bool] = {}  # each with whether a copy plays in its place

    def show(self, video: VideoResult) -> Shown:
        """Store a video for the page and return its address, or return a note on why it cannot be shown."""
        if video.file is None:
            return Shown(note="This run holds the votes, but not the video." if video.votes else "")
        if video.status == "unreadable":
            return Shown()
        if video.file.exists() and not video.sha256:  # a run's record could name any file
            return Shown(note="The file is not known to be the one that the run recorded, so it is not shown.")
        if video.file.exists():
            shown = self._store(video, video.file)
        else:
            copy = self._earlier_copy(video)
            self._missing[video.file] = bool(copy)
            note = f"{video.file.name} is no longer where the run has it."
            if copy:
                note += " This is the copy made for an earlier report."
            shown = Shown(copy, note)
        if shown.src:
            self.playing += 1
        return shown

    def warnings(self) -> list[str]:
        """Return what the page says about videos that it lacks."""
        return [self._missing_warning()] if self._missing else []

    def _missing_warning(self) -> str:
        """Say how many videos' files are gone, and how many of those play from earlier copies."""
        count = len(self._missing)
        warning = (
            f"{words.plural(count, 'video')} cannot be found where the run has {'them' if count > 1 else 'it'}. "
            "The scores stand."
        )
        if copied := sum(self._missing.values()):
            warning += f" {copied:,} play from the copies made for an earlier report."
        return warning

    def log_warnings(self) -> None:
        """Log a warning if the page lacks videos, with what to do about it."""
        if self._missing:
            hint = "Move them back, or run score on their new folder with the same --out."
            log.warning("%s One was %s. %s", self._missing_warning(), min(self._missing), hint)

    @abstractmethod
    def _store(self, video: VideoResult, file: Path) -> Shown:
        """Put a playable copy of the file where the page can load it."""

    def _earlier_copy(self, video: VideoResult) -> str | None:
        """Return the address of the copy that an earlier report made of a video whose file is gone, if any."""
        return None


class Folder(Media):
    """Stores media in files beside the page, named by their content so that a second build copies nothing twice.

    No video is ever deleted from the folder, since its original may have gone.
    """

    def __init__(self, page: Path, earlier_page: Path | None = None) -> None:
        """A video that has gone is looked for among the copies of `earlier_page`, which by default is this page."""
        super().__init__()
        self.path = _media_folder_of(page)
        self.used: set[str] = set()
        self._earlier_copies = defaultdict(list)
        for file in _media_folder_of(earlier_page or page).glob("*.mp4"):
            self._earlier_copies[file.name[:16]].append(file)

    def script(self, text: str) -> str:
        """Write a script into the folder, and return its address."""
        target = self.path / f"{digest(text)}.js"
        if not target.exists():
            write_text(target, text)
        return self._address(target)

    def tidy(self) -> None:
        """Remove the evidence scripts that earlier builds of this page left."""
        for file in self.path.glob("*.js"):
            if EVIDENCE_FILE_NAME.fullmatch(file.name) and file.name not in self.used:
                file.unlink()

    def _store(self, video: VideoResult, file: Path) -> Shown:
        target = self.path / _copy_name(video)
        if target.exists() or copy_playable(file, target):
            return Shown(self._address(target))
        return UNPLAYABLE

    def _earlier_copy(self, video: VideoResult) -> str | None:
        name = _copy_name(video)
        for copy in self._earlier_copies[name[:16]]:
            # One of another name may be a hard link to a file that has been overwritten since.
            if copy.name == name or sha256(copy) == video.sha256:
                return self._store(video, copy).src
        return None

    def _address(self, file: Path) -> str:
        """Return a file's address from the page, and note that the page uses it."""
        self.used.add(file.name)
        return f"{quote(os.fsencode(self.path.name))}/{file.name}"


class Embedded(Media):
    """Embeds videos in the page as data URLs, until it has grown too large to open quickly."""

    def __init__(self) -> None:
        super().__init__()
        self._bytes_left, self._left_out = EMBED_BYTES, 0

    def warnings(self) -> list[str]:
        warnings = super().warnings()
        if self._left_out:
            warnings.append(self._no_room_warning())
        return warnings

    def log_warnings(self) -> None:
        super().log_warnings()
        if self._left_out:
            log.warning("%s", self._no_room_warning())

    def _store(self, video: VideoResult, file: Path) -> Shown:
        """Return the video as a data URL, or a note if it cannot be converted or the page is full."""
        with tempfile.TemporaryDirectory() as scratch:
            source = playable(file, Path(scratch, "video.mp4")) if self._bytes_left >= 0 else file
            if source is None:
                return UNPLAYABLE
            self._bytes_left -= source.stat().st_size
            if self._bytes_left < 0:
                self._left_out += 1
                return Shown(note="This page had no room for the video. With -o report.html it holds them all.")
            return Shown(f"data:video/mp4;base64,{base64.b64encode(source.read_bytes()).decode()}")

    def _no_room_warning(self) -> str:
        return (
            f"One file holds {EMBED_BYTES >> 20} MB of videos, so this page lacks {self._left_out:,} of them. "
            "Give -o report.html or -o report.zip for a page with them all."
        )


def _media_folder_of(page: Path) -> Path:
    return page.with_name(f"{page.stem}_files")


def _copy_name(video: VideoResult) -> str:
    """Return the file name of a video's copy, which is made from its content."""
    return f"{digest(video.sha256)}.mp4"
