"""Reads a benchmark's CSV file, as published or as a spreadsheet saves it again."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from t2v_eval.errors import InputError
from t2v_eval.utils.text import read_text


class CsvRow(NamedTuple):
    line: int
    cells: list[str]


def read_rows(path: Path, is_first: Callable[[list[str]], bool]) -> list[CsvRow]:
    """The non-blank rows from the first that `is_first` accepts, split by the first delimiter that gives such a row."""
    text = read_text(path).replace("\xa0", " ")
    for delimiter in ";,\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows: list[CsvRow] = []
        try:
            for cells in ([cell.strip() for cell in cells] for cells in reader):
                if any(cells) and (rows or is_first(cells)):
                    rows.append(CsvRow(reader.line_num, cells))
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}. Look for an unclosed quote.") from None
        if rows:
            return rows
    return []
