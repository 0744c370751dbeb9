"""SingleScenes: a screenplay cut into scenes, laid out with tabs. Its model-written summaries are not used."""

import re
from collections.abc import Iterator
from pathlib import Path

from t2v_eval.core import Dropped, Source, Story
from t2v_eval.errors import InputError
from t2v_eval.sources.files import fetch, user_files
from t2v_eval.sources.screenplay import HEADING, Line, ScriptScene, selected
from t2v_eval.tables.sheets import read_rows
from t2v_eval.utils.files import slug

_URL = (
    "https://raw.githubusercontent.com/supergeniodelmale/SingleScenes/1eb81e461570d84e86dd82eb1b792ffa77e9e82d/"
    "eternal_sunshine_of_the_spotless_mind.csv"
)
_SHA256 = "da791b61e0b1a8bc4ce164609b140190d7473c84578d80106f3d1772805999f3"
_COLUMN = "scene_script"


def read(path: Path | None) -> Iterator[Story | Dropped]:
    """Yield a story, or the reason for dropping it, for each scene. Without a path, the published file is fetched."""
    files = user_files("singlescenes", path or fetch(_URL, _SHA256), ".csv")
    for file in files:
        prefix = slug(file.stem) if len(files) > 1 else "singlescenes"
        yield from selected(
            [_parse_scene(f"{prefix}-{row}", row, script) for row, script in enumerate(_read_scripts(file))]
        )


def _read_scripts(file: Path) -> list[str]:
    """Return the screenplay text of each row of a CSV file."""
    rows = read_rows(file, lambda cells: _COLUMN in map(str.lower, cells))
    if not rows:
        raise InputError(f"{file} has no {_COLUMN!r} column. Give SingleScenes' CSV file as it is published.")
    if len(rows) == 1:
        raise InputError(f"{file} has a header and no scenes. Download it again.")
    column = [cell.lower() for cell in rows[0].cells].index(_COLUMN)
    return ["".join(row.cells[column : column + 1]) for row in rows[1:]]


def _parse_scene(name: str, row: int, script: str) -> ScriptScene:
    """Split a scene's text into its heading and lines. An indented name in capitals starts a speech."""
    first, _, rest = script.partition("\n")
    heading, body = (first, rest) if HEADING.match(first) else ("", script)
    lines = []
    for block in re.split(r"\n\s*\n", body):
        cue, _, speech = block.strip("\n").partition("\n")
        if cue[:1].isspace() and cue.partition("(")[0].isupper():
            lines.append(Line("cue", cue.strip()))
            parts = filter(None, map(str.strip, re.split(r"(\([^()]*\))", " ".join(speech.split()))))
            lines += [Line("parenthetical" if part.startswith("(") else "dialogue", part) for part in parts]
        elif not cue[:1].isspace():
            lines.append(Line("action", " ".join(block.split())))
    return ScriptScene(name, Source(name="singlescenes", id=str(row)), heading, lines)
