"""Where everyone and everything is at each beat, and which beats make one sentence or one event."""

from dataclasses import dataclass
from itertools import pairwise

from t2v_eval.core import Beat, Place, Story


def is_aside(beat: Beat) -> bool:
    """Return whether the beat is only someone watching, or glancing away, while another beat happens."""
    return beat.action in ("watch", "peek") or beat.manner == "briefly"


@dataclass(frozen=True)
class SceneState:
    """The state of the set just before a beat."""

    room: str  # where the beat happens
    rooms: dict[str, str]  # where each person is, if in a room
    visited: frozenset[tuple[str, str]]  # (person, room)
    turned: frozenset[str]
    places: dict[str, Place | None]
    holders: dict[str, str]
    thing_rooms: dict[str, str]
    results: tuple[tuple[str, str], ...]  # each change so far: the thing, and a sentence for its state


def moments(story: Story) -> list[SceneState]:
    """Replay the story, and return the state of the set just before each beat."""
    room = story.setting
    rooms = dict.fromkeys(story.present, room)
    visited = set(rooms.items())
    turned: set[str] = set()
    holders = dict(story.opening.holding if story.opening else {})
    places = {thing: spot for thing, spot in story.props.items() if thing not in holders}
    thing_rooms: dict[str, str] = {}
    results: list[tuple[str, str]] = []
    states = []
    for beat in story.beats:
        actor, thing = beat.actor or "", beat.thing
        room = beat.room or (room if beat.action == "enter" or is_aside(beat) else rooms.get(actor, room))
        if thing in places:
            for other in places:
                if other == thing or not thing_rooms:
                    thing_rooms.setdefault(other, room)
        state = (dict(rooms), frozenset(visited), frozenset(turned), dict(places), dict(holders), dict(thing_rooms))
        states.append(SceneState(room, *state, tuple(results)))
        if beat.absent:
            continue
        if thing and beat.result:
            results.append((thing, beat.result))
        if beat.action in ("turn_back", "leave"):
            turned.discard(actor)
        if beat.action == "turn_away" and not is_aside(beat):
            turned.add(actor)
        if beat.action == "leave":
            rooms.pop(actor, None)
        elif actor and not is_aside(beat):
            rooms[actor] = room
            visited.add((actor, room))
        if thing and beat.action in ("leave", "give"):
            holders[thing] = (beat.target if beat.action == "give" else None) or actor
            places.pop(thing, None)
        elif thing and beat.action == "move":
            holders.pop(thing, None)
            places[thing], thing_rooms[thing] = beat.place, room
    return states


def sentence_beats(story: Story) -> list[tuple[int, ...]]:
    """Group the indices of the beats by the sentence of the prompt that tells them, in order."""
    told = [index for index, beat in enumerate(story.beats) if not beat.absent]
    groups = [told[:1]]
    for before, index in pairwise(told):
        witnessed = any(is_aside(story.beats[member]) for member in groups[-1])
        if _share_a_sentence(story.beats[before], story.beats[index], witnessed):
            groups[-1].append(index)
        else:
            groups.append([index])
    return [tuple(group) for group in groups]


def acts_in(story: Story, sentence: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Split a sentence's beat indices into acts.

    A glance away and back is one act, and so is what people do together.
    """
    acts: dict[object, list[int]] = {}
    for index in sentence:
        beat = story.beats[index]
        together = not beat.text and (is_aside(beat) or beat.action in ("enter", "leave", "talk"))
        if is_aside(beat) and beat.action == "turn_back" and len(sentence) > 1:
            for act in acts.values():  # turning back ends that person's glance away
                if any(story.beats[member].actor == beat.actor for member in act):
                    act.append(index)
                    break
        else:
            acts.setdefault(beat.action if together else index, []).append(index)
    return [tuple(act) for act in acts.values()]


def _share_a_sentence(before: Beat, beat: Beat, witnessed: bool) -> bool:
    """Return whether `beat` is told in the same sentence as the beat `before` it.

    `witnessed` says that the sentence already has someone looking on or away.
    """
    if beat.action == "express":
        return False
    if is_aside(beat) and beat.action == "turn_back":
        return True
    if is_aside(before):
        return before.action != "turn_back"
    if witnessed or before.text or beat.text or before.action == "express":
        return False
    if before.action == "turn_back":
        return before.actor == beat.actor and beat.action in ("search", "leave")
    if (before.action, beat.action) == ("enter", "move"):
        return (before.actor, before.thing) == (beat.actor, beat.thing) and beat.place is None
    if before.action != beat.action or before.inferred != beat.inferred:
        return False
    if beat.action in ("enter", "leave"):
        return before.room == beat.room and before.actor != beat.actor and not (before.thing or beat.thing)
    if beat.action == "talk":
        return (before.actor, before.target, before.manner) == (beat.actor, beat.target, beat.manner)
    return beat.action == "search" and (before.actor, before.thing) == (beat.actor, beat.thing)
