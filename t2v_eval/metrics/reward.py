"""A smooth score of one video, to train on."""

from collections.abc import Sequence
from statistics import fmean

from t2v_eval.core import EventResult


def reward(events: Sequence[EventResult]) -> float:
    """The mean probability of the events that must happen, times the mean improbability of those that must not.

    A product, so that an empty video earns nothing for what it avoids.
    """
    avoided = [1 - one.p for one in events if one.event.absent]
    return fmean(one.p for one in events if not one.event.absent) * fmean(avoided or [1])
