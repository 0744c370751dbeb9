"""Decides whether the file that a record names may be judged or shown.

A run may be someone else's, and its records can name any file on this machine. So a file outside the run is used only
if it has the recorded hash, or lies in a folder that this user has scored into this run.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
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
    if not _is_named(run, source):
        cache.keep(NamedSource(), path_as_text(run.path.resolve()), source)


def may_use(run: Run, record: VideoRecord, sha256: str) -> bool:
    """Whether the record's file, whose hash is now `sha256`, is the run's video of that story."""
    if has_changed_shot(record):
        return False
    if sha256 == record.sha256:
        return True
    homes = [run.path.resolve()]
    if record.source and _is_named(run, record.source):
        homes.append(Path(path_from_text(record.source)))
    file = run.path / path_from_text(str(record.file))
    members = file.iterdir() if file.is_dir() else [file]
    return all(any(member.resolve().is_relative_to(home) for home in homes) for member in members)


def has_changed_shot(record: VideoRecord) -> bool:
    """Whether a file that was joined into the video has been replaced since. One that is gone has not."""
    for shot in record.shots:
        file = Path(path_from_text(shot.file))
        if stamp(file) not in (None, shot.stamp) and content_hash(file) != shot.sha256:
            return True
    return False


def _is_named(run: Run, source: str) -> bool:
    return cache.cached(NamedSource, path_as_text(run.path.resolve()), source) is not None


@dataclass(frozen=True)
class VideoFile:
    run: Run | None  # None for a reference clip, which belongs to no run
    prompt: Prompt
    seed: int
    file: Path
    known_sha256: str | None = None

    @cached_property
    def sha256(self) -> str:
        return self.known_sha256 or content_hash(self.file)


def video_files_of(run: Run) -> list[VideoFile]:
    takes = []
    for item in run.items:
        record = run.videos.get(item.key)
        file = run.locate(record) if record and record.status == "ready" else None
        if record and file and (now := run.stamp_of(record)):
            content = run.hash_of(record, now)
            if may_use(run, record, content):
                takes.append(VideoFile(run, item.prompt, item.seed, file, content))
    return takes


def by_story(takes: Iterable[VideoFile]) -> dict[Hashable, list[VideoFile]]:
    stories: dict[Hashable, list[VideoFile]] = defaultdict(list)
    for take in takes:
        stories[take.prompt.story_key].append(take)
    return stories


def pair_up(ours: Sequence[VideoFile], theirs: Sequence[VideoFile]) -> Iterator[tuple[VideoFile, VideoFile]]:
    """Pairs of videos of one story, seed by seed. Where one side has fewer, its clips are used again."""
    others = by_story(theirs)
    for story, own in by_story(ours).items():
        if other := others.get(story):
            longer = own if len(own) > len(other) else other
            yield from ((one, two) for one, two, _ in zip(cycle(own), cycle(other), longer))
