"""Reads the user's table of which video belongs to which story."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.names import composed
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


def read_map(
    path: Path, folder: Path, videos: Sequence[Path], prompts: Sequence[Prompt]
) -> Iterator[tuple[Path, str, int | None, tuple[str, ...]]]:
    """Each video's path, story id, seed, and the names that give its model. An absent file is a missing video."""
    stories = {composed(prompt.text): prompt.id for prompt in prompts}
    stories |= {composed(prompt.id): prompt.id for prompt in prompts}
    by_ending: defaultdict[tuple[str, ...], list[Path]] = defaultdict(list)
    for video in videos:
        parts = _parts(readable(video.relative_to(folder)))
        for start in range(len(parts)):
            by_ending[parts[start:]].append(video)
    table, rows, spellings = read_table(path, _COLUMNS), [], dict[str, str]()
    for place, fields in table.rows:
        with table.at(place):
            story = cells.text(fields.get("id", fields.get("key", "")), "the id")
            file = cells.text(fields.get("file", ""), "the file")
            if "key" in fields and story not in stories and file in stories:  # an object from file to id
                story, file = file, story
            if story not in stories:
                raise ValueError(f"the suite has no story {story!r}; its ids look like {prompts[0].id!r}")
            seed = None if cells.is_blank(fields.get("seed")) else cells.whole_number(fields["seed"], "the seed")
            model = cells.text(fields.get("model", ""), "the model")
            rows.append((place, stories[story], file, seed, spellings.setdefault(model.casefold(), model)))
    models, owners = {model for *_, model in rows if model}, dict[Path, str]()
    model_of = cache(lambda above: _model_named(above, models))
    for place, story, file, seed, model in rows:
        found = _files(file, folder, by_ending) if file else []
        if model and file and (len(_parts(file)) == 1 or found != [folder / file]):
            named = {video: model_of(_above(video, folder)) for video in (*found, *by_ending.get(_parts(file), ()))}
            found = [one for one in named if named[one] == model] or [one for one in found if not named[one]]
        if file and not found:
            log.warning("%s, %s: %s is not in %s%s", path, place, file, folder, f" for {model}" * bool(model))
        for video in found:
            if (owner := owners.setdefault(video, model)) != model and owner and model:
                raise InputError(
                    f"{path}, {place}: {video} would be a video of both {owner!r} and {model!r}. Give each file with "
                    "its folder."
                )
            yield video, story, seed, (model,) if model else _above(video, folder)


def _above(video: Path, folder: Path) -> tuple[str, ...]:
    inside = video.is_relative_to(folder) and ".." not in video.relative_to(folder).parts
    return tuple(map(readable, video.relative_to(folder).parts[:-1])) if inside else ()


def _model_named(folders: tuple[str, ...], models: set[str]) -> str | None:
    """The model whose name these folders hold; of `wan` and `wan-14b`, the longer."""
    words = f"_{plain('/'.join(folders))}_"

    def is_named(name: str) -> bool:
        return f"_{name}_" in words or (len(name) > 2 and name.replace("_", "") in words.replace("_", ""))

    named = (model for model in sorted(models) if model in folders or is_named(plain(model)))
    return max(named, key=lambda model: (model in folders, len(model)), default=None)


def _parts(name: str) -> tuple[str, ...]:
    return PureWindowsPath(composed(name).casefold()).parts  # takes either kind of slash


def _files(name: str, folder: Path, by_ending: dict[tuple[str, ...], list[Path]]) -> list[Path]:
    """The file at this path from the folder, or else each one whose path ends so."""
    with suppress(OSError, UnicodeError):  # a name that the file system cannot hold
        if (folder / name).exists():
            return [folder / name]
    return by_ending.get(_parts(name), [])
