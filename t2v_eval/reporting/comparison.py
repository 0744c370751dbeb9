"""What `compare` found, as a table, JSON, CSV or LaTeX."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from t2v_eval.core import Estimate
from t2v_eval.errors import unknown
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.paired import Difference, StoryDifference
from t2v_eval.metrics.preference import WinRate
from t2v_eval.reporting import data, latex, terminal, words
from t2v_eval.reporting.formats import format_of
from t2v_eval.reporting.grid import Grid
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.files import refuse_overwriting, write_text

Format = Literal["table", "json", "csv", "latex"]
_MOST_CHANGES = 15  # rows, over all pairs
_PAIR_NUMBERS = (2, 3, 4, 5)  # the numeric columns of `Comparison._pair_row`
TIES = "A tie means that these stories do not show which is better (Holm-corrected p of 0.05 or more)."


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
        """Return the comparison as the JSON format holds it."""

    @abstractmethod
    def _grids(self) -> list[Grid]:
        """Return the main tables."""

    def _terminal_only_grids(self) -> list[Grid]:
        """Return further tables, which LaTeX leaves out."""
        return []

    @abstractmethod
    def _remarks(self) -> list[str]:
        """Return the sentences that explain the tables."""

    def _closing_warnings(self) -> list[str]:
        """Return the warnings that follow the tables."""
        return self.warnings

    @checks_arguments
    def render(self, format: Format = "table") -> str:
        """Return the comparison as text in this format."""
        remarks = [*self._remarks(), *self._closing_warnings()]
        match format:
            case "table":
                return terminal.show([*self._grids(), *self._terminal_only_grids(), terminal.lines(*remarks)])
            case "json":
                return data.as_json(self.to_dict())
            case "csv":
                rows = self.to_dict()["pairs"]
                return data.as_csv(list(rows[0]), rows) if rows else ""
            case "latex":
                grids = [replace(grid, caption=" ".join([grid.caption, *remarks])) for grid in self._grids()]
                return latex.render(grids)
        raise unknown("format", format, get_args(Format))

    @checks_arguments
    def save(self, path: str | Path, format: Format | None = None) -> Path:
        """Write the format that is given, or that the name's ending stands for."""
        path = Path(path)
        refuse_overwriting(path, self.inputs)
        write_text(path, self.render(format_of(path, format, get_args(Format))))
        return path

    def __str__(self) -> str:
        return self.render()

    def _pair_row(self, test: Difference, value: str, interval: str) -> list[str]:
        """Return a table's row for runs A and B: their names, the value and interval, n, p, and the winner."""
        if test.winner is None:
            outcome = "tie" if test.is_tie else words.NONE
        else:
            outcome = "A" if test.winner == test.first else "B"
        pair = [self.names[test.first], self.names[test.second]]
        return [*pair, value, interval, f"{test.n:,}", words.p_value(test.adjusted_p), outcome]


@dataclass(frozen=True)
class ScoreComparison(Comparison):
    """Paired differences between the runs' scores on one metric."""

    metric: str
    differences: list[Difference]
    rules: str
    corrected: Sequence[Difference] = ()  # for the same pairs
    alerts: Sequence[str] = ()  # those of `warnings` that come before the numbers
    changes: Sequence[Sequence[StoryDifference]] = ()  # for the same pairs

    def to_dict(self) -> data.Row:
        """Return the comparison as the JSON format holds it."""
        pairs = [data.difference_row(test, self.names) for test in self.differences]
        for pair, corrected_test in zip(pairs, self.corrected, strict=False):
            row = data.difference_row(corrected_test, self.names)
            pair |= {f"corrected_{key}": row[key] for key in ("value", "low", "high", "p", "adjusted_p", "winner")}
        changed_most = []
        for test, changes in zip(self.differences, self.changes, strict=False):
            pair_names = {"first": self.names[test.first], "second": self.names[test.second]}
            for change in changes:
                changed_most.append(
                    pair_names | {"id": change.id, "first_score": change.first, "second_score": change.second}
                )
        return {
            "metric": self.metric,
            "models": self.names,
            "pairs": pairs,
            "changed_most": changed_most,
            "warnings": self.warnings,
        }

    def _grids(self) -> list[Grid]:
        """Return the table of differences, after that of the corrected differences if there are any."""
        caption = f"{describe(self.metric).title}: A less B in points, on the stories that both have."
        first_caption = " ".join([*self.alerts, caption])
        if not self.corrected:
            return [self._differences_grid(first_caption, self.differences)]
        return [
            self._differences_grid(f"{first_caption} {words.CORRECTED}", self.corrected),
            self._differences_grid(f"{caption} By the judge alone.", self.differences),
        ]

    def _differences_grid(self, caption: str, tests: Sequence[Difference]) -> Grid:
        rows = [
            self._pair_row(test, words.points(test.value), f"{words.points(test.low)} to {words.points(test.high)}")
            for test in tests
        ]
        headers = ["A", "B", "A - B", "95% interval", "Stories", "p", "Higher"]
        return Grid.from_rows(headers, rows, _PAIR_NUMBERS, caption)

    def _terminal_only_grids(self) -> list[Grid]:
        """Return the table of the stories on which each two runs differ most, if there are any."""
        rows = []
        for test, changes in zip(self.differences, self.changes, strict=False):
            pair = [self.names[test.first], self.names[test.second]]
            for change in changes[: max(1, _MOST_CHANGES // len(self.differences))]:
                rows.append([*pair, change.id, words.percent(change.first), words.percent(change.second)])
        if not rows:
            return []
        headers = ["A", "B", "Story", "A's score", "B's score"]
        return [Grid.from_rows(headers, rows, numeric=(3, 4), caption="The stories that changed most.")]

    def _closing_warnings(self) -> list[str]:
        return [warning for warning in self.warnings if warning not in self.alerts]

    def _remarks(self) -> list[str]:
        return [TIES, self.rules]


@dataclass(frozen=True)
class PairwiseComparison(Comparison):
    """How often each run's clip is picked when two clips of one story are shown together."""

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
        """Return the comparison as the JSON format holds it."""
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
        """Return each run's index and Bradley-Terry strength, the strongest first."""
        return sorted(self.ranking.items(), key=lambda run_and_strength: -(run_and_strength[1].value or 0))

    def _grids(self) -> list[Grid]:
        """Return the table of win rates and, for more than two runs, their ranking."""
        rows = [self._pair_row(win.test, words.percent(win.rate.value), words.interval(win.rate)) for win in self.wins]
        headers = ["A", "B", "A wins", "95% interval", "Pairs", "p", "Better"]
        grids = [Grid.from_rows(headers, rows, _PAIR_NUMBERS, f"Win rates (%), picked by {self.judge}.")]
        if len(self.ranking) > 2:
            rows = [
                [self.names[model], words.percent(strength.value), words.interval(strength)]
                for model, strength in self._ranked()
            ]
            caption = "Bradley-Terry ranking: the chance (%) of beating a model of average strength."
            grids.append(Grid.from_rows(["Model", "Strength", "95% interval"], rows, (1, 2), caption))
        return grids

    def _remarks(self) -> list[str]:
        counts = ", ".join(f"{count:,} {status}" for status, count in self.counts.items() if count)
        remarks = [f"Pairs of clips: {counts or 'none judged'}."]
        first, agreement = self.first_place_rate, self.consistency
        if first and agreement and first.n:
            remarks.append(
                f"Order bias: the clip shown first is picked {words.percent(first.value)}% of the time "
                f"({words.interval(first)}), where 50% is none. Both orders agree on "
                f"{words.percent(agreement.value)}% of pairs ({words.interval(agreement)})."
            )
        return [*remarks, TIES, self.spent]
