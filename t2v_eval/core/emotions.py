"""The seven emotions, with the valence and visible cues of each."""

from typing import Literal, NamedTuple

Emotion = Literal["happy", "sad", "angry", "fear", "disgust", "surprise", "neutral"]
Valence = Literal["positive", "negative", "neutral"]


class Expression(NamedTuple):
    valence: Valence
    adjective: str
    cues: str


EXPRESSIONS: dict[Emotion, Expression] = {
    "happy": Expression("positive", "happy", "a broad smile and raised cheeks"),
    "sad": Expression("negative", "sad", "a downturned mouth and drooping eyelids"),
    "angry": Expression("negative", "angry", "lowered brows and tight lips"),
    "fear": Expression("negative", "afraid", "wide eyes and tense, stretched lips"),
    "disgust": Expression("negative", "disgusted", "a wrinkled nose and a curled upper lip"),
    "surprise": Expression("neutral", "surprised", "raised eyebrows and an open mouth"),
    "neutral": Expression("neutral", "neutral", "relaxed brows and a level mouth"),
}
