"""Reads ExploreToM. Events come from each story's templated structure, not from its prose, which drops facts."""

import ast
import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from t2v_eval.core import Dropped, Question, Story
from t2v_eval.errors import InputError
from t2v_eval.sources.exploretom_stories import stories
from t2v_eval.sources.exploretom_text import parse
from t2v_eval.sources.files import fetch
from t2v_eval.tables.sheets import CsvRow, read_rows
from t2v_eval.utils.text import read_bytes
from t2v_eval.world.tracker import Tracker

_FILE = "ExploreToM-data-sample.csv"
_URL = f"https://huggingface.co/datasets/facebook/ExploreToM/resolve/a4ac6f257e0034945f829716047ae6306dc625a0/{_FILE}"
_SHA256 = "f8462b1a2199819a2baef5ab321b7b9240249fe229b94c86d8d06c2c47fc448b"
_ID, _PARAMS, _TYPE = "sprop=global_idx", "qprop=params", "param=story_type"
_COLUMNS = ("story_structure", "question", "expected_answer", _ID)

_WHERE = re.compile(r"In which (container|room) (?:will|does (.+?) think that) (.+?) (?:will )?search for the (.+)\?")
_KNOWS = re.compile(r"Does (.+?) know about (?:the )?(.+)\? Answer yes or no\.")
_THINKS_KNOWS = re.compile(r"What does (.+?) think about (.+?)'s belief on (?:the )?(.+)\? \(knows about it / .*\)")


def answer(story_structure: str, question: str) -> str:
    """Return our belief tracker's answer to a first- or second-order question about a location or a topic.

    A person who has no belief about the location gives "unknown".
    """
    question = " ".join(question.split())
    where = _WHERE.fullmatch(question)
    tracker = Tracker()
    for step in parse(story_structure, [where[4]] if where else []):
        tracker.apply(step)
    if where:
        view = tracker.view(*filter(None, where.group(2, 3)))
        return (view.room if where[1] == "room" else view.container)(where[4]) or "unknown"
    if asked := _KNOWS.fullmatch(question):
        return "yes" if asked[2] in tracker.view(asked[1]).topics else "no"
    if asked := _THINKS_KNOWS.fullmatch(question):
        return "knows about it" if asked[3] in tracker.view(asked[1], asked[2]).topics else "does not know about it"
    raise InputError(f"{question!r} is not one of ExploreToM's location or topic belief questions.")


def read(path: Path | None) -> Iterator[Story | Dropped]:
    """Yield the stories made from ExploreToM's CSV file. Without a path, the published file is fetched."""
    path = path or fetch(_URL, _SHA256)
    for story_id, rows in _rows_by_story(path / _FILE if path.is_dir() else path).items():
        try:
            steps = parse(rows[0]["story_structure"], _objects_in_questions(rows))
        except InputError:
            yield Dropped(id=f"exploretom-{story_id}", reason="its structure does not follow ExploreToM's templates")
        else:
            yield from stories(story_id, steps, rows[0].get(_TYPE), _reference_questions(rows))


def _read_csv(path: Path) -> list[CsvRow]:
    """Read the rows of a plain or gzipped CSV file, from its header on."""

    def is_header(cells: list[str]) -> bool:
        return _COLUMNS[0] in map(str.lower, cells)

    if not (data := read_bytes(path)).startswith(b"\x1f\x8b"):
        return read_rows(path, is_header)
    with TemporaryDirectory() as folder:
        try:
            unpacked = Path(folder, path.stem)
            unpacked.write_bytes(gzip.decompress(data))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} is not a whole gzip file ({error}). Download it again.") from error
        return read_rows(unpacked, is_header)


def _rows_by_story(path: Path) -> dict[str, list[dict[str, str]]]:
    """Read the file's rows, one for each question, and group them by story id."""
    csv_rows = _read_csv(path)
    header = [cell.lower() for cell in csv_rows[0].cells] if csv_rows else []
    if missing := [column for column in _COLUMNS if column not in header]:
        raise InputError(f"{path} has no column {missing[0]!r}. Give ExploreToM's {_FILE}, plain or gzipped.")
    grouped: dict[str, list[dict[str, str]]] = {}
    for line, cells, _ in csv_rows[1:]:
        row = dict(zip(header, cells, strict=False))
        if len(cells) < len(header) or any(cells[len(header) :]):
            raise InputError(f"{path}, line {line}: the row does not fit the header. Is the file whole?")
        if not (story_id := row[_ID].removesuffix(".0")).isdigit():
            raise InputError(f"{path}, line {line}: {_ID} is {story_id!r}, not a story's number. Remove the row.")
        rows = grouped.setdefault(story_id, [])
        if rows and rows[0]["story_structure"] != row["story_structure"]:
            raise InputError(f"{path}, line {line}: two stories have the id {story_id}. Renumber one.")
        rows.append(row)
    if not grouped:
        raise InputError(f"{path} has no rows. Give ExploreToM's {_FILE}.")
    return grouped


def _objects_in_questions(rows: Sequence[dict[str, str]]) -> set[str]:
    """Return the objects that the questions name. Where nothing is moved, the story does not say which they are."""
    objects = set()
    for row in rows:
        if "<state_update>" in (params := row.get(_PARAMS, "")):
            try:
                objects.add(str(ast.literal_eval(params)[1]))
            except (ValueError, SyntaxError, LookupError, TypeError):
                continue
    return objects


def _reference_questions(rows: Sequence[dict[str, str]]) -> list[Question]:
    """Return the benchmark's own questions. They use names and unseen speech, so no judge is asked them."""
    return [Question(text=row["question"], answer=row["expected_answer"], kind="source") for row in rows]
