"""Scores of one video's events taken as a sequence."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from t2v_eval.core import EventResult

Flags = tuple[bool, ...]


class Chain(NamedTuple):
    """Scores for unbroken runs of shown events, each from 0 to 1."""

    whole_story: float
    chain_accuracy: float
    max_chain: float


def required(events: Sequence[EventResult]) -> list[EventResult]:
    """Return the results of the events that must happen."""
    return [result for result in events if not result.event.absent]


def readings(events: Sequence[EventResult]) -> list[Flags]:
    """Return which events were seen: one tuple of flags, or one per vote where the mean rule has split a credit."""
    if all(result.done == result.credit for result in events):
        return [tuple(result.done for result in events)]
    return list(zip(*(result.ballots for result in events), strict=True))


def chain_of(events: Sequence[EventResult]) -> Chain:
    """Score the unbroken runs of the required events. The story is whole only if no forbidden event is seen."""
    wanted = required(events)
    scores = chain(*readings(wanted))
    if len(wanted) == len(events):
        return scores
    perfect = tuple(not result.event.absent for result in events)
    flags = readings(events)
    return scores._replace(whole_story=flags.count(perfect) / len(flags))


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
    """Return the share in order among the events whose order is known, or None if under two shown ones are left."""
    events = required(events)
    if unplaced := without_times(events):
        events = [result for result in events if not any(result is other for other in unplaced)]
        if sum(bool(result.credit) and _is_ordered(result) for result in events) < 2:
            return None
    return _share_in_order(events)


def _share_in_order(events: Sequence[EventResult]) -> float:
    """Return the longest subsequence in the story's order as a share of all events, averaged over the readings."""
    flags = readings(events)
    return sum(_longest_in_order(events, shown) for shown in flags) / len(flags) / len(events)


def without_times(events: Sequence[EventResult]) -> list[EventResult]:
    """Return the shown events whose order is unknown, since the judge gave them no time. A lone one needs none."""
    shown = [result for result in events if result.credit and _is_ordered(result)]
    return [result for result in shown if result.start is None] if len(shown) > 1 else []


def _is_ordered(result: EventResult) -> bool:
    """Return whether the event has a place in the story's order: it is required, and not during another."""
    return not result.event.absent and result.event.during is None


def _longest_in_order(events: Sequence[EventResult], shown: Flags) -> int:
    """Return the length of the longest shown subsequence with rising (start, end). Equal spans show no order."""
    chains: list[tuple[tuple[float, float], int]] = []  # each span so far, and the longest subsequence ending in it
    simultaneous = longest = 0
    for result, is_shown in zip(events, shown, strict=True):
        if not is_shown:
            continue
        if result.event.during is not None:  # it goes on beside another event, so it is never out of order
            simultaneous += 1
        elif result.start is None:
            longest = max(longest, 1)
        else:
            span = (result.start, result.start if result.end is None else result.end)
            length = 1 + max((length for last, length in chains if last < span), default=0)
            chains.append((span, length))
            longest = max(longest, length)
    return simultaneous + longest
