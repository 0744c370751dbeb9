"""The tables of a paper: a row for each model, and a column for each metric or each part of a split."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from t2v_eval.core import RunResult, digest
from t2v_eval.errors import InputError
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.correction import RATES
from t2v_eval.metrics.paired import Difference, rank
from t2v_eval.metrics.paired import corrected as holm_corrected
from t2v_eval.metrics.ranking import ranked_metric_of
from t2v_eval.reporting import captions, splits, words
from t2v_eval.reporting.grid import Cell, Column, Grid
from t2v_eval.reporting.layout import Layout, listed
from t2v_eval.reporting.leaderboards import comparable, format_differences, mode_of, names, numbered, suite_of
from t2v_eval.reporting.splits import PAIRED, Part
from t2v_eval.reporting.words import LOWER_IS_BETTER

MOST_PARTS = 24
WHOLE = ""  # the name of the part that is all of a run
LACKING = {"belief": "twins", "tag": "tags", "source": "a source", "emotion": "judged expressions"}


def grids(runs: Sequence[RunResult], layout: Layout) -> list[Grid]:
    """For each group of runs that can be compared: corrected scores, scores, and their differences."""
    groups = comparable(runs, layout.by if layout.by in ("suite", "mode") else "", layout.shown)
    tables = [table for title, own in groups.items() if (table := _Table(title, own, layout)).parts]
    if not tables:
        lacking = LACKING.get(str(layout.by), f"judged events whose actor has a stated {layout.by}")
        raise InputError(f"--by {layout.by} needs stories with {lacking}, and these runs have none.")
    found = []
    for number, table in enumerate(tables, 1):
        label = layout.label + f"-{number}" * (number > 1)
        for grid in (*table.grids(corrected=True), *table.grids(corrected=False)):
            found.append(replace(grid, label=layout.label and label + f"-{grid.kind}" * (grid.kind != "scores")))
    return found


class _Table:
    def __init__(self, title: str, runs: Sequence[RunResult], layout: Layout) -> None:
        self._title, self._layout, by = title, layout, layout.by
        self._runs = _rows(runs, by) if by in ("suite", "mode") else dict(zip(names(runs), zip(runs), strict=True))
        self._ranked = ranked_metric_of(runs)
        self._metrics = layout.columns({name for run in runs for name in run.metrics}, self._ranked)
        self._cells = {name: self._split(own) for name, own in self._runs.items()}
        self._left_out = 0
        self.parts = self._chosen_parts()

    def grids(self, corrected: bool) -> Iterator[Grid]:
        pairs = [(metric, part) for metric in self._metrics for part in self.parts]
        pairs = [pair for pair in pairs if any(self._score(row, *pair, corrected) for row in self._runs)]
        if corrected and not pairs:
            return
        pairs = pairs or [(self._metrics[0], self.parts[0])]
        rows = sorted(self._runs, key=lambda row: self._standing(row, pairs, corrected), reverse=True)
        tests = {pair: self._tests(rows, *pair, corrected) for pair in pairs}
        warnings = captions.warnings(self._runs, self._ranked)
        # The judge's ranking is marked only where nothing speaks against it.
        marked = not captions.unshared_warnings(self._runs) and (corrected or not warnings)
        columns = list(self._columns(rows, tests, corrected, marked))
        caption, remarks = captions.of_scores(self._title, self._runs, columns, self._layout, corrected, self._left_out)
        yield Grid(self._title, "corrected" if corrected else "scores", caption, rows, columns, warnings, remarks)
        if self._layout.by and self._layout.by not in PAIRED and any(tests.values()):
            columns = [
                self._column(*pair, [Cell(_less_first(found, at)) for at in range(1, len(rows))], rows[0])
                for pair, found in tests.items()
            ]
            caption = captions.of_differences(self._title, rows[0], columns, self._layout, corrected)
            yield Grid(self._title, "corrected-differences" if corrected else "differences", caption, rows[1:], columns)

    def _split(self, runs: Sequence[RunResult]) -> dict[str, Part]:
        by = self._layout.by
        parts = {name: part for run in runs for name, part in splits.split(run, by).items()} if by else {}
        if by in PAIRED:
            parts = splits.matched(parts, splits.pairing(by))
            if by == "belief" and parts and "twin_pairs" in self._metrics:  # the pairs' own score, which ranks
                parts[WHOLE] = splits.whole(runs[0])
            return parts
        return parts if by == "suite" or (by and not parts) else parts | {WHOLE: splits.whole(runs[0])}

    def _chosen_parts(self) -> list[str]:
        sizes: Counter[str] = Counter()
        for parts in self._cells.values():
            sizes.update({name: sum(map(len, part.scores.values())) for name, part in parts.items()})
        total = [WHOLE] * (sizes.pop(WHOLE, None) is not None)
        if not self._layout.by:
            return total
        if self._layout.by == "tag" and self._layout.tags:
            tags = dict.fromkeys(one for tag in self._layout.tags for one in ([tag] if tag in sizes else listed(tag)))
            asked = [name for tag in tags for name in sorted(sizes) if name.casefold() == tag.casefold()]
            return [*(asked or sorted(sizes)), *total]
        self._left_out = max(len(sizes) - MOST_PARTS, 0)
        return [*splits.ordered({name for name, _ in sizes.most_common(MOST_PARTS)}, self._layout.by), *total]

    def _score(self, row: str, metric: str, part: str, corrected: bool) -> Cell | None:
        if self._layout.by == "belief" and part == WHOLE and metric != "twin_pairs":
            return None
        own = self._cells[row].get(part)
        score = own.score(metric, corrected) if own else None
        return Cell(score, chance=own.chances.get(metric), floors=own.floors_of(metric)) if own and score else None

    def _standing(self, row: str, pairs: Sequence[tuple[str, str]], corrected: bool) -> tuple[int, float]:
        """Rows go by the first metric: over the whole run, or else its mean over the parts."""
        metric = pairs[0][0]
        parts = [WHOLE] if (metric, WHOLE) in pairs else self.parts
        cells = [cell for part in parts if (cell := self._score(row, metric, part, corrected))]
        mean = fmean([getattr(cell.score, "value", 0) for cell in cells] or [0])
        return len(cells), -mean if metric in LOWER_IS_BETTER else mean

    def _tests(self, rows: Sequence[str], metric: str, part: str, corrected: bool) -> list[Difference]:
        """The paired differences between rows in one column, indexed by row."""
        held = [at for at, row in enumerate(rows) if self._score(row, metric, part, corrected)]
        found = splits.differences([self._cells[rows[at]][part] for at in held], metric, corrected)
        return [replace(one, first=held[one.first], second=held[one.second]) for one in found]

    def _columns(
        self, rows: Sequence[str], tests: dict[tuple[str, str], list[Difference]], corrected: bool, marked: bool
    ) -> Iterator[Column]:
        by = self._layout.by
        ranks = {pair: _ranks(len(rows), found, pair[0]) for pair, found in tests.items()}
        if not by and any(first := next(iter(ranks.values()), [])):
            yield Column("Rank", [Cell(str(place) if place else None) for place in first])
        for (metric, part), places in ranks.items():
            telling = marked and max(place or 0 for place in places) > 1 and not metric.endswith(("blind", "chance"))
            cells = [self._score(row, metric, part, corrected) or Cell() for row in rows]
            cells = [replace(cell, best=telling and place == 1) for cell, place in zip(cells, places, strict=True)]
            yield self._column(metric, part, cells)
            if by in PAIRED and part == PAIRED[by][1] and (metric, PAIRED[by][0]) in tests:
                yield self._gap(rows, metric, corrected)
        runs = [self._runs[row] for row in rows]
        for rate in RATES if corrected and not by else ():
            title = words.figure_name(rate).removesuffix(" rate").capitalize()
            yield Column(title, [Cell(own[0].errors.get(rate)) for own in runs], metric=rate)
        if not corrected and by != "suite" and "length" in format_differences([run for own in runs for run in own]):
            lengths = [dict.fromkeys(f"{run.format.seconds:.3g}" for run in own if run.format) for own in runs]
            yield Column("Clip (s)", [Cell(", ".join(own)) for own in lengths])
        if by in PAIRED and not corrected and len(self.parts) > 1:
            yield Column("Pairs", [Cell(f"{splits.pairs_in(self._cells[row], splits.pairing(by)):,}") for row in rows])
        if not corrected:
            yield Column("Scored", [_scored(own) for own in runs])

    def _column(self, metric: str, part: str, cells: Sequence[Cell], less: str = "") -> Column:
        layout = self._layout
        title = layout.shown(metric, describe(metric).title)
        if not layout.by:
            return Column(title, cells, metric=metric)
        usual = part if layout.by in ("suite", "tag", "source") else part.capitalize()
        return Column(
            layout.shown(part, usual) or ("Both" if layout.by == "belief" else "All"), cells, title, metric, part, less
        )

    def _gap(self, rows: Sequence[str], metric: str, corrected: bool) -> Column:
        """Each row's first part less its second, with Holm's correction over the rows."""
        sides, story = PAIRED[str(self._layout.by)], splits.pairing(self._layout.by)
        gaps = {
            row: one
            for row in rows
            if all(side in self._cells[row] for side in sides)
            for one in splits.differences([self._cells[row][side] for side in sides], metric, corrected, story)
        }
        gaps = dict(zip(gaps, holm_corrected(list(gaps.values())), strict=True))
        return replace(self._column(metric, sides[0], [Cell(gaps.get(row)) for row in rows], sides[1]), title="Gap")


def _rows(runs: Sequence[RunResult], by: str | None) -> dict[str, Sequence[RunResult]]:
    """The runs of each model. Namesakes that would share a cell part by their settings, or else by their folders."""

    def fit(own: Sequence[RunResult]) -> bool:
        return len({suite_of(run) if by == "suite" else mode_of(run) for run in own}) == len(own)

    found: list[tuple[str, Sequence[RunResult]]] = []
    for model in dict.fromkeys(run.model for run in runs):
        namesakes, alike = [run for run in runs if run.model == model], defaultdict(list)
        for run in namesakes:
            alike[digest(run.generator_settings)].append(run)
        if fit(namesakes):
            found.append((model, namesakes))
        elif all(map(fit, alike.values())):
            found += [(f"{model} ({_own_settings(own[0], namesakes)})", own) for own in alike.values()]
        else:
            found += zip(names(namesakes), zip(namesakes), strict=True)
    return dict(zip(numbered(name for name, _ in found), (own for _, own in found), strict=True))


def _own_settings(run: RunResult, others: Sequence[RunResult]) -> str:
    own = {
        key: value
        for key, value in (run.generator_settings or {}).items()
        if any((other.generator_settings or {}).get(key) != value for other in others)
    }
    return words.settings(own) or run.folder.name


def _ranks(rows: int, found: Sequence[Difference], metric: str) -> list[int | None]:
    if metric in LOWER_IS_BETTER:
        found = [replace(one, value=-one.value) for one in found]
    return [rank(row, found) for row in range(rows)]


def _less_first(found: Sequence[Difference], row: int) -> Difference | None:
    for one in found:
        if (one.first, one.second) == (0, row):
            return replace(one, first=row, second=0, value=-one.value, low=-one.high, high=-one.low)
    return None


def _scored(runs: Sequence[RunResult]) -> Cell:
    scored, asked = sum(run.counts.get("scored", 0) for run in runs), sum(len(run.videos) for run in runs)
    return Cell(f"{scored:,}", out_of=f"of {asked:,}")
