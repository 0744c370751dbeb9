"""The stories of the `social` suite."""

from collections.abc import Callable, Iterator
from functools import partial

from t2v_eval.core import Source, Story
from t2v_eval.world.controls import with_absences
from t2v_eval.world.director import Director
from t2v_eval.world.social import beliefs, feelings
from t2v_eval.world.social.material import (
    MOVED_OBJECT,
    NewsScene,
    Set,
    Situation,
    Unit,
    in_turn,
    load,
    twins,
    with_gists,
)

# The order of the families, and how many stories or pairs each gives to `social-mini`.
_MINI = {
    "comfort": 5,
    "conflict": 5,
    "false-belief": 3,
    "masked-emotion": 6,
    "deception": 2,
    "missed-conversation": 3,
    "peeking": 2,
    "second-order": 2,
}


def families() -> dict[str, list[Unit]]:
    """Build all stories of the suite, by family. Each unit is a single story or a pair of twins."""
    sets = load("sets", Set)
    units: dict[str, list[Unit]] = {}
    for name, play in {
        "comfort": feelings.comfort,
        "conflict": feelings.conflict,
        "masked-emotion": feelings.masked_emotion,
    }.items():
        units[name] = list(_with_each_ending(name, play, load(name, Situation)))
    moved = {
        "false-belief": (beliefs.false_belief, 2),
        "deception": (beliefs.deception, 1),
        "peeking": (beliefs.peeking, 1),
        "second-order": (beliefs.second_order, 1),
    }
    visit = 0  # each visit to a set takes another thing and pair of places
    for name, (stage_it, rounds) in moved.items():
        units[name] = []
        for _ in range(rounds):
            for index in range(len(sets)):
                where, take = (index + 7 * visit) % len(sets), len(units[name])
                plot = beliefs.BeliefPlot.on(sets[where], where + visit, take)
                units[name].append(_twin_pair(name, take, partial(stage_it, plot)))
            visit += 1
    talks = load("conversations", NewsScene)
    units["missed-conversation"] = [
        _twin_pair("missed-conversation", take, partial(beliefs.missed_conversation, talk, take % 3 == 1))
        for take, talk in enumerate(talks)
    ]
    return units


def stories(mini: bool = False) -> list[Story]:
    """Return the stories of `social`, or of `social-mini`, with the families interleaved."""
    units = families()
    return in_turn(*(units[name][: count if mini else None] for name, count in _MINI.items()))


def _with_each_ending(
    family: str, play: Callable[[Situation, int, int], Director], rows: list[Situation]
) -> Iterator[Unit]:
    """Yield a story for each situation and each of its endings. A situation's stories share a group."""
    for lap in range(feelings.ENDINGS):
        for take, situation in enumerate(rows):
            name = f"{family}-{lap * len(rows) + take + 1:03}"
            scene = play(situation, (take + lap) % feelings.ENDINGS, take)
            story = scene.story(Source(name="social", id=name), tags=(family,), group=f"{family}-{take + 1:03}")
            yield (with_gists(story),)


def _twin_pair(family: str, take: int, play: Callable[[bool], Director]) -> Unit:
    """Play a scene with a false and with a true belief, and return the two stories as twins."""
    tags = (MOVED_OBJECT if family == "false-belief" else family,)
    false, true = (
        with_gists(play(twin.belief == "true").story(Source(name="social", id=name), tags=tags, twin=twin))
        for name, twin in twins(f"{family}-{take + 1:03}")
    )
    return with_absences(false, true)
