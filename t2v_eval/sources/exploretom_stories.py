"""Stages the steps of an ExploreToM story, and ends it with a visible test of one person's belief."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from t2v_eval.core import LEFT_OUT, Beat, Dropped, Place, Question, Source, Story, Twin
from t2v_eval.english.nouns import at, place, the
from t2v_eval.english.tense import past_to_perfect, past_to_present
from t2v_eval.sources.exploretom_beliefs import BeliefTest, find_tests, is_call, is_pointing, people_of, replay
from t2v_eval.world import one_clip
from t2v_eval.world.controls import Control, with_absences
from t2v_eval.world.director import Director, ref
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
    """Yield the story and its twin. Without a belief to test, the whole story as it stands, tagged as left out."""
    name, source = f"exploretom-{story_id}", Source(name="exploretom", id=story_id)
    tags = (kind,) if kind else ()
    tests = find_tests(steps)
    fault = _reason_left_out(tests[0]) if tests else _why_untestable(steps)
    if not tests and any(step.kind == "change" and _OFF_SCREEN.match(step.fact.value) for step in steps):
        yield Dropped(id=name, reason="an object is changed in a way that no camera sees")
    elif fault:
        scene = _build_scene(tests[0].steps if tests else steps)
        scene.questions += reference
        yield scene.story(source, id=name, tags=(*tags, LEFT_OUT + fault))
    else:
        yield from _tested_stories(tests, source, tags, reference)


def _tested_stories(
    tests: Sequence[BeliefTest], source: Source, tags: tuple[str, ...], reference: Sequence[Question]
) -> list[Story]:
    """Return the story of each test. Twins get their absent beats and, if both can have one, a one-clip version."""
    name, has_twin = f"exploretom-{source.id}", len(tests) > 1
    whole, clips = [], []
    for number, test in enumerate(tests):
        is_derived = number > 0
        twin = Twin(pair=name, belief="false" if test.mistaken else "true")
        story_tags = (*tags, f"{twin.belief}-belief")
        if is_derived:
            story_tags += ("derived-twin",)
        details: dict[str, Any] = {"id": f"{name}-twin" if is_derived else name, "twin": twin if has_twin else None}
        questions = () if is_derived else reference
        control = _choose_control(test, name)
        scene = _scene_with_test(test, control, alone=not has_twin)
        scene.questions += questions
        whole.append(scene.story(source, tags=(*story_tags, control.tag), **details))
        if has_twin and (clip := _one_clip_scene(test, name)):
            clip.director.questions += questions
            clips.append(clip.story(source, story_tags, **details))
    if len(clips) < 2:
        return list(with_absences(*whole)) if has_twin else whole
    pairs = zip(with_absences(*whole), with_absences(*clips), strict=True)
    return [story.model_copy(update={"one_clip": clip}) for story, clip in pairs]


def _choose_control(test: BeliefTest, seed: str) -> Control:
    """Choose how the tested person is shown to see the deciding step, or to miss it."""
    world = replay(test.steps[: test.key]).world
    room = world.room(test.steps[test.key].actor)
    return Control.chosen(seed, room or _OUTSIDE[0], outside=world.room(test.person) != room)


def _one_clip_scene(test: BeliefTest, seed: str) -> one_clip.ClipScene | None:
    """Build the deciding step and its test as one clip. None if the person's belief was already wrong before it."""
    key, before = test.steps[test.key], replay(test.steps[: test.key])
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
    (act,) = _step_beats(key, before, room)
    scene, knows = one_clip.Change(room, person, opening, act).scene(seed, not test.mistaken, {thing: _TABLE})
    _look_at_altered(scene.director, test, knows)
    return scene


def _why_untestable(steps: Sequence[Step]) -> str:
    """Return the left-out tag for a story that has no belief to test."""
    kinds = {step.kind for step in steps}
    if not kinds & {"put", "carry", "change"}:
        return "only-talk"
    return "no-belief-to-test"


def _reason_left_out(test: BeliefTest) -> str | None:
    """Return the left-out tag if one container is used in two rooms, or else None."""
    container_rooms = {
        (step.fact.value, replay(test.steps[:index]).world.room(step.actor))
        for index, step in enumerate(test.steps)
        if step.kind == "put"
    }
    return "container-in-two-rooms" if len(container_rooms) > len(dict(container_rooms)) else None


def _build_scene(steps: Sequence[Step], test: BeliefTest | None = None, control: Control | None = None) -> Director:
    """Play the steps as beats. With a test, those who enter before anything else happens are there from the start."""
    setting = steps[0].fact.value if steps and steps[0].kind == "enter" else _OUTSIDE[0]
    opening = list(takewhile(lambda step: step == Step("enter", step.actor, step.fact._replace(value=setting)), steps))
    opening = opening if test else []
    changed = test and any(step.kind == "change" for step in steps)
    scene = Director(setting, [step.actor for step in opening], {test.thing: _TABLE} if test and changed else {})
    people = people_of(steps)
    for index, step in list(enumerate(steps))[len(opening) :]:
        here = scene.tracker.people_in(scene.tracker.world.room(step.actor))
        attention = _attention_beat(test, control, index, here) if test and control else None
        container = scene.tracker.world.container(step.fact.subject) if step.kind in ("put", "carry") else None
        if container and scene.tracker.view(step.actor).container(step.fact.subject) != container:
            # The source lets anyone move a thing, even from a container that they never saw it go into.
            scene.add("search", step.actor, thing=step.fact.subject, derived=True)
        beats = _step_beats(step, scene.tracker, _OUTSIDE[people.index(step.actor) % len(_OUTSIDE)])
        noticing = scene.play(step, *beats, attention=attention)
        if test and index == test.key:
            scene.ask(_witness_question(test), test.person in noticing)
    return scene


def _attention_beat(test: BeliefTest, control: Control, index: int, here: Sequence[str]) -> Beat | None:
    """Return the beat that shows where the tested person looks during step `index`, or None.

    There is one at the deciding step, and at any that they miss after they have peeked.
    """
    step, person = test.steps[index], test.person
    sees = person in step.peekers or (person in here and person not in step.distracted)
    if index == test.key:
        return control.attention(person, ref(step.actor), sees)
    has_peeked = any(person in earlier.peekers for earlier in test.steps[:index])
    if has_peeked and step.kind in ("put", "change") and not sees and person not in here:
        return Control("back-turned", control.outdoors, outside=True).attention(person, ref(step.actor), False)
    return None


def _witness_question(test: BeliefTest) -> str:
    """Word the question whether the tested person sees the deciding step."""
    key, thing = test.steps[test.key], the(test.thing)
    deed = f"put {thing} {at(place(key.fact.value))}" if key.kind == "put" else f"alter {thing}"
    alike = [step for step in test.steps if (step.actor, step.kind) == (key.actor, key.kind)]
    repeated = sum(step.fact == key.fact or key.kind == "change" for step in alike) > 1
    return f"Does {ref(test.person)} see {ref(key.actor)} {deed}{' the last time' if repeated else ''}?"


def _step_beats(step: Step, tracker: Tracker, outside: str) -> list[Beat]:
    """Return the beats that show a step. `outside` is where someone who is in no room does their talking."""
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
            possessive = rf"\b(his|her|{re.escape(actor)}'s)\b"
            text = f"{ref(actor)} {re.sub(possessive, ref(actor, 'their'), past_to_present(value))}"
            result = f"someone {re.sub(possessive, 'their', past_to_perfect(value))}"
            return [Beat(action="handle", actor=actor, thing=thing or None, text=text, result=result)]
    room = tracker.world.room(actor)
    words = thing if relation == "topic" else f"{thing}: in the {value}"
    manner = "aloud"
    if step.listener is not None:
        manner = "phone" if is_call(step, tracker) else "whisper"
    if is_pointing(step, tracker):
        others = [name for name in tracker.people_in(room) if name != actor]
        listener = step.listener or (others[0] if len(others) == 1 else None)
        text = f"{ref(actor)} points out {the(value)} to {ref(listener) if listener else 'the others'}"
        spot = place(value)
        return [
            Beat(action="gesture", manner="point", actor=actor, target=listener, place=spot, text=text, words=words)
        ]
    return [Beat(action="talk", actor=actor, target=step.listener, manner=manner, room=room or outside, words=words)]


def _scene_with_test(test: BeliefTest, control: Control, alone: bool) -> Director:
    """Build the whole story, ending with its test.

    A story that is `alone` gets its absent beats here; a twin gets them from the other twin.
    """
    scene = _build_scene(test.steps, test, control)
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
    true_container = world.container(thing) if alone and test.mistaken else None
    if true_container:
        scene.beats[-1] = scene.beats[-1].model_copy(update={"first": True})
    if test.mistaken:
        scene.express(person, "surprise")
    else:
        scene.express(person, "neutral", also=("happy",))
    if true_container:
        scene.add("search", person, thing=thing, place=place(true_container), derived=True, absent=True, first=True)
    return scene


def _look_at_altered(scene: Director, test: BeliefTest, knows: bool) -> None:
    """Have the tested person look at the changed thing, and be surprised unless they know of the change."""
    text = f"{ref(test.person)} takes a close look at {the(test.thing)}"
    scene.add("handle", test.person, thing=test.thing, text=text, derived=True)
    if knows:  # they may like the change or not, but it is no news
        scene.express(test.person, "neutral", also=("happy", "sad", "angry"))
    else:
        scene.express(test.person, "surprise")
