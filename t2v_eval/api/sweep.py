"""Suites x models x settings x seeds x judges, ending in one leaderboard."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import get_args

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.api.outcome import Outcome
from t2v_eval.api.report import Report
from t2v_eval.api.suites import check_selection, default_suite, length_to_stage_for, open_suite
from t2v_eval.core import RunResult, Suite
from t2v_eval.errors import InputError, Unavailable, unknown
from t2v_eval.generators.base import GeneratorInfo
from t2v_eval.reporting.formats import ReportFormat
from t2v_eval.runs.folder import MANIFEST, Run, read_manifest
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.own_stories import asks_for_more, with_own_stories
from t2v_eval.runs.records import Manifest
from t2v_eval.runs.results import results_of
from t2v_eval.suites.selection import Selection
from t2v_eval.sweeps.coordinator import Coordinator
from t2v_eval.sweeps.leaderboard_cache import keep_leaderboard, kept_leaderboard
from t2v_eval.sweeps.reading import read_sweep
from t2v_eval.sweeps.rounds import forget_stopping, run_rounds, studies_of
from t2v_eval.sweeps.spec import Executor, Sweep
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget


@checks_arguments
def sweep(
    file: str | Path,
    *,
    executor: Executor | None = None,
    out: str | Path | None = None,
    dry_run: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    resend: bool = False,
) -> Outcome:
    """Do what the sweep file asks and its folder still lacks. The arguments override the file."""
    if executor not in (None, *get_args(Executor)):
        raise unknown("executor", str(executor), get_args(Executor))
    spec = read_sweep(Path(file))
    spec = spec.model_copy(update={"executor": executor or spec.executor})
    folder = Path(out or spec.folder(Path(file))).absolute()
    budget = Budget.of_command(spec.max_cost if max_cost is None else max_cost, yes)
    finished = _baseline_runs(spec, folder, Path(file), writing=not dry_run)
    suites_for = partial(_suites, spec, folder, finished)
    may_import = yes or not dry_run
    with closing(Coordinator(spec, folder, suites_for, budget, resend, dry_run, may_import, finished)) as coordinator:
        studies = studies_of(spec, coordinator) if spec.stop else []
        if dry_run:
            return _plan(coordinator, folder, may_stop=bool(studies))
        if not studies and (table := kept_leaderboard(folder, coordinator.state)):
            return Outcome(folder, report=_KeptReport(table, coordinator.runs))
        coordinator.check()
        if not budget.is_agreed:
            ask_to_spend(coordinator.paid_plans(), budget)
        if studies:
            unfinished = run_rounds(studies, coordinator, folder)
            return Outcome(folder, unfinished, Report(_results(coordinator.runs)))
        return _do_all(coordinator, folder)


def _plan(coordinator: Coordinator, folder: Path, may_stop: bool) -> Outcome:
    with suppress(Unavailable):  # a judge that cannot be had here, which its plan says
        if kept_leaderboard(folder, coordinator.state):
            return Outcome(folder, plans=tuple(coordinator.empty_plans()))
    coordinator.check_prompts()
    plans = coordinator.plans()
    if may_stop:
        most = (
            "With `stop: decided`, this is the most that the sweep may cost. It ends once its comparisons are settled."
        )
        plans = [replace(plan, power=most) for plan in plans]
    return Outcome(folder, plans=tuple(plans))


def _do_all(coordinator: Coordinator, folder: Path) -> Outcome:
    unfinished = coordinator.generate() + coordinator.score()
    forget_stopping(folder, [job.run for job in coordinator.jobs])
    state = coordinator.state()  # taken first, so that a change while the records are read makes it stale
    report = Report(_results(coordinator.runs))
    if not unfinished and coordinator.is_finished():
        keep_leaderboard(folder, state, report.render())
    return Outcome(folder, unfinished, report)


def _baseline_runs(spec: Sweep, folder: Path, file: Path, writing: bool) -> list[Run]:
    """The runs of a baseline that the sweep does not make: those with its label in the folder, or at its path."""
    if spec.stop and not spec.judges:
        raise InputError(f"{file}: `stop: decided` needs a judge. Name one under `judges`.")
    labels = [str(variant.label) for model in spec.models for variant in model.variants()]
    if spec.baseline is None or spec.baseline in labels:
        return []
    held = {manifest.parent: read_manifest(manifest.parent).model for manifest in sorted(folder.glob(f"*/{MANIFEST}"))}
    if paths := [path for path, label in held.items() if label == spec.baseline]:
        return open_runs(paths, writing)
    if not Path(spec.baseline).expanduser().is_dir():
        raise InputError(
            f"{file}: {unknown('baseline', spec.baseline, {*labels, *held.values()})} Or give a run's path."
        )
    runs = open_runs([Path(spec.baseline).expanduser()], writing)
    if len({run.manifest.model for run in runs}) > 1:
        raise InputError(f"{file}: the baseline {spec.baseline} holds several models. Give the path of one run in it.")
    return runs


def _suites(spec: Sweep, folder: Path, finished: Sequence[Run], models: Sequence[GeneratorInfo]) -> list[Suite]:
    """Each suite in each mode, staged alike for every model."""
    runs = [run.path for run in finished] + [file.parent for file in sorted(folder.glob(f"*/{MANIFEST}"))]
    held = [read_manifest(run) for run in runs]
    anything = Selection(all=spec.all)  # a tag or id need be in only one of the suites
    suites = []
    for name in spec.suites or [default_suite(held[0] if held else None)]:
        begun = next((one for one in held if one.suite_name == name.partition(":")[0].lower()), None)
        seconds = length_to_stage_for(spec.seconds, models, begun)
        suites += [open_suite(name, mode, anything, spec.events_per_shot, seconds) for mode in spec.modes]
    suites = [_as_begun(suite, dict(zip(runs, held, strict=True)), spec) for suite in suites]
    check_selection(spec.selection, [prompt for suite in suites for prompt in suite.prompts], runs)
    return suites


def _as_begun(suite: Suite, runs: Mapping[Path, Manifest], spec: Sweep) -> Suite:
    """A suite in the version that the sweep holds, so that a model which joins gets the others' prompts."""
    sizes = {folder: len(held.asked) for folder, held in runs.items() if held.suite == suite.name}
    if not sizes:
        return suite
    largest = Run.open(max(sizes, key=sizes.__getitem__))
    return with_own_stories(suite, largest, asks_for_more(largest, spec.selection, spec.limit))


class _KeptReport(Report):
    """Reads the runs only if more than its table is asked for."""

    def __init__(self, table: str, runs: Sequence[Run]) -> None:
        self._table, self._unread = table, runs

    @cached_property
    def runs(self) -> list[RunResult]:  # type: ignore[override]
        return _results(self._unread)

    def render(self, format: ReportFormat = "table") -> str:
        return self._table if format == "table" else super().render(format)


def _results(runs: Sequence[Run]) -> list[RunResult]:
    return [result for run in runs for result in results_of(run)]
