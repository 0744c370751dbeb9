"""Drawn and photographed people whose faces are known."""

import platform
import sys

import numpy as np
import pytest
from PIL import Image
from skimage import data

from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.story import Beat, Character, Look, Source, Story
from t2v_eval.generators import animatic
from t2v_eval.generators.base import ClipRequest, GeneratorOptions
from t2v_eval.video.reader import Video

WOMAN, MAN = "the woman in the red sweater", "the man in the blue sweater"
CASCADE = {"face_detector": "cascade"}
needs_yuface = pytest.mark.skipif(
    sys.version_info >= (3, 12) or sys.platform == "darwin" or platform.machine() not in ("x86_64", "AMD64"),
    reason="yuface has no wheel for this platform",
)


def look(gender, colour, skin="light", hair="brown"):
    style = "long" if gender == "woman" else "short"
    return Look(
        gender=gender, age="young", skin=skin, hair_colour=hair, hair_style=style, garment="sweater", colour=colour
    )


def story(*beats, woman=None):
    cast = (
        Character(name="W", label=WOMAN, look=woman or look("woman", "red")),
        Character(name="M", label=MAN, look=look("man", "blue", "dark", "black")),
    )
    return Story(
        id="s", source=Source(name="test", id="s"), setting="kitchen", cast=cast, beats=beats, present=("W", "M")
    )


WAVE = Beat(action="gesture", actor="M", target="W", manner="wave")


def feels(actor, emotion):
    return Beat(action="express", actor=actor, emotion=emotion)


def draw(path, told):
    """The video, and when each beat plays in it."""
    generator = animatic.create("animatic", GeneratorOptions(settings={"fps": 4}))
    prompt = Prompt(id="s", text="A story.", events=(), story=told)
    clip = generator.make(ClipRequest(prompt, prompt.text, 0, path.parent), path)
    return Video(path), [(beat["start"], beat["end"]) for beat in clip.details["beats"]]


def wanting(actor, emotion="happy", told=None):
    event = Event(text=f"{actor} looks {emotion}", kind="expression", actor=actor, emotion=emotion, cause=0)
    return Prompt(id="s", text="A story.", events=(Event(text="A man waves"), event), story=told)


def portrait():
    """Eileen Collins, smiling: a public-domain photograph. The face is about 95 pixels wide, around (125, 120)."""
    return Image.fromarray(data.astronaut()).crop((100, 0, 350, 330))


def wide_shot(*lefts):
    frame = Image.new("RGB", (1280, 720), (150, 160, 170))
    for left in lefts:
        frame.paste(portrait(), (left, 390))
    return frame


def cat():
    return Image.fromarray(np.asarray(data.chelsea()))


def coffee():
    return Image.fromarray(data.coffee())
