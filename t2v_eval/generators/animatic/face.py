"""Draws a head: hair, and the seven expressions. The origin is between the eyes."""

from typing import NamedTuple

from t2v_eval.core import Emotion, Look
from t2v_eval.generators.animatic.pen import INK, Pen, mix, points
from t2v_eval.generators.animatic.scene import Pose

SKIN = {"light": "#fbdcc2", "olive": "#e2b784", "brown": "#bd8252", "dark": "#8b5a3a"}
HAIR = {"black": "#26222a", "brown": "#6b4226", "blond": "#efcb68", "red": "#c9542a", "grey": "#cfd0d4"}
THROAT = "#64202a"
TEAR = "#7cc8f7"


class Eyes(NamedTuple):
    """The shape of the eyes and brows in one expression. Pairs are heights at the inner and the outer end."""

    height: float
    pupil: float
    brow: tuple[float, float]
    arch: float
    lid: tuple[float, float] | None = None


EYES: dict[Emotion, Eyes] = {
    "neutral": Eyes(9, 7, (-21, -20), 2),
    "happy": Eyes(9.5, 7.5, (-25, -22), 7),
    "sad": Eyes(11, 7, (-28, -13), -4, lid=(-9, -1)),
    "angry": Eyes(10, 5, (-9, -26), 0, lid=(-1, -12)),
    "fear": Eyes(14.5, 3.4, (-34, -21), -5),
    "disgust": Eyes(5, 4.5, (-10, -17), 4, lid=(-2, -5)),
    "surprise": Eyes(14.5, 5.5, (-30, -26), 12),
}


def draw_hair_behind(pen: Pen, look: Look, facing: int) -> None:
    """Draw the hair that lies behind the head. A ponytail hangs opposite `facing`, which is -1 or 1."""
    hair = HAIR[look.hair_colour]
    if look.hair_style == "long":
        pen.blob(hair, -62, -78, 62, -78, 72, 0, 80, 92, 0, 86, -80, 92, -72, 0)
    elif look.hair_style == "short" and look.gender == "woman":
        pen.blob(hair, -60, -76, 60, -76, 74, 0, 74, 54, 0, 50, -74, 54, -74, 0)
    elif look.hair_style == "ponytail":
        tail = points(36, -66, 84, -72, 98, -10, 84, 66, 62, 24, 66, -26)
        outline: list[float] = []
        for x, y in tail:
            outline += [-facing * x, y]
        pen.blob(hair, *outline)
        pen.oval("pink", -facing * 52, -48, 9)
    elif look.hair_style == "curly":
        curls = [(0, -62), (26, -58), (46, -43), (57, -21)]
        if look.gender == "woman":
            curls += [(60, 4), (57, 28)]
        for x, y in curls:
            for side in (-1, 1):
                pen.oval(hair, side * x, y, 19)


def draw_head(pen: Pen, look: Look, pose: Pose) -> None:
    """Draw the head with the pose's expression, or the back of it if the person is turned away."""
    skin = SKIN[look.skin]
    for side in (-1, 1):
        pen.oval(skin, side * 56, 8, 8, 11)
        if look.gender == "woman":
            pen.oval("gold", side * 59, 23, 3)
    pen.oval(skin, 0, 2, 56, 61)
    if pose.back:
        if look.hair_style != "bald":
            pen.oval(HAIR[look.hair_colour], 0, -8, 58, 57)
        draw_hair_behind(pen, look, pose.side)
        return
    _draw_fringe(pen, look)
    face = pen.at(pose.turn[0] * 13, pose.turn[1] * 8)
    _draw_complexion(face.flat, look, pose.emotion)
    for side in (-1, 1):
        _draw_eye(face, look, pose, side)
    face.curve(mix(skin, INK, 0.5), 2.2, -4 + pose.turn[0] * 3, 16, pose.turn[0] * 7, 21, 4 + pose.turn[0] * 3, 16)
    _draw_mouth(face.at(0, 34), look, pose)


def _draw_fringe(pen: Pen, look: Look) -> None:
    """Draw the hair over the forehead, or a highlight on a bald head."""
    hair = HAIR[look.hair_colour]
    if look.hair_style == "bald":
        pen.curve(mix(SKIN[look.skin], "white", 0.5), 4, -30, -42, -22, -50, -10, -52)
    elif look.hair_style == "curly":
        for x, y in [(-43, -41), (43, -41), (-23, -53), (23, -53), (0, -57)]:
            pen.flat.oval(hair, x, y, 15)
    elif look.hair_style == "short" and look.gender == "man":
        pen.blob(hair, -57, 8, -64, -46, -30, -72, 22, -78, 64, -50, 57, 8, 48, -36, 26, -48, -14, -41, -47, -42)
    else:
        pen.blob(
            hair, -58, 26, -68, -40, -30, -72, 30, -72, 68, -40, 58, 26, 49, -30, 12, -46, 0, -56, -12, -46, -49, -30
        )


def _draw_complexion(pen: Pen, look: Look, emotion: Emotion) -> None:
    """Draw the cheeks' colour and the wrinkles that come with age or with the emotion."""
    skin = SKIN[look.skin]
    crease = mix(skin, INK, 0.35)
    flush = {"angry": ("red", 0.5), "disgust": ("leaf", 0.5), "happy": ("#ff6a70", 0.45), "fear": (TEAR, 0.35)}
    for side in (-1, 1):
        pen.oval(mix(skin, *flush.get(emotion, ("#ff6a70", 0.16))), side * 33, 19, 9, 6)
        if look.age in ("middle-aged", "elderly"):
            pen.curve(crease, 1.4, side * 14, 13, side * 22, 16, side * 29, 13)
        if look.age == "elderly":
            pen.line(crease, 1.4, side * 42, -4, side * 37, 0, side * 42, 4)
            pen.curve(crease, 1.4, side * 14, 21, side * 26, 28, side * 28, 40)
        if emotion == "angry":
            pen.line(INK, 1.6, side * 3, -20, side * 2, -11)
    if emotion == "disgust":
        for y in (3, 8, 13):
            pen.curve(INK, 1.6, -6, y, 0, y - 4, 6, y)


def _draw_eye(pen: Pen, look: Look, pose: Pose, side: int) -> None:
    """Draw one eye and its brow for the pose's emotion and gaze, with any tear or sweat. `side` is -1 or 1."""
    eyes, x = EYES[pose.emotion], side * 22
    pen.flat.oval(INK, x, -0.5, 12.6, eyes.height + 1.8)
    pen.flat.oval("white", x, 0, 11.2, eyes.height)
    gaze_x = x + pose.turn[0] * (11 - eyes.pupil)
    gaze_y = pose.turn[1] * (eyes.height - eyes.pupil)
    pen.flat.oval("#2a1d1c", gaze_x, gaze_y, eyes.pupil)
    pen.flat.oval("white", gaze_x + eyes.pupil * 0.35, gaze_y - eyes.pupil * 0.35, eyes.pupil * 0.3)
    inner, outer = x - side * 13, x + side * 13
    if pose.emotion == "happy":  # raised cheeks
        pen.flat.oval(SKIN[look.skin], x, 11, 13, 5)
    if eyes.lid:
        pen.flat.poly(SKIN[look.skin], inner, eyes.lid[0], outer, eyes.lid[1], outer, -15, inner, -15)
        pen.line(INK, 2.4, inner + side, eyes.lid[0], outer - side, eyes.lid[1])
    if look.gender == "woman":
        corner = eyes.lid[1] if eyes.lid else -5
        pen.line(INK, 2.2, outer - side * 2, corner, outer + side * 4, corner - 4)
    brow = (inner, eyes.brow[0], x, sum(eyes.brow) / 2 - eyes.arch, outer, eyes.brow[1])
    pen.curve(mix(HAIR[look.hair_colour], "#1c1414", 0.7), 3.6 if look.gender == "woman" else 5, *brow)
    if pose.emotion == "sad":
        pen.flat.blob(TEAR, x + side * 7, 6, x + side * 15, 28, x + side * 8, 33, x, 28)
    elif pose.emotion == "fear" and side > 0:
        pen.flat.blob(TEAR, 44, -32, 51, -12, 45, -7, 38, -12)


def _draw_mouth(pen: Pen, look: Look, pose: Pose) -> None:
    """Draw the mouth: open if the person is speaking, and otherwise shaped by the emotion."""
    lips = "#8f2434" if look.gender == "woman" and look.skin != "dark" else "#2f1c1c"
    if pose.mouth > 0.25:
        pen.oval(THROAT, 0, 2, 10, 2 + 7 * pose.mouth)
    elif pose.emotion == "happy":
        pen.blob(THROAT, -28, -12, -22, -8, 0, -5, 22, -8, 28, -12, 19, 14, 0, 19, -19, 14)
        pen.flat.blob("white", -24, -8, 0, -4, 24, -8, 18, 2, 0, 3, -18, 2)
        pen.flat.oval("#ee7480", 0, 12, 10, 4.5)
    elif pose.emotion == "sad":
        pen.curve(lips, 4, -18, 12, -10, -1, 10, -1, 18, 12)
    elif pose.emotion == "angry":
        pen.blob("white", -23, 13, -18, -2, 0, -4, 18, -2, 23, 13, 0, 9)
        pen.curve(INK, 1.5, -19, 6, 0, 1, 19, 6)
        for x in (-10, 0, 10):
            pen.line(INK, 1.5, x, -2, x, 9)
    elif pose.emotion == "fear":
        pen.blob(THROAT, -29, 17, -20, -3, 0, -5, 20, -3, 29, 17, 0, 12)
        pen.flat.blob("white", -19, 2, -14, -3, 14, -3, 19, 2, 0, 3)
    elif pose.emotion == "disgust":
        pen.blob(THROAT, -23, 12, -12, 1, 6, -3, 16, -11, 23, 9, 0, 9)
        pen.flat.poly("white", -8, 1, 6, -3, 15, -6, 17, 1, -8, 4)
        pen.box("#ee7480", -8, 6, 8, 21, 7)
        pen.line("#b94655", 1.5, 0, 8, 0, 15)
    elif pose.emotion == "surprise":
        pen.oval(THROAT, 0, 7, 10, 13)
        pen.flat.oval("#ee7480", 0, 15, 6, 4)
    else:
        pen.line(lips, 3.4, -12, 2, 12, 2)
