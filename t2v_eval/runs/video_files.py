"""Decides whether the file that a record names may be judged or shown.

A run may be someone else's, and its records can name any file on this machine. So a file outside the run is used only
if it has the recorded hash, or lies in a folder that this user has scored into this run.
"""

from pathlib import Path

from t2v_eval.core import Record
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
