"""Judges a run's videos, a check at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EVENTS, CheckResult, Instrument, Prompt, Usage
from t2v_eval.engine.voting import cast_votes, pending_votes
from t2v_eval.engine.worker import Stage
from t2v_eval.errors import Deferred, ItemError
from t2v_eval.metrics.votes import DEFAULT_THRESHOLD
from t2v_eval.runs.calibration import audited
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import Item, check_key
from t2v_eval.runs.stamps import UNREADABLE
from t2v_eval.runs.verdicts import VerdictStore, VideoChecks
from t2v_eval.runs.video_files import may_use
from t2v_eval.utils import log
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video


def scoring_label(instrument: Instrument) -> str:
    return f"Judging with {instrument.judge}"


class _VideoToJudge(NamedTuple):
    """An item's video file, its hash, and the results stored for it so far."""

    file: Path
    sha256: str
    checks: VideoChecks


class ScoreStage(Stage):
    """Judges the videos of one run with one scorer, and stores each result as it comes."""

    def __init__(self, run: Run, scorer: VideoScorer) -> None:
        self.label = scoring_label(scorer.instrument)
        self.locks = run.path / "locks" / check_key(scorer.instrument, EVENTS)
        self.concurrency, self.paid = scorer.judge.concurrency, scorer.judge.profile.paid
        self._run, self._scorer, self.model = run, scorer, scorer.judge
        self._store = VerdictStore(run, scorer.instrument)
        self._threshold = audited(run, scorer.instrument).threshold if scorer.config.early_stop else DEFAULT_THRESHOLD
        self._prefetcher, self._doubt = ThreadPoolExecutor(1), ""
        self._prefetched: tuple[Path, Video] | None = None

    def is_done(self, item: Item) -> bool:
        """Return whether no vote is pending, which is also so if there is no video to judge."""
        located = self._locate_video(item)
        return located is None or not self._pending(located.checks)

    def estimate(self, items: Sequence[Item]) -> Usage:
        """Estimate a paid judge's usage for the items. It counts every vote, so an early stop can only lower it."""
        if not self.paid:
            return Usage()
        videos = filter(None, map(self._locate_video, items))
        return Usage.total(self._estimate_video(self._scorer.open(video.file), video.checks) for video in videos)

    def estimate_unmade(self, items: Sequence[Item]) -> Usage:
        """Estimate the usage for videos that do not exist yet, as if each were five seconds of 720p."""
        if not (self.paid and items):
            return Usage()
        with TemporaryDirectory() as folder:
            write_video(Path(folder, "blank.mp4"), repeat(np.zeros((720, 1280, 3), np.uint8), 120), 24)
            blank = self._scorer.open(Path(folder, "blank.mp4"))
            stories = {item.prompt.id: item for item in items}
            usages = {name: self._estimate_video(blank, self._store.read(item, None)) for name, item in stories.items()}
        return Usage.total(usages[item.prompt.id] for item in items)

    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        """Cast and store the item's pending votes. Return False if some failed and are worth another try."""
        located = self._locate_video(item)
        if located is None:
            return True
        video = self._open_and_prefetch(located.file, upcoming)
        steps, total = count(1), len(self._pending(located.checks))

        def store(check: str, vote: int, result: CheckResult) -> None:
            if result.status == "scored":
                self._store_doubt()
            self._store.add(item, located.sha256, check, vote, result)
            progress(next(steps) / total)
            if result.status != "scored":
                log.warning("%s, %s: %s: %s", item.prompt.id, check, result.status, result.reason)

        try:
            is_readable = cast_votes(self._scorer, video, located.checks, self._threshold, store)
        except Deferred:
            self._store_doubt()
            raise
        if not is_readable:
            return True
        self._record_format(item, video)
        return not self._pending(located.checks)

    def record_failure(self, item: Item, reason: str) -> None:
        """Store a failed result for each of the item's pending votes."""
        log.warning("%s failed: %s", item.prompt.id, reason)
        if located := self._locate_video(item):
            for vote, check in self._pending(located.checks):
                self._store.add(item, located.sha256, check, vote, CheckResult(status="failed", reason=reason))

    def _store_doubt(self) -> None:
        """Store in the run any new doubt that the judge's frame test left, so that every report shows it."""
        if (doubt := self._scorer.judge.doubt) != self._doubt:
            self._run.instruments.add_doubt(self._scorer.instrument, doubt)
            self._doubt = doubt

    def _record_format(self, item: Item, video: Video) -> None:
        """Store the video's length, size and frame rate if its record lacks them, as for one made elsewhere."""
        if (record := self._run.videos.get(item.key)) and not record.info:
            with suppress(ItemError):
                self._run.videos.put(item.key, record.model_copy(update={"info": video.info}))

    def _open_and_prefetch(self, file: Path, upcoming: Sequence[Item]) -> Video:
        """Open a video, or take the prefetched one, and start decoding the next item's in the background."""
        video = self._prefetched[1] if self._prefetched and self._prefetched[0] == file else self._scorer.open(file)
        if upcoming and self.concurrency == 1 and (following := self._locate_video(upcoming[0])):
            next_video, checks = self._scorer.open(following.file), following.checks
            self._prefetched = following.file, next_video
            self._prefetcher.submit(self._prefetch, next_video, checks.prompt, self._pending(checks))
        return video

    def _pending(self, checks: VideoChecks) -> list[tuple[int, str]]:
        return pending_votes(self._scorer, checks, self._threshold)

    def _estimate_video(self, video: Video, checks: VideoChecks) -> Usage:
        """Estimate the usage of one video's pending votes."""
        pending = [check for _, check in self._pending(checks)]
        try:
            usages = {check: self._scorer.checks[check].estimate(video, checks.prompt) for check in set(pending)}
        except ItemError:
            return Usage()  # an unreadable video is never sent
        return Usage.total(usages[check] for check in pending)

    def _prefetch(self, video: Video, prompt: Prompt, pending: list[tuple[int, str]]) -> None:
        """Decode the frames that the pending checks will need."""
        for _, check in pending:  # `run` meets any error again
            self._scorer.checks[check].prefetch(video, prompt)

    def _locate_video(self, item: Item) -> _VideoToJudge | None:
        """Return the item's video with its results so far, or None if there is no usable video.

        A file that has changed is hashed again, and its record is updated.
        """
        record = self._run.videos.get(item.key)
        if not (record and (stamp := self._run.stamp_of(record)) and (file := self._run.locate(record))):
            return None
        sha256 = self._run.hash_of(record, stamp)
        if not may_use(self._run, record, sha256):
            return None
        if sha256 != record.sha256 or record.stamp != stamp:
            altered = record.altered or (self._run.made_here and sha256 != record.sha256)
            changes = {"sha256": sha256, "stamp": None if sha256 == UNREADABLE else stamp, "altered": altered}
            if sha256 != record.sha256:
                changes["info"] = None
            self._run.videos.put(item.key, record.model_copy(update=changes))
        return _VideoToJudge(file, sha256, self._store.read(item, sha256))
