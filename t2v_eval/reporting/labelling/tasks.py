"""Labelling tasks: the questions put to a person. They never name a model, a file, a verdict or a wanted emotion."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, cast

from t2v_eval.core import EMOTIONS, Event, digest
from t2v_eval.runs.folder import Run
from t2v_eval.runs.labels import Mark, label_of, preference_of, save_mark, save_preference
from t2v_eval.runs.takes import Take, by_story, pair_up, takes_of

UNSURE = {"u": "unsure"}
ACTION_KEYS = {"y": "yes", "n": "no", **UNSURE}
FACE_KEYS = {**{str(number): emotion for number, emotion in enumerate(EMOTIONS, 1)}, "0": "no face", **UNSURE}
PAIR_KEYS = {"a": "A", "b": "B", **UNSURE}


@dataclass(frozen=True)
class LabelQuestion:
    text: str
    keys: dict[str, str]  # the answer that each key gives


@dataclass(frozen=True)
class Task:
    """One video whose events are to be marked, or two of which one is to be picked."""

    takes: tuple[Take, ...]

    @property
    def key(self) -> str:
        """The task's hash, the same after a restart and in a copy of the run. Its order mixes models and stories."""
        return digest([(take.sha256, take.seed, take.prompt.id, take.prompt.events) for take in self.takes])

    @property
    def asks(self) -> list[LabelQuestion]:
        if len(self.takes) == 2:
            return [LabelQuestion("Which video tells this story better?", PAIR_KEYS)]
        events = self.takes[0].prompt.events
        return [_ask(events, number) for number in range(len(events))]

    def view(self, labeller: str) -> dict[str, Any]:
        return {
            "videos": [f"/media/{self.key}/{number}" for number in range(len(self.takes))],
            "story": [event.text for event in self.takes[0].prompt.events if not event.absent]
            if len(self.takes) == 2
            else [],
            "asks": [
                {"text": ask.text, "keys": list(ask.keys.items()), "answer": answer}
                for ask, answer in zip(self.asks, self.answers(labeller), strict=True)
            ],
        }

    def answers(self, labeller: str) -> list[str | None]:
        if len(self.takes) == 1:
            label = label_of(self.takes[0], labeller)
            return [label.mark(number) for number in range(len(label.texts))]
        left, right = self.takes
        picked = preference_of(left, right, labeller)
        return [{left.sha256: "A", right.sha256: "B", None: "unsure"}[picked.better] if picked else None]

    def save(self, labeller: str, number: int, answer: str) -> None:
        if not (0 <= number < len(self.asks) and answer in self.asks[number].keys.values()):
            raise ValueError("That is not an answer to this question.")
        if len(self.takes) == 1:
            save_mark(self.takes[0], labeller, number, cast(Mark, answer))
        else:
            left, right = self.takes
            save_preference(left, right, labeller, {"A": left, "B": right}.get(answer))


def event_tasks(runs: Sequence[Run]) -> list[Task]:
    return [Task((take,)) for run in runs for take in takes_of(run)]


def preference_tasks(runs: Sequence[Run]) -> list[Task]:
    """Pairwise tasks: every two runs on their shared stories, or one run's every two seeds. A hash picks the sides."""
    takes = [takes_of(run) for run in runs]
    pairs = [pair for ours, theirs in combinations(takes, 2) for pair in pair_up(ours, theirs)]
    if len(runs) == 1:
        pairs = [pair for seeds in by_story(takes[0]).values() for pair in combinations(seeds, 2)]
    return [
        Task(tuple(sorted(pair, key=lambda take: digest(take.sha256, take.prompt.id))))
        for pair in pairs
        if pair[0].sha256 != pair[1].sha256
    ]


def _ask(events: Sequence[Event], number: int) -> LabelQuestion:
    event = events[number]
    if event.emotion is None or event.absent:
        return LabelQuestion(event.text, ACTION_KEYS)
    last = number - 1 if event.cause is None else event.cause
    before = [earlier.text.rstrip(".") for earlier in events[: last + 1] if not (earlier.emotion or earlier.absent)]
    when = f"After \u201c{before[-1]}\u201d" if before else "At first" if number == 0 else "Next"
    return LabelQuestion(f"{when}, what does the face of {event.actor or 'the person'} show?", FACE_KEYS)
