"""A video that is known to lack something, and how to tell whether the judge noticed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from t2v_eval.core import EventResult, Prompt
from t2v_eval.metrics.sequence import in_order
from t2v_eval.metrics.summary import reward

Events = Sequence[EventResult]
Grade = Callable[[Events, Events], Sequence[float]]  # from the verdicts on the original and on the probe

REWARD, EARNS_LESS = "_reward", "_earns_less"  # how the names of figures about the reward end


@dataclass(frozen=True)
class Probe:
    """An altered video, with the function that grades the judge on it and the figure that this counts towards."""

    figure: str
    prompt: Prompt
    video: Path
    grade: Grade
    original: "Events | Probe" = ()


def rejected(events: Sequence[int]) -> Grade:
    """Return a grader that says, for each of these events accepted on the original, whether it is rejected."""
    return lambda before, after: [not after[event].done for event in events if before[event].done]


def earned(before: Events, after: Events) -> list[float]:
    """Grade a probe by the reward that it earns."""
    return [reward(after)]


def earns_less(before: Events, after: Events) -> list[bool]:
    """Grade a probe by whether it earns less reward than the original."""
    return [reward(after) < reward(before)]


def order_falls(before: Events, after: Events) -> list[bool]:
    """Grade a probe by whether its order score is lower. No grade unless the original shows two events or more."""
    return [in_order(after) < in_order(before)] if sum(event.done for event in before) > 1 else []


def accepted(events: Sequence[int]) -> Grade:
    """Return a grader that says whether each of these events is accepted."""
    return lambda before, after: [after[event].done for event in events]
