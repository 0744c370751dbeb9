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

_MAX_UNCUT_SENTENCES = 5  # where the clips' length is not known, a story of more sentences is also cut into shots
_MAX_SHOT_SENTENCES = 4

Groups = Sequence[tuple[int, ...]]


def in_shots(suite: Suite) -> Suite:
    """Cut the suite's prompts into shots of at most `suite.events_per_shot` events, if that is set."""
    if not suite.events_per_shot:
        return suite
    cut = (with_shots(prompt, suite.events_per_shot) if can_be_cut(prompt) else prompt for prompt in suite.prompts)
    return suite.model_copy(update={"prompts": tuple(with_even_twins(list(cut)))})


def can_be_cut(prompt: Prompt) -> bool:
    """Return whether a prompt can be cut into shots: it must be a told, staged story without an opening picture.

    A model sees one shot at a time, so it could infer nothing from an earlier one, nor see its opening picture.

    Plain text has no cast and place to restate.
    """
    if prompt.story is None or prompt.story.opening or prompt.mode == "implied":
        return False
    return all(event.beats for event in prompt.events)


def with_shots(prompt: Prompt, events_per_shot: int | None = None, seconds: float | None = None) -> Prompt:
    """Cut a staged prompt into shots of at most so many events or seconds, or else by its number of sentences."""
    story = prompt.story
    assert story
    moments, groups = continuity.moments(story), continuity.sentence_beats(story)
    events = [set(_events_in(prompt, [group])).intersection(prompt.sequence) for group in groups]
    sizes: list[float]
    uncut_limit: float
    shot_limit: float
    if events_per_shot:
        sizes, uncut_limit, shot_limit = (
            [len(sentence_events) for sentence_events in events],
            events_per_shot,
            events_per_shot,
        )
    elif seconds:
        sizes, uncut_limit, shot_limit = (
            [seconds_needed(prompt, sentence_events) for sentence_events in events],
            seconds + SLACK,
            seconds + SLACK,
        )
    else:
        sizes, uncut_limit, shot_limit = [1] * len(groups), _MAX_UNCUT_SENTENCES, _MAX_SHOT_SENTENCES
    cuts = (
        _shot_ranges(story, moments, groups, sizes, shot_limit)
        if can_be_cut(prompt) and sum(sizes) > uncut_limit
        else []
    )
    shots = [_write_shot(prompt, story, moments, groups[cut.start : cut.stop]) for cut in cuts]
    return prompt.model_copy(update={"shots": tuple(shots) if len(shots) > 1 else ()})


def with_even_twins(prompts: Sequence[Prompt]) -> list[Prompt]:
    """Return the prompts, with each twin cut into as many shots as the other."""
    shots_by_pair: dict[str, int] = defaultdict(int)
    for prompt in prompts:
        if prompt.twin:
            shots_by_pair[prompt.twin.pair] = max(shots_by_pair[prompt.twin.pair], len(prompt.shots))
    return [
        _cut_further(prompt, shots_by_pair[prompt.twin.pair]) if prompt.twin and can_be_cut(prompt) else prompt
        for prompt in prompts
    ]


def _cut_further(prompt: Prompt, count: int) -> Prompt:
    """Halve the prompt's longest shot until it has `count` shots, or only shots of one sentence."""
    story = prompt.story
    if story is None or len(prompt.shots) >= count:
        return prompt
    moments, groups = continuity.moments(story), continuity.sentence_beats(story)
    parts = [
        [group for group in groups if set(_events_in(prompt, [group])) & set(shot.events)] for shot in prompt.shots
    ]
    parts = parts or [groups]
    while len(parts) < count and len(longest := max(parts, key=len)) > 1:
        index, half = parts.index(longest), len(longest) // 2
        parts[index : index + 1] = [longest[:half], longest[half:]]
    return prompt.model_copy(update={"shots": tuple(_write_shot(prompt, story, moments, part) for part in parts)})


def _shot_ranges(
    story: Story, moments: Sequence[SceneState], groups: Groups, sizes: Sequence[float], shot_limit: float
) -> list[range]:
    """Return the range of sentences in each shot.

    A shot keeps to one room and within `shot_limit`; shots are evenly filled, and avoid starting with a face.
    """
    main_beats = [main_beat(story, group) for group in groups]
    cuts = []
    for _, members in groupby(range(len(groups)), key=lambda index: moments[main_beats[index]].room):
        scene = list(members)
        start, end = scene[0], scene[-1] + 1
        while start < end:
            latest_stop = max(
                stop for stop in range(start + 1, end + 1) if stop == start + 1 or sum(sizes[start:stop]) <= shot_limit
            )
            shots_left = max(1, ceil(sum(sizes[start:end]) / shot_limit))
            even_stop = min(latest_stop, start + ceil((end - start) / shots_left))
            stops = [
                stop for stop in (even_stop, even_stop + 1, even_stop - 1, even_stop - 2) if start < stop <= latest_stop
            ]
            stop = next(
                (stop for stop in stops if stop == end or story.beats[main_beats[stop]].action != "express"), even_stop
            )
            cuts.append(range(start, stop))
            start = stop
    return cuts


def _events_in(prompt: Prompt, groups: Groups) -> tuple[int, ...]:
    """Return the indices of the events that these groups of beats show."""
    beats = {index for group in groups for index in group}
    return tuple(index for index, event in enumerate(prompt.events) if not beats.isdisjoint(event.beats))


def _write_shot(prompt: Prompt, story: Story, moments: Sequence[SceneState], groups: Groups) -> Shot:
    """Narrate these groups of beats as a shot that stands alone, in a long and a short wording."""
    text, short = (Narrator(story, moments, style, "told", is_shot=True).passage(groups) for style in ("rich", "brief"))
    return Shot(text=text, short=short, events=_events_in(prompt, groups))
