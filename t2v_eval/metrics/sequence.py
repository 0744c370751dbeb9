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
    if (done := [event.done for event in events]) == [event.credit for event in events]:
        return [tuple(done)]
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
    order = known_order(events)
    return _share_in_order(required(events)) if order is None else order


def known_order(events: Sequence[EventResult]) -> float | None:
    """`in_order` of the events whose order is known. None if that leaves a lone one, which is always in order."""
    events = required(events)
    if unplaced := without_times(events):
        events = [one for one in events if not any(one is other for other in unplaced)]
        if sum(bool(one.credit) and _has_place(one) for one in events) < 2:
            return None
    return _share_in_order(events)


def _share_in_order(events: Sequence[EventResult]) -> float:
    flags = readings(events)
    return sum([_longest_in_order(events, shown) for shown in flags]) / len(flags) / len(events)


def without_times(events: Sequence[EventResult]) -> list[EventResult]:
    """The shown events whose order is unknown, since the judge gave them no time. A lone one needs none."""
    if not (unplaced := [one for one in events if one.credit and one.start is None and _has_place(one)]):
        return []
    return unplaced if sum(bool(one.credit) and _has_place(one) for one in events) > 1 else []


def _has_place(one: EventResult) -> bool:
    return not one.event.absent and one.event.during is None


def _longest_in_order(events: Sequence[EventResult], shown: Flags) -> int:
    """The length of the longest shown subsequence with rising (start, end). Equal spans show no order."""
    chains: list[tuple[tuple[float, float], int]] = []
    beside = longest = 0
    for event, yes in zip(events, shown, strict=True):
        if yes and event.event.during is not None:  # it has no place of its own to be out of
            beside += 1
        elif yes and event.start is None:
            longest = max(longest, 1)
        elif yes and event.start is not None:
            span = (event.start, event.start if event.end is None else event.end)
            length = 1 + max([length for last, length in chains if last < span], default=0) if chains else 1
            chains.append((span, length))
            longest = max(longest, length)
    return beside + longest
