"""Words beats as sentences. People are still written `{Name}`, and every thing as "the thing"."""

from collections.abc import Sequence
from typing import Literal

from t2v_eval.core import EMOTIONS, Beat, Emotion, Place
from t2v_eval.english.grammar import uncapitalised
from t2v_eval.english.nouns import (
    at,
    head,
    is_built_in,
    is_outdoors,
    it_or_them,
    listed,
    room_preposition,
    short_name,
    the,
)
from t2v_eval.staging.casting import pick
from t2v_eval.staging.continuity import SceneState, is_aside
from t2v_eval.world.director import ref

# "plain" is for judges, "rich" for a prompt and "brief" for a tight token limit.
Style = Literal["plain", "rich", "brief"]

_FACES: dict[Emotion, tuple[str, ...]] = {
    "happy": ("breaks into a broad, happy smile", "beams, clearly happy", "lights up with a wide, happy grin"),
    "sad": ("turns sad, {their} mouth drooping and {their} eyelids heavy", "looks sad, close to tears"),
    "angry": ("scowls angrily, brows down and lips pressed tight", "glares, {their} face tight with anger"),
    "fear": ("freezes in fear, eyes wide and lips tense", "stares in wide-eyed fear, {their} mouth stretched tight"),
    "disgust": ("wrinkles {their} nose in disgust", "grimaces in disgust, {their} upper lip curling"),
    "surprise": ("gapes in surprise, eyebrows raised", "stares in surprise, {their} mouth falling open"),
    "neutral": ("keeps a calm, neutral face", "stays calm, {their} face relaxed and neutral"),
}
_GESTURES = {  # alone, and towards someone or something
    "point": ("points", "points at {}"),
    "nod": ("nods", "nods at {}"),
    "shake_head": ("shakes {their} head", "shakes {their} head at {}"),
    "wave": ("waves", "waves to {}"),
    "shrug": ("shrugs", "shrugs at {}"),
    "cross_arms": ("folds {their} arms", "faces {} with folded arms"),
    "hug": ("opens {their} arms for a hug", "hugs {}"),
    "pat": ("reaches out a hand", "pats {} on the shoulder"),
    "step_back": ("steps back", "backs away from {}"),
    "clap": ("claps", "applauds {}"),
}
_LIDLESS = (
    *("basket", "bucket", "bowl", "bathtub", "pot", "vase", "crate", "bottle"),
    *("bin", "can", "sink", "mug", "tub", "wheelbarrow", "hat"),
)


def person(name: str | None, form: str = "") -> str:
    """Return the `{Name}` placeholder for a person or their pronoun, or "someone" if there is no name."""
    return ref(name, form) if name else "someone"


def sentence(beats: Sequence[Beat], moment: SceneState, style: Style, seed: str, may_front: bool = False) -> str:
    """Word the beats as one sentence, without its full stop.

    `moment` is the state before its main beat. With `may_front`, those who look on may come first in the sentence.
    """
    acts = [beat for beat in beats if not is_aside(beat)]
    aside = [beat for beat in beats if is_aside(beat)]
    callee = acts[0].target if len(acts) == 1 and acts[0].manner == "phone" else None
    unheeded = [beat for beat in aside if beat.action == "turn_away" and callee and beat.actor == callee]
    asides = _onlooker_clauses([beat for beat in aside if beat not in unheeded], acts, moment.room, style)
    if not acts:
        return asides or f"{person(beats[0].actor)} turns back around"
    first = acts[0]
    if first.text:
        text = first.text.strip().removesuffix(".")
    elif unheeded:
        text = f"{person(first.actor)} phones {person(callee)}, who looks away from the ringing phone"
    elif len({beat.actor for beat in acts}) > 1:
        back = " back" if all((beat.actor, moment.room) in moment.visited for beat in acts) else ""
        verb = (
            f"leave {the(short_name(moment.room))}"
            if first.action == "leave"
            else f"walk{back} {_towards(moment.room)}"
        )
        text = f"{listed([person(beat.actor) for beat in acts])} {verb}"
    else:
        parts = list(dict.fromkeys(_predicate(beat, moment, style, seed) for beat in acts))
        last = acts[-1]
        if len(acts) > 1 and last.action == "move":
            parts[-1] = f"puts {it_or_them(last.thing or '')} down"
        elif len(acts) > 1 and acts[-2].action == "search" and last.found and last.place:
            parts[-1] = f"spots {the(last.thing or 'thing')} {at(last.place)}"
        if first.action == "turn_back" and len(parts) > 1:
            parts[:2] = [f"{parts[0]}, {parts[1]}" if " and " in parts[1] else f"{parts[0]} and {parts[1]}"]
        text = f"{person(first.actor)} {', then '.join(parts)}".replace("{their}", person(first.actor, "their"))
    if any(beat.sightline for beat in aside):
        return f"while {asides}, {uncapitalised(text)}"
    if asides and may_front and style == "rich" and ("," in text or pick((True, False), seed, "while")):
        return f"while {asides}, {uncapitalised(text)}"
    return f"{text} while {asides}" if asides else text


def judged(beats: Sequence[Beat], moment: SceneState, watched: Beat | None) -> str:
    """Word one act as the event that a judge reads. `watched` is the beat that it looks on at, or away from."""
    first = beats[0]
    if first.alternatives:
        *others, last = (first.gist or first.text or "", *first.alternatives)
        return f"{', '.join(others)} or {last}"
    if first.gist or first.text:
        return (first.gist or first.text or "").strip().removesuffix(".")
    if first.also:
        *others, last = (EMOTIONS[emotion].adjective for emotion in (first.emotion or "neutral", *first.also))
        return f"{person(first.actor)} looks {', '.join(others)} or {last}"
    if is_aside(first) and first.action != "turn_back" and watched and watched.actor not in (None, first.actor):
        return _witnessing(beats, watched, moment.room)
    if first.action == "move" and first.place and (source := moment.places.get(first.thing or "")):
        start, end = (
            the(spot.name) if spot.preposition in ("in", "on") else at(spot) for spot in (source, first.place)
        )
        return f"{person(first.actor)} moves {the(first.thing or '')} from {start} to {end}"
    omitted: dict[str, None] = {"found": None}  # neither a search's outcome nor a face's gaze is judged
    if first.action == "express":
        omitted["manner"] = None
    text = sentence([beat.model_copy(update=omitted) for beat in beats], moment, "plain", "")
    return f"{text} first" if first.first and first.action == "search" else text


def _witnessing(beats: Sequence[Beat], watched: Beat, room: str) -> str:
    """Word, for a judge, how people watch the `watched` beat, spy on it or look away from it."""
    people = list(dict.fromkeys(person(beat.actor) for beat in beats))
    who, whom = listed(people), person(watched.actor)
    s, es = ("", "") if len(people) > 1 else ("s", "es")
    if beats[0].action == "turn_away":
        calls = watched.manner == "phone" and watched.target == beats[0].actor
        return f"{who} look{s} away from {'the ringing phone' if calls else whom}"
    verb = f"listen{s} to" if watched.action == "talk" else f"watch{es}"
    if beats[0].action == "peek":
        return f"{who} secretly {verb} {whom} from {'a distance' if is_outdoors(room) else 'the doorway'}"
    moves = watched.action == "move" and watched.thing and watched.place
    return f"{who} {verb} {whom}" + (f" move {the(watched.thing or '')}" if moves else "")


def cue(beat: Beat) -> str:
    """Return what an implied prompt says in place of a withheld beat: that something happens, but not what."""
    if beat.action == "search" and beat.thing:
        return f"{person(beat.actor)} goes to get {the(beat.thing)}"
    if beat.action == "express":
        return f"the camera moves in to show how {person(beat.actor)} reacts"
    return f"the camera follows what {person(beat.actor)} does next" if beat.actor else "the scene plays out"


def _towards(room: str) -> str:
    """Return the phrase for going there: "into the kitchen", "onto the porch", "up to the stall"."""
    direction = {"in": "into", "on": "onto", "at": "up to"}[room_preposition(room)]
    return f"{direction} {the(room)}"


def _onlooker_clauses(beats: Sequence[Beat], acts: Sequence[Beat], room: str, style: Style) -> str:
    """Word who watches, peeks or looks away during `acts`, as a clause to follow "while". Empty if nobody does."""
    peek = "secretly watch{es} from a distance" if is_outdoors(room) else "secretly peek{s} in from the doorway"
    clauses = []
    verbs = {
        "watch": "listen{s}" if acts and acts[0].action == "talk" else "watch{es}",
        "peek": "secretly watch{es}" if style == "brief" else peek,
        "turn_away": "look{s} away" if style == "brief" else "look{s} the other way",
    }
    for action, how in verbs.items():
        onlookers = [beat for beat in beats if beat.action == action]
        if names := [person(beat.actor) for beat in onlookers if not beat.text]:
            verb = how.format(s="", es="") if len(names) > 1 else how.format(s="s", es="es")
            clauses.append(f"{listed(names)} {verb}")
        clauses += [uncapitalised(beat.text.strip().removesuffix(".")) for beat in onlookers if beat.text]
    return listed(clauses)


def _predicate(beat: Beat, moment: SceneState, style: Style, seed: str) -> str:
    """Word what a beat's actor does, without the subject: "opens the box". The rich style varies it by the seed."""

    def say(plain: str, *rich: str) -> str:
        return pick((plain, *rich), seed, beat.action, beat.actor) if style == "rich" else plain

    thing, target = the(beat.thing or "thing"), person(beat.target) if beat.target else None
    match beat.action:
        case "enter":
            carrying = f", carrying {thing}" if beat.thing else ""
            back = (beat.actor, moment.room) in moment.visited
            # With others on screen the room needs no naming.
            if style != "plain" and moment.room in moment.rooms.values():
                if room_preposition(moment.room) == "in" and not is_outdoors(moment.room) and style == "rich":
                    return (say("comes back in", "returns") if back else say("walks in", "comes in")) + carrying
                return ("returns" if back else "arrives") + carrying
            return f"{'comes back' if back else 'walks'} {_towards(moment.room)}{carrying}"
        case "leave" if beat.thing:
            if source := moment.places.get(beat.thing):
                return f"takes {thing} {_taken_from(source)} and walks off with {it_or_them(beat.thing)}"
            return f"leaves, carrying {thing}"
        case "leave":
            if style == "brief":
                return "leaves"
            return say(
                f"leaves {the(short_name(moment.room))}", "walks off" if is_outdoors(moment.room) else "steps out"
            )
        case "move":
            return _move_predicate(beat, moment, style, say("puts", "places", "tucks", "slips"))
        case "search" if beat.place:
            spot = beat.place
            look = f"checks {the(spot.name)}" if spot.preposition == "on" else f"looks {at(spot)}"
            if spot.preposition == "in" and head(spot.name) not in _LIDLESS:
                look = say(look, f"opens {the(spot.name)}")
            if beat.found is None:
                return look
            if beat.found:
                return f"{look} and finds {thing}"
            if spot.preposition == "in" and not is_built_in(spot.name):
                return f"{look} and finds it empty"
            return f"{look} and finds nothing"
        case "search":
            return f"looks around for {thing}"
        case "give":
            return f"{say('hands', 'gives', 'passes')} {thing} to {target or 'someone'}"
        case "turn_away":
            return say("turns {their} back", "turns {their} back and looks the other way")
        case "turn_back":
            return "turns back around"
        case "talk" if beat.manner == "whisper":
            return say(f"whispers to {target}", f"leans in and whispers to {target}") if target else "whispers"
        case "talk" if beat.manner == "phone":
            if target and style == "rich":
                return f"makes a phone call, and {target} picks up in split screen"
            return f"talks on the phone to {target}" if target else "talks on the phone"
        case "talk":
            others = [name for name, room in moment.rooms.items() if room == moment.room and name != beat.actor]
            if target or len(others) == 1:
                return say("talks to {}", "says something to {}").replace("{}", target or person(others[0]))
            return say("talks to the group", "addresses the whole group") if others else "talks"
        case "gesture":
            alone, aimed = _GESTURES.get(beat.manner or "", ("gestures", "gestures at {}"))
            aim = the(beat.place.name) if beat.place else target
            return aimed.replace("{}", aim) if aim else alone
        case "express":
            emotion = beat.emotion or "neutral"
            face = EMOTIONS[emotion]
            look = "keeps a neutral face" if emotion == "neutral" else f"looks {face.adjective}"
            if style == "rich":
                look = pick((f"{look}, with {face.cues}", *_FACES[emotion]), seed, emotion, beat.actor)
            gaze = {"down": "lowers {their} eyes and ", "away": "glances away and "}
            return gaze.get(beat.manner or "", "") + look
    return f"handles {thing}"


def _move_predicate(beat: Beat, moment: SceneState, style: Style, verb: str) -> str:
    """Word the moving of a thing. `verb` is used unless the destination calls for another, such as "hangs"."""
    thing, spot = beat.thing or "thing", beat.place
    source = moment.places.get(thing)
    if spot is None:
        return f"puts {the(thing)} down"
    if source and style != "rich" and {source.preposition, spot.preposition} <= {"in", "on"}:
        return f"moves {the(thing)} from {the(source.name)} to {the(spot.name)}"
    where = at(spot)
    if head(spot.name) in ("hook", "hanger"):
        verb = "hangs"
    elif style == "rich" and head(spot.name) in ("bin", "can"):
        verb, where = "drops", f"into {the(spot.name)}"
    elif verb in ("tucks", "slips") and spot.preposition == "in":
        where = f"into {the(spot.name)}"
    elif verb in ("tucks", "slips") and spot.preposition == "on":
        verb = "sets"
    if source:
        return f"takes {the(thing)} {_taken_from(source)} and {verb} {it_or_them(thing)} {where}"
    return f"{verb} {the(thing)} {where}"


def _taken_from(spot: Place) -> str:
    """Return the phrase for taking a thing from a place: "out of the box", "off the table", "from under the bed"."""
    if spot.preposition in ("in", "on"):
        return f"{'out of' if spot.preposition == 'in' else 'off'} {the(spot.name)}"
    return f"from {at(spot)}"
