"""Scores from judged runs, in any format."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, get_args

from t2v_eval.core import RunResult, Unscored, VoteRule
from t2v_eval.errors import InputError, require_extra, unknown
from t2v_eval.reporting import data, latex, terminal
from t2v_eval.reporting.formats import ReportFormat, check_output, format_of
from t2v_eval.reporting.leaderboards import Leaderboard, boards
from t2v_eval.runs.folder import chosen_parts
from t2v_eval.runs.results import PEOPLE, people_result, results_of
from t2v_eval.runs.takes import open_runs
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils import log
from t2v_eval.utils.files import write_text

if TYPE_CHECKING:
    from pandas import DataFrame


class Report:
    """The results of one or more runs. `runs` has one item for each run and judge."""

    def __init__(self, runs: Sequence[RunResult]) -> None:
        self.runs = list(runs)

    @cached_property
    def _boards(self) -> list[Leaderboard]:
        return boards(self.runs)

    def render(self, format: ReportFormat = "table") -> str:
        """The report as text. HTML comes as one file, which holds the first 48 MB of videos."""
        check_output(None, format)
        match format:
            case "table":
                return terminal.render(self._boards)
            case "json":
                return data.as_json(self.to_dict())
            case "csv":
                return data.as_csv(data.COLUMNS, data.event_rows(self.runs))
            case "latex":
                return latex.render(self._boards)
            case "html":
                from t2v_eval.reporting import html

                return html.render(self._boards)
            case "storyeval":
                from t2v_eval.reporting import storyeval

                return storyeval.render(self.runs)
        raise unknown("format", format, get_args(ReportFormat))

    def save(self, path: str | Path, format: ReportFormat | None = None) -> Path:
        """Write the format that is given, or that the name's ending stands for.

        HTML gets a folder of media beside it, or shares a .zip with it. Of the figures, `path` gets the leaderboard
        and the others are named after it.
        """
        path = Path(path)
        format = format_of(path, format, get_args(ReportFormat))
        beside: list[Path] = []
        if format == "html":
            from t2v_eval.reporting import html

            beside = html.save(self._boards, path)[1:]
        elif format in {"pdf", "png"}:
            from t2v_eval.reporting import figures

            beside = figures.save(self._boards, path, format)[1:]
        else:
            write_text(path, self.render(format))
        if beside:
            log.info("Written beside it: %s", ", ".join(other.name for other in beside))
        return path

    def to_dict(self) -> dict[str, Any]:
        """What the JSON format holds."""
        return data.as_dict(self.runs, self._boards)

    def to_dataframe(self) -> "DataFrame":
        """One row per event, with the columns of the CSV format."""
        require_extra("pandas", "A DataFrame", "pandas")
        import pandas

        return pandas.DataFrame(data.event_rows(self.runs), columns=list(data.COLUMNS)).convert_dtypes()

    def __str__(self) -> str:
        return self.render()


def report(
    *runs: str | Path,
    vote: VoteRule = "unanimous",
    unscored: Unscored = "skip",
    panel: bool = False,
    judge: str | None = None,
    **choice: Unpack[SelectionOptions],
) -> Report:
    """Count the votes of runs, or of a sweep's folder of runs. Nothing is judged and no run is changed.

    `panel` counts the votes of a run's judges together; `judge` keeps the results of one judge only, and
    "people" stands for the labels.
    """
    check_rules(vote, unscored)
    if panel and judge:
        raise InputError("--panel counts all judges together and --judge keeps one. Give one or the other.")
    parts = chosen_parts(open_runs(runs), Selection.of(choice))
    if judge == PEOPLE:
        results = [people_result(run, unscored) for run in parts]
        if not any(video.events for result in results for video in result.videos):
            raise InputError(
                "No one has labelled these videos. Use `t2v-eval label`, or `t2v-eval audit --labels FILE`."
            )
        return Report(results)
    found = [one for run in parts for one in results_of(run, vote, unscored, panel)]
    return Report(found if judge is None else _judged_by(judge, found))


def check_rules(vote: VoteRule, unscored: Unscored) -> None:
    if vote not in get_args(VoteRule):
        raise unknown("vote rule", vote, get_args(VoteRule))
    if unscored not in get_args(Unscored):
        raise unknown("rule for unscored videos", unscored, get_args(Unscored))


def judge_meant(text: str, judges: set[str]) -> str:
    """The judge with this name, or else the one judge whose name holds this text."""
    meant = {text} & judges or {name for name in judges if text.lower() in name.lower()}
    if len(meant) != 1:
        raise unknown("judge", text, judges)
    return meant.pop()


def _judged_by(judge: str, runs: Sequence[RunResult]) -> list[RunResult]:
    meant = judge_meant(judge, {run.judge for run in runs if run.judge})
    kept = [run for run in runs if run.judge == meant]
    for folder in sorted({run.folder for run in runs} - {run.folder for run in kept}):
        log.warning("%s is left out, since %s has not judged it.", folder, meant)
    return kept
