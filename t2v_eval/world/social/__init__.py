"""The stories of the `social` suite."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, zip_longest

from t2v_eval.core import Source, Story, Twin
from t2v_eval.world.director import Director
from t2v_eval.world.social import beliefs, feelings
from t2v_eval.world.social.material import Conversation, Set, Situation, load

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

# A story alone, or a pair of twins.
Unit = tuple[Story, ...]


def families() -> dict[str, list[Unit]]:
    sets = load("sets", Set)
    found: dict[str, list[Unit]] = {}
    for name, play in {
        "comfort": feelings.comfort,
        "conflict": feelings.conflict,
        "masked-emotion": feelings.masked_emotion,
    }.items():
        found[name] = list(_endings(name, play, load(name, Situation)))
    moved = {
        "false-belief": (beliefs.false_belief, 2),
        "deception": (beliefs.deception, 1),
        "peeking": (beliefs.peeking, 1),
        "second-order": (beliefs.second_order, 1),
    }
    visit = 0  # each visit to a set takes another thing and pair of places
    for name, (stage_it, rounds) in moved.items():
        found[name] = []
        for _ in range(rounds):
            for index in range(len(sets)):
                where, take = (index + 7 * visit) % len(sets), len(found[name])
                plot = beliefs.Plot.on(sets[where], where + visit, take)
                found[name].append(_twins(name, take, partial(stage_it, plot)))
            visit += 1
    talks = load("conversations", Conversation)
    found["missed-conversation"] = [
        _twins("missed-conversation", take, partial(beliefs.missed_conversation, talk, take % 3 == 1))
        for take, talk in enumerate(talks)
    ]
    return found


def stories(mini: bool = False) -> list[Story]:
    """The families in turn, so that the first few stories, as `--limit` takes them, are a fair sample."""
    found = families()
    units = [found[name][: count if mini else None] for name, count in _MINI.items()]
    return [story for unit in chain.from_iterable(zip_longest(*units, fillvalue=())) for story in unit]


def _endings(family: str, play: Callable[[Situation, int, int], Director], rows: list[Situation]) -> Iterator[Unit]:
    for lap in range(feelings.ENDINGS):
        for take, situation in enumerate(rows):
            name = f"{family}-{lap * len(rows) + take + 1:03}"
            scene = play(situation, (take + lap) % feelings.ENDINGS, take)
            yield (scene.story(Source(name="social", id=name), tags=(family,), group=f"{family}-{take + 1:03}"),)


def _twins(family: str, take: int, play: Callable[[bool], Director]) -> Unit:
    pair = f"{family}-{take + 1:03}"
    return tuple(
        play(twin.belief == "true").story(Source(name="social", id=f"{pair}-{twin.belief}"), tags=(family,), twin=twin)
        for twin in (Twin(pair=pair, belief="false"), Twin(pair=pair, belief="true"))
    )
