"""Cuts a told story into shots, each of which stands alone as a clip."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from math import ceil

from t2v_eval.core import Prompt, Shot, Story, Suite
from t2v_eval.staging import continuity
from t2v_eval.staging.continuity import SceneState
from t2v_eval.staging.narrator import Narrator, main_beat
from t2v_eval.staging.timing import SLACK, seconds_needed

ONE_CLIP = 5  # where the clips' length is not known, a story of more sentences is also cut into shots
ONE_SHOT = 4

Groups = Sequence[tuple[int, ...]]


def in_shots(suite: Suite) -> Suite:
    """The suite cut as its `events_per_shot` says."""
    if not suite.events_per_shot:
        return suite
    cut = (with_shots(one, suite.events_per_shot) if can_be_cut(one) else one for one in suite.prompts)
    return suite.model_copy(update={"prompts": tuple(with_even_twins(list(cut)))})


def can_be_cut(prompt: Prompt) -> bool:
    """A model sees one shot at a time, so it could infer nothing from an earlier one, nor see its opening picture.

    Plain text has no cast and place to restate.
    """
    if prompt.story is None or prompt.story.opening or prompt.mode == "implied":
        return False
    return all(event.beats for event in prompt.events)


def with_shots(prompt: Prompt, events_per_shot: int | None = None, seconds: float | None = None) -> Prompt:
    """A staged prompt cut into shots of at most so many events or seconds, or else by its number of sentences."""
    story = prompt.story
    assert story
    moments, groups = continuity.moments(story), continuity.sentence_beats(story)
    events = [set(_events_in(prompt, [group])).intersection(prompt.sequence) for group in groups]
    sizes: list[float]
    whole: float
    most: float
    if events_per_shot:
        sizes, whole, most = [len(own) for own in events], events_per_shot, events_per_shot
    elif seconds:
        sizes, whole, most = [seconds_needed(prompt, own) for own in events], seconds + SLACK, seconds + SLACK
    else:
        sizes, whole, most = [1] * len(groups), ONE_CLIP, ONE_SHOT
    cuts = _cuts(story, moments, groups, sizes, most) if can_be_cut(prompt) and sum(sizes) > whole else []
    shots = [_shot(prompt, story, moments, groups[cut.start : cut.stop]) for cut in cuts]
    return prompt.model_copy(update={"shots": tuple(shots) if len(shots) > 1 else ()})


def with_even_twins(prompts: Sequence[Prompt]) -> list[Prompt]:
    """The prompts, with each twin cut into as many shots as the other."""
    most: dict[str, int] = defaultdict(int)
    for prompt in prompts:
        if prompt.twin:
            most[prompt.twin.pair] = max(most[prompt.twin.pair], len(prompt.shots))
    return [_cut_further(one, most[one.twin.pair]) if one.twin and can_be_cut(one) else one for one in prompts]


def _cut_further(prompt: Prompt, count: int) -> Prompt:
    """Halve its longest shot until it has so many, or only single sentences."""
    story = prompt.story
    if story is None or len(prompt.shots) >= count:
        return prompt
    moments, groups = continuity.moments(story), continuity.sentence_beats(story)
    parts = [[one for one in groups if set(_events_in(prompt, [one])) & set(shot.events)] for shot in prompt.shots]
    parts = parts or [groups]
    while len(parts) < count and len(longest := max(parts, key=len)) > 1:
        at, half = parts.index(longest), len(longest) // 2
        parts[at : at + 1] = [longest[:half], longest[half:]]
    return prompt.model_copy(update={"shots": tuple(_shot(prompt, story, moments, part) for part in parts)})


def _cuts(
    story: Story, moments: Sequence[SceneState], groups: Groups, sizes: Sequence[float], most: float
) -> list[range]:
    """The sentences of each shot: one room a shot, evenly filled, and a face kept with what comes before it."""
    mains = [main_beat(story, group) for group in groups]
    cuts = []
    for _, members in groupby(range(len(groups)), key=lambda index: moments[mains[index]].room):
        scene = list(members)
        start, end = scene[0], scene[-1] + 1
        while start < end:
            last = max(
                stop for stop in range(start + 1, end + 1) if stop == start + 1 or sum(sizes[start:stop]) <= most
            )
            shots_left = max(1, ceil(sum(sizes[start:end]) / most))
            even = min(last, start + ceil((end - start) / shots_left))
            stops = [stop for stop in (even, even + 1, even - 1, even - 2) if start < stop <= last]
            stop = next((stop for stop in stops if stop == end or story.beats[mains[stop]].action != "express"), even)
            cuts.append(range(start, stop))
            start = stop
    return cuts


def _events_in(prompt: Prompt, groups: Groups) -> tuple[int, ...]:
    beats = {index for group in groups for index in group}
    return tuple(index for index, event in enumerate(prompt.events) if not beats.isdisjoint(event.beats))


def _shot(prompt: Prompt, story: Story, moments: Sequence[SceneState], groups: Groups) -> Shot:
    text, short = (Narrator(story, moments, style, "told", is_shot=True).passage(groups) for style in ("rich", "brief"))
    return Shot(text=text, short=short, events=_events_in(prompt, groups))
