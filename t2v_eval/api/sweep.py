"""Suites x models x settings x seeds x judges, ending in one leaderboard."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.api.outcome import Outcome
from t2v_eval.api.report import Report
from t2v_eval.api.suites import check_selection, default_suite, length_to_stage_for, open_suite
from t2v_eval.core import Suite
from t2v_eval.errors import InputError, unknown
from t2v_eval.generators.base import GeneratorInfo
from t2v_eval.runs.folder import MANIFEST, Run, read_manifest
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.own_stories import asks_for_more, with_stored_stories
from t2v_eval.runs.records import Manifest
from t2v_eval.runs.results import results_of
from t2v_eval.suites.selection import Selection
from t2v_eval.sweeps.coordinator import Coordinator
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
    """Generate and judge what the sweep file asks for and its folder still lacks. The arguments override the file."""
    spec = read_sweep(Path(file))
    spec = spec.model_copy(update={"executor": executor or spec.executor})
    folder = Path(out or spec.folder(Path(file))).absolute()
    budget = Budget.of_command(spec.max_cost if max_cost is None else max_cost, yes)
    baseline_runs = _baseline_runs(spec, folder, Path(file), writing=not dry_run)
    suites_for = partial(_load_suites, spec, folder, baseline_runs)
    may_import = yes or not dry_run
    with closing(
        Coordinator(spec, folder, suites_for, budget, resend, dry_run, may_import, baseline_runs)
    ) as coordinator:
        studies = studies_of(spec, coordinator) if spec.stop else []
        if dry_run:
            return _dry_run_outcome(coordinator, folder, may_stop=bool(studies))
        coordinator.check()
        if not budget.is_agreed:
            ask_to_spend(coordinator.paid_plans(), budget)
        if studies:
            unfinished = run_rounds(studies, coordinator, folder)
        else:
            unfinished = coordinator.generate() + coordinator.score()
            forget_stopping(folder, [job.run for job in coordinator.jobs])
        results = [result for run in coordinator.runs for result in results_of(run)]
        return Outcome(folder, unfinished, Report(results))


def _dry_run_outcome(coordinator: Coordinator, folder: Path, may_stop: bool) -> Outcome:
    """Return a dry run's outcome, with the plan of every stage. `may_stop` says that the sweep can end early."""
    coordinator.check_prompts()
    plans = coordinator.plans()
    if may_stop:
        note = (
            "With `stop: decided`, this is the most that the sweep may cost. It ends once its comparisons are settled."
        )
        plans = [replace(plan, power=note) for plan in plans]
    return Outcome(folder, plans=tuple(plans))


def _baseline_runs(spec: Sweep, folder: Path, file: Path, writing: bool) -> list[Run]:
    """Open the baseline's runs if the sweep does not make them: those with its label in the folder, or at its path."""
    if spec.stop and not spec.judges:
        raise InputError(f"{file}: `stop: decided` needs a judge. Name one under `judges`.")
    labels = [str(variant.label) for model in spec.models for variant in model.variants()]
    if spec.baseline is None or spec.baseline in labels:
        return []
    stored_labels = {
        manifest.parent: read_manifest(manifest.parent).model for manifest in sorted(folder.glob(f"*/{MANIFEST}"))
    }
    if paths := [path for path, label in stored_labels.items() if label == spec.baseline]:
        return open_runs(paths, writing)
    if not Path(spec.baseline).expanduser().is_dir():
        raise InputError(
            f"{file}: {unknown('baseline', spec.baseline, {*labels, *stored_labels.values()})} Or give a run's path."
        )
    runs = open_runs([Path(spec.baseline).expanduser()], writing)
    if len({run.manifest.model for run in runs}) > 1:
        raise InputError(f"{file}: the baseline {spec.baseline} holds several models. Give the path of one run in it.")
    return runs


def _load_suites(
    spec: Sweep, folder: Path, baseline_runs: Sequence[Run], models: Sequence[GeneratorInfo]
) -> list[Suite]:
    """Load each of the sweep's suites in each mode, staged alike for every model."""
    runs = [run.path for run in baseline_runs] + [file.parent for file in sorted(folder.glob(f"*/{MANIFEST}"))]
    manifests = [read_manifest(run) for run in runs]
    unfiltered = Selection(all=spec.all)  # a tag or id need be in only one of the suites
    suites = []
    for name in spec.suites or [default_suite(manifests[0] if manifests else None)]:
        stored_manifest = next(
            (manifest for manifest in manifests if manifest.suite_name == name.partition(":")[0].lower()), None
        )
        seconds = length_to_stage_for(spec.seconds, models, stored_manifest)
        suites += [open_suite(name, mode, unfiltered, spec.events_per_shot, seconds) for mode in spec.modes]
    suites = [_with_stored_stories(suite, dict(zip(runs, manifests, strict=True)), spec) for suite in suites]
    check_selection(spec.selection, [prompt for suite in suites for prompt in suite.prompts], runs)
    return suites


def _with_stored_stories(suite: Suite, runs: Mapping[Path, Manifest], spec: Sweep) -> Suite:
    """Return the suite with the stories of its largest stored run, so that a new model gets the same prompts."""
    sizes = {folder: len(manifest.asked) for folder, manifest in runs.items() if manifest.suite == suite.name}
    if not sizes:
        return suite
    largest = Run.open(max(sizes, key=sizes.__getitem__))
    return with_stored_stories(suite, largest, asks_for_more(largest, spec.selection, spec.limit))
