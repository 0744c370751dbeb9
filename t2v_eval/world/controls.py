"""The ways in which someone sees an act or misses it, chosen so that no keyword tells which.

They follow Ullman's alterations (arXiv 2302.08399). In the first three, twins have the same words in another order.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from t2v_eval.core import Beat, Sightline, Story, digest
from t2v_eval.english.nouns import head, is_outdoors
from t2v_eval.world.director import ref
from t2v_eval.world.tracker import sees_act

Kind = Literal["back-turned", "other-watcher", "screen", "other-sight", "mirror", "glass", "pointed-out", "none"]
BYSTANDER = "Bystander"

_WEIGHTS: dict[Kind, int] = {
    "back-turned": 4,
    "other-watcher": 3,
    "screen": 3,
    "other-sight": 1,
    "mirror": 2,
    "glass": 3,
    "pointed-out": 1,
    "none": 1,
}
_UNDER_A_ROOF = ("staircase", "stairs", "stage", "landing", "floor", "desk", "reception", "set", "train", "bus")
_INDOORS_ONLY = ("screen", "mirror")
_WITH_BYSTANDER = ("other-watcher", "pointed-out")


class _Attention(NamedTuple):
    """Where a person looks: as the prompt tells it, as a judge reads it, and as a sightline."""

    told: str
    judged: str
    sightline: Sightline


class Control(NamedTuple):
    """How a pair of twins differ in what one person sees."""

    kind: Kind
    outdoors: bool
    reversed_wording: bool = False
    outside: bool = False  # the person is not in the room

    @classmethod
    def chosen(
        cls, seed: str, setting: str, *, bystander: bool = False, glass: bool = False, outside: bool = False
    ) -> "Control":
        """Choose a control that suits the setting, by the seed.

        `bystander` and `glass` allow the kinds that need them.
        """
        outdoors = is_outdoors(setting) and head(setting) not in _UNDER_A_ROOF
        kinds: list[Kind] = []
        for kind, weight in _WEIGHTS.items():
            if kind in _INDOORS_ONLY and outdoors:
                continue
            if (kind in _WITH_BYSTANDER and not bystander) or (kind == "glass" and not glass):
                continue
            kinds += [kind] * weight
        draw, index = divmod(int(digest("control", seed), 16), len(kinds))
        return cls("back-turned" if outside else kinds[index], outdoors, draw % 2 == 1, outside)

    @property
    def tag(self) -> str:
        return f"control:{self.kind}"

    @property
    def has_bystander(self) -> bool:
        return self.kind in _WITH_BYSTANDER

    def attention(self, person: str, focus: str, favourable: bool) -> Beat:
        """Return the beat that shows where a person looks while `focus` acts.

        If `favourable`, they can tell what happens.
        """
        told, judged, sightline = self._word_attention(person, focus, favourable)
        gist = None if judged == told else judged
        if sees_act(sightline):
            return Beat(action="watch", actor=person, text=told, gist=gist, sightline=sightline)
        return Beat(action="turn_away", manner="briefly", actor=person, text=told, gist=gist, sightline=sightline)

    def _word_attention(self, person: str, focus: str, favourable: bool) -> _Attention:
        """Word where the person looks, for this kind of control."""
        who, their = ref(person), ref(person, "their")
        watches, back = f"{who} watches {focus}", f"{who} has {their} back to {focus}"
        match self.kind:
            case "back-turned":
                return self._back_turned(person, focus, favourable)
            case "other-watcher":
                watcher, reader = (who, ref(BYSTANDER)) if favourable else (ref(BYSTANDER), who)
                told = f"{reader} is absorbed in a book and {watcher} watches {focus}"
                sightline = Sightline(faces_act=favourable, decoy="book", other_watcher=BYSTANDER)
                return _Attention(told, watches if favourable else f"{who} reads a book", sightline)
            case "screen":
                stool, screen = "a low stool", "a tall, solid screen"
                ahead, behind = (stool, screen) if favourable else (screen, stool)
                told = f"{who} is turned towards {focus}, with {ahead} between them and {behind} at {their} back"
                judged = watches if favourable else f"a tall screen stands between {who} and {focus}"
                return _Attention(told, judged, Sightline(faces_act=True, screen="behind" if favourable else "ahead"))
            case "other-sight":
                decoy = "flock of birds" if self.outdoors else "television"
                told = watches if favourable else f"{who} watches a {decoy}"
                return _Attention(told, told, Sightline(faces_act=favourable, decoy=decoy))
            case "mirror" if favourable:
                told = f"{back} and looks into a large mirror that shows the whole room"
                return _Attention(told, f"{who} looks into a mirror", Sightline(faces_act=False, decoy="mirror"))
            case "mirror":
                told = f"{back} and looks at a large painting that shows a landscape"
                return _Attention(told, f"{who} looks at a painting", Sightline(faces_act=False, decoy="painting"))
            case "glass":
                return _Attention(back, back, Sightline(faces_act=False))
            case "pointed-out":
                decoy = "flock of birds" if self.outdoors else "clock"
                sight = focus if favourable else f"a distant {decoy}"
                judged = f"{ref(BYSTANDER)} points out {sight} to {who}"
                sightline = Sightline(faces_act=favourable, decoy=decoy, pointer=BYSTANDER)
                told = f"{ref(BYSTANDER)} points at {sight} and {who} looks that way"
                return _Attention(told, judged, sightline)
        told = watches if favourable else f"{who} looks away from {focus}"
        return _Attention(told, told, Sightline(faces_act=favourable))

    def _back_turned(self, person: str, focus: str, favourable: bool) -> _Attention:
        """Word the "back-turned" control: the person faces `focus` with their back to a decoy, or the reverse."""
        who, their = ref(person), ref(person, "their")
        indoor_decoy = "corridor" if self.outside else "window"
        decoy = "horizon" if self.outdoors else indoor_decoy
        ahead, behind = (focus, f"the {decoy}") if favourable else (f"the {decoy}", focus)
        subject = who
        if self.outside:
            subject += ", some way off," if self.outdoors else ", just outside the doorway,"
        if self.reversed_wording:
            told = f"{subject} has {their} back to {behind} and faces {ahead}"
        else:
            told = f"{subject} faces {ahead} with {their} back to {behind}"
        judged = f"{who} faces {focus}" if favourable else f"{who} has {their} back to {focus}"
        return _Attention(told, judged, Sightline(faces_act=favourable, decoy=decoy, outside=self.outside))


_LOOKING = ("watch", "peek")


def with_absences(first: Story, second: Story) -> tuple[Story, Story]:
    """Add to each twin, as absent beats, what would contradict its belief, so that one video cannot pass for both.

    A twin's outcome is the first belief-driven beat that only it has. Of two searches the first decides, so each twin
    must not begin with the other's. Any other outcome is forbidden only to the twin who knows: one who does not may
    well find out, and then act as the other does. A twin that shows no looking on or away of its own also gets the
    other's looking on as an absent beat.
    """
    return _add_absences(first, second), _add_absences(second, first)


def _add_absences(story: Story, twin: Story) -> Story:
    """Return the story with its twin's contradicting beats added as absent ones. `with_absences` gives the rules."""
    story_keys, twin_keys = [_beat_key(beat) for beat in story.beats], [_beat_key(beat) for beat in twin.beats]
    twin_only = [(index, beat) for index, beat in enumerate(twin.beats) if _beat_key(beat) not in story_keys]
    beats, absences = list(story.beats), []
    if not any(beat.action in (*_LOOKING, "turn_away") and _beat_key(beat) not in twin_keys for beat in beats):
        absences += list(_watching_beats(story, twin, twin_only))[:1]
    outcome = next(index for index, beat in enumerate(beats) if beat.inferred and _beat_key(beat) not in twin_keys)
    other_outcome = next(beat for _, beat in twin_only if beat.inferred)
    searches, knows = other_outcome.action == "search", bool(story.twin and story.twin.belief == "true")
    if searches or (beats[outcome].action == "express" and not knows):
        beats[outcome] = beats[outcome].model_copy(update={"first": True})
    if searches or knows:
        absences.append(other_outcome.model_copy(update={"cause": None, "first": searches}))
    marked = (beat.model_copy(update={"absent": True, "derived": True, "found": None}) for beat in absences)
    return story.model_copy(update={"beats": (*beats, *marked)})


def _watching_beats(story: Story, twin: Story, beats: list[tuple[int, Beat]]) -> Iterator[Beat]:
    """Yield those of the twin's `beats` that look on. The cause of each is the beat of `story` that it would watch."""
    story_keys = [_beat_key(beat) for beat in story.beats]
    for index, beat in beats:
        watched = next((later for later in twin.beats[index:] if later.action not in _LOOKING), None)
        if beat.action in _LOOKING and watched and _beat_key(watched) in story_keys:
            yield beat.model_copy(update={"cause": story_keys.index(_beat_key(watched))})


def _beat_key(beat: Beat) -> tuple[object, ...]:
    """Return the fields by which a beat is recognised as the same in both twins."""
    return beat.action, beat.actor, beat.target, beat.thing, beat.place, beat.emotion, beat.manner, beat.text
