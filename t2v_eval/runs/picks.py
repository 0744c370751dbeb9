"""People's picks between two clips of a story. Like labels, they are only ever added to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from t2v_eval.core import Record, digest
from t2v_eval.runs.labels import time_after
from t2v_eval.runs.store import read_records, write_record
from t2v_eval.runs.video_files import VideoFile


class PreferenceLabel(Record):
    """One person's pick between two clips, which are named by their hashes."""

    labeller: str
    id: str
    texts: tuple[str, ...]
    clips: tuple[str, str]  # left and right
    better: str | None = None  # None if they could not choose
    cleared: bool = False  # their earlier pick is taken back
    time: int = 0  # in nanoseconds


class PickBook:
    """Each person's latest picks in these runs. A pick between two runs' clips may be kept in either or in both."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._latest: dict[Hashable, dict[str, PreferenceLabel]] = defaultdict(dict)
        picks = [
            pick for folder in folders for pick in read_records(folder / "labels" / "preferences", PreferenceLabel)
        ]
        for pick in sorted(picks, key=lambda pick: pick.time):
            self._latest[pick.id, pick.texts, frozenset(pick.clips)][pick.labeller.casefold()] = pick

    def __iter__(self) -> Iterator[PreferenceLabel]:
        return (pick for picks in self._latest.values() for pick in picks.values() if not pick.cleared)

    @property
    def labellers(self) -> set[str]:
        return {pick.labeller for pick in self}

    def between(self, left: VideoFile, right: VideoFile) -> dict[str, PreferenceLabel]:
        """Return the picks on one pair of clips, by the labeller's name in lower case."""
        return {name: pick for name, pick in self._picks_on(left, right).items() if not pick.cleared}

    def save(
        self, left: VideoFile, right: VideoFile, labeller: str, better: VideoFile | None, cleared: bool = False
    ) -> None:
        """Store a pick in the run of each clip. `better` is None for a tie; `cleared` takes an earlier pick back."""
        pick = PreferenceLabel(
            labeller=labeller,
            id=left.prompt.id,
            texts=left.prompt.event_texts,
            clips=(left.sha256, right.sha256),
            better=better.sha256 if better else None,
            cleared=cleared,
            time=time_after(earlier.time for earlier in self._picks_on(left, right).values()),
        )
        for video in (left, right):
            if video.run:
                write_record(video.run.path / "labels" / "preferences" / f"{digest(pick)}.json", pick)
        self._picks_on(left, right)[labeller.casefold()] = pick

    def _picks_on(self, left: VideoFile, right: VideoFile) -> dict[str, PreferenceLabel]:
        return self._latest[left.prompt.id, left.prompt.event_texts, frozenset((left.sha256, right.sha256))]
