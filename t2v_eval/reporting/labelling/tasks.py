"""Labelling tasks: a video or a pair, with its questions. They never name a model, a file or a verdict."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, cast

from t2v_eval.core import digest
from t2v_eval.reporting.labelling.questions import PAIR_KEYS, LabelQuestion, questions_on
from t2v_eval.runs.folder import Run
from t2v_eval.runs.labels import LabelBook, Mark
from t2v_eval.runs.picks import PickBook
from t2v_eval.runs.stamps import stamp
from t2v_eval.runs.video_files import VideoFile, by_story, pair_up, video_files_of


def task_key(*takes: VideoFile) -> str:
    """The same after a restart and in a copy of the run. Sorting by it mixes models and stories at random."""
    return digest([(take.sha256, take.seed, take.prompt.id, take.prompt.events) for take in takes])


class Task(ABC):
    book: LabelBook | PickBook

    def __init__(self, *takes: VideoFile) -> None:
        self.takes = takes
        self.key = task_key(*takes)
        self._stamps = [stamp(take.file) for take in takes]

    @property
    def has_changed(self) -> bool:
        """Whether a file is no longer the one that was hashed, so that a label would go to the wrong video."""
        return [stamp(take.file) for take in self.takes] != self._stamps

    @property
    @abstractmethod
    def asks(self) -> list[LabelQuestion]: ...

    @property
    def story(self) -> list[str]:
        """What stands above the questions."""
        return []

    @abstractmethod
    def answers(self, labeller: str) -> Sequence[str | None]: ...

    @abstractmethod
    def _store(self, labeller: str, number: int, answer: str | None) -> None: ...

    def view(self, labeller: str) -> dict[str, Any]:
        return {
            "videos": [f"media/{self.key}/{number}" for number in range(len(self.takes))],
            "story": self.story,
            "asks": [
                {"text": ask.text, "keys": list(ask.keys.items()), "answer": answer}
                for ask, answer in zip(self.asks, self.answers(labeller), strict=True)
            ],
        }

    def save(self, labeller: str, number: int, answer: str | None) -> None:
        """None clears the answer."""
        if not (0 <= number < len(self.asks) and answer in (None, *self.asks[number].keys.values())):
            raise ValueError("That is not an answer to this question.")
        self._store(labeller, number, answer)


class EventTask(Task):
    """One video whose events are to be marked."""

    book: LabelBook

    def __init__(self, take: VideoFile, book: LabelBook) -> None:
        super().__init__(take)
        self.book = book

    @cached_property
    def asks(self) -> list[LabelQuestion]:
        return questions_on(self.takes[0].prompt.events)

    def answers(self, labeller: str) -> Sequence[str | None]:
        return self.book.marks(self.takes[0], labeller)

    def _store(self, labeller: str, number: int, answer: str | None) -> None:
        self.book.save(self.takes[0], labeller, number, cast(Mark | None, answer))


class PairTask(Task):
    """Two videos of one story, of which one is to be picked. A hash decides the sides."""

    book: PickBook

    def __init__(self, pair: tuple[VideoFile, VideoFile], book: PickBook) -> None:
        super().__init__(*sorted(pair, key=lambda take: digest(take.sha256, take.prompt.id)))
        self.book = book

    @property
    def asks(self) -> list[LabelQuestion]:
        return [LabelQuestion("Which video tells this story better?", PAIR_KEYS)]

    @property
    def story(self) -> list[str]:
        return [
            f"Must not happen: {event.text}" if event.absent else event.text for event in self.takes[0].prompt.events
        ]

    def answers(self, labeller: str) -> Sequence[str | None]:
        left, right = self.takes
        pick = self.book.between(left, right).get(labeller.casefold())
        return [{left.sha256: "A", right.sha256: "B", None: "unsure"}[pick.better] if pick else None]

    def _store(self, labeller: str, number: int, answer: str | None) -> None:
        left, right = self.takes
        self.book.save(left, right, labeller, {"A": left, "B": right}.get(answer or ""), cleared=answer is None)


def pair_tasks(runs: Sequence[Run]) -> list[Task]:
    """Every two runs on their shared stories, or every two seeds of one run."""
    takes = [video_files_of(run) for run in runs]
    pairs = [pair for ours, theirs in combinations(takes, 2) for pair in pair_up(ours, theirs)]
    if len(runs) == 1:
        pairs = [pair for seeds in by_story(takes[0]).values() for pair in combinations(seeds, 2)]
    book = PickBook(run.path for run in runs)
    return [PairTask(pair, book) for pair in pairs if pair[0].sha256 != pair[1].sha256]
