"""Judges an action by what changed: whether its state before gives way to its state after."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from t2v_eval.checks.asking import log_odds
from t2v_eval.core import Finding, Observation
from t2v_eval.judges.base import Choice
from t2v_eval.judges.profiles import JudgeProfile
from t2v_eval.staging.states import States
from t2v_eval.video.frame import Frame


class Transition(NamedTuple):
    strength: float  # the rise in log odds, discounted where few frames show either state
    before: int  # the last frame that is clearly before it
    after: int  # the first that is clearly after it


def find_transition(
    evidence: NDArray[np.float64], bins: int, *, from_start: bool, to_end: bool, crosses: bool
) -> Transition:
    """The strongest rise in `evidence`, the log odds of the later state against the earlier in each frame.

    Frames are averaged into `bins` stretches first, so more frames give the search no more chances. The earlier state
    must hold from the first frame, and the later to the last, where those flags say so. With `crosses`, each must also
    be the likelier in its own stretch.
    """
    groups = np.array_split(np.arange(len(evidence)), min(bins, len(evidence)))
    means, count = [evidence[group].mean() for group in groups], len(groups)
    best, frames = -np.inf, (0, len(evidence) - 1, len(evidence))
    for first, middle, last in combinations(range(count + 1), 3):
        if (first == 0 or not from_start) and (last == count or not to_end):
            early, late = np.mean(means[first:middle]), np.mean(means[middle:last])
            rise = 2 * min(-early, late) if crosses else late - early
            weight = 2 * sqrt((middle - first) * (last - middle) / (last - first) / count)
            if (strength := rise * weight if rise > 0 else rise) > best:
                best, frames = strength, (groups[first][0], groups[middle][0], groups[last - 1][-1] + 1)
    if best == -np.inf:  # a single frame
        return Transition(0.0, 0, 0)
    start, split, end = frames
    before = start + max(np.flatnonzero(evidence[start:split] <= np.median(evidence[start:split])))
    after = split + min(np.flatnonzero(evidence[split:end] >= np.median(evidence[split:end])))
    return Transition(float(best), int(before), int(after))


Answers = Sequence[Mapping[Choice, float]]  # for each frame, the probability of each question's first option

_SURE = 4  # log odds beyond which a firmer answer is no change
_SLOPE = 4  # from a transition's strength to the log odds of the event
_THERE_AND_BACK = 0.5  # in a story of several events, a later one may undo it, so the reverse may be twice as strong
_STATEMENT = re.compile(r"((?:the|an?|his|her|their|its|another) [^,]*?|\w+) (is|are) (not )?(.+)", re.IGNORECASE)


def state_questions(states: States, profile: JudgeProfile) -> list[tuple[Choice, int]]:
    """A question on each state, and 1 or -1 as its first option affirms or denies that state."""
    if profile.captions:
        return [(Choice("", states), 1), (Choice("", states), -1)]
    questions = []
    for state in (one.strip().rstrip(".") for one in states):
        if parts := _STATEMENT.fullmatch(state):  # a small judge overlooks "not", so it is asked the reverse
            subject = re.sub(r"^(The|An?) ", lambda article: article[0].lower(), parts[1])
            questions.append((Choice(f"{parts[2].capitalize()} {subject} {parts[4]}?"), -1 if parts[3] else 1))
        else:
            questions.append((Choice(f'Does this picture show "{state}"?'), 1))
    return questions


def find_change(
    states: States,
    answers: Answers,
    frames: Sequence[Frame],
    profile: JudgeProfile,
    bins: int,
    place: tuple[int, int],
    plain: float,
) -> Finding:
    """`place` is the event's index and the number of events. The first starts the clip, and the last ends it.

    `plain` is the event's probability when it is asked about as a whole. With a yes there, a faint change is enough.
    """
    questions = state_questions(states, profile)
    yes = [log_odds([one[choice] for one in answers]).clip(-_SURE, _SURE) for choice, _ in questions]
    before, after = (sign * odds for (_, sign), odds in zip(questions, yes, strict=True))
    evidence, (index, count) = (after - before) / 2, place
    bounds = {"from_start": index == 0, "to_end": index == count - 1, "crosses": not profile.leans}
    rise, fall = (find_transition(sign * evidence, bins, **bounds) for sign in (1, -1))
    reverse = fall.strength * (_THERE_AND_BACK if count > 1 else 1)
    margin = rise.strength - max(profile.least_change, reverse)
    # Any video drifts a little, so the judge must also recognise one of the states somewhere.
    recognised = _SURE if profile.captions else max(odds.max() for odds in yes)
    p = float(expit(min(_SLOPE * margin, _SLOPE * recognised)))
    p = max(p, min(plain, float(expit(_SLOPE * (rise.strength - max(0, reverse))))))
    start, end = frames[rise.before].time or 0.0, frames[rise.after].time or 0.0
    first, last = (rise.before, rise.after) if p > 0.5 else (0, len(frames) - 1)
    seen = [
        Observation(time=frames[at].time or 0.0, seen=f"{states[1]}: {expit(evidence[at]):.0%}") for at in (first, last)
    ]
    if p > 0.5:
        reason = f"It goes from \u201c{states[0]}\u201d to \u201c{states[1]}\u201d."
    elif fall.strength > max(rise.strength, profile.least_change):
        reason = "The change runs the other way."
    else:
        reason = "No such change is seen."
    return Finding(p=p, start=start, end=end, reason=reason, change=(seen[0], seen[1]))
