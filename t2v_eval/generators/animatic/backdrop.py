"""Draws the backdrop: walls, floors, gardens and the door."""

import random

from t2v_eval.generators.animatic.artwork import drawing
from t2v_eval.generators.animatic.pen import INK, Pen, mix
from t2v_eval.generators.animatic.scene import DOOR_X, WALL_Y

WALLS = ("#f6e7cf", "#dcebe2", "#dde7f3", "#f5e0dc", "#e9e3f1", "#f3eecb")
FLOORS = ("#d9b68b", "#c9a37c", "#e0c9a6", "#c8b8a6")
FAR = 6000  # beyond the edge of any frame


def draw_backdrop(pen: Pen, room: str, width: float, seed: int) -> None:
    """Draw a room or an outdoor setting with its decorations and doorway. The seed picks the colours and layout."""
    rng = random.Random(f"{seed} {room}")
    decor = drawing("rooms", room, "room")
    wall, flat = rng.choice(WALLS), pen.flat
    if ground := decor.parts.get("ground"):
        _draw_outdoors(flat, ground, wall, width, rng)
    else:
        _draw_indoors(flat, wall, width, rng)
    x = 350 + rng.uniform(0, 50)
    parts = rng.sample(["first", "second"], 2)
    while x < width:
        decor.draw(pen.at(x, WALL_Y), parts[0])
        parts.reverse()
        x += rng.uniform(290, 340)
    door = pen.at(DOOR_X, WALL_Y)
    door.box("white", -84, -322, 84, 0, 3)
    door.box("#5f5566", -73, -311, 73, 0)


def draw_door(pen: Pen, opened: float) -> None:
    """Draw the door's leaf. `opened` runs from 0 (shut) to 1."""
    door, edge, skew = pen.at(DOOR_X, WALL_Y), 73 - 128 * opened, 14 * opened
    door.poly("#b9784a", -73, -311, edge, -311 - skew, edge, skew, -73, 0)
    left, right = -73 + (edge + 73) * 0.17, -73 + (edge + 73) * 0.78
    for top, bottom in ((-285, -175), (-135, -28)):
        door.flat.box("#a5673d", left, top, right, bottom, 4)
    door.oval("gold", -73 + (edge + 73) * 0.88, -152, 6)


def _draw_indoors(pen: Pen, wall: str, width: float, rng: random.Random) -> None:
    """Draw a wall, sometimes striped, with a wooden floor and a rug."""
    floor = rng.choice(FLOORS)
    pen.box(wall, -FAR, -FAR, FAR, WALL_Y)
    if rng.random() < 0.5:
        for x in range(-400, int(width) + 400, 70):
            pen.box(mix(wall, "white", 0.35), x, -FAR, x + 30, WALL_Y)
    pen.box(mix(wall, INK, 0.08), -FAR, -180, FAR, WALL_Y)
    pen.box("white", -FAR, -185, FAR, -178)
    pen.box("white", -FAR, WALL_Y - 14, FAR, WALL_Y)
    pen.box(floor, -FAR, WALL_Y, FAR, FAR)
    for y in (-48, -20, 14, 56, 108, 170):
        pen.box(mix(floor, INK, 0.1), -FAR, y, FAR, y + 1.5)
    pen.oval(mix(rng.choice(WALLS), INK, 0.1), width / 2 + 60, 0, width * 0.36, 34)


def _draw_outdoors(pen: Pen, ground: str, wall: str, width: float, rng: random.Random) -> None:
    """Draw sky, clouds, hills and ground, with the side of a house around the door."""
    pen.box("#c4e6f8", -FAR, -FAR, FAR, WALL_Y)
    for x in range(0, int(width) + 400, 330):
        cloud = pen.at(x + rng.uniform(0, 150), rng.uniform(-520, -370))
        cloud.box("white", -60, -10, 60, 20, 15)
        cloud.oval("white", -5, -12, 32, 24)
        pen.oval("#b4dba0", x + rng.uniform(0, 100), WALL_Y, 280, rng.uniform(70, 130))
    pen.box(ground, -FAR, WALL_Y, FAR, FAR)
    pen.box(wall, -FAR, -400, 225, WALL_Y)
    pen.poly("#c9705a", -FAR, -400, 255, -400, 150, -520, -FAR, -520)
