"""The sets and situations that the stories are made from."""

from importlib.resources import files
from typing import TypeVar

import yaml

from t2v_eval.core import Beat, Emotion, Place, Record
from t2v_eval.world.director import Stake


class Set(Record):
    setting: str
    things: dict[str, Stake]
    places: tuple[str, ...]
    chores: tuple[str, ...]

    def place(self, index: int) -> Place:
        name = self.places[index % len(self.places)]
        preposition, _, rest = name.partition(" ")
        if preposition in ("under", "behind"):
            return Place.model_validate({"name": rest, "preposition": preposition})
        return Place(name=name)


class Conversation(Record):
    setting: str
    news: str
    sequel: Beat
    heard: Emotion
    missed: Emotion


class Situation(Record):
    setting: str
    upset: str
    feeling: Emotion
    thing: str | None = None
    gift: str | None = None
    help: str | None = None
    reply: str | None = None


R = TypeVar("R", bound=Record)


def load(name: str, kind: type[R]) -> list[R]:
    text = files("t2v_eval.world.social").joinpath(f"{name}.yaml").read_text(encoding="utf-8")
    return [kind.model_validate(row) for row in yaml.safe_load(text)]
