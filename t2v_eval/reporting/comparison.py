"""What `compare` found, as a table, JSON, CSV or LaTeX."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from rich.table import Table

from t2v_eval.core import Estimate
from t2v_eval.errors import unknown
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.paired import Difference, StoryDifference
from t2v_eval.metrics.preference import WinRate
from t2v_eval.reporting import data, latex, terminal, words
from t2v_eval.reporting.formats import format_of
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.files import refuse_overwriting, write_text

Format = Literal["table", "json", "csv", "latex"]
_MOST_CHANGES = 15  # rows, over all pairs
TIES = "A tie means that these stories do not show which is better (Holm-corrected p of 0.05 or more)."


class Grid(NamedTuple):
    title: str
    alignment: str  # a letter per column: l or r
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Comparison(ABC):
    """The result of comparing runs. `names` are the runs, and results refer to them by index."""

    names: list[str]
    warnings: list[str]
    inputs: tuple[Path, ...] = field(default=(), kw_only=True, repr=False)  # the user's files, which `save` spares
    worse: Sequence[str] = field(default=(), kw_only=True)  # the runs that lose to the baseline, if that was asked

    @property
    def failed(self) -> int:
        """How many pairs of clips failed. The same call will try them again."""
        return 0

    @abstractmethod
    def to_dict(self) -> data.Row:
        """The comparison as the JSON format holds it."""

    @abstractmethod
    def _grids(self) -> list[Grid]: ...

    def _details(self) -> list[Grid]:
        """Further tables, for the terminal only."""
        return []

    @abstractmethod
    def _remarks(self) -> list[str]: ...

    @checks_arguments
    def render(self, format: Format = "table") -> str:
        said = " ".join(grid.title for grid in self._grids())
        remarks = [*self._remarks(), *(warning for warning in self.warnings if warning not in said)]
        match format:
            case "table":
                parts = [
                    part
                    for grid in (*self._grids(), *self._details())
                    for part in (terminal.lines(grid.title), _terminal(grid))
                ]
                return terminal.show([*parts, terminal.lines(*remarks)])
            case "json":
                return data.as_json(self.to_dict())
            case "csv":
                rows = self.to_dict()["pairs"]
                return data.as_csv(list(rows[0]), rows) if rows else ""
            case "latex":
                return latex.PREAMBLE + "\n".join(_latex(grid, remarks) for grid in self._grids())
        raise unknown("format", format, get_args(Format))

    @checks_arguments
    def save(self, path: str | Path, format: Format | None = None) -> Path:
        refuse_overwriting(path := Path(path), self.inputs)
        write_text(path, self.render(format_of(path, format, get_args(Format))))
        return path

    def __str__(self) -> str:
        return self.render()

    def _row(self, one: Difference, value: str, interval: str) -> list[str]:
        result = {one.first: "A", one.second: "B", None: "tie" if one.is_tie else words.NONE}[one.winner]
        pair = [self.names[one.first], self.names[one.second]]
        return [*pair, value, interval, f"{one.n:,}", words.p_value(one.adjusted_p), result]


@dataclass(frozen=True)
class ScoreComparison(Comparison):
    metric: str
    differences: list[Difference]
    rules: str
    corrected: Sequence[Difference] = ()  # for the same pairs
    alerts: Sequence[str] = ()  # those of `warnings` that come before the numbers
    changes: Sequence[Sequence[StoryDifference]] = ()  # for the same pairs

    def to_dict(self) -> data.Row:
        pairs = [data.difference_row(one, self.names) for one in self.differences]
        for pair, one in zip(pairs, self.corrected, strict=False):
            row = data.difference_row(one, self.names)
            pair |= {f"corrected_{key}": row[key] for key in ("value", "low", "high", "p", "adjusted_p", "winner")}
        changed = [
            {"first": self.names[one.first], "second": self.names[one.second], "id": change.id}
            | {"first_score": change.first, "second_score": change.second}
            for one, changes in zip(self.differences, self.changes, strict=False)
            for change in changes
        ]
        found = {"metric": self.metric, "models": self.names, "pairs": pairs}
        return found | {"changed_most": changed, "warnings": self.warnings}

    def _grids(self) -> list[Grid]:
        title = f"{describe(self.metric).title}: A less B in points, on the stories that both have."
        corrected = [self._grid(f"{title} {words.CORRECTED}", self.corrected)] if self.corrected else []
        first, *others = [*corrected, self._grid(title + " By the judge alone." * bool(corrected), self.differences)]
        return [first._replace(title=" ".join([*self.alerts, first.title])), *others]

    def _grid(self, title: str, found: Sequence[Difference]) -> Grid:
        rows = [
            self._row(one, words.points(one.value), f"{words.points(one.low)} to {words.points(one.high)}")
            for one in found
        ]
        return Grid(title, "llrrrrl", ["A", "B", "A - B", "95% interval", "Stories", "p", "Higher"], rows)

    def _details(self) -> list[Grid]:
        rows = [
            [self.names[one.first], self.names[one.second], change.id, *map(words.percent, change[1:])]
            for one, changes in zip(self.differences, self.changes, strict=False)
            for change in changes[: max(1, _MOST_CHANGES // len(self.differences))]
        ]
        headers = ["A", "B", "Story", "A's score", "B's score"]
        return [Grid("The stories that changed most.", "lllrr", headers, rows)] if rows else []

    def _remarks(self) -> list[str]:
        return [TIES, self.rules]


@dataclass(frozen=True)
class PairwiseComparison(Comparison):
    judge: str
    wins: list[WinRate]
    ranking: dict[int, Estimate]  # Bradley-Terry: the chance of beating a model of average strength
    first_place_rate: Estimate | None  # None for people, who see both clips at once
    consistency: Estimate | None
    counts: dict[str, int]  # pairs of clips: judged, refused, unreadable, failed
    spent: str = ""

    @property
    def failed(self) -> int:
        return self.counts.get("failed", 0)

    def to_dict(self) -> data.Row:
        pairs = [
            data.difference_row(win.test, self.names) | asdict(win.rate) | {"win_rate": win.rate.value}
            for win in self.wins
        ]
        return {
            "judge": self.judge,
            "models": self.names,
            "counts": self.counts,
            "pairs": [{name: value for name, value in pair.items() if name != "value"} for pair in pairs],
            "ranking": [{"model": self.names[model]} | asdict(score) for model, score in self._ranked()],
            "order_bias": self.first_place_rate and asdict(self.first_place_rate),
            "consistency": self.consistency and asdict(self.consistency),
            "warnings": self.warnings,
        }

    def _ranked(self) -> list[tuple[int, Estimate]]:
        return sorted(self.ranking.items(), key=lambda item: -(item[1].value or 0))

    def _grids(self) -> list[Grid]:
        rows = [self._row(win.test, words.percent(win.rate.value), words.interval(win.rate)) for win in self.wins]
        headers = ["A", "B", "A wins", "95% interval", "Pairs", "p", "Better"]
        grids = [Grid(f"Win rates (%), picked by {self.judge}.", "llrrrrl", headers, rows)]
        if len(self.ranking) > 2:
            rows = [[self.names[model], words.percent(one.value), words.interval(one)] for model, one in self._ranked()]
            title = "Bradley-Terry ranking: the chance (%) of beating a model of average strength."
            grids.append(Grid(title, "lrr", ["Model", "Strength", "95% interval"], rows))
        return grids

    def _remarks(self) -> list[str]:
        counts = ", ".join(f"{n:,} {status}" for status, n in self.counts.items() if n)
        remarks = [f"Pairs of clips: {counts or 'none judged'}."]
        if (first := self.first_place_rate) and (same := self.consistency) and first.n:
            remarks.append(
                f"Order bias: the clip shown first is picked {words.percent(first.value)}% of the time "
                f"({words.interval(first)}), where 50% is none. Both orders agree on "
                f"{words.percent(same.value)}% of pairs ({words.interval(same)})."
            )
        return [*remarks, TIES, self.spent]


def _terminal(grid: Grid) -> Table:
    return terminal.table(grid.headers, grid.rows, [n for n, side in enumerate(grid.alignment) if side == "r"])


def _latex(grid: Grid, remarks: Sequence[str]) -> str:
    rows = [[latex.escape(cell) for cell in row] for row in grid.rows]
    return latex.table(" ".join([grid.title, *remarks]), grid.alignment, grid.headers, rows)
