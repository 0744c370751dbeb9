"""Judges a run's videos, a check at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EVENTS, CheckResult, Instrument, Prompt, Usage
from t2v_eval.engine.worker import Stage
from t2v_eval.errors import Deferred, ItemError
from t2v_eval.metrics.votes import EVEN, settled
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


class _Found(NamedTuple):
    file: Path
    sha256: str
    checks: VideoChecks


class ScoreStage(Stage):
    def __init__(self, run: Run, scorer: VideoScorer) -> None:
        self.label = scoring_label(scorer.instrument)
        self.locks = run.path / "locks" / check_key(scorer.instrument, EVENTS)
        self.concurrency, self.paid = scorer.judge.concurrency, scorer.judge.profile.paid
        self._run, self._scorer, self.model = run, scorer, scorer.judge
        self._store = VerdictStore(run, scorer.instrument)
        self._threshold = audited(run, scorer.instrument).threshold if scorer.config.early_stop else EVEN
        self._decoder, self._doubt = ThreadPoolExecutor(1), ""
        self._next: tuple[Path, Video] | None = None

    def is_done(self, item: Item) -> bool:
        """Whether nothing is owed, which is also so if there is no video to judge."""
        found = self._find(item)
        return found is None or not self._owed(found.checks)

    def estimate(self, items: Sequence[Item]) -> Usage:
        """The likely usage with every vote run, so an early stop can only lower it."""
        found = filter(None, map(self._find, items if self.paid else ()))
        return Usage.total(self._estimate(self._scorer.open(one.file), one.checks) for one in found)

    def estimate_unmade(self, items: Sequence[Item]) -> Usage:
        """The likely usage for videos that do not exist yet, as if each were five seconds of 720p."""
        if not (self.paid and items):
            return Usage()
        with TemporaryDirectory() as folder:
            write_video(Path(folder, "blank.mp4"), repeat(np.zeros((720, 1280, 3), np.uint8), 120), 24)
            blank = self._scorer.open(Path(folder, "blank.mp4"))
            stories = {item.prompt.id: item for item in items}
            usages = {name: self._estimate(blank, self._store.read(item, None)) for name, item in stories.items()}
        return Usage.total(usages[item.prompt.id] for item in items)

    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        if (found := self._find(item)) is None:
            return True
        video = self._next[1] if self._next and self._next[0] == found.file else self._scorer.open(found.file)
        if upcoming and self.concurrency == 1 and (ahead := self._find(upcoming[0])):
            self._next = ahead.file, self._scorer.open(ahead.file)
            self._decoder.submit(self._prefetch, self._next[1], ahead.checks.prompt, self._owed(ahead.checks))
        deferred = None
        for step, (vote, check) in enumerate(owed := self._owed(found.checks), 1):
            if (vote, check) not in self._owed(found.checks):  # voting has stopped early
                continue
            try:
                result = self._scorer.run(check, video, item.prompt, vote)
            except Deferred as later:
                self._keep_doubt()
                if self._scorer.config.early_stop:  # this vote may make the next one needless
                    raise
                deferred = later  # the other votes and checks go into the same batch
                continue
            if result.status == "scored":
                self._keep_doubt()
            self._store.add(item, found.sha256, check, vote, result)
            found.checks.add(check, vote, result)
            progress(step / len(owed))
            if result.status != "scored":
                log.warning("%s, %s: %s: %s", item.prompt.id, check, result.status, result.reason)
            if result.status == "unreadable":
                return True
        if deferred:
            raise deferred
        self._record_format(item, video)
        return not self._owed(found.checks)

    def record_failure(self, item: Item, reason: str) -> None:
        log.warning("%s failed: %s", item.prompt.id, reason)
        if found := self._find(item):
            for vote, check in self._owed(found.checks):
                self._store.add(item, found.sha256, check, vote, CheckResult(status="failed", reason=reason))

    def _keep_doubt(self) -> None:
        """What the judge's proof left in doubt stays with the run, and so reaches every report."""
        if (doubt := self._scorer.judge.doubt) != self._doubt:
            self._run.instruments.add_doubt(self._scorer.instrument, doubt)
            self._doubt = doubt

    def _record_format(self, item: Item, video: Video) -> None:
        """The length, size and rate of a video made elsewhere are first known when it is judged."""
        if (record := self._run.videos.get(item.key)) and not record.info:
            with suppress(ItemError):
                self._run.videos.put(item.key, record.model_copy(update={"info": video.info}))

    def _owed(self, checks: VideoChecks) -> list[tuple[int, str]]:
        stops = self._scorer.config.early_stop and settled(checks.prompt, checks.verdicts, self._threshold)
        return checks.owed(dict.fromkeys(self._scorer.votes, 1) if stops else self._scorer.votes)

    def _estimate(self, video: Video, checks: VideoChecks) -> Usage:
        owed = [check for _, check in self._owed(checks)]
        try:
            usages = {check: self._scorer.checks[check].estimate(video, checks.prompt) for check in set(owed)}
        except ItemError:
            return Usage()  # an unreadable video is never sent
        return Usage.total(usages[check] for check in owed)

    def _prefetch(self, video: Video, prompt: Prompt, owed: list[tuple[int, str]]) -> None:
        for _, check in owed:  # `run` meets any error again
            self._scorer.checks[check].prefetch(video, prompt)

    def _find(self, item: Item) -> _Found | None:
        """The item's video and its results so far. A file that has changed is hashed again."""
        record = self._run.videos.get(item.key)
        if not (record and (now := self._run.stamp_of(record)) and (file := self._run.locate(record))):
            return None
        content = self._run.hash_of(record, now)
        if not may_use(self._run, record, content):
            return None
        if content != record.sha256 or record.stamp != now:
            altered = record.altered or (self._run.made_here and content != record.sha256)
            seen = {"sha256": content, "stamp": None if content == UNREADABLE else now, "altered": altered}
            seen |= {"info": None} if content != record.sha256 else {}
            self._run.videos.put(item.key, record.model_copy(update=seen))
        return _Found(file, content, self._store.read(item, content))
