"""Judging a run's videos, a vote at a time."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from t2v_eval.checks.scorer import Scorer
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Instrument, Verdict
from t2v_eval.engine.worker import Stage
from t2v_eval.errors import ItemError
from t2v_eval.metrics.votes import settled
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import Item, VideoRecord, verdict_key
from t2v_eval.utils.files import sha256
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

log = logging.getLogger("t2v_eval")


def scoring_label(instrument: Instrument) -> str:
    return f"Judging with {instrument.judge}"


class ScoreStage(Stage):
    def __init__(self, run: Run, scorer: Scorer, early_stop: bool = False) -> None:
        self.label = scoring_label(scorer.instrument)
        self.locks = run.path / "locks" / run.folder_of(scorer.instrument).name
        self.concurrency = scorer.judge.concurrency
        self.paid = scorer.judge.kind == "hosted"
        self._run, self._scorer, self._early_stop = run, scorer, early_stop
        self._verdicts = run.verdicts(scorer.instrument)
        self._threshold = run.threshold(scorer.instrument)
        self._decoder = ThreadPoolExecutor(1)
        self._next: tuple[str, Video] | None = None

    def is_done(self, item: Item) -> bool:
        """True also if there is no video to judge."""
        found = self._find(item)
        return found is None or not self._owed(self._cast(found[0]))

    def estimate(self, items: Sequence[Item]) -> Usage:
        """With every vote run, so an early stop can only lower it."""
        usages: list[Usage] = []
        for item in items if self.paid else ():
            if found := self._find(item):
                try:
                    usage = self._scorer.estimate(self._open(found[1]), item.prompt)
                except ItemError:
                    continue  # an unreadable video is never sent
                usages += [usage] * len(self._owed(self._cast(found[0])))
        return Usage.total(usages)

    def estimate_unmade(self, items: Sequence[Item]) -> Usage:
        """For videos that do not exist yet, as if each were five seconds of 720p."""
        if not (self.paid and items):
            return Usage()
        with TemporaryDirectory() as folder:
            write_video(Path(folder, "blank.mp4"), repeat(np.zeros((720, 1280, 3), np.uint8), 120), 24)
            blank = self._scorer.open(Path(folder, "blank.mp4"))
            prompts = {item.prompt.id: item.prompt for item in items}
            usages = {name: self._scorer.estimate(blank, prompt) for name, prompt in prompts.items()}
        return Usage.total([usages[item.prompt.id] for item in items] * self._scorer.instrument.votes)

    def do(self, item: Item, upcoming: Sequence[Item], progress: Callable[[float], None]) -> bool:
        found = self._find(item)
        if found is None:
            return True
        key, record = found
        video = self._next[1] if self._next and self._next[0] == key else self._open(record)
        if upcoming and self.concurrency == 1:
            self._decode_ahead(upcoming[0])
        votes = self._cast(key)
        for number in self._owed(votes):
            votes[number] = verdict = self._scorer.vote(video, item.prompt, number)
            self._verdicts.add(key, verdict)
            progress((number + 1) / self._scorer.instrument.votes)
            if verdict.status != "scored":
                log.warning("%s: %s: %s", item.prompt.id, verdict.status, verdict.reason)
            if verdict.status == "unreadable" or not self._owed(votes):
                return True
        return False

    def record_failure(self, item: Item, reason: str) -> None:
        log.warning("%s failed: %s", item.prompt.id, reason)
        if found := self._find(item):
            for number in self._owed(self._cast(found[0])):
                self._verdicts.add(found[0], Verdict(status="failed", reason=reason, vote=number))

    def _cast(self, key: str) -> dict[int, Verdict]:
        return {verdict.vote: verdict for verdict in self._verdicts.votes(key, self._scorer.instrument.votes)}

    def _owed(self, votes: dict[int, Verdict]) -> list[int]:
        scored = [verdict for verdict in votes.values() if verdict.status == "scored"]
        if self._early_stop and scored and settled(scored, self._threshold):
            return []
        final = {number for number, verdict in votes.items() if verdict.status in {"scored", "judge_refused"}}
        return [number for number in range(self._scorer.instrument.votes) if number not in final]

    def _find(self, item: Item) -> tuple[str, VideoRecord] | None:
        """The key of the item's verdicts, and its video's record. A file that has changed is hashed again."""
        record = self._run.videos.get(item.key)
        if record is None or (now := self._run.stamp_of(record)) is None:
            return None
        content = record.sha256
        if content is None or now != record.stamp:
            try:
                content = sha256(self._file(record))
            except OSError:
                content = "unreadable"  # the decoder meets the same error and records the reason
                now = None
            self._run.videos.put(item.key, record.model_copy(update={"sha256": content, "stamp": now}))
        return verdict_key(item, content), record

    def _file(self, record: VideoRecord) -> Path:
        file = self._run.locate(record)
        assert file
        return file

    def _open(self, record: VideoRecord) -> Video:
        return self._scorer.open(self._file(record))

    def _decode_ahead(self, item: Item) -> None:
        if found := self._find(item):
            self._next = found[0], self._open(found[1])
            self._decoder.submit(self._scorer.look, self._next[1], item.prompt)  # `vote` meets any error again
