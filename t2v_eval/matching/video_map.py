"""Reads the user's table of which video belongs to which story."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.names import to_nfc
from t2v_eval.suites.user_suite import FILE_HEADINGS, ID_HEADINGS
from t2v_eval.tables import cells
from t2v_eval.tables.columns import Columns, plain
from t2v_eval.tables.table import read_table
from t2v_eval.utils import log
from t2v_eval.utils.files import readable

_COLUMNS = Columns(
    "videos",
    {"id": (*ID_HEADINGS, "story", "prompt"), "key": (), "file": FILE_HEADINGS, "seed": (), "model": ()},
    main="file",
    needs=("file",),
)


class _MapRow(NamedTuple):
    place: str  # such as "line 3"
    story: str
    file: str
    seed: int | None
    model: str


def read_map(
    path: Path, folder: Path, videos: Sequence[Path], prompts: Sequence[Prompt]
) -> Iterator[tuple[Path, str, int | None, tuple[str, ...]]]:
    """Yield each mapped video's path, story id, seed, and the names that give its model.

    A row whose file is not among the `videos` in `folder` only gives a warning, and so counts as a missing video.
    """
    by_ending: defaultdict[tuple[str, ...], list[Path]] = defaultdict(list)
    for video in videos:
        parts = _path_parts(readable(video.relative_to(folder)))
        for start in range(len(parts)):
            by_ending[parts[start:]].append(video)
    rows = _read_map_rows(path, prompts)
    models = {row.model for row in rows if row.model}
    model_of_folders = cache(lambda folders: _model_named_by_folders(folders, models))
    owners: dict[Path, str] = {}
    for place, story, file, seed, model in rows:
        if not file:
            continue
        files = _find_files(file, folder, by_ending)
        if model and (len(_path_parts(file)) == 1 or files != [folder / file]):
            # Several models may have a file of this name. Take this model's, or else one in no model's folder.
            candidates = (*files, *by_ending.get(_path_parts(file), ()))
            model_of = {video: model_of_folders(_folders_above(video, folder)) for video in candidates}
            of_this_model = [video for video in model_of if model_of[video] == model]
            files = of_this_model or [video for video in files if not model_of[video]]
        if not files:
            log.warning("%s, %s: %s is not in %s%s", path, place, file, folder, f" for {model}" if model else "")
        for video in files:
            owner = owners.setdefault(video, model)
            if owner and model and owner != model:
                raise InputError(
                    f"{path}, {place}: {video} would be a video of both {owner!r} and {model!r}. Give each file with "
                    "its folder."
                )
            yield video, story, seed, (model,) if model else _folders_above(video, folder)


def _read_map_rows(path: Path, prompts: Sequence[Prompt]) -> list[_MapRow]:
    """Read and check the map's rows. A story may be given by its id or prompt, and a model's name in any case."""
    story_ids = {to_nfc(prompt.text): prompt.id for prompt in prompts}
    story_ids |= {to_nfc(prompt.id): prompt.id for prompt in prompts}
    table = read_table(path, _COLUMNS)
    first_spellings: dict[str, str] = {}
    rows = []
    for place, fields in table.rows:
        with table.at(place):
            story = cells.text(fields.get("id", fields.get("key", "")), "the id")
            file = cells.text(fields.get("file", ""), "the file")
            if "key" in fields and story not in story_ids and file in story_ids:  # an object from file to id
                story, file = file, story
            if story not in story_ids:
                raise ValueError(f"the suite has no story {story!r}; its ids look like {prompts[0].id!r}")
            seed = None if cells.is_blank(fields.get("seed")) else cells.whole_number(fields["seed"], "the seed")
            model = cells.text(fields.get("model", ""), "the model")
            model = first_spellings.setdefault(model.casefold(), model)
            rows.append(_MapRow(place, story_ids[story], file, seed, model))
    return rows


def _folders_above(video: Path, folder: Path) -> tuple[str, ...]:
    """Return the names of the folders between `folder` and a video, or none if the video lies outside it."""
    inside = video.is_relative_to(folder) and ".." not in video.relative_to(folder).parts
    return tuple(map(readable, video.relative_to(folder).parts[:-1])) if inside else ()


def _model_named_by_folders(folders: tuple[str, ...], models: set[str]) -> str | None:
    """Return the model whose name occurs in these folder names, or None. Of `wan` and `wan-14b`, the longer wins."""
    words = f"_{plain('/'.join(folders))}_"

    def is_named(name: str) -> bool:
        return f"_{name}_" in words or (len(name) > 2 and name.replace("_", "") in words.replace("_", ""))

    named = (model for model in sorted(models) if model in folders or is_named(plain(model)))
    return max(named, key=lambda model: (model in folders, len(model)), default=None)


def _path_parts(name: str) -> tuple[str, ...]:
    return PureWindowsPath(to_nfc(name).casefold()).parts  # takes either kind of slash


def _find_files(name: str, folder: Path, by_ending: dict[tuple[str, ...], list[Path]]) -> list[Path]:
    """Return the file at this path from the folder, or else every video whose path ends with it."""
    with suppress(OSError, UnicodeError):  # a name that the file system cannot hold
        if (folder / name).exists():
            return [folder / name]
    return by_ending.get(_path_parts(name), [])
