"""Decides whether the file that a record names may be judged or shown.

A run may be someone else's, and its records can name any file on this machine. So a file outside the run is used only
if it has the recorded hash, or lies in a folder that this user has scored into this run.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from t2v_eval.core import Prompt, Record
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import VideoRecord
from t2v_eval.runs.stamps import content_hash, stamp
from t2v_eval.utils import cache
from t2v_eval.utils.files import path_as_text, path_from_text


class NamedSource(Record):
    """Its presence in the user's cache says that they have named a source of videos for a run."""


def remember_source(run: Run, source: str) -> None:
    """Note in the user's cache that they have named this folder of videos for the run."""
    if not _is_remembered(run, source):
        cache.keep(NamedSource(), path_as_text(run.path.resolve()), source)


def may_use(run: Run, record: VideoRecord, sha256: str) -> bool:
    """Return whether the record's file, whose hash is now `sha256`, may be judged or shown as the run's video."""
    if has_changed_shot(record):
        return False
    if sha256 == record.sha256:
        return True
    trusted_folders = [run.path.resolve()]
    if record.source and _is_remembered(run, record.source):
        trusted_folders.append(Path(path_from_text(record.source)))
    file = run.path / path_from_text(str(record.file))
    members = file.iterdir() if file.is_dir() else [file]
    return all(any(member.resolve().is_relative_to(folder) for folder in trusted_folders) for member in members)


def has_changed_shot(record: VideoRecord) -> bool:
    """Return whether a file that was joined into the video has been replaced. A deleted one has not."""
    for shot in record.shots:
        file = Path(path_from_text(shot.file))
        if stamp(file) not in (None, shot.stamp) and content_hash(file) != shot.sha256:
            return True
    return False


def _is_remembered(run: Run, source: str) -> bool:
    return cache.cached(NamedSource, path_as_text(run.path.resolve()), source) is not None


@dataclass(frozen=True)
class VideoFile:
    """A video that is there to be looked at, with its story and seed."""

    run: Run | None  # None for a reference clip, which belongs to no run
    prompt: Prompt
    seed: int
    file: Path
    known_sha256: str | None = None

    @cached_property
    def sha256(self) -> str:
        return self.known_sha256 or content_hash(self.file)


def video_files_of(run: Run) -> list[VideoFile]:
    """Return the run's videos whose files exist and may be used."""
    videos = []
    for item in run.items:
        record = run.videos.get(item.key)
        file = run.locate(record) if record and record.status == "ready" else None
        if record and file and (now := run.stamp_of(record)):
            content = run.hash_of(record, now)
            if may_use(run, record, content):
                videos.append(VideoFile(run, item.prompt, item.seed, file, content))
    return videos


def by_story(videos: Iterable[VideoFile]) -> dict[Hashable, list[VideoFile]]:
    stories: dict[Hashable, list[VideoFile]] = defaultdict(list)
    for video in videos:
        stories[video.prompt.story_key].append(video)
    return stories


def pair_up(ours: Sequence[VideoFile], theirs: Sequence[VideoFile]) -> Iterator[tuple[VideoFile, VideoFile]]:
    """Yield pairs of videos of one story, seed by seed. Where one side has fewer, its clips are used again."""
    theirs_by_story = by_story(theirs)
    for story, our_videos in by_story(ours).items():
        if their_videos := theirs_by_story.get(story):
            for index in range(max(len(our_videos), len(their_videos))):
                yield our_videos[index % len(our_videos)], their_videos[index % len(their_videos)]
