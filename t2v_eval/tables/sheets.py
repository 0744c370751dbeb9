"""Reads CSV, TSV and xlsx files into numbered rows of cells, from the header row on."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from t2v_eval.errors import InputError
from t2v_eval.tables.columns import Columns
from t2v_eval.utils import log
from t2v_eval.utils.text import MAX_BYTES, read_text

Grid = list[tuple[int, list[Any]]]  # each row's number and cells, starting with the header row

_HEADER_SEARCH_ROWS = 50  # rows
_MAX_COLUMNS = 500
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # occurs in no text, so each row is one cell
_CONTINUES_SENTENCE = re.compile(r" +(?:then|and|but|or|so|while|which|who|before|after|until)\b")
_FORMULA_START = re.compile(r"'*[=+\-@]")


class CsvRow(NamedTuple):
    """One row of delimited text. A quoted cell may make it span several lines."""

    line: int  # on which it starts
    cells: list[str]
    raw: str  # the row as it is written


class CellError(str):
    """A workbook cell's problem, in place of its value. It is reported only if the cell's column is used."""

    __slots__ = ()


def guard(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula. Reading undoes it."""
    return f"'{cell}" if _FORMULA_START.match(cell) else cell


def _unguard(cell: str) -> str:
    """Remove the apostrophe that `guard` adds."""
    return cell[1:] if cell.startswith("'") and _FORMULA_START.match(cell) else cell


def _parse_csv(text: str, path: Path, delimiter: str) -> Iterator[CsvRow]:
    """Yield every row of delimited text, including blank ones."""
    lines = text.split("\n")
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    lines_read = 0
    try:
        for cells in reader:
            yield CsvRow(lines_read + 1, cells, "\n".join(lines[lines_read : reader.line_num]))
            lines_read = reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Look for an unclosed quote.") from None


def read_rows(path: Path, is_first: Callable[[list[str]], bool]) -> list[CsvRow]:
    """Read a benchmark's CSV file, as published or as a spreadsheet saves it again, with its cells stripped.

    Returns the non-blank rows from the first that `is_first` accepts, using the first delimiter that gives such a row.
    """
    text = read_text(path).replace("\xa0", " ")
    for delimiter in ";,\t|":
        rows: list[CsvRow] = []
        for row in _parse_csv(text, path, delimiter):
            cells = [cell.strip() for cell in row.cells]
            if any(cells) and (rows or is_first(cells)):
                rows.append(row._replace(cells=cells))
        if rows:
            return rows
    return []


def read_delimited(text: str, path: Path, columns: Columns) -> Grid | None:
    """Return the rows of a user's CSV or TSV text from the header on, or None if it has no header row.

    The delimiter is the one under which the header names the most fields.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    headers = {}
    for delimiter in _DELIMITERS:
        rows = _parse_csv(text[:1_000_000], path, delimiter)
        headers[delimiter] = _find_header((row.cells for row in rows), columns)
    delimiter = max(headers, key=lambda candidate: headers[candidate].field_count)
    header = headers[delimiter]
    if not header.field_count:
        return None
    grid = _checked_grid(text, path, delimiter, header.position)
    if len(grid[0][1]) == 1:  # in a lone column, an unquoted comma is part of the text
        return _checked_grid(text, path, _NO_DELIMITER, header.position)
    if delimiter == "," and columns.main == "prompt":
        _check_commas(text.split("\n"), grid, path, columns)
    return grid


class _Header(NamedTuple):
    field_count: int  # how many known fields it names; 0 if there is no header row
    position: int  # among the rows, from 0


def _find_header(rows: Iterable[list[Any]], columns: Columns) -> _Header:
    """Find the row that names the most fields. Titles and notes may stand above it."""
    counts = [columns.count_fields(cells) for cells in islice(rows, _HEADER_SEARCH_ROWS)] or [0]
    best = max(counts)
    positions = [position for position, count in enumerate(counts) if count == best]
    # A title such as "Prompts" may stand over the one column "prompt".
    return _Header(best, positions[-1] if best == 1 else positions[0])


def _checked_grid(text: str, path: Path, delimiter: str, skip: int) -> Grid:
    """Parse delimited text after its first `skip` rows, and raise `InputError` for a row with unbalanced quotes.

    In a tab-separated or one-column line, such quotes are taken as text.
    """
    well_quoted = re.compile(f'(?:(?: *"(?:[^"]|"")*+" *|(?! *")[^{delimiter}\n]*+)(?:[{delimiter}]|\\Z))*+')
    grid = []
    for line, cells, raw in islice(_parse_csv(text, path, delimiter), skip, None):
        if '"' in raw and not well_quoted.fullmatch(raw):
            if delimiter not in ("\t", _NO_DELIMITER) or "\n" in raw:
                raise InputError(
                    f"{path}, line {line}: a quotation mark is not closed. "
                    'Write "" for a quotation mark within a quoted cell.'
                )
            cells = raw.split(delimiter)
        grid.append((line, [_unguard(cell) for cell in cells]))
    return grid


def _check_commas(lines: list[str], grid: Grid, path: Path, columns: Columns) -> None:
    """Look for unquoted commas within cells, which move the rest of the row into the wrong columns.

    The sign is a space and a lower-case letter after the comma. Raise if it seems to cut a prompt short, and warn if it
    is in a later column.
    """
    headings = [cell.strip() for cell in grid[0][1]]
    prompt_column = next((column for column, name in enumerate(headings) if columns.count_fields([name])), None)
    doubtful = []
    for number, _ in grid[1:]:
        line = lines[number - 1]
        cells = re.sub(r'"(?:[^"]|"")*"', '"', line).rstrip(", ").split(",")  # a quoted cell becomes one "
        if line.count('"') % 2 or len(cells) > len(headings):
            continue
        starts_with_space = [cell.startswith(" ") for cell in cells]
        for column in range(1, len(cells)):
            previous, cell = cells[column - 1], cells[column]
            if not re.fullmatch(r" +[a-z].*", cell) or '"' in previous:
                continue
            follows_unfinished_prompt = column - 1 == prompt_column and not previous.endswith((".", "!", "?"))
            if follows_unfinished_prompt and (_CONTINUES_SENTENCE.match(cell) or not all(starts_with_space[column:])):
                raise InputError(
                    f"{path}, line {number}: is {cell.strip()[:40]!r} part of the prompt, or under "
                    f"{headings[column]!r}? Put quotes round a prompt that holds a comma; if it is a cell of its own, "
                    "put them round that."
                )
            if prompt_column is not None and column > prompt_column and not all(starts_with_space[1:]):
                doubtful.append((number, cell.strip()[:40], headings[column]))
    if doubtful:
        log.warning(
            "%s, line %d: %r follows a comma, so it is read under %r. If it belongs to the cell before, put quotes "
            "round that.",
            path,
            *doubtful[0],
        )


def read_workbook(data: bytes, path: Path, columns: Columns) -> Grid | None:
    """Return the rows, from the header on, of the one visible xlsx sheet that has a header row, or None if none has."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES >> 30} GiB. Split it.")
        sheets = _visible_sheets(data, use_saved_results=False)
        if any(isinstance(cell, CellError) for grid in sheets.values() for _, cells in grid for cell in cells):
            sheets = _with_formula_results(sheets, _visible_sheets(data, use_saved_results=True))
    except InputError:
        raise
    except Exception as error:  # openpyxl raises every kind of error on a damaged file
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx or CSV.") from error
    headers = {name: _find_header((cells for _, cells in grid), columns) for name, grid in sheets.items()}
    fields_needed = 2 if any(header.field_count >= 2 for header in headers.values()) else 1
    names = [name for name, header in headers.items() if header.field_count >= fields_needed]
    if len(names) > 1:
        raise InputError(f"{path}: the sheets {' and '.join(map(repr, names))} each hold {columns.what}. Keep one.")
    return sheets[names[0]][headers[names[0]].position :] if names else None


def _visible_sheets(data: bytes, use_saved_results: bool) -> dict[str, Grid]:
    """Return the non-empty rows of each visible sheet. Without `use_saved_results`, a formula gives a `CellError`."""
    import openpyxl

    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # about styles and validation rules
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=use_saved_results)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a wrong size
                rows = ((number, _row_values(row, number)) for number, row in enumerate(sheet.iter_rows(), 1))
                sheets[sheet.title] = [(number, cells) for number, cells in rows if any(cells)]
    return sheets


def _row_values(row: Sequence[Any], number: int) -> list[str | None]:
    """Return a row's values, up to the limit on columns. An empty cell with a style can make a row 16,384 long."""
    if len(row) > _MAX_COLUMNS and row[-1].value is not None:
        raise ValueError(f"row {number} has a value beyond column {_MAX_COLUMNS}, which is the limit")
    return [_value(cell) for cell in row[:_MAX_COLUMNS]]


def _with_formula_results(formulas: dict[str, Grid], results: dict[str, Grid]) -> dict[str, Grid]:
    """Replace the cells in `formulas` by their saved values from `results`, where they have one."""
    for name, grid in formulas.items():
        saved = dict(results[name])
        for number, cells in grid:
            for column, result in enumerate(saved.get(number, ())):
                if result is not None:
                    cells[column] = result
    return formulas


def _value(cell: Any) -> str | None:
    """Return a cell's text as the spreadsheet shows it, None if it is empty, or a `CellError`."""
    value = cell.value
    if value is None:
        return "" if cell.data_type == "str" else None  # a formula whose result is empty
    if cell.data_type == "f":
        return CellError("a formula with no saved result; open the file in a spreadsheet and save it")
    if cell.data_type == "e":
        return CellError(f"the error {value}; mend the formula")
    if cell.data_type == "d":
        return CellError(f"the date or time {value}; format the column as text and type it again")
    if cell.data_type == "n" and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return re.sub(r"_x000[dD]_\n?", "\n", str(value))
