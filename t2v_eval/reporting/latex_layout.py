"""Chooses how a LaTeX table is set so that it fits a column or a page.

A table's width is estimated from the number of characters in each column, plus a fixed gap for each column.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from t2v_eval.reporting import words
from t2v_eval.reporting.grid import Column, Grid, baseline_rows

# In points. The narrowest of the usual templates: one column of two, and the page of the article class.
COLUMN_WIDTH, PAGE_WIDTH = 219.0, 345.0
POINTS_PER_CHARACTER = {"small": 4.7, "footnotesize": 4.3, "scriptsize": 4.0}  # about the width of a digit
LONGEST_WORD = 14  # in characters; a longer one may be broken anywhere


@dataclass(frozen=True)
class TableStyle:
    """One way to set a table. Its lengths are in points."""

    max_width: float
    intervals: Literal["beside", "below", "rounded"]  # rounded ones stand below their scores too
    font_size: str = "small"
    column_gap: float = 6.0  # twice \tabcolsep
    max_name_width: float = 110.0  # longer names wrap

    def text_width(self, text: str) -> float:
        return POINTS_PER_CHARACTER[self.font_size] * _printed_length(text)

    def names_width(self, grid: Grid) -> float:
        """Return the width of the columns that name the grid's rows, with the gaps between them."""
        name_columns, _ = grid.split_names()
        widths = [min(self.longest_name(grid, column), self.max_name_width) for column in name_columns]
        return sum(widths) + self.column_gap * (len(widths) - 1)

    def longest_name(self, grid: Grid, column: Column) -> float:
        """Return the width that a column of names takes if it does not wrap."""
        names = [column.title, *(cell.text for cell in column.cells), *baseline_rows(grid.columns)]
        return max(map(self.text_width, names))

    def wrap_heading(self, title: str, width: float) -> list[str]:
        """Break a heading at spaces and hyphens into lines that fit `width`. Only a very long word is cut."""
        lines = [""]
        for word in words.one_line(title).replace("-", "-\n").replace(" ", " \n").split("\n"):
            for piece in textwrap.wrap(word, LONGEST_WORD, drop_whitespace=False):
                if lines[-1] and self.text_width((lines[-1] + piece).rstrip()) > width:
                    lines.append("")
                lines[-1] += piece
        return [line.strip() for line in lines if line.strip()] or [""]

    def column_width(self, column: Column) -> float:
        """Return the width of a column's widest cell or of its heading. Only the heading of a score may wrap."""
        small = POINTS_PER_CHARACTER["scriptsize"]
        heading = self._longest_word(column.title) if column.kind == "score" else self.text_width(column.title)
        widths = [heading, small * len(column.chance)]
        for cell in column.cells:
            details = " ".join(cell.details(rounded=self.intervals == "rounded"))
            if details and self.intervals == "beside":
                widths.append(self.text_width(cell.text) + small * len(f" ({details})"))
            else:
                widths.append(max(self.text_width(cell.text), small * len(details)))
        return max(widths)

    def group_width(self, columns: Sequence[Column]) -> float:
        """Return the width of the columns of one group, or of the longest word of the heading over them."""
        width = sum(map(self.column_width, columns)) + self.column_gap * (len(columns) - 1)
        return max(width, self._longest_word(columns[0].group))

    def total_width(self, columns: Sequence[Column]) -> float:
        """Return the width of the columns, with a gap before each."""
        return sum(self.group_width(group) + self.column_gap for group in column_groups(columns))

    def split_columns(self, columns: Sequence[Column], width: float) -> list[list[Column]]:
        """Cut the columns into blocks that fit `width`. A group is cut only if it is too wide by itself."""
        units = []
        for group in column_groups(columns):
            if group[0].group and self.total_width(group) <= width:
                units.append(group)
            else:
                units += [[column] for column in group]
        blocks: list[list[Column]] = [[]]
        for unit in units:
            if blocks[-1] and self.total_width([*blocks[-1], *unit]) > width:
                blocks.append([])
            blocks[-1] += unit
        return blocks

    def _longest_word(self, heading: str) -> float:
        return max(map(self.text_width, self.wrap_heading(heading, 0)))


SPLIT_STYLE = TableStyle(PAGE_WIDTH, "rounded", "footnotesize", column_gap=5)
STYLES = (  # the most readable first
    TableStyle(COLUMN_WIDTH, "beside"),
    TableStyle(COLUMN_WIDTH, "below"),
    TableStyle(PAGE_WIDTH, "beside"),
    TableStyle(PAGE_WIDTH, "below"),
    TableStyle(PAGE_WIDTH, "below", "footnotesize", column_gap=5),
    SPLIT_STYLE,
    TableStyle(PAGE_WIDTH, "rounded", "footnotesize", column_gap=4, max_name_width=64),
)


def choose_layout(grid: Grid) -> tuple[TableStyle, list[list[Column]]]:
    """Return the first style in which the table fits, and the columns that follow its names, as one block.

    If it fits in none, the columns are cut into as few blocks as possible, of about equal width.
    """
    _, columns = grid.split_names()
    for style in STYLES:
        if style.names_width(grid) + style.total_width(columns) <= style.max_width:
            return style, [columns]
    room = int(SPLIT_STYLE.max_width - SPLIT_STYLE.names_width(grid))
    fewest_blocks = SPLIT_STYLE.split_columns(columns, room)
    for narrower in range(room // 2, room, 10):
        blocks = SPLIT_STYLE.split_columns(columns, narrower)
        if len(blocks) <= len(fewest_blocks):
            return SPLIT_STYLE, blocks
    return SPLIT_STYLE, fewest_blocks


def column_groups(columns: Sequence[Column]) -> list[list[Column]]:
    """Return the runs of neighbouring columns that have the same `group`."""
    return [list(group) for _, group in groupby(columns, lambda column: column.group)]


def _printed_length(text: str) -> float:
    """Count the characters of a text. A capital counts as one and a half, and one printed as [U+XXXX] as ten."""
    length = 0.0
    for character in text:
        is_latin = character.isascii() or (character.isalpha() and ord(character) <= 0x17F)
        if not is_latin and character != words.NONE:
            length += 10
        elif character.isupper():
            length += 1.5
        else:
            length += 1
    return length
