"""Finds the part of an ExploreToM story that a camera can show, and a belief in it that can be visibly tested."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from t2v_eval.world.filmable import invisible
from t2v_eval.world.tracker import Step, Tracker

_ALTERS = re.compile(
    r"(\w+ly )?(added|adorned|affixed|applied|attached|bent|bound|broke|covered|customized|decorated|dipped|doodled"
    r"|drew|dropped and dented|filled|glued|(spray-)?painted|tied|tore|wrapped|labeled|wrote on|encased"
    r"|placed (an? )?[\w, -]*(tape|lock|photo of)|used [\w -]+ to (draw|create))\b"
)
_TOO_SLIGHT = re.compile(
    r"\b(tiny|very small|extremely|microscopic|discreet\w*|transparent|clear|inside|underside|base|notch|clasp|tip"
    r"|signature|fragrance|wrist|belt)\b"
)
_PURPOSE = re.compile(r",? (to (mark|make|keep|change|label)|for|allowing|each representing|using) .*")


class Test(NamedTuple):
    """`person` acts on their belief about `thing` after `steps`. `key` is the index of the step that decides it."""

    steps: tuple[Step, ...]
    key: int
    person: str
    thing: str
    mistaken: bool


def played(steps: Sequence[Step]) -> Tracker:
    tracker = Tracker()
    for step in steps:
        tracker.apply(step)
    return tracker


def people_of(steps: Sequence[Step]) -> list[str]:
    return list(dict.fromkeys(name for step in steps for name in (step.actor, step.listener, *step.peekers) if name))


def is_call(step: Step, tracker: Tracker) -> bool:
    """Whether a step is a telling between people who are not in one room."""
    return bool(step.listener and step.listener not in tracker.people_in(tracker.world.room(step.actor)))


def is_pointing(step: Step, tracker: Tracker) -> bool:
    """Whether a telling can be shown without words, by pointing at a container in the room."""
    if step.fact.relation != "container" or is_call(step, tracker):
        return False
    return tracker.world.room(step.fact.value) == tracker.world.room(step.actor)


def on_camera(steps: Sequence[Step]) -> list[Step]:
    """The steps without speech, and without changes that are too slight to see or made inside a container."""
    tracker, kept = Tracker(), []
    for step in steps:
        if step.kind == "change":
            deed = _PURPOSE.sub("", step.fact.value)
            shows = _ALTERS.match(deed) and not (_TOO_SLIGHT.search(deed) or invisible(deed))
            if shows and step.fact.subject and not tracker.world.container(step.fact.subject):
                kept.append(replace(step, fact=step.fact._replace(value=deed)))
        elif step.kind != "tell" or is_pointing(step, tracker):
            kept.append(step)
        tracker.apply(step)
    return _without_idle_rooms(kept)


def _without_idle_rooms(steps: list[Step]) -> list[Step]:
    """The steps without visits to a room where nothing happens. Going there from another room is just leaving it."""
    acts = [(at, step) for at, step in enumerate(steps) if step.kind not in ("enter", "leave")]
    busy = {played(steps[:at]).world.room(step.actor) for at, step in acts}
    busy |= {step.fact.value for step in steps if step.kind == "carry"}
    kept = []
    for at, step in enumerate(steps):
        if step.kind not in ("enter", "leave") or step.fact.value in busy:
            kept.append(step)
        elif (room := played(steps[:at]).world.room(step.actor)) and room in busy:
            kept.append(Step("leave", step.actor, step.fact._replace(value=room)))
    return kept


def find_tests(steps: Sequence[Step]) -> list[Test]:
    """The story's best test, followed by its twin if it has one. A false belief is best, and then one with a twin.

    If no belief can be tested at the end, the story is cut short at the last step after which one can.
    """
    for end in range(len(steps), 0, -1):
        filmed = tuple(on_camera(steps[:end]))
        while filmed and filmed[-1].kind in ("enter", "leave"):
            filmed = filmed[:-1]  # comings and goings after the last act change nothing
        tests = (*_searches(filmed, played(steps[:end])), *_sightings(filmed))
        if options := [[test, *_twin(test)] for test in tests]:
            return max(options, key=_worth)
    return []


def _worth(tests: list[Test]) -> tuple[bool, ...]:
    test = tests[0]
    key = test.steps[test.key]
    return test.mistaken, len(tests) > 1, key.kind == "put", test.person in key.peekers


def _searches(filmed: tuple[Step, ...], whole: Tracker) -> Iterator[Test]:
    """A search by each person whose belief is the same in the film as in the whole story."""
    moves = [index for index, step in enumerate(filmed) if step.kind in ("put", "carry")]
    # With one container, a guess is as good as a belief.
    if len({step.fact.value for step in filmed if step.kind == "put"}) < 2 or filmed[moves[-1]].kind != "put":
        return
    thing, shown = filmed[moves[-1]].fact.subject, played(filmed)
    for person in people_of(filmed):
        if shown.view(person).container(thing) != whole.view(person).container(thing):
            continue
        if test := _search(filmed, moves[-1], person):
            yield test


def _search(steps: tuple[Step, ...], key: int, person: str) -> Test | None:
    thing, tracker = steps[key].fact.subject, played(steps)
    believed = tracker.view(person).container(thing)
    # Someone who is told where it is and someone who saw it must not be at odds: a viewer would side with the eyes.
    misleads = any(
        step.kind == "tell"
        and step.fact[:2] == (thing, "container")
        and played(steps[:index]).world.container(thing) != step.fact.value
        for index, step in enumerate(steps)
    )
    if not believed or misleads or person == steps[key].actor:
        return None
    return Test(steps, key, person, thing, believed != tracker.world.container(thing))


def _sightings(filmed: tuple[Step, ...]) -> Iterator[Test]:
    """A look at the thing after a change to it, by each person who saw it before. The latest change comes first."""
    for key, step in reversed(list(enumerate(filmed))):
        if step.kind == "change" and all(other.kind not in ("put", "carry") for other in filmed):
            yield from filter(None, (_sighting(filmed[: key + 1], person) for person in people_of(filmed)))


def _sighting(steps: tuple[Step, ...], person: str) -> Test | None:
    change, before = steps[-1], played(steps[:-1])
    room = before.world.room(change.actor)
    has_been = any(step.kind == "enter" and step.fact == (person, "room", room) for step in steps)
    if person == change.actor or not (has_been or person in change.peekers):
        return None
    return Test(steps, len(steps) - 1, person, change.fact.subject, person not in before.apply(change))


def _twin(test: Test) -> Iterator[Test]:
    """The same steps with the person seeing the key step if they missed it, or missing it if they saw it."""
    key, person, before = test.steps[test.key], test.person, played(test.steps[: test.key])
    inside = person in before.people_in(before.world.room(key.actor))
    field = "distracted" if inside else "peekers"
    names: tuple[str, ...] = getattr(key, field)
    names = tuple(name for name in names if name != person) if person in names else (*names, person)
    flipped = replace(key, distracted=names) if inside else replace(key, peekers=names)
    steps = (*test.steps[: test.key], flipped, *test.steps[test.key + 1 :])
    twin = _search(steps, test.key, person) if key.kind == "put" else _sighting(steps, person)
    if twin and twin.mistaken != test.mistaken and _room_searched(twin) == _room_searched(test):
        yield twin


def _room_searched(test: Test) -> str | None:
    """Twins must search in one room, since a prompt would give the belief away by the room that it leads to."""
    tracker = played(test.steps)
    container = tracker.view(test.person).container(test.thing)
    return tracker.world.room(container) if container else None
