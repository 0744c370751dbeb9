"""Reads a user's file of any supported format into rows of named fields."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from t2v_eval.errors import InputError
from t2v_eval.tables import documents, sheets
from t2v_eval.tables.cells import items, without_bullets
from t2v_eval.tables.columns import Columns, plain
from t2v_eval.utils.text import read_bytes, read_text

MAX_ROWS = 1_000_000
SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".yaml", ".txt")

_SAME_FORMAT = {".ndjson": ".jsonl", ".yml": ".yaml", ".tab": ".tsv", ".xlsm": ".xlsx", "": ".txt"}
_WRAPPERS = ("prompts", "stories", "suite", "labels", "videos", "items", "rows", "records", "examples", "data")
_GROUP_NAMES = ("key", "name", "tags")


class Row(NamedTuple):
    place: str  # "line 3"
    fields: dict[str, Any]  # without the blank ones

    def numbered(self) -> list[tuple[int, dict[str, Any]]]:
        """Columns such as `event 2` and `emotion 2`, gathered by their number."""
        groups: dict[int, dict[str, Any]] = {}
        for key, value in self.fields.items():
            if "#" in key:
                name, _, number = key.partition("#")
                groups.setdefault(int(number), {})[name] = value
        return sorted(groups.items())


@dataclass
class Table:
    path: Path
    columns: Columns
    rows: list[Row] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)  # headings that name no field
    fields: set[str] = field(default_factory=set)  # those that the headings name
    _headers: dict[tuple[str, ...], list[str | None]] = field(default_factory=dict)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Turns a `ValueError` into an `InputError` that names the file and the place."""
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            where = " ".join(f"item {part + 1}," if isinstance(part, int) else part for part in first["loc"])
            raise InputError(f"{self.path}, {place}: {where}: {first['msg']}.") from None
        except ValueError as error:
            raise InputError(f"{self.path}, {place}: {error}.") from None

    def add(self, place: str, headings: tuple[str, ...], values: Any) -> None:
        if (names := self._headers.get(headings)) is None:
            with self.at(place):
                names = self._headers[headings] = self.columns.fields(headings)
            self.fields.update(filter(None, names))
            self.ignored.update(heading for heading, name in zip(headings, names, strict=True) if heading and not name)
        fields = {}
        for name, value in zip(names, values, strict=False):
            if name and isinstance(value, sheets.CellError):
                raise InputError(f"{self.path}, {place}: {name.replace('#', ' ')} holds {value}.")
            if name and (value := value.strip() if isinstance(value, str) else value) not in (None, ""):
                fields[name] = value
        self.rows.append(Row(place, fields))
        if len(self.rows) > MAX_ROWS:
            raise InputError(f"{self.path} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")


def read_table(path: Path, columns: Columns) -> Table:
    table = Table(path, columns)
    suffix = _SAME_FORMAT.get(path.suffix.lower(), path.suffix.lower())
    if suffix not in SUFFIXES and path.is_file():
        raise InputError(f"Cannot read {columns.what} from {path}. Save it as one of: {', '.join(SUFFIXES)}.")
    if suffix == ".xlsx":
        _add_grid(table, sheets.workbook(read_bytes(path), path, columns), "row")
    else:
        _add_text(table, read_text(path), suffix)
    if not table.rows:
        raise InputError(f"{path} holds no {columns.what}.")
    return table


def _add_text(table: Table, text: str, suffix: str) -> None:
    path, columns = table.path, table.columns
    if text.lstrip().startswith("```"):  # pasted from a chat
        text = re.sub(r"(?m)^```\w* *$", "", text)
    if not text.strip():
        return
    if suffix == ".yaml":
        lines: documents.Lines = {}
        _add_documents(table, documents.parse_yaml(text, path, lines), lines)
    elif suffix in (".json", ".jsonl") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        _add_documents(table, list(documents.parse_json(text, path)), {})
    elif suffix != ".txt" or _starts_with_header(text, columns):
        _add_grid(table, sheets.delimited(text, path, columns), "line")
    else:
        numbered = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
        numbered = [(number, line) for number, line in numbered if line and not line.startswith("#")]
        for (number, _), line in zip(numbered, without_bullets([line for _, line in numbered]), strict=True):
            table.add(f"line {number}", (columns.main,), (line,))


def _starts_with_header(text: str, columns: Columns) -> bool:
    """Whether a text file is a saved spreadsheet. One prompt may happen to hold a word such as "text"."""
    headings = re.split("[,;|\t]", text.lstrip().partition("\n")[0])
    return columns.recognises(headings) >= min(2, len(headings))


def _add_grid(table: Table, grid: sheets.Grid | None, unit: str) -> None:
    if grid is None:
        wanted = " or ".join(map(repr, table.columns.needs))
        raise InputError(f"{table.path} has no header row. Its first row should name the columns, with {wanted}.")
    headings = tuple((cell or "").strip() for cell in grid[0][1])
    width = max(place for place, heading in enumerate(headings, 1) if heading)
    for number, cells in grid[1:]:
        filled = [cell for cell in cells if cell and not cell.isspace()]
        is_comment = len(filled) == 1 and (cells[0] or "").startswith("# ")
        if not filled or is_comment or cells == grid[0][1]:
            continue
        if extra := next((cell for cell in cells[width:] if cell and not cell.isspace()), None):
            raise InputError(
                f"{table.path}, {unit} {number}: {extra.strip()[:40]!r} stands beyond the last heading. "
                "Give its column a heading, or put quotes round a cell that holds the separator."
            )
        table.add(f"{unit} {number}", headings, cells)


def _add_documents(table: Table, found: list[tuple[int, Any]], lines: documents.Lines) -> None:
    for line, document in found:
        if isinstance(document, str) or (isinstance(document, dict) and _is_row(document, table.columns, len(found))):
            entries: list[tuple[str, Any]] = [(f"line {line}", document)]
        else:
            with table.at(f"line {line}"):
                entries = list(_entries(document, table.columns, lines))
        if table.columns.may_nest:
            entries = [story for place, entry in entries for story in _ungrouped(place, entry, table.columns, lines)]
        for place, entry in entries:
            fields = entry if isinstance(entry, dict) else {table.columns.main: entry}
            table.add(place, tuple(fields), fields.values())


def _ungrouped(place: str, entry: Any, columns: Columns, lines: documents.Lines) -> Iterator[tuple[str, Any]]:
    """The entry itself or, if it is a group of stories, each of them with the group's name as a tag."""
    members = _members(entry, columns)
    if members is None:
        yield place, entry
        return
    about = entry if isinstance(entry, dict) else {}
    names = [value for key, value in about.items() if isinstance(value, str) and _field(key, columns) in _GROUP_NAMES]
    for inner_place, member in _entries(members, columns, lines):
        inner_place = inner_place if inner_place.startswith("line") else f"{place}, {inner_place}"
        for story_place, story in _ungrouped(inner_place, member, columns, lines):
            fields = story if isinstance(story, dict) else {columns.main: story}
            tags = next((key for key in fields if _field(key, columns) == "tags"), "tags")
            own = items(fields[tags]) if fields.get(tags) else []
            yield story_place, {**fields, tags: [*names, *own]}


def _members(entry: Any, columns: Columns) -> Any:
    """The list or object of stories that a group holds. None if the entry is a story."""
    if not isinstance(entry, dict):
        return entry if isinstance(entry, list) else None
    texts = [value for key, value in entry.items() if _field(key, columns) in columns.needs]
    if any(not isinstance(value, list | dict) for value in texts) or "story" in entry:
        return None
    if any(str(_field(key, columns)).startswith("event") for key in entry):
        return None
    if held := texts or _wrapped(entry):
        return held[0]
    others = {
        key: value for key, value in entry.items() if _field(key, columns) is None and isinstance(value, list | dict)
    }
    return others or None


def _field(heading: str, columns: Columns) -> str | None:
    return columns.fields([heading])[0]


def _is_row(document: dict[str, Any], columns: Columns, documents_in_file: int) -> bool:
    if documents_in_file > 1 or any(isinstance(document.get(name), str | int) for name in columns.needs):
        return True
    return not _wrapped(document) and not _by_column(document, columns) and bool(columns.recognises(document))


def _wrapped(document: dict[str, Any]) -> list[Any]:
    """The collections of entries in an object such as `{"name": "mine", "prompts": [...]}`."""
    named = {plain(key): value for key, value in document.items() if isinstance(value, list | dict) and value}
    held = [named[key] for key in _WRAPPERS if key in named]
    return [value for value in held if isinstance(value, dict) or isinstance(value[0], dict | str)]


def _by_column(document: dict[str, Any], columns: Columns) -> bool:
    """Whether each key holds a whole column, as pandas writes by default."""
    return all(isinstance(value, list | dict) for value in document.values()) and bool(columns.recognises(document))


def _entries(document: Any, columns: Columns, lines: documents.Lines) -> Iterator[tuple[str, Any]]:
    if isinstance(document, dict) and (held := _wrapped(document)):
        document = held[0]
    elif isinstance(document, dict) and _by_column(document, columns):
        lists = [list(column.values()) if isinstance(column, dict) else column for column in document.values()]
        if len({len(column) for column in lists}) > 1:
            raise ValueError(f"the lists {', '.join(document)} differ in length")
        document = [dict(zip(document, values, strict=True)) for values in zip(*lists, strict=True)]
    if isinstance(document, list):
        for number, entry in enumerate(document, 1):
            yield f"line {lines[id(entry)]}" if id(entry) in lines else f"entry {number}", entry
    elif isinstance(document, dict):
        for key, entry in document.items():
            place = f"line {lines[id(entry)]}" if id(entry) in lines else f"entry {key!r}"
            yield place, {"key": key, **entry} if isinstance(entry, dict) else {"key": key, columns.main: entry}
    else:
        raise ValueError(f"expected a list of {columns.what}, not {document!r}")
