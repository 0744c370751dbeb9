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

_SUFFIX_ALIASES = {".ndjson": ".jsonl", ".yml": ".yaml", ".tab": ".tsv", ".xlsm": ".xlsx", "": ".txt"}
_WRAPPER_KEYS = ("prompts", "stories", "suite", "labels", "videos", "items", "rows", "records", "examples", "data")
_GROUP_NAME_FIELDS = ("key", "name", "tags")


class Row(NamedTuple):
    """One row of a user's file, by field name."""

    place: str  # "line 3"
    fields: dict[str, Any]  # without the blank ones

    def numbered(self) -> list[tuple[int, dict[str, Any]]]:
        """Group the fields of columns such as `event 2` and `emotion 2` by their number, in ascending order."""
        groups: dict[int, dict[str, Any]] = {}
        for key, value in self.fields.items():
            if "#" in key:
                name, _, number = key.partition("#")
                groups.setdefault(int(number), {})[name] = value
        return sorted(groups.items())


@dataclass
class Table:
    """The rows of a user's file, and which of its headings were recognised."""

    path: Path
    columns: Columns
    rows: list[Row] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)  # headings that name no field
    fields: set[str] = field(default_factory=set)  # those that the headings name
    _fields_by_headings: dict[tuple[str, ...], list[str | None]] = field(default_factory=dict)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Turn a `ValueError` raised in the block into an `InputError` that names the file and the place."""
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            where = " ".join(f"item {part + 1}," if isinstance(part, int) else part for part in first["loc"])
            raise InputError(f"{self.path}, {place}: {where}: {first['msg']}.") from None
        except ValueError as error:
            raise InputError(f"{self.path}, {place}: {error}.") from None

    def add(self, place: str, headings: tuple[str, ...], values: Any) -> None:
        """Append a row, mapping its headings to field names and dropping blank values and unknown columns."""
        if (names := self._fields_by_headings.get(headings)) is None:
            with self.at(place):
                names = self._fields_by_headings[headings] = self.columns.fields(headings)
            self.fields.update(filter(None, names))
            self.ignored.update(heading for heading, name in zip(headings, names, strict=True) if heading and not name)
        fields = {}
        for name, value in zip(names, values, strict=False):
            if not name:
                continue
            if isinstance(value, sheets.CellError):
                raise InputError(f"{self.path}, {place}: {name.replace('#', ' ')} holds {value}.")
            if isinstance(value, str):
                value = value.strip()
            if value not in (None, ""):
                fields[name] = value
        self.rows.append(Row(place, fields))
        if len(self.rows) > MAX_ROWS:
            raise InputError(f"{self.path} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")


def read_table(path: Path, columns: Columns) -> Table:
    """Read a file of any supported format into a table. Raises `InputError` if it is malformed or has no rows."""
    table = Table(path, columns)
    suffix = _SUFFIX_ALIASES.get(path.suffix.lower(), path.suffix.lower())
    if suffix not in SUFFIXES and path.is_file():
        raise InputError(f"Cannot read {columns.what} from {path}. Save it as one of: {', '.join(SUFFIXES)}.")
    if suffix == ".xlsx":
        _add_grid(table, sheets.read_workbook(read_bytes(path), path, columns), "row")
    else:
        _add_text(table, read_text(path), suffix)
    if not table.rows:
        raise InputError(f"{path} holds no {columns.what}.")
    return table


def _add_text(table: Table, text: str, suffix: str) -> None:
    """Add the rows of a text file: YAML, JSON, delimited text, or one value on each line."""
    path, columns = table.path, table.columns
    if text.lstrip().startswith("```"):  # pasted from a chat
        text = re.sub(r"(?m)^```\w* *$", "", text)
    if not text.strip():
        return
    if suffix == ".yaml":
        file = documents.parse_yaml(text, path)
        _add_documents(table, file.documents, file.start_lines)
    elif suffix in (".json", ".jsonl") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        _add_documents(table, list(documents.parse_json(text, path)), {})
    elif suffix != ".txt" or _starts_with_header(text, columns):
        _add_grid(table, sheets.read_delimited(text, path, columns), "line")
    else:
        numbered = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
        numbered = [(number, line) for number, line in numbered if line and not line.startswith("#")]
        for (number, _), line in zip(numbered, without_bullets([line for _, line in numbered]), strict=True):
            table.add(f"line {number}", (columns.main,), (line,))


def _starts_with_header(text: str, columns: Columns) -> bool:
    """Whether a text's first line is a header row. Of several cells two must name fields, as a prompt may name one."""
    headings = re.split("[,;|\t]", text.lstrip().partition("\n")[0])
    return columns.count_fields(headings) >= min(2, len(headings))


def _add_grid(table: Table, grid: sheets.Grid | None, unit: str) -> None:
    """Add a spreadsheet's rows, skipping blank ones, comments and repeated headers. `unit` is "row" or "line"."""
    if grid is None:
        wanted = " or ".join(map(repr, table.columns.needs))
        raise InputError(f"{table.path} has no header row. Its first row should name the columns, with {wanted}.")
    headings = tuple((cell or "").strip() for cell in grid[0][1])
    width = max(column for column, heading in enumerate(headings, 1) if heading)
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


def _add_documents(table: Table, parsed: list[tuple[int, Any]], lines: documents.Lines) -> None:
    """Add the rows of JSON or YAML documents, given with their first lines. Each is one row or a collection of rows."""
    columns = table.columns
    for line, document in parsed:
        if isinstance(document, str) or (isinstance(document, dict) and _is_single_row(document, columns, len(parsed))):
            entries: list[tuple[str, Any]] = [(f"line {line}", document)]
        else:
            with table.at(f"line {line}"):
                entries = list(_entries(document, columns, lines))
        if columns.may_nest:
            entries = [story for place, entry in entries for story in _flatten_groups(place, entry, columns, lines)]
        for place, entry in entries:
            fields = entry if isinstance(entry, dict) else {columns.main: entry}
            table.add(place, tuple(fields), fields.values())


def _flatten_groups(place: str, entry: Any, columns: Columns, lines: documents.Lines) -> Iterator[tuple[str, Any]]:
    """Yield the entry with its place or, if it is a group of stories, each of them with the group's name as a tag."""
    members = _group_members(entry, columns)
    if members is None:
        yield place, entry
        return
    group = entry if isinstance(entry, dict) else {}
    group_names = [
        value
        for key, value in group.items()
        if isinstance(value, str) and _field_name(key, columns) in _GROUP_NAME_FIELDS
    ]
    for inner_place, member in _entries(members, columns, lines):
        inner_place = inner_place if inner_place.startswith("line") else f"{place}, {inner_place}"
        for story_place, story in _flatten_groups(inner_place, member, columns, lines):
            fields = story if isinstance(story, dict) else {columns.main: story}
            tags_key = next((key for key in fields if _field_name(key, columns) == "tags"), "tags")
            story_tags = items(fields[tags_key]) if fields.get(tags_key) else []
            yield story_place, {**fields, tags_key: [*group_names, *story_tags]}


def _group_members(entry: Any, columns: Columns) -> Any:
    """Return the list or dict of stories in a group, or None if the entry is itself a story."""
    if not isinstance(entry, dict):
        return entry if isinstance(entry, list) else None
    prompt_values = [value for key, value in entry.items() if _field_name(key, columns) in columns.needs]
    if any(not isinstance(value, list | dict) for value in prompt_values) or "story" in entry:
        return None
    if any(str(_field_name(key, columns)).startswith("event") for key in entry):
        return None
    if collections := prompt_values or _wrapped_collections(entry):
        return collections[0]
    others = {
        key: value
        for key, value in entry.items()
        if _field_name(key, columns) is None and isinstance(value, list | dict)
    }
    return others or None


def _field_name(heading: str, columns: Columns) -> str | None:
    return columns.fields([heading])[0]


def _is_single_row(document: dict[str, Any], columns: Columns, documents_in_file: int) -> bool:
    """Whether a top-level object is one row, and not a collection of rows."""
    if documents_in_file > 1 or any(isinstance(document.get(name), str | int) for name in columns.needs):
        return True
    return (
        not _wrapped_collections(document)
        and not _is_column_oriented(document, columns)
        and bool(columns.count_fields(document))
    )


def _wrapped_collections(document: dict[str, Any]) -> list[Any]:
    """Return the collections of rows in an object such as `{"name": "mine", "prompts": [...]}`, the likeliest first."""
    named = {plain(key): value for key, value in document.items() if isinstance(value, list | dict) and value}
    collections = [named[key] for key in _WRAPPER_KEYS if key in named]
    return [value for value in collections if isinstance(value, dict) or isinstance(value[0], dict | str)]


def _is_column_oriented(document: dict[str, Any], columns: Columns) -> bool:
    """Whether each key holds a whole column, as pandas writes by default."""
    return all(isinstance(value, list | dict) for value in document.values()) and bool(columns.count_fields(document))


def _entries(document: Any, columns: Columns, lines: documents.Lines) -> Iterator[tuple[str, Any]]:
    """Yield the place and value of each row in a collection. In an object of rows, each key becomes the field `key`."""
    if isinstance(document, dict) and (collections := _wrapped_collections(document)):
        document = collections[0]
    elif isinstance(document, dict) and _is_column_oriented(document, columns):
        lists = [list(column.values()) if isinstance(column, dict) else column for column in document.values()]
        if len({len(column) for column in lists}) > 1:
            raise ValueError(f"the lists {', '.join(document)} differ in length")
        document = [dict(zip(document, values, strict=True)) for values in zip(*lists, strict=True)]
    if isinstance(document, list):
        for number, entry in enumerate(document, 1):
            place = f"line {lines[id(entry)]}" if id(entry) in lines else f"entry {number}"
            yield place, entry
    elif isinstance(document, dict):
        for key, entry in document.items():
            place = f"line {lines[id(entry)]}" if id(entry) in lines else f"entry {key!r}"
            fields = entry if isinstance(entry, dict) else {columns.main: entry}
            yield place, {"key": key, **fields}
    else:
        raise ValueError(f"expected a list of {columns.what}, not {document!r}")
