"""A judge's answers about a blank picture, which show its liking for certain words and places in a list."""

from weakref import WeakKeyDictionary

from PIL import Image

from t2v_eval.judges.base import Choice, Judge, Transcript
from t2v_eval.video.frame import Frame

Answers = list[tuple[float, ...]]

_BLANK = Frame(Image.new("RGB", (512, 288), "grey"))
_MOST_KEPT = 256  # a training loop meets new stories without end
_KEPT: WeakKeyDictionary[Judge, dict[tuple[Choice, ...], Answers]] = WeakKeyDictionary()


def on_a_blank(judge: Judge, choices: tuple[Choice, ...]) -> Answers:
    kept = _KEPT.setdefault(judge, {})
    if (answers := kept.get(choices)) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        kept[choices] = answers = judge.choose([_BLANK], choices, Transcript())
    return answers
