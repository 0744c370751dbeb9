"""Builds the tables of a paper: a row for each model, and a column for each metric or each part of a split."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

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
from t2v_eval.reporting.splits import PAIRED, WHOLE, Part
from t2v_eval.reporting.words import LOWER_IS_BETTER

MOST_PARTS = 24
NEEDED_FOR_SPLIT = {"belief": "twins", "tag": "tags", "source": "a source", "emotion": "judged expressions"}


def grids(runs: Sequence[RunResult], layout: Layout) -> list[Grid]:
    """Return the tables of each group of runs that can be compared: corrected scores, scores, and their differences."""
    groups = comparable(runs, layout.by if layout.by in ("suite", "mode") else "", layout.shown)
    builders = [_GridBuilder(title, group, layout) for title, group in groups.items()]
    builders = [builder for builder in builders if builder.part_names]
    if not builders:
        needed = NEEDED_FOR_SPLIT.get(str(layout.by), f"judged events whose actor has a stated {layout.by}")
        raise InputError(f"--by {layout.by} needs stories with {needed}, and these runs have none.")
    all_grids = []
    for number, builder in enumerate(builders, 1):
        for grid in (*builder.grids(corrected=True), *builder.grids(corrected=False)):
            all_grids.append(replace(grid, label=_unique_label(layout.label, number, grid.kind)))
    return all_grids


class _ColumnKey(NamedTuple):
    """What a column of scores holds: one metric, on one part of the runs."""

    metric: str
    part: str


class _GridBuilder:
    """Builds the tables of one group of comparable runs. A row is referred to by its name."""

    def __init__(self, title: str, runs: Sequence[RunResult], layout: Layout) -> None:
        self._title, self._layout = title, layout
        if layout.by in ("suite", "mode"):
            self._runs_by_row = _runs_by_model(runs, layout.by)
        else:
            self._runs_by_row = {name: [run] for name, run in zip(names(runs), runs, strict=True)}
        self._ranked_metric = ranked_metric_of(runs)
        self._metrics = layout.metrics_to_show({name for run in runs for name in run.metrics}, self._ranked_metric)
        self._parts_by_row = {row: self._split_row(row_runs) for row, row_runs in self._runs_by_row.items()}
        self.part_names, self._parts_left_out = self._choose_parts()

    def grids(self, corrected: bool) -> Iterator[Grid]:
        """Yield the table of scores and, for a split that is not paired, the table of differences between rows.

        With `corrected`, they hold the scores as corrected by labels, and there are none without labels.
        """
        keys = [_ColumnKey(metric, part) for metric in self._metrics for part in self.part_names]
        keys = [key for key in keys if any(self._score_cell(row, key, corrected) for row in self._runs_by_row)]
        if not keys:
            if corrected:
                return
            keys = [_ColumnKey(self._metrics[0], self.part_names[0])]
        rows = sorted(self._runs_by_row, key=lambda row: self._sort_key(row, keys, corrected), reverse=True)
        tests = {key: self._paired_tests(rows, key, corrected) for key in keys}
        yield self._scores_grid(rows, tests, corrected)
        if self._layout.by and self._layout.by not in PAIRED and any(tests.values()):
            yield self._differences_grid(rows, tests, corrected)

    def _scores_grid(self, rows: Sequence[str], tests: dict[_ColumnKey, list[Difference]], corrected: bool) -> Grid:
        """Return the table of scores, with its ranks, caption and warnings."""
        warnings = captions.warnings(self._runs_by_row, self._ranked_metric)
        # The best scores are marked only where nothing speaks against the ranking.
        marks_best = not captions.unshared_warnings(self._runs_by_row) and (corrected or not warnings)
        ranks = {key: _ranks(len(rows), differences, key.metric) for key, differences in tests.items()}
        first_ranks = next(iter(ranks.values()))
        has_ranks = not self._layout.by and any(first_ranks)
        columns = [_model_column(rows)]
        if has_ranks:
            columns.append(Column("Rank", [Cell(str(place) if place else None) for place in first_ranks]))
        columns += self._score_columns(rows, ranks, corrected, marks_best)
        columns += self._error_columns(rows) if corrected else self._size_columns(rows)
        caption, remarks = captions.of_scores(
            self._title,
            self._runs_by_row,
            columns,
            self._layout,
            corrected=corrected,
            has_ranks=has_ranks,
            parts_left_out=self._parts_left_out,
        )
        return Grid(columns, caption, warnings, remarks, title=self._title, kind="corrected" if corrected else "scores")

    def _differences_grid(
        self, rows: Sequence[str], tests: dict[_ColumnKey, list[Difference]], corrected: bool
    ) -> Grid:
        """Return the table of each later row's difference from the first row."""
        columns = [_model_column(rows[1:])]
        for key, differences in tests.items():
            cells = [Cell(_difference_from_first(differences, index)) for index in range(1, len(rows))]
            columns.append(self._titled_column(key, cells, less=rows[0]))
        caption = captions.of_differences(self._title, rows[0], columns, self._layout, corrected)
        return Grid(columns, caption, title=self._title, kind="corrected-differences" if corrected else "differences")

    def _split_row(self, runs: Sequence[RunResult]) -> dict[str, Part]:
        """Return the parts of one row's runs by name, with `WHOLE` among them where a total makes sense."""
        by = self._layout.by
        if not by:
            return {WHOLE: splits.whole(runs[0])}
        parts = {name: part for run in runs for name, part in splits.split(run, by).items()}
        if by in PAIRED:
            parts = splits.on_shared_stories(parts, splits.pairing_key(by))
            if by == "belief" and parts and "twin_pairs" in self._metrics:  # the pairs' own score, which ranks
                parts[WHOLE] = splits.whole(runs[0])
        elif parts and by != "suite":
            parts[WHOLE] = splits.whole(runs[0])
        return parts

    def _choose_parts(self) -> tuple[list[str], int]:
        """Return the names of the parts that get a column, in order, and how many small parts are left out."""
        sizes: Counter[str] = Counter()
        for parts in self._parts_by_row.values():
            sizes.update({name: sum(map(len, part.scores.values())) for name, part in parts.items()})
        total = [WHOLE] if WHOLE in sizes else []
        del sizes[WHOLE]
        if not self._layout.by:
            return total, 0
        if self._layout.by == "tag" and self._layout.tags:
            return _requested_tags(self._layout.tags, sorted(sizes)) + total, 0
        largest = {name for name, _ in sizes.most_common(MOST_PARTS)}
        return splits.in_display_order(largest, self._layout.by) + total, len(sizes) - len(largest)

    def _score_cell(self, row: str, key: _ColumnKey, corrected: bool) -> Cell | None:
        """Return a row's score in one column, or None if it has none."""
        if self._layout.by == "belief" and key.part == WHOLE and key.metric != "twin_pairs":
            return None
        part = self._parts_by_row[row].get(key.part)
        if part is None:
            return None
        score = part.score(key.metric, corrected)
        if score is None:
            return None
        return Cell(score, chance=part.chances.get(key.metric), floors=part.floors_of(key.metric))

    def _sort_key(self, row: str, keys: Sequence[_ColumnKey], corrected: bool) -> tuple[int, float]:
        """Return a key that is highest for the best row: its number of scores on the first metric, then their mean.

        The score of the whole run is used if there is one, and otherwise those of the parts.
        """
        metric = keys[0].metric
        parts = [WHOLE] if _ColumnKey(metric, WHOLE) in keys else self.part_names
        cells = [self._score_cell(row, _ColumnKey(metric, part), corrected) for part in parts]
        values = [getattr(cell.content, "value", 0) for cell in cells if cell]
        mean = fmean(values) if values else 0.0
        return len(values), -mean if metric in LOWER_IS_BETTER else mean

    def _paired_tests(self, rows: Sequence[str], key: _ColumnKey, corrected: bool) -> list[Difference]:
        """Return the paired differences between the rows in one column. They refer to `rows` by index."""
        scored = [index for index, row in enumerate(rows) if self._score_cell(row, key, corrected)]
        parts = [self._parts_by_row[rows[index]][key.part] for index in scored]
        tests = splits.differences(parts, key.metric, corrected)
        return [replace(test, first=scored[test.first], second=scored[test.second]) for test in tests]

    def _score_columns(
        self, rows: Sequence[str], ranks: dict[_ColumnKey, list[int | None]], corrected: bool, marks_best: bool
    ) -> Iterator[Column]:
        """Yield a column for each key of `ranks`. In a paired split, the gap follows the two sides."""
        for key, places in ranks.items():
            some_row_is_beaten = any(place and place > 1 for place in places)
            is_control = key.metric.endswith(("blind", "chance"))
            marks_column = marks_best and some_row_is_beaten and not is_control
            cells = []
            for row, place in zip(rows, places, strict=True):
                cell = self._score_cell(row, key, corrected) or Cell()
                cells.append(replace(cell, best=marks_column and place == 1))
            yield self._titled_column(key, cells)
            if self._layout.by in PAIRED:
                first_side, second_side = PAIRED[self._layout.by]
                if key.part == second_side and _ColumnKey(key.metric, first_side) in ranks:
                    yield self._gap_column(rows, key.metric, corrected)

    def _error_columns(self, rows: Sequence[str]) -> Iterator[Column]:
        """Yield the judge's false-yes and false-no rates on each row, unless the table is split."""
        if self._layout.by:
            return
        for rate in RATES:
            title = words.figure_name(rate.removesuffix("_rate")).capitalize()
            yield Column(title, [Cell(self._runs_by_row[row][0].errors.get(rate)) for row in rows], metric=rate)

    def _size_columns(self, rows: Sequence[str]) -> Iterator[Column]:
        """Yield the clips' lengths if they differ, the number of pairs in a paired split, and the videos scored."""
        by = self._layout.by
        all_runs = [run for row in rows for run in self._runs_by_row[row]]
        if by != "suite" and "length" in format_differences(all_runs):
            yield Column("Clip (s)", [_clip_lengths_cell(self._runs_by_row[row]) for row in rows])
        if by in PAIRED and len(self.part_names) > 1:
            counts = [splits.count_pairs(self._parts_by_row[row], splits.pairing_key(by)) for row in rows]
            yield Column("Pairs", [Cell(f"{count:,}") for count in counts])
        yield Column("Scored", [_scored_count_cell(self._runs_by_row[row]) for row in rows])

    def _titled_column(self, key: _ColumnKey, cells: Sequence[Cell], less: str = "") -> Column:
        """Return the cells as a column titled by its metric or, in a split, by its part under the metric's title."""
        layout = self._layout
        metric_title = layout.shown(key.metric, describe(key.metric).title)
        if not layout.by:
            return Column(metric_title, cells, metric=key.metric)
        default_title = key.part if layout.by in ("suite", "tag", "source") else key.part.capitalize()
        whole_title = "Both" if layout.by == "belief" else "All"
        title = layout.shown(key.part, default_title) or whole_title
        return Column(title, cells, group=metric_title, metric=key.metric, part=key.part, less=less)

    def _gap_column(self, rows: Sequence[str], metric: str, corrected: bool) -> Column:
        """Return the first side of a paired split less the second, with Holm's correction over the rows."""
        first_side, second_side = PAIRED[str(self._layout.by)]
        story_key = splits.pairing_key(self._layout.by)
        gaps = {}
        for row in rows:
            parts = self._parts_by_row[row]
            if first_side in parts and second_side in parts:
                tests = splits.differences([parts[first_side], parts[second_side]], metric, corrected, story_key)
                if tests:
                    gaps[row] = tests[0]
        gaps = dict(zip(gaps, holm_corrected(list(gaps.values())), strict=True))
        cells = [Cell(gaps.get(row)) for row in rows]
        return replace(self._titled_column(_ColumnKey(metric, first_side), cells, less=second_side), title="Gap")


def _unique_label(label: str, group_number: int, kind: str) -> str:
    """Return the user's LaTeX label, with a suffix for all but the first group's table of scores."""
    if not label:
        return ""
    if group_number > 1:
        label += f"-{group_number}"
    if kind != "scores":
        label += f"-{kind}"
    return label


def _requested_tags(requested: Sequence[str], present: Sequence[str]) -> list[str]:
    """Return the tags of `present` that were requested, in any case and in the order asked. If none was, all."""
    wanted = []
    for tag in requested:
        if tag in present:
            wanted.append(tag)
        else:  # it may be several, with commas
            wanted += listed(tag)
    matches = [name for tag in dict.fromkeys(wanted) for name in present if name.casefold() == tag.casefold()]
    return matches or list(present)


def _runs_by_model(runs: Sequence[RunResult], by: str) -> dict[str, list[RunResult]]:
    """Return the runs of each row, by its name, for a table that is split by suite or by mode.

    A model has one row, unless two of its runs would share a cell. Then it has one for each of its settings, or if
    that is not enough, for each run.
    """

    def fit_one_row(row_runs: Sequence[RunResult]) -> bool:
        return len({suite_of(run) if by == "suite" else mode_of(run) for run in row_runs}) == len(row_runs)

    rows: list[tuple[str, list[RunResult]]] = []
    for model in dict.fromkeys(run.model for run in runs):
        model_runs = [run for run in runs if run.model == model]
        by_settings = defaultdict(list)
        for run in model_runs:
            by_settings[digest(run.generator_settings)].append(run)
        if fit_one_row(model_runs):
            rows.append((model, model_runs))
        elif all(map(fit_one_row, by_settings.values())):
            for row_runs in by_settings.values():
                rows.append((f"{model} ({_distinguishing_settings(row_runs[0], model_runs)})", row_runs))
        else:
            rows += [(name, [run]) for name, run in zip(names(model_runs), model_runs, strict=True)]
    unique_names = numbered(name for name, _ in rows)
    return {name: row_runs for name, (_, row_runs) in zip(unique_names, rows, strict=True)}


def _distinguishing_settings(run: RunResult, others: Sequence[RunResult]) -> str:
    """Return the run's generator settings that differ from some other run's, or else the name of its folder."""
    differing = {
        key: value
        for key, value in (run.generator_settings or {}).items()
        if any((other.generator_settings or {}).get(key) != value for other in others)
    }
    return words.settings(differing) or run.folder.name


def _ranks(row_count: int, tests: Sequence[Difference], metric: str) -> list[int | None]:
    """Return each row's rank by the paired tests of one column."""
    if metric in LOWER_IS_BETTER:
        tests = [replace(test, value=-test.value) for test in tests]
    return [rank(row, tests) for row in range(row_count)]


def _difference_from_first(tests: Sequence[Difference], row: int) -> Difference | None:
    """Return this row's score less the first row's, or None if the two were not compared."""
    for test in tests:
        if (test.first, test.second) == (0, row):
            return replace(test, first=row, second=0, value=-test.value, low=-test.high, high=-test.low)
    return None


def _model_column(rows: Sequence[str]) -> Column:
    return Column("Model", [Cell(name) for name in rows], kind="text")


def _clip_lengths_cell(runs: Sequence[RunResult]) -> Cell:
    lengths = dict.fromkeys(f"{run.format.seconds:.3g}" for run in runs if run.format)
    return Cell(", ".join(lengths) or None)


def _scored_count_cell(runs: Sequence[RunResult]) -> Cell:
    scored = sum(run.counts.get("scored", 0) for run in runs)
    asked = sum(len(run.videos) for run in runs)
    return Cell(f"{scored:,}", [f"of {asked:,}"])
