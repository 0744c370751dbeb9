"""How long a story needs on screen. These are rules of thumb: five seconds hold two or three acts."""

from collections.abc import Iterable

from t2v_eval.core import Prompt

SLACK = 0.25  # 121 frames at 25 a second pass for five seconds
ONE_ACT = 1.5
_LONGER = {
    "enter": 2.0,
    "leave": 2.0,
    "search": 2.0,
    "move": 2.5,
    "talk": 2.0,
}  # these take steps, or some time to read


def seconds_needed(prompt: Prompt, events: Iterable[int] | None = None) -> float:
    """For the whole story, or for these of its events. A length that the story states is shared out among them."""
    for shot in prompt.shots:
        if shot.seconds and events is not None and events == shot.events:
            return shot.seconds
    stated = prompt.seconds or (prompt.story and prompt.story.seconds)
    whole = estimated_seconds(prompt, range(len(prompt.events)))
    share = 1.0 if events is None else estimated_seconds(prompt, events) / (whole or 1)
    return round((stated or whole) * share, 1)


def longest_clip(prompt: Prompt) -> float:
    """The seconds that its longest shot needs, or the whole story if it has none."""
    return max((seconds_needed(prompt, shot.events) for shot in prompt.shots), default=seconds_needed(prompt))


def estimated_seconds(prompt: Prompt, events: Iterable[int]) -> float:
    """By the kind of each act. What goes on beside another act, or must not happen, takes no time."""
    total = 0.0
    for index in set(events).intersection(prompt.sequence):
        beats = prompt.events[index].beats
        total += _LONGER.get(prompt.story.beats[beats[0]].action, ONE_ACT) if prompt.story and beats else ONE_ACT
    return total
