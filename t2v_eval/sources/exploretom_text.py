"""Reads the templated sentences of an ExploreToM story as steps for the belief tracker."""

import re
from collections.abc import Iterable
from dataclasses import replace

from t2v_eval.errors import InputError
from t2v_eval.world.tracker import Fact, Step

_NAME = r"[^\W\d_a-z][\w'-]*"
_ASIDE = "While this action was happening, "
_PEEK = r"(?P<peekers>[^.;]+?) witnessed this action in secret \(and only this action\)"
_DISTRACTION = r"(?P<distracted>[^.;]+?) got distracted and [^.]*"
_PHRASE = r"(?:(?!\. )(?!\.$).)+?"
_TEMPLATES = {
    kind: re.compile(rf"{pattern}\.(?: |$)")
    for kind, pattern in {
        "aside": rf"{_ASIDE}(?:{_PEEK})?(?:; also, )?(?:{_DISTRACTION})?",
        "enter": rf"(?P<actor>{_NAME}) (?:entered|is in) the (?P<place>{_PHRASE})",
        "leave": rf"(?P<actor>{_NAME}) left the (?P<place>{_PHRASE})",
        "put": rf"(?P<actor>{_NAME}) moved the (?P<thing>{_PHRASE}) to the (?P<place>{_PHRASE})"
        rf", which is also located in the {_PHRASE}",
        "carry": rf"(?P<actor>{_NAME}) moved the (?P<thing>{_PHRASE}) to the (?P<place>{_PHRASE})"
        rf"(?:, leaving the {_PHRASE} in its original location)?",
        "tell": rf"(?P<actor>{_NAME}) told (?:privately to (?P<listener>{_NAME})|out loud) (?:about (?:the )?"
        rf"(?P<topic>{_PHRASE})|that (?:the )?(?P<thing>{_PHRASE}) is in the (?P<place>{_PHRASE}))",
    }.items()
}


def parse(structure: str, things: Iterable[str] = ()) -> list[Step]:
    """Parse a story's text into steps.

    A state change is free text, which becomes its state; `things` help to name its object.
    """
    text = " ".join(structure.split())
    names = set(re.findall(rf"({_NAME}) (?:entered the|is in the|moved the|told (?:privately|out loud)) ", text))
    rooms = set(re.findall(rf"{_NAME} entered the ({_PHRASE})\.(?: |$)", text))
    # A state change may lack its full stop, so it ends where a name or an aside starts the next sentence.
    anyone = "|".join(map(re.escape, sorted(names))) or "(?!)"
    change = re.compile(rf"(?P<actor>{anyone}) (?P<deed>.+?)\.?(?: (?=(?:{anyone}) [a-z]|{_ASIDE})|$)")
    steps: list[Step] = []
    position = 0
    while position < len(text):
        kind, match = _match_sentence(text, position, rooms, change)
        position, parts = match.end(), match.groupdict()
        if kind == "aside":
            if not steps:
                raise InputError("the story opens with an aside to no action")
            steps[-1] = replace(
                steps[-1], peekers=_split_names(parts["peekers"]), distracted=_split_names(parts["distracted"])
            )
            continue
        steps.append(_to_step(kind, parts, rooms))
        if kind == "carry":
            rooms.add(parts["place"])
    known = {step.fact.subject for step in steps if step.kind != "change" and step.fact.relation != "topic"}
    containers = {step.fact.value for step in steps if step.kind == "put"}
    objects = sorted((known | set(things)) - names - containers, key=lambda name: (-len(name), name))
    return [_with_object(step, objects) if step.kind == "change" else step for step in steps]


def _match_sentence(text: str, position: int, rooms: set[str], change: re.Pattern[str]) -> tuple[str, re.Match[str]]:
    """Return the kind of the sentence at `position`, and its match. Raise `InputError` if no template fits."""
    for kind, template in _TEMPLATES.items():
        if (match := template.match(text, position)) and (kind != "leave" or match["place"] in rooms):
            return kind, match
    if match := change.match(text, position):
        return "change", match
    raise InputError(f"{text[position : position + 60]!r} is not one of ExploreToM's sentences")


def _to_step(kind: str, parts: dict[str, str], rooms: set[str]) -> Step:
    """Build the step for a sentence of this kind, from the named groups of its template."""
    actor, thing, place = parts["actor"], parts.get("thing", ""), parts.get("place", "")
    match kind:
        case "enter" | "leave":
            return Step(kind, actor, Fact(actor, "room", place))
        case "put":
            return Step(kind, actor, Fact(thing, "container", place))
        case "carry":
            return Step(kind, actor, Fact(thing, "room", place))
        case "tell" if parts["topic"]:
            return Step(kind, actor, Fact(parts["topic"], "topic"), parts["listener"])
        case "tell":
            return Step(kind, actor, Fact(thing, "room" if place in rooms else "container", place), parts["listener"])
    return Step("change", actor, Fact("", "state", parts["deed"]))


def _with_object(step: Step, objects: list[str]) -> Step:
    """Return a change step with its subject set to the first of `objects` that its text names."""
    deed = step.fact.value
    thing = next((name for name in objects if name.lower() in deed.lower()), "")
    return replace(step, fact=Fact(thing, "state", deed))


def _split_names(listed: str | None) -> tuple[str, ...]:
    return tuple(re.split(r", and |, | and ", listed)) if listed else ()
