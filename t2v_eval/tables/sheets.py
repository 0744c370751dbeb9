"""Reads CSV, TSV and xlsx into numbered rows of cells, from the header row on."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError
from t2v_eval.tables.columns import Columns
from t2v_eval.utils import log
from t2v_eval.utils.text import MAX_BYTES

Grid = list[tuple[int, list[Any]]]

_HEADER_WITHIN = 50  # rows
_MOST_COLUMNS = 500
_DELIMITERS = ",;\t|"
_GOES_ON = re.compile(r" +(?:then|and|but|or|so|while|which|who|before|after|until)\b")
_GUARDED = re.compile(r"'*[=+\-@]")


def guard(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula. Reading undoes it."""
    return f"'{cell}" if _GUARDED.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _GUARDED.match(cell) else cell


def _header(rows: Iterable[list[Any]], columns: Columns) -> tuple[int, int]:
    """How many fields the likeliest header row names, and its position. Titles and notes may stand above it."""
    scores = [columns.recognises(cells) for cells in islice(rows, _HEADER_WITHIN)] or [0]
    best = max(scores)
    # A title such as "Prompts" may stand over the one column "prompt".
    return best, max(place for place, score in enumerate(scores) if score == best) if best == 1 else scores.index(best)


def delimited(text: str, path: Path, columns: Columns) -> Grid | None:
    """The rows of delimited text from the header on, under the likeliest delimiter. None if there is no header row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    start = text[:1_000_000]
    found = {mark: _header(csv.reader(io.StringIO(start), delimiter=mark), columns) for mark in _DELIMITERS}
    mark = max(found, key=lambda mark: found[mark][0])
    score, position = found[mark]
    if not score:
        return None
    grid = list(_records(text, path, mark, position))
    if len(grid[0][1]) == 1:  # in a lone column, an unquoted comma is part of the text
        return list(_records(text, path, "\x1f", position))
    if mark == "," and columns.main == "prompt":
        _check_commas(text.split("\n"), grid, path, columns)
    return grid


def _check_commas(lines: list[str], grid: Grid, path: Path, columns: Columns) -> None:
    """A comma typed within a cell moves the rest of its row into other columns. It shows by the space after it."""
    names = [cell.strip() for cell in grid[0][1]]
    prompt = next((at for at, name in enumerate(names) if columns.recognises([name])), None)
    doubtful = []
    for number, _ in grid[1:]:
        bare = re.sub(r'"(?:[^"]|"")*"', '"', line := lines[number - 1]).rstrip(", ").split(",")
        if line.count('"') % 2 or len(bare) > len(names):
            continue
        spaced = [cell.startswith(" ") for cell in bare]
        for at in (
            at for at in range(1, len(bare)) if re.fullmatch(r" +[a-z].*", bare[at]) and '"' not in bare[at - 1]
        ):
            unfinished = at - 1 == prompt and not bare[at - 1].endswith((".", "!", "?"))
            if unfinished and (_GOES_ON.match(bare[at]) or not all(spaced[at:])):
                raise InputError(
                    f"{path}, line {number}: is {bare[at].strip()[:40]!r} part of the prompt, or under "
                    f"{names[at]!r}? Put quotes round a prompt that holds a comma; if it is a cell of its own, put "
                    "them round that."
                )
            if prompt is not None and at > prompt and not all(spaced[1:]):
                doubtful.append((number, bare[at].strip()[:40], names[at]))
    if doubtful:
        log.warning(
            "%s, line %d: %r follows a comma, so it is read under %r. If it belongs to the cell before, put quotes "
            "round that.",
            *(path, *doubtful[0]),
        )


def _records(text: str, path: Path, mark: str, skip: int) -> Iterator[tuple[int, list[str]]]:
    lines = text.split("\n")
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=mark, skipinitialspace=True)
    quoted = re.compile(f'(?:(?: *"(?:[^"]|"")*+" *|(?! *")[^{mark}\n]*+)(?:[{mark}]|\\Z))*+')
    done = 0
    for position, cells in enumerate(reader):
        raw = "\n".join(lines[done : reader.line_num])
        if position >= skip:
            if '"' in raw and not quoted.fullmatch(raw):
                cells = _with_bare_quotes(raw, mark, f"{path}, line {done + 1}")
            yield done + 1, [_unguard(cell) for cell in cells]
        done = reader.line_num


def _with_bare_quotes(raw: str, mark: str, place: str) -> list[str]:
    """Split a tab-separated or one-column line, taking quotes as text. Elsewhere they hide a broken row, so raise."""
    if mark in "\t\x1f" and "\n" not in raw:
        return raw.split(mark)
    raise InputError(f'{place}: a quotation mark is not closed. Write "" for a quotation mark within a quoted cell.')


def workbook(data: bytes, path: Path, columns: Columns) -> Grid | None:
    """The rows, from the header on, of the one visible sheet that has a header row, or None."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES >> 30} GiB. Split it.")
        sheets = _sheets(data, results=False)
        if any(isinstance(cell, CellError) for grid in sheets.values() for _, cells in grid for cell in cells):
            sheets = _with_results(sheets, _sheets(data, results=True))
    except InputError:
        raise
    except Exception as error:  # openpyxl raises every kind of error on a damaged file
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx or CSV.") from error
    headers = {name: _header((cells for _, cells in grid), columns) for name, grid in sheets.items()}
    best = max((score for score, _ in headers.values()), default=0)
    names = [name for name, (score, _) in headers.items() if score >= max(1, min(best, 2))]
    if len(names) > 1:
        raise InputError(f"{path}: the sheets {' and '.join(map(repr, names))} each hold {columns.what}. Keep one.")
    return sheets[names[0]][headers[names[0]][1] :] if names else None


class CellError(str):
    """What is wrong with a cell. It is an error only in a column that is read."""

    __slots__ = ()


def _sheets(data: bytes, results: bool) -> dict[str, Grid]:
    import openpyxl

    sheets = {}
    with warnings.catch_warnings(action="ignore"):  # about styles and validation rules
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some programs state a wrong size
                rows = ((number, _cells(row, number)) for number, row in enumerate(sheet.iter_rows(), 1))
                sheets[sheet.title] = [(number, cells) for number, cells in rows if any(cells)]
    return sheets


def _cells(row: Sequence[Any], number: int) -> list[str | None]:
    """The row's values. An empty cell that only has a style can make a row 16,384 cells long."""
    if len(row) > _MOST_COLUMNS and row[-1].value is not None:
        raise ValueError(f"row {number} has a value beyond column {_MOST_COLUMNS}, which is the limit")
    return [_value(cell) for cell in row[:_MOST_COLUMNS]]


def _with_results(formulas: dict[str, Grid], results: dict[str, Grid]) -> dict[str, Grid]:
    for name, grid in formulas.items():
        saved = dict(results[name])
        for number, cells in grid:
            for column, result in enumerate(saved.get(number, ())):
                if result is not None:
                    cells[column] = result
    return formulas


def _value(cell: Any) -> str | None:
    """A cell as the spreadsheet shows it."""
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
