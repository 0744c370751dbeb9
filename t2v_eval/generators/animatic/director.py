"""Plays a story beat by beat.

Every beat is shown as written, even where the story does not add up. Whatever it needs (a person in the room, a
thing in the box) is arranged in a cut, so that no beat is ever shown that the story lacks.
"""

from collections import defaultdict

from t2v_eval.core import Beat, Opening, Story
from t2v_eval.generators.animatic import sightlines
from t2v_eval.generators.animatic.actions import ELSEWHERE, Actions
from t2v_eval.generators.animatic.scene import DOOR_X, FloorPlan
from t2v_eval.generators.animatic.stage import BeatTiming, Keyframes
from t2v_eval.generators.animatic.stock_movements import prop_in

LOOKING = ("watch", "peek")


def direct(story: Story) -> Keyframes:
    sets: defaultdict[str, FloorPlan] = defaultdict(FloorPlan)
    Animator(story, sets).film()  # a rehearsal, which finds out who and what each room must hold
    film = Animator(story, sets).film()
    return film.within(story.seconds) if story.seconds else film


class Animator(Actions):
    def __init__(self, story: Story, sets: defaultdict[str, FloorPlan]) -> None:
        super().__init__(story, sets)
        self._story = story
        self._set_up_opening()

    def film(self) -> Keyframes:
        beats, timings = self._story.beats, list[BeatTiming]()
        opens_with_sightline = bool(self._story.opening and beats and beats[0].sightline)
        if not opens_with_sightline:
            self.play(0)
            self.play(0.3)
        for index, beat in enumerate(beats):
            if beat.absent:
                continue
            start = self.time
            self._perform(beat, beats[index + 1 :])
            literal = bool(beat.actor) and not beat.text and beat.action not in ("act", "handle")
            timings.append(BeatTiming(index, beat.action, start, self.time, literal))
            if not _lasts(beat):
                for earlier in range(len(timings) - 2, -1, -1):
                    if not _lasts(beats[timings[earlier].beat]):
                        break
                    timings[earlier] = timings[earlier]._replace(end=self.time)
                self._stop_looking()
        self.play(0.3)
        return Keyframes(self.keys, dict(self.sets), timings)

    def _set_up_opening(self) -> None:
        story = self._story
        first: dict[str, bool] = {}  # whether each person is first needed in the room
        room = story.setting
        used_in: dict[str, str] = {}
        for beat in (beat for beat in story.beats if not beat.absent):
            room = beat.room or room
            on_set = room == story.setting and beat.manner != "phone"
            if beat.actor:
                first.setdefault(beat.actor, on_set and beat.action not in ("enter", "peek") and not _is_outside(beat))
            if beat.target:
                first.setdefault(beat.target, on_set)
            if beat.thing and beat.action != "talk":
                used_in.setdefault(beat.thing, room)
        self.sets.setdefault(story.setting, FloorPlan())
        opening = [*story.present, *(name for name, needed in first.items() if needed)]
        leavers = {beat.actor for beat in story.beats if beat.action == "leave"}
        for name in sorted(opening, key=leavers.__contains__):
            self.put(name)
        for thing, place in story.props.items():
            self.room = used_in.get(thing, story.setting)
            self.lay(thing, place)
        self.room = story.setting
        if story.opening:
            self._strike(story.opening)

    def _strike(self, opening: Opening) -> None:
        """Have everyone where and as the opening picture has them."""
        for thing, name in opening.holding.items():
            self.hold(name, thing)
            self.relax(name)
        for name, place in opening.beside.items():
            self.pose(name, x=self.spot_at(place))
        for name, emotion in opening.faces.items():
            self.pose(name, emotion=emotion)
        for name in opening.turned:
            self.pose(name, back=True)

    def _perform(self, beat: Beat, later: tuple[Beat, ...]) -> None:
        if beat.actor is None:
            if beat.thing and (beat.place or beat.thing not in self.things):
                self.lay(beat.thing, beat.place)
            self.framing = self.alone = None
            self.play(0)
            self.play(1.2)
            return
        actor = beat.actor
        self.framing = self.alone = None
        if _lasts(beat):
            watched = next((other.actor for other in later if not _lasts(other)), None)
            self._look_on(beat, actor, watched)
            return
        if beat.action == "turn_away" and self._story.opening and self.poses[actor].back:
            return  # they stay as the opening picture has them
        if beat.action != "enter":
            self._cut_to(beat, actor)
        if beat.action not in ("express", "talk", "gesture"):
            self.pose(actor, emotion="neutral")
        if prop := None if beat.thing else prop_in(beat):
            self.hold(actor, prop)
        getattr(self, f"play_{beat.action}")(beat, actor)
        if prop:
            self.remove(prop)
        if beat.action != "express":
            for name in self.here:
                if name not in self.onlookers:
                    self.relax(name)
            self.play(0.2)

    def _cut_to(self, beat: Beat, actor: str) -> None:
        self.room = beat.room or self.rooms.get(actor, ELSEWHERE if beat.manner == "phone" else self.room)
        self.put(actor)
        if beat.target and beat.manner != "phone":
            self.put(beat.target)
        if beat.action in ("give", "gesture", "move", "search"):
            for name in filter(None, (actor, beat.target)):
                self.drop(name, keep=beat.thing)  # to free the hands
                if name not in self.onlookers:
                    self.relax(name)
        if beat.action != "turn_back":
            self.pose(actor, back=False)
        self.play(0)

    def _look_on(self, beat: Beat, actor: str, watched: str | None) -> None:
        self.room = beat.room or self.rooms.get(watched or "", self.room)
        self.watched = watched
        if beat.sightline:
            sightlines.take_up(self, actor, beat.sightline)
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
            self.put(actor)
            self.pose(actor, back=False)
            self.play(0)
            self.hand(actor, 24, -196)
        self.play(0.4)
        self.play(0.3)

    def _stop_looking(self) -> None:
        for name in self.onlookers:
            self.relax(name)
            if self.poses[name].outside:
                self.rooms.pop(name, None)
                self.door = 0.0
        self.remove(sightlines.BOOK)
        self.onlookers.clear()
        self.averted.clear()


def _lasts(beat: Beat) -> bool:
    """Whether it goes on through the next act."""
    return beat.action in LOOKING or beat.sightline is not None


def _is_outside(beat: Beat) -> bool:
    return beat.sightline is not None and beat.sightline.outside
