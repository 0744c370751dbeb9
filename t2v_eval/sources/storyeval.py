"""StoryEval's prompts, which come with their events, and its rule for naming videos."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, ValidationError

from t2v_eval.core import Event, Prompt, Record, Source
from t2v_eval.errors import InputError
from t2v_eval.sources.files import fetch, read_json

_COMMIT = "d095e635d82f199092bede61cd12d944f768c642"
_URL = f"https://raw.githubusercontent.com/ypwang61/StoryEval/{_COMMIT}/prompts/all_prompts.json"
_SHA256 = "57d99d4172182d63797cf95f65736abb8d58c53a6eff2083c58bcf9a59d715e4"
_NAME_LENGTH = 198

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _StoryEvalRecord(Record):
    prompt: _Text
    event_list: list[_Text] = Field(min_length=1)
    classes: tuple[str, ...] = Field((), alias="class")


def file_stem(prompt: str) -> str:
    """Return the name that StoryEval gives a prompt's video, without `.mp4`."""
    return "_".join(re.sub(r"[^\w\s]", "", prompt).split())[:_NAME_LENGTH]


def read(path: Path | None = None) -> Iterator[Prompt]:
    """Yield the prompts in `all_prompts.json`, a folder or clone that holds it, or a result file."""
    path = path or fetch(_URL, _SHA256)
    if path.is_dir():
        path = (path / "prompts" if (path / "prompts").is_dir() else path) / "all_prompts.json"
    entries = read_json(path)
    if not isinstance(entries, dict):
        raise InputError(f"{path} is not StoryEval's all_prompts.json, which is an object keyed by file name.")
    for name, fields in entries.items():
        try:
            entry = _StoryEvalRecord.model_validate(fields)
        except ValidationError:
            raise InputError(f"{path}, entry {name!r}: it needs a 'prompt' and an 'event_list' of text.") from None
        stem = name.removesuffix(".mp4")
        yield Prompt(
            id=stem,
            text=entry.prompt,
            events=tuple(Event(text=text) for text in entry.event_list),
            source=Source(name="storyeval", id=stem),
            tags=entry.classes,
        )
