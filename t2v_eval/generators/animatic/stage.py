"""Tracks where everyone and everything is as a story is played, and records that as keyframes."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from t2v_eval.core import Place, Story
from t2v_eval.generators.animatic.pen import Point
from t2v_eval.generators.animatic.scene import (
    DOOR_X,
    FURNITURE_Y,
    LEFT_AT_REST,
    PLAIN_VIEW,
    RIGHT_AT_REST,
    WALL_Y,
    FloorPlan,
    Framing,
    Pose,
    Scene,
    furniture,
    interpolate,
    looks,
    resting_point,
)

CARRYING: Point = (66.0, -138.0)
PERSONAL_SPACE = 100
WITHIN_REACH = 140
DOORWAY_SIZE = 0.88
MOST_PAUSE_CUT = 0.7


class BeatTiming(NamedTuple):
    """When a beat is on screen, in seconds. `literal` is false where a stock movement stands for free text."""

    beat: int
    action: str
    start: float
    end: float
    literal: bool


@dataclass(frozen=True)
class Keyframes:
    """A story's animation: scenes with their times in seconds, each room's floor plan, and each beat's timing."""

    keys: list[tuple[float, Scene]]
    sets: dict[str, FloorPlan]
    timings: list[BeatTiming]

    @property
    def duration(self) -> float:
        return self.keys[-1][0]

    def shortened_to(self, seconds: float) -> "Keyframes":
        """Return a copy with its pauses shortened to fit `seconds`. Nothing moves faster, so it may still run over."""
        times = [time for time, _ in self.keys]
        pauses = [end - start if before == after else 0.0 for (start, before), (end, after) in pairwise(self.keys)]
        share_cut = min(MOST_PAUSE_CUT, max(0.0, self.duration - seconds) / (sum(pauses) or 1))
        paused_so_far = accumulate(pauses, initial=0.0)
        new_time = {
            time: round(time - share_cut * paused, 3) for time, paused in zip(times, paused_so_far, strict=True)
        }
        timings = [timing._replace(start=new_time[timing.start], end=new_time[timing.end]) for timing in self.timings]
        return Keyframes([(new_time[time], scene) for time, scene in self.keys], self.sets, timings)

    def at(self, time: float) -> Scene:
        """Return the scene at a time, eased between the keyframes on either side."""
        index = min(bisect_right(self.keys, time, key=lambda key: key[0]), len(self.keys) - 1)
        (start, before), (end, after) = self.keys[index - 1 : index + 1]
        share = min(1.0, (time - start) / (end - start))
        return interpolate(before, after, share * share * (3 - 2 * share))


class AnimaticStage:
    """The current state of a story's people and things, with methods that change it. `play` records a keyframe."""

    def __init__(self, story: Story, sets: defaultdict[str, FloorPlan]) -> None:
        self.sets = sets
        self.room = story.setting
        self.sizes = {name: 0.8 if look.age == "child" else 1.0 for name, look in looks(story).items()}
        self.poses = {name: Pose(size=size) for name, size in self.sizes.items()}
        self.rooms: dict[str, str] = {}  # of the people who are somewhere
        self.things: dict[str, tuple[str, Place]] = {}  # those not in someone's hands
        self.dropped: dict[str, tuple[str, float]] = {}
        self.onlookers: list[str] = []
        self.looking_away: list[str] = []  # those of them who look elsewhere
        self.watched: str | None = None
        self.fixtures: dict[str, dict[str, float]] = defaultdict(dict)  # by room
        self.is_hurried = story.opening is not None and not story.opening.holding  # things are handled in place
        self.framing: Framing | None = None
        self.alone: str | None = None  # the only person in a close-up
        self.opened: str | None = None
        self.door = 0.0
        self.time = 0.0
        self.keys: list[tuple[float, Scene]] = []

    @property
    def plan(self) -> FloorPlan:
        """The floor plan of the room on screen."""
        return self.sets[self.room]

    @property
    def people_in_room(self) -> list[str]:
        """The names of the people in the room on screen."""
        return [name for name, room in self.rooms.items() if room == self.room]

    def play(self, seconds: float) -> None:
        """Record the current state as a keyframe, `seconds` after the last one. Zero seconds makes a cut.

        Onlookers are first turned towards the person whom they watch.
        """
        self.time = round(self.time + seconds, 3)
        for name in self.onlookers:
            if name in self.looking_away:
                continue
            if self.watched in self.people_in_room and self.watched != name and not self.poses[name].outside:
                direction = 1.0 if self.poses[self.watched or name].x > self.poses[name].x else -1.0
                self.pose(name, turn=(direction, 0.0), head=(12 * direction, 2.0))
        people = {name: self.poses[name] for name in self.people_in_room if self.alone in (None, name)}
        things = {thing: place for thing, (room, place) in self.things.items() if room == self.room}
        on_floor = {thing: x for thing, (room, x) in self.dropped.items() if room == self.room}
        fixtures = {} if self.alone else dict(self.fixtures[self.room])
        scene = Scene(self.room, self.framing, people, things, on_floor, self.opened, self.door, fixtures)
        self.keys.append((self.time, scene))

    def pose(self, name: str, **changes: Any) -> None:
        """Change fields of a person's pose."""
        self.poses[name] = replace(self.poses[name], **changes)

    def move_hand(self, name: str, x: float, y: float) -> None:
        """Move the hand in use; `x` counts away from the body."""
        side = self.poses[name].side
        self.pose(name, **{"left" if side < 0 else "right": (float(side * x), float(y))})

    def move_both_hands(self, name: str, x: float, y: float) -> None:
        """Move both hands to mirrored positions, `x` away from the body."""
        self.pose(name, left=(float(-x), float(y)), right=(float(x), float(y)))

    def relax(self, name: str) -> None:
        """Return a person to their resting posture. A hand that holds something goes to the carrying position."""
        self.pose(name, left=LEFT_AT_REST, right=RIGHT_AT_REST, head=(0.0, 0.0), turn=(0.0, 0.0), mouth=0.0)
        self.pose(name, speech=None, phone=False, pointing=False)
        if self.poses[name].holding:
            self.move_hand(name, *CARRYING)

    def face(self, name: str, x: float) -> None:
        """Turn a person towards the position `x`, and make the hand on that side the one in use."""
        side = 1 if x >= self.poses[name].x else -1
        if side != self.poses[name].side:
            self.pose(name, side=side)
            self.relax(name)
        self.pose(name, turn=(float(side), 0.0))

    def place_in_room(self, name: str) -> None:
        """Stand a person in the room on screen, unless they are in it already, without showing how they came."""
        if self.rooms.get(name) != self.room or self.poses[name].outside:
            self.rooms[name] = self.room
            self.pose(name, x=self.free_x(name), y=0.0, size=self.sizes[name], outside=False, back=False)
            self.relax(name)

    def stand_outside(self, name: str) -> None:
        """Stand a person behind the door of the room on screen."""
        self.rooms[name] = self.room
        self.pose(name, x=DOOR_X + 4, y=WALL_Y, size=self.sizes[name] * DOORWAY_SIZE, outside=True, back=False)
        self.relax(name)
        self.move_both_hands(name, 40, -110)

    def free_x(self, name: str) -> float:
        """Return the x of the person's own spot, or of another's if that is occupied."""
        spots = [self.plan.home_x(name), *(self.plan.home_x(other) for other in self.plan.people)]
        return next((x for x in spots if not self._people_in_the_way(name, x)), spots[0])

    def walk(self, name: str, x: float, **arrival: Any) -> None:
        """Animate a person walking to `x`, while anyone there steps aside.

        `arrival` has further changes to their pose.
        """
        distance = abs(x - self.poses[name].x)
        if distance < 5 and not arrival:
            return
        self.face(name, x)
        self.play(0.1)
        seconds = min(1.1, 0.4 + distance / 600)
        displaced = self._people_in_the_way(name, x)
        self._step(name, x, seconds)
        self.pose(name, **arrival)
        for other in displaced:
            self._step(other, self.free_x(other), seconds)
        self.play(seconds)

    def approach(self, name: str, other: str, gap: float) -> None:
        """Animate a person walking to within `gap` of another, and face them."""
        x = self.poses[other].x
        self.walk(name, x - gap if self.poses[name].x < x else x + gap)
        self.face(name, x)

    def go_to(self, name: str, place: Place) -> None:
        """Animate a person walking up to a piece of furniture, and face it."""
        self.walk(name, self.spot_beside(place))
        self.face(name, self.plan.place_x(place.name))

    def spot_beside(self, place: Place) -> float:
        """Return the x at which a person stands to use a piece of furniture."""
        return self.plan.place_x(place.name) - 132

    def reach(self, name: str, place: Place) -> None:
        """Move a person's hand and gaze to where a thing would rest in the place beside them."""
        pose, (x, y) = self.poses[name], resting_point(place)
        self.move_hand(name, (124 + x) / pose.size, (FURNITURE_Y + y) / pose.size)
        self.pose(name, head=(14.0, 6.0), turn=(1.0, 0.7 if y > -170 else 0.0))

    def open(self, place: Place) -> None:
        """Show the place's furniture open if it would hide a thing there, and shut anything else."""
        parts = furniture(place.name).parts
        hides = place.preposition == "in" or (place.preposition == "under" and parts.get("covers"))
        self.opened = place.name if hides else None

    def lay_down(self, thing: str, place: Place | None) -> None:
        """Put a thing in a place in the room on screen, or on a display stand if `place` is None."""
        self.remove(thing)
        place = place or PLAIN_VIEW
        self.plan.place_x(place.name)  # adds the furniture to the plan
        self.things[thing] = (self.room, place)

    def hold(self, name: str, thing: str) -> None:
        """Put a thing into a person's hand, taking it from wherever it was."""
        self.remove(thing)
        self.pose(name, holding=(*self.poses[name].holding, thing))

    def drop(self, name: str, keep: str | None = None) -> None:
        """Put everything that a person holds on the floor beside them, except `keep`."""
        pose = self.poses[name]
        for thing in pose.holding:
            if thing == keep:
                continue
            self.remove(thing)
            self.dropped[thing] = (self.room, pose.x + pose.side * (112 if pose.fallen else 76) * pose.size)
        self.pose(name, fallen=0.0)

    def remove(self, thing: str) -> None:
        """Take a thing off the stage: from the floor, the furniture and everyone's hands."""
        self.dropped.pop(thing, None)
        self.things.pop(thing, None)
        for name, pose in self.poses.items():
            self.pose(name, holding=tuple(carried for carried in pose.holding if carried != thing))

    def zoom_in(self, *x_positions: float) -> None:
        """Frame these positions more closely, unless that would lose an onlooker or someone who is turned away."""
        left, right = min(x_positions), max(x_positions)
        width = max(800.0, right - left + 340)
        has_bystanders = bool(self.onlookers) or any(self.poses[name].back for name in self.people_in_room)
        if not has_bystanders and width < self.plan.width * 0.85:
            self.framing = Framing(min((left + right) / 2, self.plan.width - width / 2), width)

    def _step(self, name: str, x: float, seconds: float) -> None:
        """Move a person to `x`, and advance their stride by the steps that a walk of `seconds` takes."""
        self.pose(name, x=float(x), stride=self.poses[name].stride + round(seconds * 3.5))

    def _people_in_the_way(self, name: str, x: float) -> list[str]:
        """Return the other people in the room who stand too close to `x`."""
        others = [other for other in self.people_in_room if other != name and not self.poses[other].outside]
        return [other for other in others if abs(self.poses[other].x - x) < PERSONAL_SPACE - 25]
