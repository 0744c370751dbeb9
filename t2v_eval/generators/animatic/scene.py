"""The state of the picture at one moment, and interpolation between two such states.

Units are about half a centimetre. People walk along y = 0, and y grows downwards.
"""

from dataclasses import dataclass, field, fields, is_dataclass, replace
from itertools import cycle
from typing import Any, TypeVar, get_args

from t2v_eval.core import Emotion, Look, Place, Story
from t2v_eval.generators.animatic.artwork import Drawing, drawing
from t2v_eval.generators.animatic.pen import Point

WALL_Y = -70.0
FURNITURE_Y = -28.0
DOOR_X = 110.0
HEAD_Y = -256.0
LEFT_AT_REST: Point = (-57.0, -98.0)
RIGHT_AT_REST: Point = (57.0, -98.0)


@dataclass(frozen=True)
class Pose:
    """A person's position, posture and face. Hands and head are placed from the feet, before `size` is applied."""

    x: float = 0.0
    y: float = 0.0
    size: float = 1.0
    left: Point = LEFT_AT_REST
    right: Point = RIGHT_AT_REST
    head: Point = (0.0, 0.0)
    turn: Point = (0.0, 0.0)  # where the face points, from -1 to 1 each way
    mouth: float = 0.0  # how far speech opens it
    stride: float = 0.0  # counts steps; the feet are together at whole numbers
    emotion: Emotion = "neutral"
    back: bool = False
    outside: bool = False  # behind the door
    speech: str | None = None
    phone: bool = False
    pointing: bool = False
    holding: tuple[str, ...] = ()
    fallen: float = 0.0  # how far what was held has dropped towards the floor
    side: int = 1  # the hand in use: -1 is on the left of the picture


@dataclass(frozen=True)
class Framing:
    """The part of the room that the camera shows: its centre `x` and its width."""

    x: float
    width: float
    face_y: float | None = None  # set in a close-up; otherwise the feet are in view


@dataclass(frozen=True)
class Scene:
    """Everything that is on screen at one moment."""

    room: str
    framing: Framing | None = None  # None is the whole room
    people: dict[str, Pose] = field(default_factory=dict)
    things: dict[str, Place] = field(default_factory=dict)
    on_floor: dict[str, float] = field(default_factory=dict)  # the x of each dropped thing
    opened: str | None = None  # the name of the container that stands open
    door: float = 0.0
    fixtures: dict[str, float] = field(default_factory=dict)  # the x of each mirror, screen or the like


@dataclass
class FloorPlan:
    """The floor plan of a room: the door, a spot for each person, then the furniture with room to stand between."""

    people: list[str] = field(default_factory=list)
    places: list[str] = field(default_factory=list)

    def home_x(self, name: str) -> float:
        """Return the x of a person's spot, adding them if new. The first stands furthest in, so nobody need pass."""
        rank = _index_or_append(self.people, name)
        if not self.places:
            return 200 + (self.width - 200) * (len(self.people) - rank) / (len(self.people) + 1)
        return self._margin + 135 + 150 * (len(self.people) - rank)

    def place_x(self, name: str) -> float:
        """Return the x of a piece of furniture, adding it to the plan if it is new."""
        return self._margin + 315 + 150 * len(self.people) + 265 * _index_or_append(self.places, name)

    @property
    def width(self) -> float:
        return self._occupied_width + 2 * self._margin

    @property
    def _occupied_width(self) -> float:
        return 200.0 + (150 if self.places else 225) * len(self.people) + 265 * len(self.places)

    @property
    def _margin(self) -> float:
        """The space on each side that pads a small room to the least width."""
        return max(0.0, 840 - self._occupied_width) / 2


def _index_or_append(names: list[str], name: str) -> int:
    if name not in names:
        names.append(name)
    return names.index(name)


T = TypeVar("T")


def interpolate(before: T, after: T, share: float) -> T:
    """Interpolate from `before` to `after`: floats linearly, while everything else takes its value in `after`."""
    value: Any = after
    if before == after:
        return after
    if isinstance(before, float | int) and isinstance(after, float):
        value = before + (after - before) * share
    elif isinstance(before, tuple) and isinstance(after, tuple) and len(before) == len(after):
        value = tuple(interpolate(a, b, share) for a, b in zip(before, after, strict=True))
    elif isinstance(before, dict) and isinstance(after, dict):
        value = {key: interpolate(before.get(key, entry), entry, share) for key, entry in after.items()}
    elif is_dataclass(before) and isinstance(after, Scene | Pose):
        names = [part.name for part in fields(after)]
        value = replace(
            after, **{name: interpolate(getattr(before, name), getattr(after, name), share) for name in names}
        )
    interpolated: T = value
    return interpolated


PLAIN_VIEW = Place(name="display stand", preposition="on")  # holds what a story gives no place


def furniture(name: str) -> Drawing:
    """Return the drawing of a piece of furniture. One that has none looks like a generic container."""
    return drawing("furniture", name, "container")


def resting_point(place: Place) -> Point:
    """Return where a thing rests on, in, under or behind a piece of furniture, relative to its base."""
    parts = furniture(place.name).parts
    top = -float(parts["top"])
    if place.preposition == "under":
        return 0.0, 6.0
    if place.preposition == "behind":
        return -30.0, min(-20.0, top + 50)
    if place.preposition == "in":
        return 0.0, -float(parts.get("inside", -top))
    return 0.0, top


def looks(story: Story) -> dict[str, Look]:
    """Return the appearance of everyone in the story, making one up, in an unused colour, where the cast gives none."""
    look_by_name = {person.name: person.look for person in story.cast if person.look}
    genders = {person.name: person.gender for person in story.cast}
    choices = {name: get_args(field.annotation) for name, field in Look.model_fields.items()}
    worn = {look.colour for look in look_by_name.values()}
    colours = cycle([colour for colour in choices["colour"] if colour not in worn] or choices["colour"])
    named = [*genders, *story.present]
    for beat in story.beats:
        named += [name for name in (beat.actor, beat.target) if name]
    for index, name in enumerate(dict.fromkeys(named)):
        if name not in look_by_name:
            look = {part: options[index % len(options)] for part, options in choices.items()}
            look |= {"gender": genders.get(name) or look["gender"], "age": "young", "colour": next(colours)}
            look_by_name[name] = Look.model_validate(look)
    return look_by_name
