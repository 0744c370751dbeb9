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


def task_key(*videos: VideoFile) -> str:
    """Return the key of the task on these videos.

    It is the same after a restart and in a copy of the run. Sorting by it mixes models and stories at random.
    """
    return digest([(video.sha256, video.seed, video.prompt.id, video.prompt.events) for video in videos])


class Task(ABC):
    """One screen of the labelling page: its videos (`takes`), its questions, and the `book` that stores the answers."""

    book: LabelBook | PickBook

    def __init__(self, *takes: VideoFile) -> None:
        self.takes = takes
        self.key = task_key(*takes)
        self._stamps = [stamp(video.file) for video in takes]

    @property
    def has_changed(self) -> bool:
        """Whether a file is no longer the one that was hashed, so that a label would go to the wrong video."""
        return [stamp(video.file) for video in self.takes] != self._stamps

    @property
    @abstractmethod
    def asks(self) -> list[LabelQuestion]:
        """The questions."""

    @property
    def story(self) -> list[str]:
        """The lines that stand above the questions."""
        return []

    @abstractmethod
    def answers(self, labeller: str) -> Sequence[str | None]:
        """Return this labeller's stored answer to each question, or None where there is none."""

    @abstractmethod
    def _store(self, labeller: str, number: int, answer: str | None) -> None:
        """Write the answer to the question of this index into the book."""

    def view(self, labeller: str) -> dict[str, Any]:
        """Return the task as the page gets it, with this labeller's answers so far."""
        return {
            "videos": [f"media/{self.key}/{number}" for number in range(len(self.takes))],
            "story": self.story,
            "asks": [
                {"text": question.text, "keys": list(question.keys.items()), "answer": answer}
                for question, answer in zip(self.asks, self.answers(labeller), strict=True)
            ],
        }

    def save(self, labeller: str, number: int, answer: str | None) -> None:
        """Check and store the answer to the question of this index. None clears the answer."""
        if not (0 <= number < len(self.asks) and answer in (None, *self.asks[number].keys.values())):
            raise ValueError("That is not an answer to this question.")
        self._store(labeller, number, answer)


class EventTask(Task):
    """One video whose events are to be marked."""

    book: LabelBook

    def __init__(self, video: VideoFile, book: LabelBook) -> None:
        super().__init__(video)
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
        super().__init__(*sorted(pair, key=lambda video: digest(video.sha256, video.prompt.id)))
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
        if not pick:
            return [None]
        answer_by_hash = {left.sha256: "A", right.sha256: "B", None: "unsure"}
        return [answer_by_hash[pick.better]]

    def _store(self, labeller: str, number: int, answer: str | None) -> None:
        left, right = self.takes
        better = {"A": left, "B": right}.get(answer or "")
        self.book.save(left, right, labeller, better, cleared=answer is None)


def pair_tasks(runs: Sequence[Run]) -> list[Task]:
    """Return a task for every two runs' videos of a shared story or, with one run, for every two of its seeds."""
    videos_by_run = [video_files_of(run) for run in runs]
    pairs = [pair for first, second in combinations(videos_by_run, 2) for pair in pair_up(first, second)]
    if len(runs) == 1:
        pairs = [pair for seeds in by_story(videos_by_run[0]).values() for pair in combinations(seeds, 2)]
    book = PickBook(run.path for run in runs)
    return [PairTask(pair, book) for pair in pairs if pair[0].sha256 != pair[1].sha256]
