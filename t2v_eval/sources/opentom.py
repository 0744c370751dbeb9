"""OpenToM, in its keyed and its flat layout: a mover, an object, and an observer who sees the move or does not."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, Field, StringConstraints, ValidationError

from t2v_eval.core import Dropped, Record, Story
from t2v_eval.errors import InputError
from t2v_eval.sources import opentom_places as places
from t2v_eval.sources.files import fetch, read_json
from t2v_eval.sources.opentom_stories import Plot, stories

_URL = "https://raw.githubusercontent.com/seacowx/OpenToM/3f22b66276b2d7ca5fe573c28c79cc0d077aafc5/data/opentom_data"
_STORIES, _ATTITUDES = "meta_data.json", "attitude.json"
_SHA256 = {
    _STORIES: "db3a568059c665fcf924f67af00d77bcce8a6a587b034fa0476b954a66e259c8",
    _ATTITUDES: "8c1d0cdd68d60ea6534700ae3d67436fb9a5b6c9cfab84c0d70185c9222e4047",
}
_PATH_HINT = f"Give OpenToM's opentom_data folder, its {_STORIES}, or a flat file such as opentom.json."

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Roles(Record):
    """An entry's `plot_info`. `eoi`, OpenToM's "entity of interest", is the thing that is moved."""

    mover: _Text
    observer: _Text = Field(validation_alias=AliasChoices("observer", "affected_char"))
    eoi: _Text
    original_place: _Text
    move_to_place: _Text


class _Preferences(Record):
    observer: str = Field(default="", validation_alias=AliasChoices("observer", "ac"))


class _OpenTomRecord(Record):
    plot: str
    plot_info: _Roles
    observed: bool
    preferences: _Preferences = _Preferences()
    personality: str = ""
    narrative: str = ""


def read(path: Path | None) -> Iterator[Story | Dropped]:
    """Yield the stories of each OpenToM entry, or the reason for dropping it. Without `path`, download OpenToM."""
    if path is None:
        path, attitudes = (fetch(f"{_URL}/{name}", sha256) for name, sha256 in _SHA256.items())
    else:
        path = _stories_file(path)
        attitudes = path.with_name(_ATTITUDES)
    data = read_json(path)
    if not data or not isinstance(data, dict | list):
        raise InputError(f"{path} holds no stories. {_PATH_HINT}")
    entries = _keyed_entries(data, path, attitudes) if isinstance(data, dict) else _flat_entries(data, path)
    for story_id, entry, attitude in entries:
        if attitude in ("positive", "neutral", "negative"):
            yield from stories(_plot(story_id, entry, attitude))
        else:
            yield Dropped(id=f"opentom-{story_id}", reason="it has no attitude label")


def _stories_file(path: Path) -> Path:
    """Return the path itself, or OpenToM's file of stories if the path is a folder or a clone."""
    if not path.is_dir():
        return path
    for name in (_STORIES, f"opentom_data/{_STORIES}", f"data/opentom_data/{_STORIES}", "opentom.json"):
        if (path / name).is_file():
            return path / name
    raise InputError(f"{path} has no {_STORIES}. {_PATH_HINT}")


def _keyed_entries(data: dict[str, Any], path: Path, labels: Path) -> Iterator[tuple[str, _OpenTomRecord, str | None]]:
    """Yield the id, entry and attitude of each story in a file keyed by id. The attitudes are in the file `labels`."""
    entries = {story_id: _validate_entry(row, f"{path}, story {story_id}") for story_id, row in data.items()}
    if not labels.is_file():
        raise InputError(f"{labels} is missing. The faces come from it, so keep it beside {path.name}.")
    attitudes = read_json(labels)
    if not isinstance(attitudes, dict):
        raise InputError(f"{labels} does not map story ids to questions. Use OpenToM's own {_ATTITUDES}.")
    for story_id, entry in entries.items():
        questions = attitudes.get(story_id)
        yield story_id, entry, _attitude(questions[0]) if questions and isinstance(questions, list) else None


def _flat_entries(rows: list[Any], path: Path) -> Iterator[tuple[str, _OpenTomRecord, str | None]]:
    """Yield the id, entry and attitude of each story in a file of one question a row.

    The id is its first row's number.
    """
    stories: dict[tuple[str, str], tuple[str, _OpenTomRecord, str | None]] = {}
    for number, row in enumerate(rows):
        entry = _validate_entry(row, f"{path}, row {number}")
        key = entry.plot, entry.narrative
        story_id, _, attitude = stories.get(key, (str(number), entry, None))
        stories[key] = story_id, entry, attitude or _attitude(row.get("question"))
    yield from stories.values()


def _attitude(question: Any) -> str | None:
    """Return the answer of an attitude question, or None for any other question."""
    if isinstance(question, dict) and places.tidy(str(question.get("type"))) == "attitude":
        return places.tidy(str(question.get("answer")))
    return None


def _validate_entry(row: Any, where: str) -> _OpenTomRecord:
    try:
        return _OpenTomRecord.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the entry"
        raise InputError(f"{where}: {field}: {first['msg'].lower()}. {_PATH_HINT}") from None


def _plot(story_id: str, entry: _OpenTomRecord, attitude: str) -> Plot:
    """Reduce an OpenToM entry to the facts that staging needs, with its places fitted to one set."""
    roles = entry.plot_info
    text = " ".join(entry.plot.split())
    first_room = re.search(r"(?:^|\. )\S+ (?:entered|is in) the (\w[^.]*)", text)
    left = re.search(r" exited the ([^.]*)\.(?: \S+ entered the ([^.]*)\.)?", text)
    room = places.setting(first_room[1] if first_room else "")
    start = places.origin(roles.original_place, room)
    end = places.destination(roles.move_to_place, start, room)
    if end and end.name.endswith(f" {start.name}"):  # "the box" could mean the storage box as well
        start = start.model_copy(update={"name": f"small {start.name}"})
    liking = re.search(r" (likes|hates) ", entry.preferences.observer)
    return Plot(
        id=story_id,
        mover=roles.mover,
        observer=roles.observer,
        thing=places.tidy(roles.eoi),
        room=room,
        start=start,
        end=end,
        vague=places.is_vague(roles.move_to_place),
        exits=bool(left),
        returns=bool(left and left[1] == left[2]),
        observed=entry.observed,  # trusted over the plot, whose wording contradicts it in places
        likes=liking[1] == "likes" if liking else None,
        attitude=attitude,
        meant_well=" considerate" in entry.personality,
    )
