"""The seven emotions. Their valence, cues and English words are in emotions.toml."""

import tomllib
from importlib.resources import files
from typing import Literal, NamedTuple, get_args

Emotion = Literal["happy", "sad", "angry", "fear", "disgust", "surprise", "neutral"]


class Expression(NamedTuple):
    """An emotion's valence, and the English words for it."""

    valence: Literal["positive", "negative", "neutral"]
    adjective: str
    cues: str  # what a camera sees
    names: str  # what people type for it in a table
    verbs: str  # the lemmas of acts that show it
    manner: str  # a pattern for its adjectives and adverbs in prose
    signs: str  # a pattern for words that give it away in a prompt


_DATA = tomllib.loads((files(__package__) / "emotions.toml").read_text(encoding="utf-8"))
EMOTIONS: dict[Emotion, Expression] = {name: Expression(**_DATA[name]) for name in get_args(Emotion)}
