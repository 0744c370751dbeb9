"""Draws a whole person in a pose."""

import math

from t2v_eval.core import Look
from t2v_eval.generators.animatic.artwork import draw_thing
from t2v_eval.generators.animatic.face import SKIN, draw_hair_behind, draw_head
from t2v_eval.generators.animatic.pen import INK, Pen, Point, mix
from t2v_eval.generators.animatic.scene import HEAD_Y, Pose

LEGWEAR = "#565d6e"  # nobody's colour, so that "the one in blue" names one person
ARM_LENGTH = 87


def draw_figure(pen: Pen, look: Look, pose: Pose) -> None:
    """Draw a whole person, with anything that they hold, at the pose's position."""
    swing = math.sin(pose.stride * math.pi)
    pen = pen.at(pose.x, pose.y, pose.size)
    _draw_legs(pen, look, swing, pose.turn[0])
    pen = pen.at(0, -abs(swing) * 4)
    head = pen.at(pose.head[0], HEAD_Y + pose.head[1])
    if not pose.back:
        draw_hair_behind(head, look, pose.side)
    else:
        _draw_arms(pen, look, pose)
    pen.tube(SKIN[look.skin], 22, 0, -190, pose.head[0] * 0.7, -215 + pose.head[1])
    _draw_torso(pen, look, pose.back)
    draw_head(head, look, pose)
    if not pose.back:
        _draw_arms(pen, look, pose)


def draw_speech(pen: Pen, pose: Pose) -> None:
    """Draw a speech bubble. It has no words, since they would give the story away."""
    bubble = pen.at(pose.x, pose.y, pose.size).at(pose.side * 82, -352, 0.6 if pose.speech == "whisper" else 1)
    bubble.poly("white", -pose.side * 26, 14, -pose.side * 36, 44, -pose.side * 2, 20)
    bubble.oval("white", 0, 0, 48, 27)
    bubble.flat.poly("white", -pose.side * 26, 14, -pose.side * 33, 38, -pose.side * 4, 20)
    for x in (-19, 0, 19):
        bubble.flat.oval(INK, x, 0, 4.5)


def _draw_legs(pen: Pen, look: Look, swing: float, facing: float) -> None:
    """Draw the legs and shoes, in trousers or a skirt. `swing` is the phase of a step, from -1 to 1."""
    skirt = look.gender == "woman"
    for side in (-1, 1):
        foot = side * (19 - 30 * swing if swing > 0 else 19 - 16 * swing)
        lift = max(0, side * swing) * 7
        pen.tube(SKIN[look.skin] if skirt else LEGWEAR, 17 if skirt else 27, side * 19, -92, foot, -18 - lift)
        pen.oval("#5b4034", foot + side * 3 + facing * 7, -8 - lift, 18, 9)
    if skirt:
        pen.poly(LEGWEAR, -38, -100, 38, -100, 50, -52, -50, -52)


def _draw_torso(pen: Pen, look: Look, back: bool) -> None:
    """Draw the garment on the upper body, with its details unless it is seen from the back."""
    colour, garment = look.colour, look.garment
    seam = mix(colour, "white" if colour == "black" else INK, 0.3)
    half_width = 40 if look.gender == "woman" else 44
    if garment == "hoodie":
        pen.oval(seam, 0, -196, 42, 17)
    pen.box(colour, -half_width, -198, half_width, -52 if garment == "coat" else -86, 20)
    if back:
        return
    if garment in ("jacket", "cardigan"):
        pen.poly("cream", -13, -197, 13, -197, 6, -150, 6, -87, -6, -87, -6, -150)
    if garment in ("jacket", "coat", "shirt"):
        drop = -176 if garment == "shirt" else -156
        for side in (-1, 1):
            pen.poly(mix(colour, "white", 0.2), side * 12, -199, side * 28, -192, side * 18, drop, side * 4, -180)
    if garment in ("shirt", "cardigan", "coat"):
        for y in (-146, -126, -106):
            pen.flat.oval(seam, 13 if garment == "cardigan" else 0, y, 3.2)
    if garment == "sweater":
        pen.curve(seam, 6, -18, -195, 0, -178, 18, -195)
        pen.line(seam, 5, 10 - half_width, -96, half_width - 10, -96)
    if garment == "hoodie":
        pen.flat.poly(seam, -18, -128, 18, -128, 27, -100, -27, -100)
        for x in (-10, 10):
            pen.line("cream", 2.5, x, -190, x, -156)


def _draw_arms(pen: Pen, look: Look, pose: Pose) -> None:
    """Draw both arms and hands, and the pointing finger, phone or things of the hand in use."""
    for side in (-pose.side, pose.side):
        x, y = pose.left if side < 0 else pose.right
        shoulder = (side * 37.0, -178.0)
        pen.tube(look.colour, 21, *shoulder, *_elbow_position(shoulder, (x, y), side), x, y)
        if side == pose.side:
            if pose.pointing:
                pen.tube(SKIN[look.skin], 7, x, y - 3, x + side * 28, y - 4)
            if pose.phone:
                pen.box("black", x - 10, y - 40, x + 10, y + 4, 4)
            for index, thing in enumerate(pose.holding):
                draw_thing(pen.at(x + side * 8, y * (1 - pose.fallen) + 2 - 30 * index, 1 / pose.size), thing)
        pen.oval(SKIN[look.skin], x, y, 12)


def _elbow_position(shoulder: Point, hand: Point, side: int) -> Point:
    """Return the elbow's position. It bends outwards and down, by as much as the arm has length to spare."""
    dx, dy = hand[0] - shoulder[0], hand[1] - shoulder[1]
    reach = max(1.0, math.hypot(dx, dy))
    bend = math.sqrt(max(0.0, ARM_LENGTH**2 - reach**2)) / 2 / reach
    if dy * side * 0.6 - dx < 0:
        bend = -bend
    return shoulder[0] + dx / 2 + dy * bend, shoulder[1] + dy / 2 - dx * bend
