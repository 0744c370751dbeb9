"""The one model of a report's tables. `terminal.py` and `latex.py` each render it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor
from typing import Any, Literal, NamedTuple

from t2v_eval.core import Estimate
from t2v_eval.metrics.paired import Difference
from t2v_eval.reporting import words

FIELDS = ("table", "kind", "model", "metric", "part", "value", "low", "high", "n", "chance", "p", "adjusted_p", "less")
BEST_MEANS = "no model does better in a paired test."

# What a column holds. Each format aligns them in its own way.
ColumnKind = Literal["text", "number", "score"]


class TableWarning(NamedTuple):
    """What a reader must know before reading a table."""

    text: str
    hint: str = ""  # an option that would remove its cause; a paper's table leaves it out

    def __str__(self) -> str:
        return f"{self.text} {self.hint}" if self.hint else self.text


@dataclass(frozen=True)
class Cell:
    """A score, a difference or plain text. Text is never markup."""

    content: Estimate | Difference | str | None = None  # None is shown as a dash
    more_lines: Sequence[str] = ()  # shown under plain text
    best: bool = False
    chance: float | None = None
    floors: Mapping[str, float] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """The first line: a score in per cent, a difference in points with a star if significant, or the text."""
        if isinstance(self.content, Difference):
            star = "" if self.content.winner is None else "*"
            return words.points(self.content.value) + star
        if isinstance(self.content, Estimate):
            return words.percent(self.content.value)
        return words.NONE if self.content is None else self.content

    def interval(self, rounded: bool = False) -> str:
        """Return the 95% interval, if there is one. With `rounded`, it is rounded outwards to whole numbers."""
        score = self.content
        if not isinstance(score, Estimate | Difference) or score.low is None or score.high is None:
            return ""
        low, high = 100 * score.low, 100 * score.high
        separator = ", " if isinstance(score, Difference) else words.NONE
        if rounded:
            return f"{floor(low + 1e-9)}{separator}{ceil(high - 1e-9)}"
        return f"{low:z.1f}{separator}{high:z.1f}"

    def details(self, rounded: bool = False) -> Sequence[str]:
        """Return the lines after the first: a score's interval, or else `more_lines`."""
        interval = self.interval(rounded)
        return [interval] if interval else self.more_lines


@dataclass(frozen=True)
class Column:
    """A heading, and a cell for each row."""

    title: str
    cells: Sequence[Cell]
    group: str = ""  # a heading over neighbouring columns
    metric: str = ""  # empty for a column that holds no scores
    part: str = ""
    less: str = ""  # in a column of differences: the part or model that is subtracted
    kind: ColumnKind = "score"

    @property
    def chance(self) -> str:
        """The chance level of its scores, or the range of those. Empty if they have none."""
        return words.chance(cell.chance for cell in self.cells)

    def floor(self, name: str) -> str:
        """Return what the named floor gets on its scores, or the range of that. Empty if it does not apply."""
        return words.chance(cell.floors.get(name) for cell in self.cells)


@dataclass(frozen=True)
class Grid:
    """A table with the text around it. In a table of scores, the first column names the models."""

    columns: Sequence[Column]
    caption: str = ""
    warnings: Sequence[TableWarning] = ()
    remarks: Sequence[str] = ()  # what is too long for a caption
    sections: Mapping[int, str] = field(default_factory=dict)  # headings, by the index of the row that they precede
    title: str = ""  # names it in JSON and CSV, and where it is continued
    kind: Literal["plain", "scores", "corrected", "differences", "corrected-differences"] = "plain"
    label: str = ""  # for LaTeX's \ref

    @classmethod
    def from_rows(
        cls,
        headers: Sequence[str],
        rows: Iterable[Sequence[str | Cell]],
        numeric: Iterable[int] = (),
        caption: str = "",
    ) -> "Grid":
        """Return a table of ready-made text. `numeric` gives the indices of the columns that hold numbers."""
        cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        numeric = set(numeric)
        columns = [
            Column(header, [row[index] for row in cells], kind="number" if index in numeric else "text")
            for index, header in enumerate(headers)
        ]
        return cls(columns, caption)

    @property
    def row_count(self) -> int:
        return len(self.columns[0].cells)

    @property
    def has_best(self) -> bool:
        """Whether some cell is marked as best, which the caption then has to explain."""
        return any(cell.best for column in self.columns for cell in column.cells)

    def split_names(self) -> tuple[list[Column], list[Column]]:
        """Return the leading text columns, which name the rows, and the other columns.

        A table that is too wide is cut into several, each of which repeats the former.
        """
        count = next((index for index, column in enumerate(self.columns) if column.kind != "text"), len(self.columns))
        return list(self.columns[:count]), list(self.columns[count:])

    def records(self) -> Iterator[dict[str, Any]]:
        """Yield a record for each score, with the keys `FIELDS`, for JSON and CSV."""
        for row, model in enumerate(self.columns[0].cells):
            for column in self.columns:
                cell = column.cells[row]
                if column.metric and isinstance(cell.content, Estimate | Difference):
                    about = {"table": self.title, "kind": self.kind, "model": model.text, "chance": cell.chance}
                    about |= {"metric": column.metric, "part": column.part or None, "less": column.less or None}
                    yield {name: about.get(name, getattr(cell.content, name, None)) for name in FIELDS}


def baseline_rows(columns: Sequence[Column]) -> dict[str, list[str]]:
    """Return the rows that go under the models, by name: what each floor gets in each column, and chance."""
    cells = [cell for column in columns for cell in column.cells]
    floor_names = dict.fromkeys(name for cell in cells for name in cell.floors)
    baselines = {name: [column.floor(name) for column in columns] for name in floor_names}
    if any(column.chance for column in columns):
        baselines["Chance"] = [column.chance for column in columns]
    return baselines
