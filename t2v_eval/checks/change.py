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

Answers = Sequence[Mapping[Choice, float]]  # for each frame, the probability of each question's first option

_MAX_LOG_ODDS = 4  # answers are clipped here, since growing from sure to surer is no change
_SLOPE = 4  # from a transition's strength to the log odds of the event
_REVERSE_DISCOUNT = 0.5  # in a story of several events, a later one may undo it, so the reverse may be twice as strong
_STATEMENT = re.compile(r"((?:the|an?|his|her|their|its|another) [^,]*?|\w+) (is|are) (not )?(.+)", re.IGNORECASE)


class Transition(NamedTuple):
    """Where in a row of frames one state gives way to another, and how clearly."""

    strength: float  # the rise in log odds, discounted where few frames show either state
    before: int  # the last frame that is clearly before it
    after: int  # the first that is clearly after it


def find_change(
    states: States,
    answers: Answers,
    frames: Sequence[Frame],
    profile: JudgeProfile,
    bins: int,
    position: tuple[int, int],
    p_whole_event: float,
) -> Finding:
    """Decide from per-frame answers whether and when the event's state before turns into its state after.

    `position` is the event's index and the number of events: the first must start the clip, and the last must end it.
    `p_whole_event` is the event's probability when it is asked about directly. With a yes there, a faint change is
    enough.
    """
    (before_question, before_sign), (after_question, after_sign) = state_questions(states, profile)
    before_yes = _clipped_log_odds(answers, before_question)
    after_yes = _clipped_log_odds(answers, after_question)
    evidence = (after_sign * after_yes - before_sign * before_yes) / 2

    index, event_count = position
    bounds = {"from_start": index == 0, "to_end": index == event_count - 1, "crosses": not profile.leans}
    forward = find_transition(evidence, bins, **bounds)
    backward = find_transition(-evidence, bins, **bounds)
    reverse_strength = backward.strength * (_REVERSE_DISCOUNT if event_count > 1 else 1)
    margin = forward.strength - max(profile.least_change, reverse_strength)
    # Any video drifts a little, so the judge must also recognise one of the states somewhere.
    recognition = _MAX_LOG_ODDS if profile.captions else max(before_yes.max(), after_yes.max())
    p_clear_change = float(expit(_SLOPE * min(margin, recognition)))
    p_any_change = float(expit(_SLOPE * (forward.strength - max(0, reverse_strength))))
    p = max(p_clear_change, min(p_whole_event, p_any_change))

    if p > 0.5:
        reason = f"It goes from \u201c{states[0]}\u201d to \u201c{states[1]}\u201d."
    elif backward.strength > max(forward.strength, profile.least_change):
        reason = "The change runs the other way."
    else:
        reason = "No such change is seen."

    def observation(frame_index: int) -> Observation:
        seen = f"{states[1]}: {expit(evidence[frame_index]):.0%}"
        return Observation(time=frames[frame_index].time or 0.0, seen=seen)

    first, last = (forward.before, forward.after) if p > 0.5 else (0, len(frames) - 1)
    start, end = frames[forward.before].time or 0.0, frames[forward.after].time or 0.0
    return Finding(p=p, start=start, end=end, reason=reason, change=(observation(first), observation(last)))


def find_transition(
    evidence: NDArray[np.float64], bins: int, *, from_start: bool, to_end: bool, crosses: bool
) -> Transition:
    """Find the strongest rise in `evidence`, the log odds of the later state against the earlier in each frame.

    Frames are averaged into `bins` stretches first, so more frames give the search no more chances. The earlier state
    must hold from the first frame, and the later to the last, where those flags say so. With `crosses`, each must also
    be the likelier in its own stretch.
    """
    groups = np.array_split(np.arange(len(evidence)), min(bins, len(evidence)))
    means, count = [evidence[group].mean() for group in groups], len(groups)
    best_strength, best_frames = -np.inf, (0, len(evidence) - 1, len(evidence))
    for first, middle, last in combinations(range(count + 1), 3):
        if (from_start and first != 0) or (to_end and last != count):
            continue
        early, late = np.mean(means[first:middle]), np.mean(means[middle:last])
        rise = 2 * min(-early, late) if crosses else late - early
        weight = 2 * sqrt((middle - first) * (last - middle) / (last - first) / count)
        strength = rise * weight if rise > 0 else rise
        if strength > best_strength:
            best_strength, best_frames = strength, (groups[first][0], groups[middle][0], groups[last - 1][-1] + 1)
    if best_strength == -np.inf:  # a single frame
        return Transition(0.0, 0, 0)
    start, split, end = best_frames
    before = start + max(np.flatnonzero(evidence[start:split] <= np.median(evidence[start:split])))
    after = split + min(np.flatnonzero(evidence[split:end] >= np.median(evidence[split:end])))
    return Transition(float(best_strength), int(before), int(after))


def state_questions(states: States, profile: JudgeProfile) -> list[tuple[Choice, int]]:
    """Return a question for each of the two states, with 1 if its first option affirms the state and -1 if not."""
    if profile.captions:
        return [(Choice("", states), 1), (Choice("", states), -1)]
    return [_state_question(state.strip().rstrip(".")) for state in states]


def _state_question(state: str) -> tuple[Choice, int]:
    """Turn "The door is not open" into ("Is the door open?", -1), since a small judge overlooks "not"."""
    statement = _STATEMENT.fullmatch(state)
    if not statement:
        return Choice(f'Does this picture show "{state}"?'), 1
    subject, verb, negation, predicate = statement.groups()
    subject = re.sub(r"^(The|An?) ", lambda article: article[0].lower(), subject)
    return Choice(f"{verb.capitalize()} {subject} {predicate}?"), -1 if negation else 1


def _clipped_log_odds(answers: Answers, question: Choice) -> NDArray[np.float64]:
    """Return the log odds of the question's first option in each frame."""
    return log_odds([frame_answers[question] for frame_answers in answers]).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
