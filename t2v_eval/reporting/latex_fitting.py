"""Chooses how a table is set so that it fits a column or a page, going by the widths of Computer Modern."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from t2v_eval.reporting import words
from t2v_eval.reporting.grid import Column, Grid, baselines

# In points. The narrowest of the usual templates: a column of two, and the page of the article class.
COLUMN, PAGE = 219.0, 345.0
EMS = {"small": 9.25, "footnotesize": 8.5, "scriptsize": 8.0}
LONGEST_WORD = 14  # in characters
_WIDTHS = {"il.,:;'!|[]": 0.28, "Ijf ": 0.34, "rst()-": 0.395, "cez": 0.45, "ago/*": 0.5, "mw+%&@": 0.84, "MW": 1.03}


@dataclass(frozen=True)
class Style:
    room: float
    intervals: Literal["beside", "below", "brief"]
    size: str = "small"
    gutter: float = 6.0  # twice \tabcolsep
    widest_name: float = 110.0

    def text_width(self, text: str) -> float:
        return EMS[self.size] * sum(map(_width, text))

    def name_width(self, names: Sequence[str]) -> float:
        return min(max(map(self.text_width, ["Chance", *names])), self.widest_name)

    def heading(self, title: str, room: float) -> list[str]:
        """A heading in lines that fit the room, broken at spaces and hyphens. Only a very long word is cut."""
        lines = [""]
        for word in words.one_line(title).replace("-", "-\n").replace(" ", " \n").split("\n"):
            for start in range(0, len(word), LONGEST_WORD):
                piece = word[start : start + LONGEST_WORD]
                if lines[-1] and self.text_width((lines[-1] + piece).rstrip()) > room:
                    lines.append("")
                lines[-1] += piece
        return [line.strip() for line in lines if line.strip()] or [""]

    def column_width(self, column: Column) -> float:
        """The room for its cells, or for the longest word of its heading."""
        widths = [*map(self.text_width, self.heading(column.title, 0)), _small_width(column.chance)]
        for cell in column.cells:
            value = self.text_width(cell.value.replace("-", "+")) * (1.16 if cell.best else 1)
            under = _small_width(cell.interval(self.intervals == "brief") or cell.out_of)
            widths.append(value + under + 10 * bool(under) if self.intervals == "beside" else max(value, under))
        return max(widths)

    def group_width(self, columns: Sequence[Column]) -> float:
        heading = max(map(self.text_width, self.heading(columns[0].group, 0)))
        return max(sum(self.column_width(one) + self.gutter for one in columns) - self.gutter, heading)

    def width(self, columns: Sequence[Column]) -> float:
        return sum(self.group_width(list(own)) + self.gutter for _, own in groupby(columns, lambda one: one.group))

    def blocks(self, columns: Sequence[Column], room: float) -> list[list[Column]]:
        """The columns in blocks that fit the room. A group is cut only if it is wider than that by itself."""
        blocks: list[list[Column]] = [[]]
        for name, members in groupby(columns, lambda one: one.group):
            own = list(members)
            for some in [own] if name and self.width(own) <= room else [[one] for one in own]:
                if blocks[-1] and self.width([*blocks[-1], *some]) > room:
                    blocks.append([])
                blocks[-1] += some
        return blocks


STYLES = (  # the most readable first
    Style(COLUMN, "beside"),
    Style(COLUMN, "below"),
    Style(PAGE, "beside"),
    Style(PAGE, "below"),
    Style(PAGE, "below", "footnotesize", 5),
    Style(PAGE, "brief", "footnotesize", 5),
    Style(PAGE, "brief", "footnotesize", 4, 64),
)


def fit(grid: Grid) -> tuple[Style, list[list[Column]]]:
    """The first style in which the table fits. Failing that, its columns go into as few even blocks as do."""
    names = [*grid.rows, *(row[0] for row in baselines(grid.columns))]
    for style in STYLES:
        if style.name_width(names) + style.width(grid.columns) <= style.room:
            return style, [list(grid.columns)]
    style = STYLES[-2]
    most = int(style.room - style.name_width(names))
    count = len(style.blocks(grid.columns, most))
    rooms = [*range(most // 2, most, 10), most]
    return style, next(blocks for room in rooms if len(blocks := style.blocks(grid.columns, room)) <= count)


def _small_width(text: str) -> float:
    return EMS["scriptsize"] * sum(map(_width, text.replace("-", "+")))


def _width(character: str) -> float:
    """In ems. A character beyond Latin letters is written as its code point."""
    if character in f"0123456789{words.NONE}":
        return 0.5
    if ord(character) > 0x17F or not (character.isascii() or character.isalpha()):
        return 4.8
    return next((em for group, em in _WIDTHS.items() if character in group), 0.77 if character.isupper() else 0.56)
