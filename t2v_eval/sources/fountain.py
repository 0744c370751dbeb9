"""Screenplays in the Fountain format: one story for each scene."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fountain import FountainElement, FountainParser

from t2v_eval.core import Dropped, Source, Story
from t2v_eval.sources.files import user_files
from t2v_eval.sources.screenplay import Line, ScriptScene, stories
from t2v_eval.utils.files import slug
from t2v_eval.utils.text import read_text


def read(path: Path | None) -> Iterator[Story | Dropped]:
    """Yield a story, or the reason for dropping it, for each scene of the Fountain files at `path`."""
    for file in user_files("fountain", path, ".fountain", ".spmd"):
        if scenes := _scenes(file):
            yield from stories(scenes)
        else:
            yield Dropped(id=slug(file.stem), reason="the file has no scene")


def _scenes(file: Path) -> list[ScriptScene]:
    """Parse a Fountain file into scenes. Lines before the first heading make a scene too."""
    text = re.sub(r"(?im)^I\./E\.", "I/E.", read_text(file))  # the parser lacks this spelling
    scenes: list[ScriptScene] = []
    for element in _in_order(FountainParser().parse(text).elements):
        line = _line(element)
        is_heading = element.type.name == "SCENE_HEADING"
        if is_heading or (line and not scenes):
            source = Source(name="fountain", id=f"{file.stem}/{len(scenes)}")
            scenes.append(
                ScriptScene(f"{slug(file.stem)}-{len(scenes)}", source, element.text if is_heading else "", [])
            )
        if line:
            scenes[-1].lines.append(line)
    return scenes


def _in_order(elements: Iterable[FountainElement]) -> Iterator[FountainElement]:
    """Yield the elements in reading order, with dual dialogue flattened into one speech after the other."""
    for element in elements:
        yield element
        if element.type.name != "DUAL_DIALOGUE":
            continue
        for side in ("left", "right"):
            for part in ("character", "dialogue"):
                value = (element.metadata or {}).get(f"{side}_{part}")
                members = value if isinstance(value, list) else [value]
                yield from (member for member in members if isinstance(member, FountainElement))


def _line(element: FountainElement) -> Line | None:
    """Convert a Fountain element to a script line, or return None for any other, such as a heading or a note."""
    match element.type.name:
        case "ACTION":
            return Line("action", element.text)
        case "CHARACTER":
            return Line("cue", f"{element.text} ({(element.metadata or {}).get('extension', '')})")
        case "PARENTHETICAL":
            return Line("parenthetical", element.text)
        case "DIALOGUE" | "LYRICS":
            return Line("dialogue", element.text)
    return None
