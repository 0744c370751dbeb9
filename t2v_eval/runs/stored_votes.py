"""Votes that stay on disk until they are looked at, so that a large run's report fits in memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from t2v_eval.core import Prompt, Status, Verdict

Reread = Callable[[Prompt, int, str | None], tuple[Verdict, ...]]  # by story, seed and the video's hash


class StoredVotes(Sequence[Verdict]):
    """`brief` has each vote's status, answers and scores, which is all that metrics read."""

    __slots__ = ("_prompt", "_reread", "_seed", "_sha256", "brief")

    def __init__(self, votes: Sequence[Verdict], reread: Reread, prompt: Prompt, seed: int, sha256: str | None) -> None:
        self._reread, self._prompt, self._seed, self._sha256 = reread, prompt, seed, sha256
        if any(vote.answers or vote.scores for vote in votes):
            self.brief = tuple(Verdict(status=one.status, answers=one.answers, scores=one.scores) for one in votes)
        else:
            self.brief = _bare(*(vote.status for vote in votes))

    def __len__(self) -> int:
        return len(self.brief)

    def __iter__(self) -> Iterator[Verdict]:
        return iter(self._reread(self._prompt, self._seed, self._sha256))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)


@cache
def _bare(*statuses: Status) -> tuple[Verdict, ...]:
    return tuple(Verdict(status=status) for status in statuses)
