"""Judges videos with no run folder, by the checks, votes and verdicts that a run has."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EXPRESSIONS, Prompt
from t2v_eval.engine.voting import cast_votes
from t2v_eval.errors import ItemError
from t2v_eval.runs.verdicts import VideoChecks
from t2v_eval.staging.extraction import extract
from t2v_eval.staging.writer import Writer, can_write
from t2v_eval.utils import cache
from t2v_eval.utils.global_state import preserved_global_state, torch_settings
from t2v_eval.video.reader import Video

Opener = Callable[[], Video]  # a video keeps its frames, so it is opened only for its turn
Pair = tuple[Opener, Prompt]

_BATCH_SIZE = 16  # videos whose frames a local judge is told of at once


class InMemoryJudging:
    """Loads a scorer's judge, and runs it without writing files or changing the caller's global state."""

    def __init__(self, scorer: VideoScorer) -> None:
        self._scorer, self._judge = scorer, scorer.judge
        self._cache: cache.RecordsByFile = {}
        self._torch_settings = torch_settings()
        self._writer = Writer(self._judge)
        self._extraction_lock = threading.Lock()  # or two threads could get different events for one story
        self._slots = threading.Semaphore(self._judge.concurrency)  # a trainer may call from several threads
        with preserved_global_state(), self._torch_settings(), cache.in_memory(self._cache):
            self._judge.check()
            self._judge.load()

    def with_events(self, stories: Sequence[Prompt]) -> list[Prompt]:
        """Return the stories with events filled in by the judge for those that came as prose. Each is read once."""
        unread = {story.prose: story for story in stories if story.prose and not story.read_by}
        if not (unread and can_write(self._judge)):
            return list(stories)
        writer = self._writer

        def read(story: Prompt) -> Prompt:
            with self._slots, self._torch_settings(), cache.in_memory(self._cache):
                return extract(story, writer)

        with self._extraction_lock, preserved_global_state():
            extracted = dict(zip(unread, writer.each(read, list(unread.values())), strict=True))
        return [
            story.with_events_of(extracted[story.prose]) if story.prose in extracted else story for story in stories
        ]

    def judge(self, pairs: Sequence[Pair], on_judged: Callable[[int, VideoChecks], None]) -> None:
        """Judge each video against its story, and call `on_judged` with the pair's index and results as they come.

        So what is finished outlives an error.
        """

        def judge_batch(indices: Sequence[int]) -> None:
            batch = [pairs[index] for index in indices]
            with self._slots, self._torch_settings(), cache.in_memory(self._cache):
                videos = {opener: opener() for opener, _ in batch}
                opened = [(videos[opener], prompt) for opener, prompt in batch]
                if len(opened) > 1:
                    self._announce_requests(opened)
                for index, (video, prompt) in zip(indices, opened, strict=True):
                    on_judged(index, self._judge_video(video, prompt))

        indices = range(len(pairs))
        with preserved_global_state():
            if self._judge.concurrency == 1 or len(pairs) < 2:
                for start in range(0, len(pairs), _BATCH_SIZE):
                    judge_batch(indices[start : start + _BATCH_SIZE])
            else:
                with ThreadPoolExecutor(self._judge.concurrency) as pool:
                    list(pool.map(judge_batch, ([index] for index in indices)))

    def _announce_requests(self, pairs: Sequence[tuple[Video, Prompt]]) -> None:
        """Tell the judge which requests are sure to come, so that it can batch them."""
        requests = []
        for video, prompt in pairs:
            with suppress(ItemError):  # its check meets the error again
                per_check = [list(check.sure_requests(video, prompt)) for check in self._scorer.checks.values()]
                requests += list(chain.from_iterable(per_check))
        with suppress(ItemError):
            self._judge.expect(requests)

    def _judge_video(self, video: Video, prompt: Prompt) -> VideoChecks:
        """Run every check that applies to the story on the video, and return the results."""
        names = [name for name in self._scorer.checks if name != EXPRESSIONS or prompt.expressions]
        checks = VideoChecks(prompt, {name: {} for name in names})
        cast_votes(self._scorer, video, checks)
        return checks
