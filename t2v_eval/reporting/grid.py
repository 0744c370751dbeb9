"""A table of scores with a row for each model, before it is put into any format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor
from typing import Any, Literal

from t2v_eval.core import Estimate
from t2v_eval.metrics.paired import Difference
from t2v_eval.reporting import words

FIELDS = ("table", "kind", "model", "metric", "part", "value", "low", "high", "n", "chance", "p", "adjusted_p", "less")


@dataclass(frozen=True)
class Cell:
    score: Estimate | Difference | str | None = None
    best: bool = False
    chance: float | None = None
    out_of: str = ""  # for a count
    floors: Mapping[str, float] = field(default_factory=dict)

    @property
    def value(self) -> str:
        if isinstance(self.score, Difference):
            return words.points(self.score.value) + "*" * (self.score.winner is not None)
        return words.percent(self.score.value) if isinstance(self.score, Estimate) else self.score or words.NONE

    def interval(self, brief: bool = False) -> str:
        """The 95% interval. A brief one is rounded outwards to whole numbers."""
        if not isinstance(self.score, Estimate | Difference) or self.score.low is None or self.score.high is None:
            return ""
        low, high = 100 * self.score.low, 100 * self.score.high
        ends = [f"{floor(low + 1e-9)}", f"{ceil(high - 1e-9)}"] if brief else [f"{low:z.1f}", f"{high:z.1f}"]
        return (", " if isinstance(self.score, Difference) else words.NONE).join(ends)


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[Cell]  # one for each row
    group: str = ""  # a heading over neighbouring columns
    metric: str = ""  # empty for a column that holds no scores
    part: str = ""
    less: str = ""  # in a column of differences: the part or model that is subtracted

    @property
    def chance(self) -> str:
        return words.chance(cell.chance for cell in self.cells)

    def floor(self, name: str) -> str:
        return words.chance(cell.floors.get(name) for cell in self.cells)


def baselines(columns: Sequence[Column]) -> list[list[str]]:
    """The rows below the models: what each floor gets, and chance."""
    floors = dict.fromkeys(name for column in columns for cell in column.cells for name in cell.floors)
    rows = [[name, *(column.floor(name) for column in columns)] for name in floors]
    if any(column.chance for column in columns):
        rows.append(["Chance", *(column.chance for column in columns)])
    return rows


@dataclass(frozen=True)
class Grid:
    title: str
    kind: Literal["scores", "corrected", "differences", "corrected-differences"]
    caption: str
    rows: Sequence[str]
    columns: Sequence[Column]
    warnings: Sequence[str] = ()
    remarks: Sequence[str] = ()  # what is too long for a caption
    label: str = ""

    def records(self) -> Iterator[dict[str, Any]]:
        """A record for each score, with the keys `FIELDS`."""
        for at, model in enumerate(self.rows):
            for column in self.columns:
                if column.metric and isinstance((cell := column.cells[at]).score, Estimate | Difference):
                    about = {"table": self.title, "kind": self.kind, "model": model, "chance": cell.chance}
                    about |= {"metric": column.metric, "part": column.part or None, "less": column.less or None}
                    yield {name: about.get(name, getattr(cell.score, name, None)) for name in FIELDS}
