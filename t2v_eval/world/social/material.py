"""The sets and situations that the stories are made from, and what the two tiers share in making them."""

import re
from collections.abc import Iterable
from importlib.resources import files
from itertools import chain, zip_longest
from typing import TypeVar

import yaml

from t2v_eval.core import Beat, Emotion, Place, Record, Story, Twin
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


class NewsScene(Record):
    setting: str
    news: str
    sequel: Beat
    heard: Emotion
    missed: Emotion
    also: tuple[Emotion, ...] = ()  # as natural as `missed`


class Situation(Record):
    setting: str
    upset: str
    feeling: Emotion
    also: tuple[Emotion, ...] = ()
    thing: str | None = None
    gift: str | None = None
    help: str | None = None
    reply: str | None = None


MOVED_OBJECT = "moved-object"  # the tag of the family whose ids say false-belief, which as a tag means one twin
Unit = tuple[Story, ...]  # a story alone, or a pair of twins
R = TypeVar("R", bound=Record)
_ONLY_TOLD = re.compile(r"\[([^]|]*)\|?([^]]*)\]")


def load(name: str, kind: type[R]) -> list[R]:
    text = files("t2v_eval.world.social").joinpath(f"{name}.yaml").read_text(encoding="utf-8")
    return [kind.model_validate(row) for row in yaml.safe_load(text)]


def twins(pair: str) -> list[tuple[str, Twin]]:
    """The ids and roles of a pair's stories."""
    return [(f"{pair}-{one.belief}", one) for one in (Twin(pair=pair, belief="false"), Twin(pair=pair, belief="true"))]


def in_turn(*families: Iterable[Unit]) -> list[Story]:
    """The families in turn, so that the first few stories, as `--limit` takes them, are a fair sample."""
    return [story for unit in chain.from_iterable(zip_longest(*families, fillvalue=())) for story in unit]


def with_gists(story: Story) -> Story:
    """Read the brackets in the beats' texts: `[words]` are told and not judged, and `[told|judged]` gives both."""
    beats = [
        beat.model_copy(update={"text": _ONLY_TOLD.sub(r"\1", beat.text), "gist": _ONLY_TOLD.sub(r"\2", beat.text)})
        if beat.text and "[" in beat.text
        else beat
        for beat in story.beats
    ]
    return story.model_copy(update={"beats": tuple(beats)})
