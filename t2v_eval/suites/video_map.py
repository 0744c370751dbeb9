"""Reads the user's table of which video belongs to which story."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from t2v_eval.core import Prompt
from t2v_eval.suites import cells
from t2v_eval.suites.columns import Columns
from t2v_eval.suites.names import composed
from t2v_eval.suites.table import read_table
from t2v_eval.suites.user_suite import FILE_HEADINGS, ID_HEADINGS
from t2v_eval.utils import log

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
        parts = _parts(str(video.relative_to(folder)))
        for start in range(len(parts)):
            by_ending[parts[start:]].append(video)
    table = read_table(path, _COLUMNS)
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
            found = _files(file, folder, by_ending) if file else []
            if model and len(found) > 1:
                found = [video for video in found if model in video.relative_to(folder).parts] or found
        if file and not found:
            log.warning("%s, %s: %s is not in %s", path, place, file, folder)
        for video in found:
            inside = video.is_relative_to(folder) and ".." not in video.relative_to(folder).parts
            above = video.relative_to(folder).parts[:-1] if inside else ()
            yield video, stories[story], seed, (model,) if model else above


def _parts(name: str) -> tuple[str, ...]:
    return PureWindowsPath(composed(name).casefold()).parts  # takes either kind of slash


def _files(name: str, folder: Path, by_ending: dict[tuple[str, ...], list[Path]]) -> list[Path]:
    """The file at this path from the folder, or else each one whose path ends so."""
    with suppress(OSError):  # a name too long for the file system
        if (folder / name).exists():
            return [folder / name]
    return by_ending.get(_parts(name), [])
