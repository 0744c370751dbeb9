"""Finds faults in what a prompt tells, such as a belief with no visible result. It needs only the prompt's words."""

import re
from collections.abc import Iterator, Sequence

from t2v_eval.core import Event, Prompt
from t2v_eval.english.clauses import unfinished
from t2v_eval.english.nouns import belongs, words
from t2v_eval.staging.narrator import PERSON
from t2v_eval.world.filmable import clothing, invisible

MOST_EVENTS = 15

_NumberedEvents = Sequence[tuple[int, Event]]


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_TALK = _any_of(r"talks?|says|tells|whispers|speaks|chats?|phones|explains|discuss(es)?|addresses")
_LEAVES = _any_of(r"leaves?(?= the (\w+ )*\w+$|$)|exits?|steps out$|walks (out|off|away)$")
_ENTERS = _any_of(r"enters?|returns?|arrives?|(comes?|walks?) (back|in|into|onto|up to)")
_UNWITNESSED = _any_of(r"secretly|peeks?|back (is )?turned|turns \w+ back|behind \w+ back|looks? (away|the other way)")
_MOVES = _any_of(r"(moves|hides|puts|places|swaps) (the|an?|some)")
_LOSS = _any_of(r"(in|into|to) (the|an?) (\w+ )?(trash|garbage|rubbish|compost|donation)|throws (\w+ ){1,3}away")
_SPOILS = _any_of(
    r"(damag|crush|ruin|smash|wilt|soak|crack|shatter|bleach|spoil|burn)\w*|breaks|tears|tearing|empt(ies|ying)"
)
_UNSPOILT = re.compile(r"\bthe (healthy|fresh|intact|undamaged|perfect|pristine|unbroken|dry|full) (\w+)")
_ROOM = re.compile(
    r"\b(?:in|into|on|at) (?:an?|the) (?:\w+ )?(kitchen|bedroom|bathroom|office|classroom|library|workshop|studio|attic"
    r"|basement|cellar|hallway|garage|room|bakery|restaurant|garden|yard|backyard|park|field|forest|patio|porch)\b",
    re.IGNORECASE,
)
_OUTDOORS = words("garden yard backyard park field forest patio porch")
_WEATHER = _any_of(r"(rain|hail|sand|thunder|snow)storm|downpour|rainfall|landslide")
_WEARS = re.compile(
    r"\b(?:in|wearing|wears) (?:an?|the) (red|blue|green|yellow|purple|orange|pink|white|black|brown|gr[ae]y) "
    r"(sweater|shirt|jacket|hoodie|cardigan|coat|dress|suit)\b"
)
_HANDLED = re.compile(
    r"\b(?:opens|closes|grabs|takes|moves|puts|places|drops|lifts|holds|hands|gives|throws|reads|uses|picks up"
    r"|pulls out)"
    r" (?:the|an?) ((?:(?!(?:and|from|to|in|into|on|onto|at|with|out|off|of|down|up|over|while)\b)[a-z-]+ ?)+)"
)


def story_faults(prompt: Prompt) -> Iterator[str]:
    """Yield a sentence for each fault in the story that the prompt tells."""
    events = [(number, event) for number, event in enumerate(prompt.events, start=1) if not event.absent]
    for check in (
        _invisible_or_broken_events,
        _no_visible_result,
        _unexplained_faces,
        _stale_states,
        _clashing_places,
        _clashing_clothes,
        _absent_props,
    ):
        yield from check(prompt, events)
    if len(prompt.sequence) > MOST_EVENTS:
        yield f"it has {len(prompt.sequence)} events in a row, more than {MOST_EVENTS}; split it into several stories"
    if match := re.search(r"split[ -]screen", prompt.text, re.IGNORECASE):
        yield f"the prompt asks for a {match[0].lower()}, in which a judge cannot tell who is where"
    answers = [question.answer.lower() for question in prompt.questions if question.options]
    if len(answers) >= 4 and set(answers) == {"yes"}:
        yield "every answer is yes, so a judge that never looks gets them all"


def _invisible_or_broken_events(prompt: Prompt, events: _NumberedEvents) -> Iterator[str]:
    """Yield a fault for each event that depends on something invisible, or whose sentence is broken."""
    for number, event in events:
        if word := invisible(event.text):
            yield f"event {number} turns on what no camera sees ({word!r}): {event.text}"
        if place := unfinished(event.text):
            yield f"event {number} breaks off or stumbles at {place!r}: {event.text}"


def _no_visible_result(prompt: Prompt, events: _NumberedEvents) -> Iterator[str]:
    """Yield a fault if people only talk, or if someone misses a move and nothing then shows what they believe."""
    texts = [event.text.rstrip(".") for _, event in events]
    if any(event.emotion or event.withheld for _, event in events):
        return
    acts = [text for text in texts if not (_TALK.search(text) or _LEAVES.search(text) or _ENTERS.search(text))]
    if all(map(_UNWITNESSED.search, acts)) and sum(bool(_TALK.search(text)) for text in texts) > 1:
        yield "people only talk, come and go, and a video does not carry what is said"
    elif acts and not (prompt.story and any(beat.inferred for beat in prompt.story.beats)):
        last = next((text for text in reversed(acts) if _MOVES.search(text) or not _UNWITNESSED.search(text)), "")
        before = texts[: texts.index(last)] if last else []
        missed = any(map(_UNWITNESSED.search, texts)) or any(map(_LEAVES.search, before))
        if missed and _MOVES.search(last) and _has_several_people(prompt):
            yield "someone misses or spies on a move, but nothing shows what they believe; end with a search or a face"


def _has_several_people(prompt: Prompt) -> bool:
    people = re.findall(r"\b(?:an?|another) (?:[\w-]+ ){0,2}?(?:woman|man|girl|boy|child|person)\b", prompt.text, re.I)
    return len(people) > 1


def _unexplained_faces(prompt: Prompt, events: _NumberedEvents) -> Iterator[str]:
    """Yield a fault for an unexplained smile at a loss, and for the reaction of someone who has left."""
    opening = prompt.story.opening if prompt.story else None
    for index, (number, event) in enumerate(events):
        earlier = [other for _, other in events[:index] if other.during is None]
        if not (event.emotion and earlier):
            continue
        loss = _LOSS.search(earlier[-1].text)
        explained = any(other.emotion for other in earlier) or bool(opening and opening.faces)
        if event.emotion == "happy" and loss and not explained:
            yield f"event {number} is a smile at a loss ({loss[0]!r}), and nothing before it shows why"
        who = (event.actor or "").lower()
        actors_events = [
            other.text.rstrip(".") for other in earlier if who and other.text.lower().startswith(f"{who} ")
        ]
        if (
            actors_events
            and _LEAVES.match(actors_events[-1][len(who) + 1 :])
            and actors_events[-1] != earlier[-1].text.rstrip(".")
        ):
            yield f"event {number} is the face of someone who has left, and so saw nothing"


def _stale_states(prompt: Prompt, events: _NumberedEvents) -> Iterator[str]:
    """Yield a fault where an event calls a thing intact or fresh after an earlier event has spoilt it."""
    for index, (number, event) in enumerate(events):
        for match in _UNSPOILT.finditer(event.text):
            spoilt = (
                earlier for earlier, other in events[:index] if _SPOILS.search(other.text) and match[2] in other.text
            )
            if cause := next(spoilt, None):
                yield f"event {number} has {match[0]!r}, which event {cause} spoils: tell what is true, not believed"


def _clashing_places(prompt: Prompt, events: _NumberedEvents) -> Iterator[str]:
    """Yield a fault if a prompt set in one room has furniture or weather that does not belong there."""
    rooms = {match[1].lower() for match in _ROOM.finditer(prompt.text)}
    if len(rooms) != 1 or re.search(r"\b(outside|window|cut to)\b", prompt.text, re.IGNORECASE):
        return
    (room,) = rooms
    things = re.findall(r"\b(?:in|into|from|opens) (?:an?|the) (\w+)", prompt.text)
    odd = next((thing for thing in things if not belongs(thing, room)), None)
    weather = None if room in _OUTDOORS else _WEATHER.search(prompt.text)
    if odd or weather:
        yield f"the places clash: {odd or (weather and weather[0])!r} does not go with {room!r}"


def _clashing_clothes(prompt: Prompt, events: _NumberedEvents) -> Iterator[str]:
    """Yield a fault for each event that dresses someone otherwise than the prompt does."""
    described = {match.groups() for match in _WEARS.finditer(prompt.text)}
    for number, event in events:
        undescribed = next((match for match in _WEARS.finditer(event.text) if match.groups() not in described), None)
        beats = [prompt.story.beats[index] for index in event.beats] if prompt.story else []
        redressed = next(filter(None, (clothing(PERSON.sub("their", beat.text or "")) for beat in beats)), None)
        if described and (clash := redressed or (undescribed and undescribed[0])):
            yield f"event {number} has someone {clash!r}, which is not how the prompt dresses them"


def _absent_props(prompt: Prompt, events: _NumberedEvents) -> Iterator[str]:
    """Yield a fault for each thing that an event handles and the prompt never mentions."""
    told = prompt.text.lower()
    for number, event in events:
        if event.withheld:
            continue
        for match in _HANDLED.finditer(event.text.lower()):
            if not any(word[:4] in told for word in match[1].split()):
                yield f"event {number} needs {match[1].strip()!r}, which the prompt never mentions"
