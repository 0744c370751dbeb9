"""Where everyone and everything is as a story is played, recorded as key scenes."""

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
    between,
    furniture,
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
    keys: list[tuple[float, Scene]]
    sets: dict[str, FloorPlan]
    timings: list[BeatTiming]

    @property
    def duration(self) -> float:
        return self.keys[-1][0]

    def within(self, seconds: float) -> "Keyframes":
        """With its pauses shortened so as to fit. No movement gets faster, so it may still run over."""
        times = [time for time, _ in self.keys]
        pauses = [(end - start) * (before == after) for (start, before), (end, after) in pairwise(self.keys)]
        cut = min(MOST_PAUSE_CUT, max(0.0, self.duration - seconds) / (sum(pauses) or 1))
        saved = accumulate(pauses, initial=0.0)
        new = {time: round(time - cut * before, 3) for time, before in zip(times, saved, strict=True)}
        timings = [one._replace(start=new[one.start], end=new[one.end]) for one in self.timings]
        return Keyframes([(new[time], scene) for time, scene in self.keys], self.sets, timings)

    def at(self, time: float) -> Scene:
        index = min(bisect_right(self.keys, time, key=lambda key: key[0]), len(self.keys) - 1)
        (start, before), (end, after) = self.keys[index - 1 : index + 1]
        share = min(1.0, (time - start) / (end - start))
        return between(before, after, share * share * (3 - 2 * share))


class Blocking:
    def __init__(self, story: Story, sets: defaultdict[str, FloorPlan]) -> None:
        self.sets = sets
        self.room = story.setting
        self.sizes = {name: 0.8 if look.age == "child" else 1.0 for name, look in looks(story).items()}
        self.poses = {name: Pose(size=size) for name, size in self.sizes.items()}
        self.rooms: dict[str, str] = {}  # of the people who are somewhere
        self.things: dict[str, tuple[str, Place]] = {}  # those not in someone's hands
        self.dropped: dict[str, tuple[str, float]] = {}
        self.onlookers: list[str] = []
        self.averted: list[str] = []  # those of them who look elsewhere
        self.watched: str | None = None
        self.fixtures: dict[str, dict[str, float]] = defaultdict(dict)  # by room
        self.hurries = story.opening is not None and not story.opening.holding  # things are handled where they lie
        self.framing: Framing | None = None
        self.alone: str | None = None  # the only person in a close-up
        self.opened: str | None = None
        self.door = 0.0
        self.time = 0.0
        self.keys: list[tuple[float, Scene]] = []

    @property
    def plan(self) -> FloorPlan:
        return self.sets[self.room]

    @property
    def here(self) -> list[str]:
        return [name for name, room in self.rooms.items() if room == self.room]

    def play(self, seconds: float) -> None:
        """Record the current state as a keyframe, `seconds` after the last one. Zero seconds makes a cut."""
        self.time = round(self.time + seconds, 3)
        for name in self.onlookers:
            if name in self.averted:
                continue
            if self.watched in self.here and self.watched != name and not self.poses[name].outside:
                way = 1.0 if self.poses[self.watched or name].x > self.poses[name].x else -1.0
                self.pose(name, turn=(way, 0.0), head=(12 * way, 2.0))
        people = {name: self.poses[name] for name in self.here if self.alone in (None, name)}
        things = {thing: place for thing, (room, place) in self.things.items() if room == self.room}
        on_floor = {thing: x for thing, (room, x) in self.dropped.items() if room == self.room}
        fixtures = {} if self.alone else dict(self.fixtures[self.room])
        scene = Scene(self.room, self.framing, people, things, on_floor, self.opened, self.door, fixtures)
        self.keys.append((self.time, scene))

    def pose(self, name: str, **changes: Any) -> None:
        self.poses[name] = replace(self.poses[name], **changes)

    def hand(self, name: str, x: float, y: float) -> None:
        """Move the hand in use; `x` counts away from the body."""
        side = self.poses[name].side
        self.pose(name, **{"left" if side < 0 else "right": (float(side * x), float(y))})

    def hands(self, name: str, x: float, y: float) -> None:
        self.pose(name, left=(float(-x), float(y)), right=(float(x), float(y)))

    def relax(self, name: str) -> None:
        self.pose(name, left=LEFT_AT_REST, right=RIGHT_AT_REST, head=(0.0, 0.0), turn=(0.0, 0.0), mouth=0.0)
        self.pose(name, speech=None, phone=False, pointing=False)
        if self.poses[name].holding:
            self.hand(name, *CARRYING)

    def face(self, name: str, x: float) -> None:
        side = 1 if x >= self.poses[name].x else -1
        if side != self.poses[name].side:
            self.pose(name, side=side)
            self.relax(name)
        self.pose(name, turn=(float(side), 0.0))

    def put(self, name: str) -> None:
        """Have someone standing in the room on screen, without showing how they came."""
        if self.rooms.get(name) != self.room or self.poses[name].outside:
            self.rooms[name] = self.room
            self.pose(name, x=self.free_spot(name), y=0.0, size=self.sizes[name], outside=False, back=False)
            self.relax(name)

    def stand_outside(self, name: str) -> None:
        self.rooms[name] = self.room
        self.pose(name, x=DOOR_X + 4, y=WALL_Y, size=self.sizes[name] * DOORWAY_SIZE, outside=True, back=False)
        self.relax(name)
        self.hands(name, 40, -110)

    def free_spot(self, name: str) -> float:
        spots = [self.plan.home(name), *(self.plan.home(other) for other in self.plan.people)]
        return next((x for x in spots if not self._in_the_way(name, x)), spots[0])

    def walk(self, name: str, x: float, **arrival: Any) -> None:
        distance = abs(x - self.poses[name].x)
        if distance < 5 and not arrival:
            return
        self.face(name, x)
        self.play(0.1)
        seconds = min(1.1, 0.4 + distance / 600)
        displaced = self._in_the_way(name, x)
        self._step(name, x, seconds)
        self.pose(name, **arrival)
        for other in displaced:
            self._step(other, self.free_spot(other), seconds)
        self.play(seconds)

    def approach(self, name: str, other: str, gap: float) -> None:
        x = self.poses[other].x
        self.walk(name, x - gap if self.poses[name].x < x else x + gap)
        self.face(name, x)

    def go_to(self, name: str, place: Place) -> None:
        self.walk(name, self.spot_at(place))
        self.face(name, self.plan.place_x(place.name))

    def spot_at(self, place: Place) -> float:
        return self.plan.place_x(place.name) - 132

    def reach(self, name: str, place: Place) -> None:
        pose, (x, y) = self.poses[name], resting_point(place)
        self.hand(name, (124 + x) / pose.size, (FURNITURE_Y + y) / pose.size)
        self.pose(name, head=(14.0, 6.0), turn=(1.0, 0.7 if y > -170 else 0.0))

    def open(self, place: Place) -> None:
        parts = furniture(place.name).parts
        hides = place.preposition == "in" or (place.preposition == "under" and parts.get("covers"))
        self.opened = place.name if hides else None

    def lay(self, thing: str, place: Place | None) -> None:
        self.remove(thing)
        place = place or PLAIN_VIEW
        self.plan.place_x(place.name)
        self.things[thing] = (self.room, place)

    def hold(self, name: str, thing: str) -> None:
        self.remove(thing)
        self.pose(name, holding=(*self.poses[name].holding, thing))

    def drop(self, name: str, keep: str | None = None) -> None:
        pose = self.poses[name]
        for thing in (held for held in pose.holding if held != keep):
            self.remove(thing)
            self.dropped[thing] = (self.room, pose.x + pose.side * (112 if pose.fallen else 76) * pose.size)
        self.pose(name, fallen=0.0)

    def remove(self, thing: str) -> None:
        self.dropped.pop(thing, None)
        self.things.pop(thing, None)
        for name, pose in self.poses.items():
            self.pose(name, holding=tuple(held for held in pose.holding if held != thing))

    def close_in(self, *xs: float) -> None:
        """Cut closer, unless that would lose someone whose looking, or not looking, is part of the story."""
        width = max(800.0, max(xs) - min(xs) + 340)
        if (
            not self.onlookers
            and not any(self.poses[name].back for name in self.here)
            and width < self.plan.width * 0.85
        ):
            self.framing = Framing(min((min(xs) + max(xs)) / 2, self.plan.width - width / 2), width)

    def _step(self, name: str, x: float, seconds: float) -> None:
        self.pose(name, x=float(x), stride=self.poses[name].stride + round(seconds * 3.5))

    def _in_the_way(self, name: str, x: float) -> list[str]:
        others = [other for other in self.here if other != name and not self.poses[other].outside]
        return [other for other in others if abs(self.poses[other].x - x) < PERSONAL_SPACE - 25]
