"""Turns a scene into a picture."""

from dataclasses import replace

from PIL import Image, ImageDraw

from t2v_eval.core import Place, Story
from t2v_eval.generators.animatic.artwork import TINTS, Drawing, draw_thing, drawing
from t2v_eval.generators.animatic.backdrop import draw_backdrop, draw_door
from t2v_eval.generators.animatic.figure import draw_figure, draw_speech
from t2v_eval.generators.animatic.pen import Pen
from t2v_eval.generators.animatic.scene import (
    FURNITURE_Y,
    FloorPlan,
    Framing,
    Pose,
    Scene,
    furniture,
    looks,
    resting_point,
)

OVERSAMPLING = 2  # Pillow does not smooth edges


class Camera:
    """Renders scenes to images. It reuses the last backdrop, and the last image while nothing moves."""

    def __init__(self, story: Story, sets: dict[str, FloorPlan], size: tuple[int, int], seed: int) -> None:
        self._looks = looks(story)
        self._sets = sets
        self._size = (size[0] * OVERSAMPLING, size[1] * OVERSAMPLING)
        self._seed = seed
        self._glass = story.opening.glass if story.opening else ()
        self._furniture = {room: _furniture_drawings(plan) for room, plan in sets.items()}
        self._backdrop: tuple[tuple[str, Framing], Image.Image] | None = None
        self._last: tuple[Scene, Image.Image] | None = None

    def shoot(self, scene: Scene) -> Image.Image:
        """Return the scene as an anti-aliased image."""
        if self._last is None or self._last[0] != scene:
            self._last = (scene, self._draw(scene).reduce(OVERSAMPLING))
        return self._last[1]

    def _draw(self, scene: Scene) -> Image.Image:
        """Draw the scene at the oversampled size, from back to front."""
        plan = self._sets[scene.room]
        framing = scene.framing or Framing(plan.width / 2, plan.width)
        if self._backdrop is None or self._backdrop[0] != (scene.room, framing):
            self._backdrop = ((scene.room, framing), Image.new("RGB", self._size))
            draw_backdrop(self._pen_for(self._backdrop[1], framing), scene.room, plan.width, self._seed)
        image = self._backdrop[1].copy()
        pen = self._pen_for(image, framing)
        people = sorted(scene.people.items(), key=lambda person: _drawing_order(person[1]))
        for name, pose in people:
            if pose.outside:
                draw_figure(pen, self._looks[name], pose)
        draw_door(pen, scene.door)
        for name, x in scene.fixtures.items():
            drawing("fixtures", name, "window").draw(pen.at(x, FURNITURE_Y))
            if name == "mirror":
                self._draw_reflection(pen.at(x - 62, FURNITURE_Y - 212, 0.42), scene)
        for name, piece in self._furniture[scene.room].items():
            if name in self._glass:
                _draw_glass_case(pen.at(plan.place_x(name), FURNITURE_Y), name, scene)
            else:
                _draw_furniture(pen.at(plan.place_x(name), FURNITURE_Y), name, piece, scene)
        for name, pose in people:
            if not pose.outside:
                draw_figure(pen, self._looks[name], pose)
        for thing, x in scene.on_floor.items():
            draw_thing(pen.at(x, 2), thing)
        for _, pose in people:
            if pose.speech:
                draw_speech(pen, pose)
        return image

    def _draw_reflection(self, pen: Pen, scene: Scene) -> None:
        """Draw in the mirror the person who stands furthest from the door, where the action is."""
        name = max(scene.people, key=lambda name: scene.people[name].x)
        draw_figure(pen, self._looks[name], replace(scene.people[name], x=0.0, y=0.0))

    def _pen_for(self, image: Image.Image, framing: Framing) -> Pen:
        """Return a pen that maps stage coordinates onto the image, so that the framed part fills it."""
        width, height = self._size
        scale = min(width, height * 16 / 9) / framing.width
        if framing.face_y is None:
            floor = min(height - 30 * scale, height / 2 + 245 * scale)
        else:
            scale = min(width, height) / framing.width
            floor = height / 2 - framing.face_y * scale
        return Pen(ImageDraw.Draw(image), width / 2 - framing.x * scale, floor, scale)


def _drawing_order(pose: Pose) -> tuple[float, bool, float]:
    """Return a sort key that puts nearer people last, then those who walk or raise a hand, to be drawn on top."""
    is_mid_step = pose.stride % 1 > 0
    hand_height = -pose.right[1]
    return pose.y, is_mid_step, hand_height


def _furniture_drawings(plan: FloorPlan) -> dict[str, Drawing]:
    """Return the drawing of each piece of furniture in a room, tinted so that no two look the same."""
    pieces: dict[str, Drawing] = {}
    for name in plan.places:
        choices = [furniture(name), *(replace(furniture(name), tint=tint) for tint in TINTS)]
        pieces[name] = next((choice for choice in choices if choice not in pieces.values()), choices[0])
    return pieces


def _draw_glass_case(pen: Pen, name: str, scene: Scene) -> None:
    """Draw a see-through container with the things that are in it."""
    case = drawing("fixtures", "glass", "glass")
    case.draw(pen)
    for thing, where in scene.things.items():
        if where.name == name:
            draw_thing(pen.at(0, -10), thing)
    case.draw(pen, "front")


def _draw_furniture(pen: Pen, name: str, piece: Drawing, scene: Scene) -> None:
    """Draw a piece of furniture, open or shut, with those things behind, in, under and on it that can be seen."""
    opened = scene.opened == name

    def draw_things(preposition: str) -> None:
        place = Place.model_validate({"name": name, "preposition": preposition})
        things_here = [thing for thing, where in scene.things.items() if where == place]
        x, y = resting_point(place)
        for index, thing in enumerate(things_here):
            draw_thing(pen.at(x + 48 * (index - (len(things_here) - 1) / 2), y), thing)

    draw_things("behind")
    piece.draw(pen)
    if opened:
        piece.draw(pen, "open")
    if opened or "open" not in piece.parts:
        draw_things("in")
    piece.draw(pen, "front")
    if not opened:
        piece.draw(pen, "shut")
    if opened or not piece.parts.get("covers"):
        draw_things("under")
    draw_things("on")
