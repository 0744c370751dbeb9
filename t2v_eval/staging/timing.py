"""How long a story needs on screen. These are rules of thumb: five seconds hold two or three acts."""

from collections.abc import Iterable

from t2v_eval.core import Prompt

SLACK = 0.25  # 121 frames at 25 a second pass for five seconds
ONE_ACT = 1.5
# These acts take steps, or some time to read.
_SECONDS_OF_LONG_ACTS = {"enter": 2.0, "leave": 2.0, "search": 2.0, "move": 2.5, "talk": 2.0}


def seconds_needed(prompt: Prompt, events: Iterable[int] | None = None) -> float:
    """Return the seconds that the story, or these of its events, need on screen.

    A length that the story states is shared out among its events.
    """
    for shot in prompt.shots:
        if shot.seconds and events is not None and events == shot.events:
            return shot.seconds
    stated = prompt.seconds or (prompt.story and prompt.story.seconds)
    whole = estimated_seconds(prompt, range(len(prompt.events)))
    share = 1.0 if events is None else estimated_seconds(prompt, events) / (whole or 1)
    return round((stated or whole) * share, 1)


def longest_clip(prompt: Prompt) -> float:
    """Return the seconds that the prompt's longest shot needs, or the whole story if it has no shots."""
    return max((seconds_needed(prompt, shot.events) for shot in prompt.shots), default=seconds_needed(prompt))


def estimated_seconds(prompt: Prompt, events: Iterable[int]) -> float:
    """Add up the usual lengths of these events' acts.

    What goes on beside another, or must not happen, takes no time.
    """
    total = 0.0
    for index in set(events).intersection(prompt.sequence):
        beats = prompt.events[index].beats
        if prompt.story and beats:
            total += _SECONDS_OF_LONG_ACTS.get(prompt.story.beats[beats[0]].action, ONE_ACT)
        else:
            total += ONE_ACT
    return total
