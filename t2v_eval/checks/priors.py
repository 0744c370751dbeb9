"""A small judge likes some words and some places in a list whatever it is shown. A blank picture reveals how much."""

from weakref import WeakKeyDictionary

from PIL import Image

from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.video.frame import Frame

Answers = list[tuple[float, ...]]

_MEASURED = "SmolVLM2-500M"  # see docs/accuracy.md
_BLANK = Frame(Image.new("RGB", (512, 288), "grey"))
_KEPT: WeakKeyDictionary[Judge, dict[tuple[Choice, ...], Answers]] = WeakKeyDictionary()


def is_known_to_lean(judge: Judge) -> bool:
    return judge.kind == "local" and _MEASURED in judge.name


def on_a_blank(judge: Judge, choices: tuple[Choice, ...]) -> Answers:
    kept = _KEPT.setdefault(judge, {})
    if choices not in kept:
        kept[choices] = judge.choose([_BLANK], choices, Transcript())
    return kept[choices]
