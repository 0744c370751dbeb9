"""Which of several models is better, and whether the stories show it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from t2v_eval.api.report import report
from t2v_eval.core import RunResult, Unscored, VoteRule
from t2v_eval.errors import InputError, unknown
from t2v_eval.metrics.catalog import METRICS
from t2v_eval.metrics.correction import corrected_differences
from t2v_eval.metrics.floors import floors
from t2v_eval.metrics.paired import Difference, baselines_of, differences, largest_changes
from t2v_eval.metrics.ranking import ranked_metric_of
from t2v_eval.reporting import trust, words
from t2v_eval.reporting.comparison import Comparison, ScoreComparison
from t2v_eval.reporting.leaderboards import REWRITING, changed_stories, format_differences, mismatches, names
from t2v_eval.reporting.privacy import shareable
from t2v_eval.runs.folder import chosen_parts, is_run
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.results import PEOPLE
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget


@checks_arguments
def compare(
    *runs: str | Path,
    metric: str | None = None,
    vote: VoteRule = "unanimous",
    unscored: Unscored = "skip",
    panel: bool = False,
    judge: str | None = None,
    pairwise: bool = False,
    reference: str | Path | None = None,
    base_url: str | None = None,
    judge_settings: Mapping[str, Any] | None = None,
    limit: int | None = None,
    dry_run: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    fail_if_worse: bool = False,
    **choice: Unpack[SelectionOptions],
) -> Comparison:
    """Paired differences in a metric, on the stories that runs share. `judge` keeps one judge's results.

    The metric is by default the one that ranks them: `completion`, or `twin_pairs` for implied runs.

    With `fail_if_worse`, the result's `worse` names the runs that lose to the baseline. That is a sweep's own, or else
    the first run that is given.

    With `pairwise`, `judge` instead picks the better of two clips of each story, in both orders: of every two runs,
    or of each run and `reference`, a run or a folder of videos. The judge "people" stands for picks from `label`.
    """
    if pairwise:
        from t2v_eval.api.pairwise import compare_pairwise

        if (metric or "completion", vote, unscored) != ("completion", "unanimous", "skip") or panel or fail_if_worse:
            raise InputError(
                "--metric, --vote, --unscored, --panel and --fail-if-worse are for scores. Leave them out with "
                "--pairwise."
            )
        settings, budget = dict(judge_settings or {}), Budget.of_command(max_cost, yes)
        opened = open_runs(runs, writing=not dry_run and judge != PEOPLE)
        parts = chosen_parts(opened, Selection.of(choice))
        picks = compare_pairwise(parts, reference, judge or "auto", base_url, settings, limit, dry_run, budget)
        return replace(picks, inputs=tuple(file for run in opened for file in run.inputs()))
    if reference or base_url or judge_settings or dry_run or (limit, max_cost) != (None, None):
        raise InputError("--reference, --base-url, --judge-set, --limit, --dry-run and --max-cost need --pairwise.")
    read = report(*runs, vote=vote, unscored=unscored, panel=panel, judge=judge, **choice)
    results = [shareable(run) for run in read.runs]
    metric = metric or ranked_metric_of(results)
    if metric not in (known := {*METRICS, *(name for run in results for name in run.metrics)}):
        raise unknown("metric", metric, known)
    baseline = _baseline(runs, read.runs, results) if fail_if_worse else None
    return replace(_compare_scores(results, metric, baseline), inputs=tuple(read.inputs()))


def _baseline(given: Sequence[str | Path], runs: Sequence[RunResult], shown: Sequence[RunResult]) -> RunResult:
    """The run that the others must not be worse than. `shown` holds the same runs as they are named."""
    if len(runs) != len({run.folder for run in runs}):
        raise InputError("--fail-if-worse needs the scores of one judge. Choose it with --judge, or add --panel.")
    marked = baselines_of(runs)
    if is_run(Path(given[0])):
        marked = {index for index, run in enumerate(runs) if run.folder == Path(given[0]).absolute()}
    if len(marked) != 1:
        raise InputError("--fail-if-worse needs one baseline. Give its run first: compare OLD NEW --fail-if-worse.")
    return shown[marked.pop()]


def _worse(runs: Sequence[RunResult], baseline: RunResult, found: Sequence[Difference], total: int) -> list[int]:
    """The runs that lose to the baseline. A check that could not have failed is refused, and does not pass."""
    own = [one for one in found if runs[one.first] is baseline or runs[one.second] is baseline]
    if len(own) < total - 1:
        raise InputError("--fail-if-worse: some run shares no scored story with the baseline. Score them on one suite.")
    if not all(one.may_decide for one in own):
        raise InputError("--fail-if-worse: no winner can be named, for the reason above, so no run could be worse.")
    lost = [one for one in own if one.winner is not None and runs[one.winner] is baseline]
    return [one.second if one.winner == one.first else one.first for one in lost]


def _compare_scores(results: list[RunResult], metric: str, baseline: RunResult | None = None) -> ScoreComparison:
    usable = [run for run in results if metric in run.metrics and run.counts.get("scored")]
    if len(usable) < 2:
        raise InputError(
            f"Comparing needs two runs with scores for {metric}, and {len(usable)} of these has them. "
            "Give more runs or score them first; --pairwise compares videos that have no scores."
        )
    usable.sort(key=lambda run: -(run.metrics[metric].value or 0))
    found, titles = differences(usable, metric), names(usable)
    if not found:
        raise InputError("These runs share no scored story (the same id and events). Run them on one suite.")
    alerts = trust.warnings(usable, titles, metric)
    warnings = alerts + [_mismatch(part, values, titles) for part, values in mismatches(usable).items()]
    if differing := format_differences(usable):
        detail = "; ".join(
            f"{title}: {words.video_format(run.format)}"
            for title, run in zip(titles, usable, strict=True)
            if run.format
        )
        warnings.append(f"The videos differ in {' and '.join(differing)} ({detail}), which moves scores by itself.")
    warnings += changed_stories(usable)
    warnings += [f"{run.model} is left out: it has no {metric} scores." for run in results if not _among(run, usable)]
    if apart := len(usable) * (len(usable) - 1) // 2 - len(found):
        warnings.append(f"Left out: {words.plural(apart, 'pair')} of runs with no story in common.")
    for warning in warnings:
        log.warning("%s", warning)
    for note in dict.fromkeys(note for run in usable for note in run.notes):
        holders = [title for title, run in zip(titles, usable, strict=True) if note in run.notes]
        warnings.append(note if len(holders) == len(usable) else f"{', '.join(holders)}: {note}")
    levels = floors(video.prompt for run in usable for video in run.videos)
    said = [f"{floor.lower()}, {words.percent(own[metric])}%" for floor, own in levels.items() if metric in own]
    remarks = [words.rules(usable[0]), words.what_is_measured(usable), f"Floors: {'; '.join(said)}." if said else ""]
    rules = " ".join(filter(None, remarks))
    corrected = corrected_differences(usable, metric)
    changes = [largest_changes(usable[one.first], usable[one.second], metric) for one in found]
    worse = _worse(usable, baseline, corrected or found, len(results)) if baseline else []
    return ScoreComparison(
        titles, warnings, metric, found, rules, corrected, alerts, changes, worse=[titles[n] for n in worse]
    )


def _among(run: RunResult, runs: list[RunResult]) -> bool:
    return any(run is other for other in runs)


def _mismatch(part: str, values: list[object], titles: list[str]) -> str:
    if part == REWRITING:
        helped = words.series([title for title, value in zip(titles, values, strict=True) if value])
        return (
            f"A prompt rewriter may have drawn the inferences for {helped}, so no winner is named against the others."
        )
    detail = "; ".join(f"{title}: {value}" for title, value in zip(titles, values, strict=True))
    shown = f" ({detail})" if part in {"suite", "mode", "judge", "server", "protocol", "votes", "threshold"} else ""
    return f"The runs differ in {part}{shown}, so a difference may not be the models' doing."
