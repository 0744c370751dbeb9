"""Judges videos with no run folder, by the checks, votes and verdicts that a run has."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EXPRESSIONS, Prompt
from t2v_eval.errors import ItemError
from t2v_eval.metrics.votes import settled
from t2v_eval.runs.verdicts import VideoChecks
from t2v_eval.staging.extraction import extract
from t2v_eval.staging.writer import Writer, can_write
from t2v_eval.utils import cache
from t2v_eval.utils.global_state import left_as_found, torch_settings
from t2v_eval.video.reader import Video

Opener = Callable[[], Video]  # a video keeps its frames, so it is opened only for its turn
Pair = tuple[Opener, Prompt]

_TOGETHER = 16  # videos whose frames a local judge is told of at once


class InMemoryJudging:
    def __init__(self, scorer: VideoScorer) -> None:
        self._scorer, self._judge = scorer, scorer.judge
        self._held: cache.Held = {}
        self._settings = torch_settings()
        self._writer = Writer(self._judge)
        self._reading = threading.Lock()  # or two threads could get different events for one story
        self._turns = threading.Semaphore(self._judge.concurrency)  # a trainer may call from several threads
        with left_as_found(), self._settings(), cache.in_memory(self._held):
            self._judge.check()
            self._judge.load()

    def with_events(self, stories: Sequence[Prompt]) -> list[Prompt]:
        """The stories, with the events that the judge finds in those that came as prose. It reads each only once."""
        unread = {story.prose: story for story in stories if story.prose and not story.read_by}
        if not (unread and can_write(self._judge)):
            return list(stories)
        writer = self._writer

        def read(story: Prompt) -> Prompt:
            with self._turns, self._settings(), cache.in_memory(self._held):
                return extract(story, writer)

        with self._reading, left_as_found():
            found = dict(zip(unread, writer.each(read, list(unread.values())), strict=True))
        return [story.with_events_of(found[story.prose]) if story.prose in found else story for story in stories]

    def judge(self, pairs: Sequence[Pair], keep: Callable[[int, VideoChecks], None]) -> None:
        """Hand each pair's number and results to `keep`, so that what is finished outlives an error."""

        def do(numbers: Sequence[int]) -> None:
            with self._turns, self._settings(), cache.in_memory(self._held):
                videos = {opener: opener() for opener, _ in map(pairs.__getitem__, numbers)}
                opened = [(videos[opener], prompt) for opener, prompt in map(pairs.__getitem__, numbers)]
                if len(numbers) > 1:
                    self._announce(opened)
                for number, (video, prompt) in zip(numbers, opened, strict=True):
                    keep(number, self._votes(video, prompt))

        numbers = range(len(pairs))
        with left_as_found():
            if self._judge.concurrency == 1 or len(pairs) < 2:
                for start in numbers[::_TOGETHER]:
                    do(numbers[start : start + _TOGETHER])
            else:
                with ThreadPoolExecutor(self._judge.concurrency) as pool:
                    list(pool.map(do, ([number] for number in numbers)))

    def _announce(self, pairs: Sequence[tuple[Video, Prompt]]) -> None:
        requests = []
        for video, prompt in pairs:
            with suppress(ItemError):  # its check meets the error again
                requests += [
                    one for check in self._scorer.checks.values() for one in check.sure_requests(video, prompt)
                ]
        with suppress(ItemError):
            self._judge.expect(requests)

    def _votes(self, video: Video, prompt: Prompt) -> VideoChecks:
        scorer = self._scorer
        found = VideoChecks(prompt, {name: {} for name in scorer.checks if name != EXPRESSIONS or prompt.expressions})
        for vote, check in found.owed(scorer.votes):
            if vote and scorer.config.early_stop and settled(prompt, found.verdicts):
                break
            found.add(check, vote, result := scorer.run(check, video, prompt, vote))
            if result.status == "unreadable":
                break
        return found
