"""Which of several models is better, and whether the stories show it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import comb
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
from t2v_eval.reporting.leaderboards import (
    NEARLY_ALL,
    REWRITING,
    changed_stories,
    format_differences,
    mismatches,
    names,
)
from t2v_eval.reporting.privacy import shareable
from t2v_eval.runs.folder import is_run, selected_views
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.results import PEOPLE
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget

_FEWEST_STORIES = 6  # with fewer, no difference is significant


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
    """Test paired differences in a metric, on the stories that runs share. `judge` keeps one judge's results.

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
        parts = selected_views(opened, Selection.of(choice))
        comparison = compare_pairwise(parts, reference, judge or "auto", base_url, settings, limit, dry_run, budget)
        return replace(comparison, inputs=tuple(file for run in opened for file in run.inputs()))
    if reference or base_url or judge_settings or dry_run or (limit, max_cost) != (None, None):
        raise InputError("--reference, --base-url, --judge-set, --limit, --dry-run and --max-cost need --pairwise.")
    scores = report(*runs, vote=vote, unscored=unscored, panel=panel, judge=judge, **choice)
    results = [shareable(run) for run in scores.runs]
    metric = metric or ranked_metric_of(results)
    if metric not in (known := {*METRICS, *(name for run in results for name in run.metrics)}):
        raise unknown("metric", metric, known)
    baseline = _find_baseline(runs, scores.runs, results) if fail_if_worse else None
    return replace(_compare_scores(results, metric, baseline), inputs=tuple(scores.inputs()))


def _find_baseline(given: Sequence[str | Path], runs: Sequence[RunResult], shown: Sequence[RunResult]) -> RunResult:
    """Return the run that the others must not be worse than: the first one given, or else a sweep's baseline.

    `shown` holds the same runs as `runs`, as they are displayed, and the result is one of them.
    """
    if len(runs) != len({run.folder for run in runs}):
        raise InputError("--fail-if-worse needs the scores of one judge. Choose it with --judge, or add --panel.")
    marked = baselines_of(runs)
    if is_run(Path(given[0])):
        marked = {index for index, run in enumerate(runs) if run.folder == Path(given[0]).absolute()}
    if len(marked) != 1:
        raise InputError("--fail-if-worse needs one baseline. Give its run first: compare OLD NEW --fail-if-worse.")
    return shown[marked.pop()]


def _worse_than_baseline(
    runs: Sequence[RunResult], baseline: RunResult, judged: Sequence[Difference], corrected: Sequence[Difference]
) -> list[int]:
    """Return the indices of the runs that lose to the baseline. Raise `InputError` if some run could not have lost.

    A loss by the judge's scores stands unless the difference that is corrected by labels points the other way.
    """
    base = next((index for index, run in enumerate(runs) if run is baseline), None)
    by_labels = {(pair.first, pair.second): pair for pair in corrected}
    pairs = [pair for pair in judged if base in (pair.first, pair.second)]
    worse = []
    for pair in pairs:
        labelled = by_labels.get((pair.first, pair.second), pair)
        if labelled.winner == base or (pair.winner == base and labelled.value * pair.value > 0):
            worse.append(pair.first + pair.second - (base or 0))
    if worse:
        return worse
    if len(pairs) < len(runs) - 1 or any(pair.n < _FEWEST_STORIES for pair in pairs):
        raise InputError("--fail-if-worse: some run shares too few scored stories with the baseline to lose to it.")
    if not corrected and not all(pair.may_decide for pair in pairs):
        raise InputError("--fail-if-worse: no winner can be named, for the reason above, so no run could be worse.")
    return []


def _refuse_if_unfinished(runs: Sequence[RunResult], metric: str) -> None:
    """Raise `InputError` for a run with many unscored videos, whose scores could hide that it is worse."""
    for run in runs:
        scored = run.counts["scored"]
        if (
            metric not in run.metrics
            or not scored
            or (run.unscored == "skip" and scored < NEARLY_ALL * len(run.videos))
        ):
            raise InputError(
                f"--fail-if-worse: {run.model} has {metric} scores for too few of its {len(run.videos)} videos "
                f"({scored} are scored). Finish it, or count the others as 0 with --unscored zero."
            )


def _compare_scores(results: list[RunResult], metric: str, baseline: RunResult | None = None) -> ScoreComparison:
    """Compare every two runs that have scores for `metric`, with warnings on whatever else differs between them."""
    usable = [run for run in results if metric in run.metrics and run.counts.get("scored")]
    if len(usable) < 2:
        raise InputError(
            f"Comparing needs two runs with scores for {metric}, and {len(usable)} of these has them. "
            "Give more runs or score them first; --pairwise compares videos that have no scores."
        )
    usable.sort(key=lambda run: -(run.metrics[metric].value or 0))
    pairs, titles = differences(usable, metric), names(usable)
    if not pairs:
        raise InputError("These runs share no scored story (the same id and events). Run them on one suite.")
    alerts = trust.warnings(usable, titles, metric)
    warnings = alerts + _unlike_runs_warnings(usable, titles)
    warnings += [f"{run.model} is left out: it has no {metric} scores." for run in results if not _among(run, usable)]
    if disjoint_pairs := comb(len(usable), 2) - len(pairs):
        warnings.append(f"Left out: {words.plural(disjoint_pairs, 'pair')} of runs with no story in common.")
    for warning in warnings:
        log.warning("%s", warning)
    for note in dict.fromkeys(note for run in usable for note in run.notes):
        holders = [title for title, run in zip(titles, usable, strict=True) if note in run.notes]
        warnings.append(note if len(holders) == len(usable) else f"{', '.join(holders)}: {note}")
    rules = _describe_scoring(usable, metric)
    corrected = corrected_differences(usable, metric)
    changes = largest_changes(usable, pairs, metric)
    worse = _worse_than_baseline(usable, baseline, pairs, corrected) if baseline else []
    if baseline and not worse:
        _refuse_if_unfinished(results, metric)
    return ScoreComparison(
        titles, warnings, metric, pairs, rules, corrected, alerts, changes, worse=[titles[index] for index in worse]
    )


def _unlike_runs_warnings(runs: list[RunResult], titles: list[str]) -> list[str]:
    """Return a warning for each way in which the runs differ apart from their model: judging, video format, stories."""
    warnings = [_mismatch_warning(part, values, titles) for part, values in mismatches(runs).items()]
    if differing := format_differences(runs):
        detail = "; ".join(
            f"{title}: {words.video_format(run.format)}" for title, run in zip(titles, runs, strict=True) if run.format
        )
        warnings.append(f"The videos differ in {' and '.join(differing)} ({detail}), which moves scores by itself.")
    return [*warnings, *changed_stories(runs)]


def _describe_scoring(runs: list[RunResult], metric: str) -> str:
    """Return sentences on how votes were counted, what is measured, and the metric's floors."""
    levels = floors(video.prompt for run in runs for video in run.videos)
    floor_texts = [
        f"{name.lower()}, {words.percent(values[metric])}%" for name, values in levels.items() if metric in values
    ]
    sentences = [words.rules(runs[0]), words.what_is_measured(runs)]
    if floor_texts:
        sentences.append(f"Floors: {'; '.join(floor_texts)}.")
    return " ".join(filter(None, sentences))


def _among(run: RunResult, runs: list[RunResult]) -> bool:
    """Return whether `runs` holds this very object, and not only an equal one."""
    return any(run is other for other in runs)


def _mismatch_warning(part: str, values: list[object], titles: list[str]) -> str:
    """Return the warning that the runs differ in the property `part`, of which `values` has one for each run."""
    if part == REWRITING:
        helped = words.series([title for title, value in zip(titles, values, strict=True) if value])
        return (
            f"A prompt rewriter may have drawn the inferences for {helped}, so no winner is named against the others."
        )
    detail = "; ".join(f"{title}: {value}" for title, value in zip(titles, values, strict=True))
    shown = f" ({detail})" if part in {"suite", "mode", "judge", "server", "protocol", "votes", "threshold"} else ""
    return f"The runs differ in {part}{shown}, so a difference may not be the models' doing."
