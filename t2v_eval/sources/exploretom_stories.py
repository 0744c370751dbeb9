"""Stages the steps of an ExploreToM story, and ends it with a visible test of one person's belief."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from t2v_eval.core import LEFT_OUT, Beat, Dropped, Place, Question, Source, Story, Twin
from t2v_eval.english.nouns import at, place, the
from t2v_eval.sources.exploretom_beliefs import Test, find_tests, is_call, is_pointing, people_of, played
from t2v_eval.world import one_clip
from t2v_eval.world.controls import Control, with_absences
from t2v_eval.world.director import Director, ref
from t2v_eval.world.tense import perfect, present
from t2v_eval.world.tracker import Step, Tracker

# Where people who are in none of the story's rooms make their calls: each somewhere else.
_OUTSIDE = ("corridor", "street", "courtyard", "stairwell", "parking lot")
_OFF_SCREEN = re.compile(
    r"(\w+ly )?(certified|registered|received|acquired|obtained|taught|sold|insured|reported|donated|had|got|gave) "
)
_TABLE = Place(name="table", preposition="on")  # the source gives a thing no place until it is moved


def stories(
    story_id: str, steps: Sequence[Step], kind: str | None, reference: Sequence[Question]
) -> Iterator[Story | Dropped]:
    """The story and its twin. Without a belief to test, the whole story as it stands, tagged as left out."""
    name, source = f"exploretom-{story_id}", Source(name="exploretom", id=story_id)
    tags = (kind,) if kind else ()
    tests = find_tests(steps)
    fault = _fault(tests[0]) if tests else _untestable(steps)
    if not tests and any(step.kind == "change" and _OFF_SCREEN.match(step.fact.value) for step in steps):
        yield Dropped(id=name, reason="an object is changed in a way that no camera sees")
    elif fault:
        scene = _filmed(tests[0].steps if tests else steps)
        scene.questions += reference
        yield scene.story(source, id=name, tags=(*tags, LEFT_OUT + fault))
    else:
        yield from _tested_stories(tests, source, tags, reference)


def _tested_stories(
    tests: Sequence[Test], source: Source, tags: tuple[str, ...], reference: Sequence[Question]
) -> list[Story]:
    name, whole, cores = f"exploretom-{source.id}", [], []
    for derived, test in enumerate(tests):
        twin = Twin(pair=name, belief="false" if test.mistaken else "true")
        own_tags = (*tags, f"{twin.belief}-belief", *["derived-twin"] * derived)
        details: dict[str, Any] = {"id": f"{name}-twin" if derived else name, "twin": twin if tests[1:] else None}
        control = _control(test, name)
        scene = _tested(test, control, alone=len(tests) == 1)
        scene.questions += () if derived else reference
        whole.append(scene.story(source, tags=(*own_tags, control.tag), **details))
        if tests[1:] and (core := _core(test, name)):
            core.director.questions += () if derived else reference
            cores.append(core.story(source, own_tags, **details))
    if len(cores) < 2:
        return list(with_absences(*whole)) if tests[1:] else whole
    pairs = zip(with_absences(*whole), with_absences(*cores), strict=True)
    return [story.model_copy(update={"one_clip": core}) for story, core in pairs]


def _control(test: Test, seed: str) -> Control:
    world = played(test.steps[: test.key]).world
    room = world.room(test.steps[test.key].actor)
    return Control.chosen(seed, room or _OUTSIDE[0], outside=world.room(test.person) != room)


def _core(test: Test, seed: str) -> one_clip.ClipScene | None:
    """The deciding step and its test, in one clip. None if the person was out of date before that step."""
    key, before = test.steps[test.key], played(test.steps[: test.key])
    person, thing, room = test.person, test.thing, before.world.room(key.actor) or _OUTSIDE[0]
    if key.kind == "put":
        start = before.world.container(thing)
        if start in (None, key.fact.value) or before.view(person).container(thing) != start:
            return None
        move = one_clip.Move(room, person, key.actor, thing, place(str(start)), place(key.fact.value))
        return move.scene(seed, not test.mistaken)
    opening = (
        f"{ref(person)} has just examined {the(thing)} {at(_TABLE)}. {ref(key.actor)} stands at {the(_TABLE.name)}"
    )
    (act,) = _beats(key, before, room)
    scene, knows = one_clip.Change(room, person, opening, act).scene(seed, not test.mistaken, {thing: _TABLE})
    _look_at_altered(scene.director, test, knows)
    return scene


def _untestable(steps: Sequence[Step]) -> str:
    kinds = {step.kind for step in steps}
    if not kinds & {"put", "carry", "change"}:
        return "only-talk"
    return "no-belief-to-test"


def _fault(test: Test) -> str | None:
    homes = {
        (step.fact.value, played(test.steps[:index]).world.room(step.actor))
        for index, step in enumerate(test.steps)
        if step.kind == "put"
    }
    return "container-in-two-rooms" if len(homes) > len(dict(homes)) else None


def _filmed(steps: Sequence[Step], test: Test | None = None, control: Control | None = None) -> Director:
    """The steps as beats. Those who enter before anything else happens are there from the start."""
    setting = steps[0].fact.value if steps and steps[0].kind == "enter" else _OUTSIDE[0]
    opening = list(takewhile(lambda step: step == Step("enter", step.actor, step.fact._replace(value=setting)), steps))
    opening = opening if test else []
    changed = test and any(step.kind == "change" for step in steps)
    scene = Director(setting, [step.actor for step in opening], {test.thing: _TABLE} if test and changed else {})
    people = people_of(steps)
    for index, step in list(enumerate(steps))[len(opening) :]:
        here = scene.tracker.people_in(scene.tracker.world.room(step.actor))
        attention = _attention(test, control, index, here) if test and control else None
        kept_in = scene.tracker.world.container(step.fact.subject) if step.kind in ("put", "carry") else None
        if kept_in and scene.tracker.view(step.actor).container(step.fact.subject) != kept_in:
            # The source lets anyone move a thing, even from a container that they never saw it go into.
            scene.add("search", step.actor, thing=step.fact.subject, derived=True)
        beats = _beats(step, scene.tracker, _OUTSIDE[people.index(step.actor) % len(_OUTSIDE)])
        noticing = scene.play(step, *beats, attention=attention)
        if test and index == test.key:
            scene.ask(_did_they_see(test), test.person in noticing)
    return scene


def _attention(test: Test, control: Control, index: int, here: Sequence[str]) -> Beat | None:
    """Where the tested person looks: at the deciding step, and at any that they miss after they have peeked."""
    step, person = test.steps[index], test.person
    sees = person in step.peekers or (person in here and person not in step.distracted)
    if index == test.key:
        return control.attention(person, ref(step.actor), sees)
    has_peeked = any(person in earlier.peekers for earlier in test.steps[:index])
    if has_peeked and step.kind in ("put", "change") and not sees and person not in here:
        return Control("back-turned", control.outdoors, outside=True).attention(person, ref(step.actor), False)
    return None


def _did_they_see(test: Test) -> str:
    key, thing = test.steps[test.key], the(test.thing)
    deed = f"put {thing} {at(place(key.fact.value))}" if key.kind == "put" else f"alter {thing}"
    alike = [step for step in test.steps if (step.actor, step.kind) == (key.actor, key.kind)]
    repeated = sum(step.fact == key.fact or key.kind == "change" for step in alike) > 1
    return f"Does {ref(test.person)} see {ref(key.actor)} {deed}{' the last time' * repeated}?"


def _beats(step: Step, tracker: Tracker, outside: str) -> list[Beat]:
    actor, (thing, relation, value) = step.actor, step.fact
    match step.kind:
        case "enter" | "leave":
            return [Beat(action=step.kind, actor=actor, room=value)]
        case "put":
            return [Beat(action="move", actor=actor, thing=thing, place=place(value))]
        case "carry":
            return [
                Beat(action="leave", actor=actor, thing=thing),
                Beat(action="enter", actor=actor, thing=thing, room=value),
                Beat(action="move", actor=actor, thing=thing),
            ]
        case "change":
            own = rf"\b(his|her|{re.escape(actor)}'s)\b"
            text = f"{ref(actor)} {re.sub(own, ref(actor, 'their'), present(value))}"
            result = f"someone {re.sub(own, 'their', perfect(value))}"
            return [Beat(action="handle", actor=actor, thing=thing or None, text=text, result=result)]
    room = tracker.world.room(actor)
    words = thing if relation == "topic" else f"{thing}: in the {value}"
    manner = "aloud" if step.listener is None else "phone" if is_call(step, tracker) else "whisper"
    if is_pointing(step, tracker):
        others = [name for name in tracker.people_in(room) if name != actor]
        listener = step.listener or (None if others[1:] else next(iter(others), None))
        text = f"{ref(actor)} points out {the(value)} to {ref(listener) if listener else 'the others'}"
        spot = place(value)
        return [
            Beat(action="gesture", manner="point", actor=actor, target=listener, place=spot, text=text, words=words)
        ]
    return [Beat(action="talk", actor=actor, target=step.listener, manner=manner, room=room or outside, words=words)]


def _tested(test: Test, control: Control, alone: bool) -> Director:
    """The whole story with its test. A twin gets what must not happen from the other, and one `alone` gets it here."""
    scene = _filmed(test.steps, test, control)
    person, thing, key, world = test.person, test.thing, test.steps[test.key], scene.tracker.world
    believed = scene.believed(thing, person) if key.kind == "put" else None
    room = world.room(believed.name) if believed else world.room(key.actor)
    if believed:
        scene.ask_where(thing, person)
    if world.room(person) != room:
        scene.enter(person, room, derived=True)
    if not believed:
        _look_at_altered(scene, test, knows=not test.mistaken)
        if alone and not test.mistaken:
            scene.express(person, "surprise", inferred=False, absent=True)
        return scene
    scene.search(person, thing)
    rival = world.container(thing) if alone and test.mistaken else None
    if rival:
        scene.beats[-1] = scene.beats[-1].model_copy(update={"first": True})
    if test.mistaken:
        scene.express(person, "surprise")
    else:
        scene.express(person, "neutral", also=("happy",))
    if rival:
        scene.add("search", person, thing=thing, place=place(rival), derived=True, absent=True, first=True)
    return scene


def _look_at_altered(scene: Director, test: Test, knows: bool) -> None:
    text = f"{ref(test.person)} takes a close look at {the(test.thing)}"
    scene.add("handle", test.person, thing=test.thing, text=text, derived=True)
    if knows:  # they may like the change or not, but it is no news
        scene.express(test.person, "neutral", also=("happy", "sad", "angry"))
    else:
        scene.express(test.person, "surprise")
