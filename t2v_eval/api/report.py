"""Scores from judged runs, in any format."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, get_args

from t2v_eval.core import RunResult, Unscored, VoteRule
from t2v_eval.errors import InputError, require_extra, unknown
from t2v_eval.metrics.drawable import with_told_runs
from t2v_eval.metrics.summary import counted
from t2v_eval.reporting import data, grid, latex, tables, terminal
from t2v_eval.reporting.formats import ReportFormat, Split, check_output, format_of
from t2v_eval.reporting.layout import Layout, listed
from t2v_eval.reporting.leaderboards import Leaderboard, boards, suite_of
from t2v_eval.reporting.leaderboards import names as names_of
from t2v_eval.reporting.privacy import shareable, without_paths
from t2v_eval.runs.folder import Run, selected_views
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.results import PEOPLE, people_result, results_of
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.files import refuse_overwriting, write_text

if TYPE_CHECKING:
    from pandas import DataFrame


class Report:
    """The results of one or more runs. `runs` has one item for each run and judge."""

    def __init__(self, runs: Sequence[RunResult], layout: Layout | None = None) -> None:
        layout = layout or Layout()
        runs = with_told_runs(runs)
        layout.check(runs)
        self.runs = [layout.renamed(run) for run in runs]
        as_shown = {without_paths(old): new for old, new in layout.names.items()}
        self._layout = replace(layout, names=as_shown | dict(layout.names))

    @cached_property
    def _shareable_runs(self) -> list[RunResult]:
        """The runs as they are shown, without this machine's paths."""
        return [shareable(run) for run in self.runs]

    def inputs(self) -> Iterator[Path]:
        """Yield the user's own files that the runs rest on: suites, and videos made elsewhere."""
        for run in self.runs:
            yield from run.suite_files
            yield from (video.file for video in run.videos if video.file)

    @cached_property
    def _boards(self) -> list[Leaderboard]:
        return boards(self._shareable_runs)

    @cached_property
    def _grids(self) -> list[grid.Grid]:
        return tables.grids(self._shareable_runs, self._layout)

    @checks_arguments
    def render(self, format: ReportFormat = "table") -> str:
        """Return the report as text. HTML comes as one file, which holds the first 48 MB of videos."""
        check_output(None, format)
        self._layout.check_format(format)
        match format:
            case "table":
                return terminal.render_grids(self._grids) if self._layout.is_custom else terminal.render(self._boards)
            case "csv" if self._layout.is_custom:
                return data.as_csv(grid.FIELDS, self._cells())
            case "json" | "csv":
                return "".join(self._pieces(format))
            case "latex":
                return latex.render(self._grids)
            case "methods":
                from t2v_eval.reporting import methods

                return "\n\n".join(methods.paragraphs(self._shareable_runs)) + "\n"
            case "html":
                from t2v_eval.reporting import html

                return html.render(self._boards)
            case "storyeval":
                from t2v_eval.reporting import storyeval

                return storyeval.render(self._shareable_runs)
        raise unknown("format", format, get_args(ReportFormat))

    def _pieces(self, format: ReportFormat) -> Iterable[str]:
        """Return the text of `render` in chunks, so that a row for each video or event is never all in memory."""
        self._layout.check_format(format)
        if format == "json":
            return data.json_pieces(self._as_dict(with_videos=False), self._shareable_runs)
        if format == "csv" and not self._layout.is_custom:
            return data.csv_pieces(data.COLUMNS, data.event_rows(self._shareable_runs))
        return [self.render(format)]

    def _as_dict(self, with_videos: bool) -> dict[str, Any]:
        """Return the JSON format's content, with or without the entry of each video."""
        cells = {"cells": self._cells()} if self._layout.is_custom else {}
        return data.as_dict(self._shareable_runs, self._boards, with_videos) | cells

    @checks_arguments
    def save(self, path: str | Path, format: ReportFormat | None = None) -> Path:
        """Write the format that is given, or that the name's ending stands for.

        HTML gets a folder of media beside it, or shares a .zip with it. Of the figures, `path` gets the leaderboard
        and the others are named after it. The methods paragraph is escaped if the name ends in .tex.
        """
        path = Path(path)
        format = format_of(path, format, get_args(ReportFormat))
        self._layout.check_format(format)
        refuse_overwriting(path, self.inputs())
        beside: list[Path] = []
        if format == "html":
            from t2v_eval.reporting import html

            beside = html.save(self._boards, path)[1:]
        elif format in {"pdf", "png"}:
            from t2v_eval.reporting import figures

            beside = figures.save(self._boards, path, format)[1:]
        elif format == "methods" and path.suffix.lower() == ".tex":
            write_text(path, latex.prose(self.render(format)))
        else:
            write_text(path, self._pieces(format))
        if beside:
            log.info("Written beside it: %s", ", ".join(other.name for other in beside))
        return path

    def to_dict(self) -> dict[str, Any]:
        """Return what the JSON format holds."""
        return self._as_dict(with_videos=True)

    def to_flat_dict(self, prefix: str = "") -> dict[str, float]:
        """Return every score, bound and count as a number under one key, for W&B, TensorBoard or `accelerator.log`.

        The keys are `completion`, `completion_low`, `videos_scored` and so on. With several runs, each starts with
        the run's name and a slash.
        """
        flat: dict[str, float] = {}
        for run, name in zip(self._shareable_runs, names_of(self._shareable_runs), strict=True):
            start = f"{prefix}{name}/" if len(self._shareable_runs) > 1 else prefix
            scores = run.metrics | {f"corrected_{metric}": score for metric, score in run.corrected.items()}
            for metric, score in scores.items():
                values = {"": score.value, "_low": score.low, "_high": score.high}
                flat |= {f"{start}{metric}{end}": value for end, value in values.items() if value is not None}
            flat |= {f"{start}videos_{status}": count for status, count in run.counts.items()}
        return flat

    def to_dataframe(self) -> "DataFrame":
        """Return the rows of the CSV format: one per event or, with `metrics` or `by`, one per cell of the tables."""
        require_extra("pandas", "A DataFrame", "pandas")
        import pandas

        if self._layout.is_custom:
            return pandas.DataFrame(self._cells(), columns=list(grid.FIELDS)).convert_dtypes()
        return pandas.DataFrame(data.event_rows(self._shareable_runs), columns=list(data.COLUMNS)).convert_dtypes()

    def __str__(self) -> str:
        return self.render()

    def _cells(self) -> list[data.Row]:
        """Return a row for each cell of the tables."""
        return [record for table in self._grids for record in table.records()]


@checks_arguments
def report(
    *runs: str | Path,
    vote: VoteRule = "unanimous",
    unscored: Unscored = "skip",
    panel: bool = False,
    judge: str | None = None,
    shared: bool = False,
    metrics: str | Sequence[str] = (),
    by: Split | None = None,
    names: Mapping[str, str] | None = None,
    label: str = "",
    **choice: Unpack[SelectionOptions],
) -> Report:
    """Count the votes of runs, or of a sweep's folder of runs. Nothing is judged and no run is changed.

    `panel` counts the votes of a run's judges together; `judge` keeps the results of one judge only, and
    "people" stands for the labels. `shared` keeps the stories that every run has.

    `metrics` and `by` choose a table's columns. `names` gives display names to models, run folders, suites, judges
    and columns, and `label` is the LaTeX table's.
    """
    if panel and judge:
        raise InputError("--panel counts all judges together and --judge keeps one. Give one or the other.")
    selection = Selection.of(choice)
    layout = Layout(listed(metrics), by, dict(names or {}), label, selection.tags)
    parts = selected_views(open_runs(runs), selection)
    results = _read_results(parts, vote, unscored, panel, judge)
    if shared:
        results = _read_results(_shared_parts(parts, results, by), vote, unscored, panel, judge)
    return Report(results, layout)


def _read_results(
    parts: Sequence[Run], vote: VoteRule, unscored: Unscored, panel: bool, judge: str | None
) -> list[RunResult]:
    """Return each run's results: for every judge, for `judge` alone, or from people's labels."""
    if judge == PEOPLE:
        results = [people_result(run, unscored) for run in parts]
        if not any(video.events for result in results for video in result.videos):
            raise InputError(
                "No one has labelled these videos. Use `t2v-eval label`, or `t2v-eval audit --labels FILE`."
            )
        return results
    results = [result for run in parts for result in results_of(run, vote, unscored, panel)]
    return results if judge is None else _keep_one_judge(judge, results)


def _shared_parts(parts: Sequence[Run], results: Sequence[RunResult], by: Split | None) -> list[Run]:
    """Narrow the runs to the stories that count in every result.

    With `by="suite"`, or if no story is in all of them, each suite is narrowed by itself.
    """
    shared_by_suite: dict[str, set[Hashable]] = {}
    for result in results:
        stories = {video.prompt.story_key for video in counted(result.videos, result.unscored)}
        suite = suite_of(result)
        shared_by_suite[suite] = shared_by_suite.get(suite, stories) & stories
    shared_by_all = set() if by == "suite" else set.intersection(*shared_by_suite.values())
    suite_of_run = {result.folder: suite_of(result) for result in results}
    narrowed = []
    for run in parts:
        if run.path not in suite_of_run:
            continue
        kept = shared_by_all or shared_by_suite[suite_of_run[run.path]]
        if not kept:
            unscored = [f" {result.folder} has none scored." for result in results if not result.counts.get("scored")]
            raise InputError(
                f"--shared leaves nothing of {run.manifest.suite}: no story is scored in every run with the same id "
                f"and events.{''.join(unscored)} Leave out the runs that differ."
            )
        ids = tuple(prompt.id for prompt in run.prompts if prompt.story_key in kept)
        (part,) = selected_views([run], Selection(ids=ids), checked=True)
        part.part = f"{run.part} Only the {len(kept):,} stories that all the runs share count.".strip()
        narrowed.append(part)
    return narrowed


def judge_meant(text: str, judges: set[str]) -> str:
    """Return the judge with this name, or else the only one whose name contains this text, in any case."""
    if text in judges:
        return text
    matches = [name for name in judges if text.lower() in name.lower()]
    if len(matches) != 1:
        raise unknown("judge", text, judges)
    return matches[0]


def _keep_one_judge(judge: str, runs: Sequence[RunResult]) -> list[RunResult]:
    """Return the results of the judge that `judge` names, and warn of the runs that it has not scored."""
    meant = judge_meant(judge, {run.judge for run in runs if run.judge})
    kept = [run for run in runs if run.judge == meant]
    for folder in sorted({run.folder for run in runs} - {run.folder for run in kept}):
        log.warning("%s is left out, since %s has not judged it.", folder, meant)
    return kept
