"""Scores of one video's events taken as a sequence."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from t2v_eval.core import EventResult

Flags = tuple[bool, ...]


class Chain(NamedTuple):
    whole_story: float
    chain_accuracy: float
    max_chain: float


def readings(events: Sequence[EventResult]) -> list[Flags]:
    """Which events count as shown: one reading, or one per vote where the mean rule has split the credit."""
    if all(event.credit == event.done for event in events):
        return [tuple([event.done for event in events])]
    return list(zip(*(event.ballots for event in events), strict=True))


@lru_cache(maxsize=4096)
def chain(*flags: Flags) -> Chain:
    """BehaviorChain's scores, which reward unbroken runs of events, averaged over the readings."""
    n = len(flags[0])
    runs = [list(accumulate(shown, lambda run, yes: run + 1 if yes else 0, initial=0)) for shown in flags]
    return Chain(
        whole_story=sum(run[-1] == n for run in runs) / len(runs),
        chain_accuracy=sum(map(sum, runs)) / (n * (n + 1) / 2) / len(runs),
        max_chain=sum(map(max, runs)) / n / len(runs),
    )


def in_order(events: Sequence[EventResult]) -> float:
    """The largest share of the events that are shown one after another as the story has them."""
    flags = readings(events)
    return sum(_longest_in_order(events, shown) for shown in flags) / len(flags) / len(events)


def _longest_in_order(events: Sequence[EventResult], shown: Flags) -> int:
    """The length of the longest shown subsequence with rising (start, end). Equal or absent spans show no order."""
    chains: list[tuple[tuple[float, float], int]] = []
    for event, yes in zip(events, shown, strict=True):
        if yes and event.start is not None:
            span = (event.start, event.start if event.end is None else event.end)
            chains.append((span, 1 + max([length for last, length in chains if last < span], default=0)))
    return max([length for _, length in chains], default=int(any(shown)))
