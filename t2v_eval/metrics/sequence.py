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


def required(events: Sequence[EventResult]) -> list[EventResult]:
    return [one for one in events if not one.event.absent]


def readings(events: Sequence[EventResult]) -> list[Flags]:
    """Which events were seen: one reading, or one per vote where the mean rule has split the credit."""
    if all(event.credit == event.done for event in events):
        return [tuple([event.done for event in events])]
    return list(zip(*(event.ballots for event in events), strict=True))


def chain_of(events: Sequence[EventResult]) -> Chain:
    """The chain of the events that must happen. The story is whole only if no other is seen."""
    scores = chain(*readings(wanted := required(events)))
    if len(wanted) == len(events):
        return scores
    whole, flags = tuple(not one.event.absent for one in events), readings(events)
    return scores._replace(whole_story=flags.count(whole) / len(flags))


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
    flags = readings(events := required(events))
    return sum(_longest_in_order(events, shown) for shown in flags) / len(flags) / len(events)


def _longest_in_order(events: Sequence[EventResult], shown: Flags) -> int:
    """The length of the longest shown subsequence with rising (start, end). Equal or absent spans show no order."""
    chains: list[tuple[tuple[float, float], int]] = []
    seen = [event for event, yes in zip(events, shown, strict=True) if yes]
    beside = sum(event.event.during is not None for event in seen)  # these have no place of their own to be out of
    for event in seen:
        if event.event.during is None and event.start is not None:
            span = (event.start, event.start if event.end is None else event.end)
            chains.append((span, 1 + max([length for last, length in chains if last < span], default=0)))
    return beside + max([length for _, length in chains], default=int(len(seen) > beside))
