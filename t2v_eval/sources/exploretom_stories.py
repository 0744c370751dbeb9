"""Stages the steps of an ExploreToM story, and ends it with a visible test of one person's belief."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from t2v_eval.core import LEFT_OUT, Beat, Dropped, Place, Question, Source, Story, Twin
from t2v_eval.sources.exploretom_beliefs import Test, find_tests, is_call, people_of, played
from t2v_eval.world.director import Director, ref
from t2v_eval.world.nouns import at, place, the
from t2v_eval.world.tense import present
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
        for derived, test in enumerate(tests):
            scene = _tested(test, next((other for other in tests if other is not test), None))
            scene.questions += () if derived else reference
            yield scene.story(
                source,
                id=f"{name}-twin" if derived else name,
                tags=(*tags, "false_belief" if test.mistaken else "true_belief", *["derived-twin"] * derived),
                twin=Twin(pair=name, belief="false" if test.mistaken else "true") if tests[1:] else None,
            )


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


def _filmed(steps: Sequence[Step], test: Test | None = None) -> Director:
    """The steps as beats. Those who enter before anything else happens are there from the start."""
    setting = steps[0].fact.value if steps and steps[0].kind == "enter" else _OUTSIDE[0]
    opening = list(takewhile(lambda step: step == Step("enter", step.actor, step.fact._replace(value=setting)), steps))
    opening = opening if test else []
    changed = test and any(step.kind == "change" for step in steps)
    scene = Director(setting, [step.actor for step in opening], {test.thing: _TABLE} if test and changed else {})
    people = people_of(steps)
    for index, step in list(enumerate(steps))[len(opening) :]:
        here = scene.tracker.people_in(scene.tracker.world.room(step.actor))
        is_key = test and index == test.key
        watchers = [test.person] if test and is_key and test.person in set(here) - set(step.distracted) else []
        kept_in = scene.tracker.world.container(step.fact.subject) if step.kind in ("put", "carry") else None
        if kept_in and scene.tracker.view(step.actor).container(step.fact.subject) != kept_in:
            # The source lets anyone move a thing, even from a container that they never saw it go into.
            scene.add("search", step.actor, thing=step.fact.subject, derived=True)
        beats = _beats(step, scene.tracker, _OUTSIDE[people.index(step.actor) % len(_OUTSIDE)])
        noticing = scene.play(step, *beats, watchers=watchers)
        if test and is_key:
            scene.ask(_did_they_see(test), test.person in noticing)
    return scene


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
            deed = re.sub(rf"\b(his|her|{re.escape(actor)}'s)\b", ref(actor, "their"), present(value))
            return [Beat(action="handle", actor=actor, thing=thing or None, text=f"{ref(actor)} {deed}")]
    room = tracker.world.room(actor)
    words = thing if relation == "topic" else f"{thing}: in the {value}"
    manner = "aloud" if step.listener is None else "phone" if is_call(step, tracker) else "whisper"
    if relation == "container" and manner != "phone" and tracker.world.room(value) == room:
        others = [name for name in tracker.people_in(room) if name != actor]
        listener = step.listener or (None if others[1:] else next(iter(others), None))
        text = f"{ref(actor)} points out {the(value)} to {ref(listener) if listener else 'the others'}"
        spot = place(value)
        return [
            Beat(action="gesture", manner="point", actor=actor, target=listener, place=spot, text=text, words=words)
        ]
    return [Beat(action="talk", actor=actor, target=step.listener, manner=manner, room=room or outside, words=words)]


def _tested(test: Test, twin: Test | None) -> Director:
    scene = _filmed(test.steps, test)
    person, thing, key, world = test.person, test.thing, test.steps[test.key], scene.tracker.world
    believed = scene.believed(thing, person) if key.kind == "put" else None
    room = world.room(believed.name) if believed else world.room(key.actor)
    if believed:
        scene.ask_where(thing, person)
    if world.room(person) != room:
        scene.enter(person, room, derived=True)
    if believed:
        scene.search(person, thing)
    else:
        scene.add("handle", person, thing=thing, text=f"{ref(person)} takes a look at {the(thing)}", derived=True)
    if test.mistaken:
        scene.express(person, "surprise")
    else:
        scene.express(person, "neutral", also=("happy",))
    if believed:
        other = world.container(thing) if test.mistaken else twin and played(twin.steps).view(person).container(thing)
        if other:
            scene.add("search", person, thing=thing, place=place(other), found=test.mistaken, derived=True, absent=True)
    elif test.mistaken:
        text = f"{ref(person)} stays calm at the sight of the altered {thing}"
        scene.add("act", person, text=text, derived=True, absent=True)
    else:
        scene.express(person, "surprise", inferred=False, absent=True)
    return scene
