"""Gives a video made elsewhere one path, also where it came as several clips or as loose frames."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from t2v_eval.core import digest
from t2v_eval.errors import Unreadable
from t2v_eval.runs.stamps import content_hash
from t2v_eval.utils.files import sha256_of_all, slug
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos


@dataclass(frozen=True)
class OutsideVideo:
    run: Path
    story: str
    seed: int
    file: Path  # the first, if there are several
    clips: Sequence[Path]
    frames: Sequence[Path]

    @cached_property
    def place(self) -> Path:
        """The file itself; or, in the run, its clips joined or a folder of links to its frames."""
        if not (self.clips or self.frames):
            return self.file.resolve()
        parts = [content_hash(clip) for clip in self.clips] or [ascii(os.fsencode(one)) for one in self._frames]
        ending = f"joined-{digest(parts)[:8]}.mp4" if self.clips else f"frames-{digest(parts)[:8]}"
        return self.run / "videos" / f"{slug(self.story)}.s{self.seed}.{ending}"

    def has_content(self, sha256: str) -> bool:
        return sha256 == (sha256_of_all(self.frames) if self.frames else content_hash(self.place))

    def is_assembled(self, file: Path) -> bool:
        return bool(self.clips or self.frames) and file == self.place

    def assembled(self, write: bool) -> Path:
        """`place`, made if need be. A clip that cannot be read stands for the video, which is then unreadable."""
        if self.frames and write:
            self.place.mkdir(parents=True, exist_ok=True)
            for frame in self._frames:
                if not (link := self.place / frame.name).is_symlink() and not link.exists():
                    link.symlink_to(frame)
        if self.place.exists():
            return self.place
        for clip in self.clips:
            try:
                _ = Video(clip).info
            except Unreadable:
                return clip.resolve()
        if not (write and self.clips):
            return self.file.resolve()
        join_videos(self.clips, self.place)
        return self.place

    @cached_property
    def _frames(self) -> list[Path]:
        folder = self.file.parent.resolve()
        return [folder / frame.name for frame in self.frames]
