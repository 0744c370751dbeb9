"""Finds the drawing for a noun in the files under art/, whose notation is described in docs/animatic.md."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from t2v_eval.generators.animatic.pen import INK, Pen, hex_colour, mix

TINTS = ("#e2725b", "#4f9fb8", "#e9b44c", "#7fae62", "#a481c4", "#d985a6")
COLOUR_WORDS = (
    "red",
    "blue",
    "green",
    "yellow",
    "purple",
    "orange",
    "pink",
    "white",
    "black",
    "brown",
    "grey",
    "gold",
    "silver",
)
THING_SCALE = 1.25


@dataclass(frozen=True)
class Drawing:
    """A piece of art: its shapes and measurements by part, and the colour that stands for "tint" in them."""

    parts: dict[str, Any]
    tint: str

    def draw(self, pen: Pen, part: str = "shapes") -> None:
        """Draw the shapes of one part. A shape whose kind starts with ~ has no outline."""
        shades = {"tint": self.tint, "shade": mix(self.tint, INK, 0.25), "pale": mix(self.tint, "white", 0.4)}
        for kind, colour, numbers in _parse_shapes(self.parts.get(part, "")):
            tool = pen.flat if kind.startswith("~") else pen
            getattr(tool, kind.lstrip("~"))(shades.get(colour, colour), *numbers)


@cache
def find(catalogue: str, name: str, fallback: str | None = None) -> Drawing | None:
    """Return the drawing for a thing's name from art/CATALOGUE.yaml, or None if there is none.

    The head noun is tried first ("box" in "red shoe box of toys"), then any other word, then `fallback`.
    """
    nouns = _catalogue(catalogue)
    phrases = re.split(r" (?:of|with|for|in|on|by|from|near) ", name.lower().replace("_", " "))
    if fallback and phrases[0].split()[-1:] in (["bowl"], ["stack"], ["slice"], ["piece"], ["roll"]):
        phrases.reverse()  # a bowl of popcorn looks like popcorn
    for phrase in [*phrases, fallback or ""]:
        for noun in _candidate_nouns(phrase):
            if noun not in nouns:
                continue
            parts, tint = nouns[noun]
            stated_colours = [word for word in re.findall(r"[a-z]+", phrases[0])[:-1] if word in COLOUR_WORDS]
            if stated_colours:
                tint = stated_colours[0]
            elif not tint:
                tint = TINTS[zlib.crc32(name.encode()) % len(TINTS)]
            return Drawing(parts, hex_colour(tint))
    return None


def _candidate_nouns(phrase: str) -> Iterator[str]:
    """Yield catalogue keys to try, from the phrase's last word back: pairs before single words, in either number."""
    words = re.findall(r"[a-z]+", phrase)
    for end in range(len(words), 0, -1):
        for start in (max(0, end - 2), end - 1):
            noun = "-".join(words[start:end])
            yield from (noun, noun.removesuffix("s"), noun.removesuffix("es"), re.sub("ies$", "y", noun), noun + "s")


def drawing(catalogue: str, name: str, fallback: str) -> Drawing:
    """Return the drawing for a name, or else that of `fallback`, which must be in the catalogue."""
    match = find(catalogue, name, fallback)
    assert match, f"art/{catalogue}.yaml lacks {fallback!r}"
    return match


def draw_thing(pen: Pen, name: str) -> None:
    """Draw a portable thing at the pen's origin. One that has no drawing looks like a parcel."""
    drawing("things", name, "parcel").draw(pen.at(0, 0, THING_SCALE))


@cache
def _catalogue(name: str) -> dict[str, tuple[dict[str, Any], str]]:
    """Read art/NAME.yaml into a mapping from each noun to its parts and its default tint."""
    text = files(__package__).joinpath("art", f"{name}.yaml").read_text(encoding="utf-8")
    nouns = {}
    for heading, entry in yaml.safe_load(text).items():
        for word in heading.split():
            noun, _, tint = word.partition("=")
            nouns[noun] = (entry if isinstance(entry, dict) else {"shapes": entry}, tint)
    return nouns


@cache
def _parse_shapes(text: str) -> list[tuple[str, str, tuple[float, ...]]]:
    """Parse text of the form "KIND COLOUR NUMBER...; ..." into a tuple for each shape."""
    shapes = [shape.split() for shape in text.split(";") if shape.strip()]
    return [(kind, colour, tuple(map(float, numbers))) for kind, colour, *numbers in shapes]
