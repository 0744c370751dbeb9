"""Turns a story into keyframes, beat by beat.

Every beat is shown as written, even where the story does not add up. Whatever it needs (a person in the room, a thing
in the box) is arranged in a cut, so that no beat is ever shown that the story lacks.
"""

from collections import defaultdict

from t2v_eval.core import Beat, Opening, Story
from t2v_eval.generators.animatic import sightlines
from t2v_eval.generators.animatic.actions import ELSEWHERE, Actions
from t2v_eval.generators.animatic.scene import DOOR_X, FloorPlan
from t2v_eval.generators.animatic.stage import BeatTiming, Keyframes
from t2v_eval.generators.animatic.stock_movements import prop_from_text

LOOKING = ("watch", "peek")


def direct(story: Story) -> Keyframes:
    """Return the keyframes that animate a story, with pauses shortened if it states a length."""
    sets: defaultdict[str, FloorPlan] = defaultdict(FloorPlan)
    Animator(story, sets).animate()  # a rehearsal, which finds out who and what each room must hold
    keyframes = Animator(story, sets).animate()
    return keyframes.shortened_to(story.seconds) if story.seconds else keyframes


class Animator(Actions):
    """Plays a whole story on a stage."""

    def __init__(self, story: Story, sets: defaultdict[str, FloorPlan]) -> None:
        super().__init__(story, sets)
        self._story = story
        self._set_up_opening()

    def animate(self) -> Keyframes:
        """Play every beat that happens, and return the keyframes with the timing of each beat."""
        beats, timings = self._story.beats, list[BeatTiming]()
        opens_with_sightline = bool(self._story.opening and beats and beats[0].sightline)
        if not opens_with_sightline:
            self.play(0)
            self.play(0.3)
        for index, beat in enumerate(beats):
            if beat.absent:
                continue
            start = self.time
            self._play_beat(beat, beats[index + 1 :])
            literal = bool(beat.actor) and not beat.text and beat.action not in ("act", "handle")
            timings.append(BeatTiming(index, beat.action, start, self.time, literal))
            if not _is_ongoing_look(beat):
                # The looks that came just before this beat last until its end.
                for earlier in range(len(timings) - 2, -1, -1):
                    if not _is_ongoing_look(beats[timings[earlier].beat]):
                        break
                    timings[earlier] = timings[earlier]._replace(end=self.time)
                self._stop_looking()
        self.play(0.3)
        return Keyframes(self.keys, dict(self.sets), timings)

    def _set_up_opening(self) -> None:
        """Place the people and things that are there before the first beat."""
        story = self._story
        starts_in_room: dict[str, bool] = {}  # whether each person is first needed in the room
        room = story.setting
        room_of_thing: dict[str, str] = {}
        for beat in story.beats:
            if beat.absent:
                continue
            room = beat.room or room
            on_set = room == story.setting and beat.manner != "phone"
            if beat.actor:
                comes_from_outside = beat.action in ("enter", "peek") or _is_outside(beat)
                starts_in_room.setdefault(beat.actor, on_set and not comes_from_outside)
            if beat.target:
                starts_in_room.setdefault(beat.target, on_set)
            if beat.thing and beat.action != "talk":
                room_of_thing.setdefault(beat.thing, room)
        self.sets.setdefault(story.setting, FloorPlan())
        opening_cast = [*story.present, *(name for name, needed in starts_in_room.items() if needed)]
        leavers = {beat.actor for beat in story.beats if beat.action == "leave"}
        for name in sorted(opening_cast, key=lambda name: name in leavers):  # those who leave stand nearest the door
            self.place_in_room(name)
        for thing, place in story.props.items():
            self.room = room_of_thing.get(thing, story.setting)
            self.lay_down(thing, place)
        self.room = story.setting
        if story.opening:
            self._arrange_opening_picture(story.opening)

    def _arrange_opening_picture(self, opening: Opening) -> None:
        """Give people the things, positions, emotions and directions that the story's opening picture describes."""
        for thing, name in opening.holding.items():
            self.hold(name, thing)
            self.relax(name)
        for name, place in opening.beside.items():
            self.pose(name, x=self.spot_beside(place))
        for name, emotion in opening.faces.items():
            self.pose(name, emotion=emotion)
        for name in opening.turned:
            self.pose(name, back=True)

    def _play_beat(self, beat: Beat, later: tuple[Beat, ...]) -> None:
        """Record the keyframes of one beat. `later` holds the beats after it, to find out whom an onlooker watches."""
        if beat.actor is None:
            if beat.thing and (beat.place or beat.thing not in self.things):
                self.lay_down(beat.thing, beat.place)
            self.framing = self.alone = None
            self.play(0)
            self.play(1.2)
            return
        actor = beat.actor
        self.framing = self.alone = None
        if _is_ongoing_look(beat):
            watched = next((other.actor for other in later if not _is_ongoing_look(other)), None)
            self._start_looking(beat, actor, watched)
            return
        if beat.action == "turn_away" and self._story.opening and self.poses[actor].back:
            return  # they stay as the opening picture has them
        if beat.action != "enter":
            self._cut_to_beat(beat, actor)
        if beat.action not in ("express", "talk", "gesture"):
            self.pose(actor, emotion="neutral")
        prop = None if beat.thing else prop_from_text(beat)
        if prop:
            self.hold(actor, prop)
        getattr(self, f"play_{beat.action}")(beat, actor)
        if prop:
            self.remove(prop)
        if beat.action != "express":
            for name in self.people_in_room:
                if name not in self.onlookers:
                    self.relax(name)
            self.play(0.2)

    def _cut_to_beat(self, beat: Beat, actor: str) -> None:
        """Cut to the beat's room, with the actor and the target standing ready in it."""
        self.room = beat.room or self.rooms.get(actor, ELSEWHERE if beat.manner == "phone" else self.room)
        self.place_in_room(actor)
        if beat.target and beat.manner != "phone":
            self.place_in_room(beat.target)
        if beat.action in ("give", "gesture", "move", "search"):
            for name in filter(None, (actor, beat.target)):
                self.drop(name, keep=beat.thing)  # to free the hands
                if name not in self.onlookers:
                    self.relax(name)
        if beat.action != "turn_back":
            self.pose(actor, back=False)
        self.play(0)

    def _start_looking(self, beat: Beat, actor: str, watched: str | None) -> None:
        """Pose the actor as watching, peeking or following a sightline, which they keep up through the next act."""
        self.room = beat.room or self.rooms.get(watched or "", self.room)
        self.watched = watched
        if beat.sightline:
            sightlines.set_up_sightline(self, actor, beat.sightline)
            self.play(0)
            self.play(0.3)
            return
        self.onlookers.append(actor)
        if beat.action == "peek":
            self.stand_outside(actor)
            self.pose(actor, x=DOOR_X - 8)
            self.play(0)
            self.door = 0.72
            self.pose(actor, head=(30.0, 8.0), turn=(1.0, 0.0))
        else:
            self.place_in_room(actor)
            self.pose(actor, back=False)
            self.play(0)
            self.move_hand(actor, 24, -196)
        self.play(0.4)
        self.play(0.3)

    def _stop_looking(self) -> None:
        """Return the onlookers to rest, and take those who looked in from outside off the stage."""
        for name in self.onlookers:
            self.relax(name)
            if self.poses[name].outside:
                self.rooms.pop(name, None)
                self.door = 0.0
        self.remove(sightlines.BOOK)
        self.onlookers.clear()
        self.looking_away.clear()


def _is_ongoing_look(beat: Beat) -> bool:
    """Whether the beat is a look (watching, peeking or a sightline), which goes on through the next act."""
    return beat.action in LOOKING or beat.sightline is not None


def _is_outside(beat: Beat) -> bool:
    """Whether the beat's actor looks in from outside the room."""
    return beat.sightline is not None and beat.sightline.outside
