"""Labelling tasks: a video or a pair, with its questions. They never name a model, a file or a verdict."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, cast

from t2v_eval.core import digest
from t2v_eval.reporting.labelling.questions import PAIR_KEYS, LabelQuestion, questions_on
from t2v_eval.runs.folder import Run
from t2v_eval.runs.labels import Mark, clear_preference, label_of, preference_of, save_mark, save_preference
from t2v_eval.runs.stamps import stamp
from t2v_eval.runs.takes import Take, by_story, pair_up, takes_of


class Task:
    """One video whose events are to be marked, or two of which one is to be picked."""

    def __init__(self, *takes: Take) -> None:
        self.takes = takes
        self._stamps = [stamp(take.file) for take in takes]
        # The same after a restart and in a copy of the run. Its order mixes models and stories.
        self.key = digest([(take.sha256, take.seed, take.prompt.id, take.prompt.events) for take in takes])

    @property
    def has_changed(self) -> bool:
        """Whether a file is no longer the one that was hashed, so that a label would go to the wrong video."""
        return [stamp(take.file) for take in self.takes] != self._stamps

    @cached_property
    def asks(self) -> list[LabelQuestion]:
        if len(self.takes) == 2:
            return [LabelQuestion("Which video tells this story better?", PAIR_KEYS)]
        return questions_on(self.takes[0].prompt.events)

    def view(self, labeller: str) -> dict[str, Any]:
        story = [f"Must not happen: {one.text}" if one.absent else one.text for one in self.takes[0].prompt.events]
        return {
            "videos": [f"/media/{self.key}/{number}" for number in range(len(self.takes))],
            "story": story if len(self.takes) == 2 else [],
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

    def save(self, labeller: str, number: int, answer: str | None) -> None:
        """None clears the answer."""
        if not (0 <= number < len(self.asks) and answer in (None, *self.asks[number].keys.values())):
            raise ValueError("That is not an answer to this question.")
        if len(self.takes) == 1:
            return save_mark(self.takes[0], labeller, number, cast(Mark | None, answer))
        left, right = self.takes
        if answer is None:
            return clear_preference(left, right, labeller)
        return save_preference(left, right, labeller, {"A": left, "B": right}.get(answer))


def preference_tasks(runs: Sequence[Run]) -> list[Task]:
    """Pairwise tasks: every two runs on their shared stories, or one run's every two seeds. A hash picks the sides."""
    takes = [takes_of(run) for run in runs]
    pairs = [pair for ours, theirs in combinations(takes, 2) for pair in pair_up(ours, theirs)]
    if len(runs) == 1:
        pairs = [pair for seeds in by_story(takes[0]).values() for pair in combinations(seeds, 2)]
    return [
        Task(*sorted(pair, key=lambda take: digest(take.sha256, take.prompt.id)))
        for pair in pairs
        if pair[0].sha256 != pair[1].sha256
    ]
