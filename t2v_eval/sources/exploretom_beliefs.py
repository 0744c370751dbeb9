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


class BeliefTest(NamedTuple):
    """A visible test of a belief: `person` acts on what they believe about `thing`, after `steps`.

    `key` is the index of the step that decides the belief.
    """

    steps: tuple[Step, ...]
    key: int
    person: str
    thing: str
    mistaken: bool


def replay(steps: Sequence[Step]) -> Tracker:
    """Return a new belief tracker with these steps applied."""
    tracker = Tracker()
    for step in steps:
        tracker.apply(step)
    return tracker


def people_of(steps: Sequence[Step]) -> list[str]:
    """Return everyone who acts, listens or peeks in the steps, in order of first appearance."""
    return list(dict.fromkeys(name for step in steps for name in (step.actor, step.listener, *step.peekers) if name))


def is_call(step: Step, tracker: Tracker) -> bool:
    """Return whether a step is a phone call: a telling between people who are not in one room."""
    return bool(step.listener and step.listener not in tracker.people_in(tracker.world.room(step.actor)))


def is_pointing(step: Step, tracker: Tracker) -> bool:
    """Return whether a telling can be shown without words, by pointing at a container in the room."""
    if step.fact.relation != "container" or is_call(step, tracker):
        return False
    return tracker.world.room(step.fact.value) == tracker.world.room(step.actor)


def on_camera(steps: Sequence[Step]) -> list[Step]:
    """Return the steps without speech, and without changes that are too slight to see or made inside a container."""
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
    """Return the steps without visits to a room where nothing happens.

    Going there from another room is just leaving it.
    """
    acts = [(index, step) for index, step in enumerate(steps) if step.kind not in ("enter", "leave")]
    busy_rooms = {replay(steps[:index]).world.room(step.actor) for index, step in acts}
    busy_rooms |= {step.fact.value for step in steps if step.kind == "carry"}
    kept = []
    for index, step in enumerate(steps):
        if step.kind not in ("enter", "leave") or step.fact.value in busy_rooms:
            kept.append(step)
        elif (room := replay(steps[:index]).world.room(step.actor)) and room in busy_rooms:
            kept.append(Step("leave", step.actor, step.fact._replace(value=room)))
    return kept


def find_tests(steps: Sequence[Step]) -> list[BeliefTest]:
    """Return the story's best test, followed by its twin if it has one.

    A false belief is best, and then one with a twin.

    If no belief can be tested at the end, the story is cut short at the last step after which one can.
    """
    for end in range(len(steps), 0, -1):
        filmed = tuple(on_camera(steps[:end]))
        while filmed and filmed[-1].kind in ("enter", "leave"):
            filmed = filmed[:-1]  # comings and goings after the last act change nothing
        tests = (*_search_tests(filmed, replay(steps[:end])), *_sighting_tests(filmed))
        if options := [[test, *_twin_tests(test)] for test in tests]:
            return max(options, key=_preference)
    return []


def _preference(tests: list[BeliefTest]) -> tuple[bool, ...]:
    """Return a sort key for a test and its twin: a false belief first, then having a twin, a move, and a peek."""
    test = tests[0]
    key = test.steps[test.key]
    return test.mistaken, len(tests) > 1, key.kind == "put", test.person in key.peekers


def _search_tests(filmed: tuple[Step, ...], full_story: Tracker) -> Iterator[BeliefTest]:
    """Yield a search by each person whose belief is the same in the film as in the whole story."""
    moves = [index for index, step in enumerate(filmed) if step.kind in ("put", "carry")]
    # With one container, a guess is as good as a belief.
    if len({step.fact.value for step in filmed if step.kind == "put"}) < 2 or filmed[moves[-1]].kind != "put":
        return
    thing, shown = filmed[moves[-1]].fact.subject, replay(filmed)
    for person in people_of(filmed):
        if shown.view(person).container(thing) != full_story.view(person).container(thing):
            continue
        if test := _search_test(filmed, moves[-1], person):
            yield test


def _search_test(steps: tuple[Step, ...], key: int, person: str) -> BeliefTest | None:
    """Return the test in which `person` searches for the thing moved at step `key`.

    None if they moved it themselves, have no belief, or anyone tells a falsehood about where it is.
    """
    thing, tracker = steps[key].fact.subject, replay(steps)
    believed = tracker.view(person).container(thing)
    # Someone who is told where it is and someone who saw it must not be at odds: a viewer would side with the eyes.
    misleads = any(
        step.kind == "tell"
        and step.fact[:2] == (thing, "container")
        and replay(steps[:index]).world.container(thing) != step.fact.value
        for index, step in enumerate(steps)
    )
    if not believed or misleads or person == steps[key].actor:
        return None
    return BeliefTest(steps, key, person, thing, believed != tracker.world.container(thing))


def _sighting_tests(filmed: tuple[Step, ...]) -> Iterator[BeliefTest]:
    """Yield a test for each change and each person who saw the thing before it, the latest change first.

    There are none if anything is moved.
    """
    for key, step in reversed(list(enumerate(filmed))):
        if step.kind == "change" and all(other.kind not in ("put", "carry") for other in filmed):
            yield from filter(None, (_sighting_test(filmed[: key + 1], person) for person in people_of(filmed)))


def _sighting_test(steps: tuple[Step, ...], person: str) -> BeliefTest | None:
    """Return the test in which `person` looks at the thing that the last step changes.

    None if they changed it themselves, or have neither been in that room nor peeked.
    """
    change, before = steps[-1], replay(steps[:-1])
    room = before.world.room(change.actor)
    has_been = any(step.kind == "enter" and step.fact == (person, "room", room) for step in steps)
    if person == change.actor or not (has_been or person in change.peekers):
        return None
    return BeliefTest(steps, len(steps) - 1, person, change.fact.subject, person not in before.apply(change))


def _twin_tests(test: BeliefTest) -> Iterator[BeliefTest]:
    """Yield the test's twin, if it has one: the person sees the key step if they missed it, and the reverse."""
    key, person, before = test.steps[test.key], test.person, replay(test.steps[: test.key])
    inside = person in before.people_in(before.world.room(key.actor))
    field = "distracted" if inside else "peekers"
    names: tuple[str, ...] = getattr(key, field)
    names = tuple(name for name in names if name != person) if person in names else (*names, person)
    flipped = replace(key, distracted=names) if inside else replace(key, peekers=names)
    steps = (*test.steps[: test.key], flipped, *test.steps[test.key + 1 :])
    twin = _search_test(steps, test.key, person) if key.kind == "put" else _sighting_test(steps, person)
    if twin and twin.mistaken != test.mistaken and _room_searched(twin) == _room_searched(test):
        yield twin


def _room_searched(test: BeliefTest) -> str | None:
    """Return the room in which the tested person believes the thing to be.

    Twins must search in one room, since a prompt would give the belief away by the room that it leads to.
    """
    tracker = replay(test.steps)
    container = tracker.view(test.person).container(test.thing)
    return tracker.world.room(container) if container else None
