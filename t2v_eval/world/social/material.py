"""The settings and situations that social stories are made from, and helpers for the long and the short suite."""

import re
from collections.abc import Iterable
from importlib.resources import files
from itertools import chain, zip_longest
from typing import TypeVar

from t2v_eval.core import Beat, Emotion, Place, Record, Story, Twin
from t2v_eval.tables.yaml_loader import load_yaml
from t2v_eval.world.director import Stake

# The tag of the family whose ids say "false-belief". As a tag, that word means one twin of any pair.
MOVED_OBJECT = "moved-object"
Unit = tuple[Story, ...]  # a story alone, or a pair of twins
R = TypeVar("R", bound=Record)
_TOLD_OR_JUDGED = re.compile(r"\[([^]|]*)\|?([^]]*)\]")


class Set(Record):
    """A film set: a setting with its objects, the places to put them, and chores to do there."""

    setting: str
    things: dict[str, Stake]
    places: tuple[str, ...]
    chores: tuple[str, ...]

    def place(self, index: int) -> Place:
        """Return the place at this index, wrapping round. A leading "under" or "behind" becomes its preposition."""
        name = self.places[index % len(self.places)]
        preposition, _, rest = name.partition(" ")
        if preposition in ("under", "behind"):
            return Place.model_validate({"name": rest, "preposition": preposition})
        return Place(name=name)


class NewsScene(Record):
    """A piece of news that a person hears or misses, what follows, and the emotion that they show in each case."""

    setting: str
    news: str
    sequel: Beat
    heard: Emotion
    missed: Emotion
    also: tuple[Emotion, ...] = ()  # as natural as `missed`


class Situation(Record):
    """Something that upsets a person, the feeling that it causes, and how another person may respond."""

    setting: str
    upset: str
    feeling: Emotion
    also: tuple[Emotion, ...] = ()
    thing: str | None = None
    gift: str | None = None
    help: str | None = None
    reply: str | None = None


def load(name: str, kind: type[R]) -> list[R]:
    """Read this package's file `<name>.yaml` as a list of records of the class `kind`."""
    text = files("t2v_eval.world.social").joinpath(f"{name}.yaml").read_text(encoding="utf-8")
    return [kind.model_validate(row) for row in load_yaml(text, typed=True).only_document()]


def twins(pair: str) -> list[tuple[str, Twin]]:
    """Return the story id and the `Twin` of a pair's false-belief story, and then of its true-belief story."""
    return [
        (f"{pair}-{twin.belief}", twin) for twin in (Twin(pair=pair, belief="false"), Twin(pair=pair, belief="true"))
    ]


def in_turn(*families: Iterable[Unit]) -> list[Story]:
    """Interleave the families' stories, keeping twins together, so that the first few (`--limit`) are a fair sample."""
    return [story for unit in chain.from_iterable(zip_longest(*families, fillvalue=())) for story in unit]


def with_gists(story: Story) -> Story:
    """Split each beat's bracketed text into `text`, for the prompt, and `gist`, for the judge.

    `[words]` are told and not judged, and `[told|judged]` gives both wordings.
    """
    beats = []
    for beat in story.beats:
        if beat.text and "[" in beat.text:
            told, judged = _TOLD_OR_JUDGED.sub(r"\1", beat.text), _TOLD_OR_JUDGED.sub(r"\2", beat.text)
            beat = beat.model_copy(update={"text": told, "gist": judged})
        beats.append(beat)
    return story.model_copy(update={"beats": tuple(beats)})
