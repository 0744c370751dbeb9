"""Judge a run, a folder of videos made elsewhere, or one video."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.api.generate import start_shard
from t2v_eval.api.outcome import Outcome
from t2v_eval.api.report import Report
from t2v_eval.api.suites import SuiteSpec
from t2v_eval.api.targets import OutsideTarget
from t2v_eval.checks.config import CheckSpec, JudgeConfig, JudgeSpec
from t2v_eval.core import Mode, Prompt, Unscored, VoteRule
from t2v_eval.engine.jobs import ScoreJob, ScorerPool, check_limit, extract_prose_events
from t2v_eval.engine.planning import judging_plan, paid_judging_plans
from t2v_eval.engine.shards import Shard
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError
from t2v_eval.runs.draws import record_sample
from t2v_eval.runs.folder import Run, is_run, selected_views
from t2v_eval.runs.migrate import upgrade
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.outside import OutsideVideos
from t2v_eval.runs.results import result_of
from t2v_eval.suites.given import Events
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget


@checks_arguments
def score(
    target: str | PathLike[str],
    *,
    suite: SuiteSpec | None = None,
    mode: Mode | None = None,
    events: Prompt | Events = (),
    out: str | Path | None = None,
    model: str | None = None,
    match: str | None = None,
    mapping: str | Path | None = None,
    judge: JudgeSpec = "auto",
    protocol: str = "default",
    base_url: str | None = None,
    votes: int | None = None,
    checks: Sequence[CheckSpec] = (),
    judge_settings: Mapping[str, Any] | None = None,
    decoder: str = "pyav",
    early_stop: bool = False,
    limit: int | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    events_per_shot: int | None = None,
    seconds: float | None = None,
    replace: bool = False,
    **choice: Unpack[SelectionOptions],
) -> Outcome:
    """Judge the videos that still lack a verdict, and return the outcome with its report.

    `target` is a run; or a folder of videos, with `suite`; or one video, with `events`. The last two get a run
    folder `out`, and `model` names what made them. Batches add up there; with `replace`, these videos take the place
    of those that it holds of their stories. `mode` is "told" and `match` is "auto" for a folder, unless they are given.
    """
    if not isinstance(target, str | PathLike):
        raise InputError(f"target must be a path, not {type(target).__name__}. For frames, use t2v_eval.Scorer.")
    path, selection = Path(target), Selection.of(choice)
    check_limit(limit)
    config = JudgeConfig.of(
        judge=judge,
        protocol=protocol,
        base_url=base_url,
        votes=votes,
        checks=checks,
        settings=judge_settings,
        decoder=decoder,
        early_stop=early_stop,
    )
    this_shard = start_shard(shard)
    budget = Budget.of_command(max_cost, yes, this_shard.total)
    scorers = ScorerPool(config, budget)
    folder_options = {
        "--mode": mode,
        "--match": match,
        "--map": mapping,
        "--events-per-shot": events_per_shot,
        "--seconds": seconds,
    }

    def confirm_cost(runs: Sequence[Run]) -> None:
        plans = []
        for run in runs:
            plans += paid_judging_plans(scorers, run, limit=limit, share=this_shard.of)
        ask_to_spend(plans, budget)

    if is_run(path) or (suite is None and not events and any(path.glob("*/manifest.json"))):
        other_out = out if out and Path(out).resolve() != path.resolve() else None
        given = {"--suite": suite, "--event": events or None, "--out": other_out, "--model": model}
        _refuse_given(given | folder_options | {"--replace": replace or None}, f"{path} is a run, with its own videos")
        whole_runs = open_runs([path], writing=not dry_run)
        folder, runs = path, selected_views(whole_runs, selection)
        if not (dry_run or budget.is_agreed):
            confirm_cost(runs)
        if selection.sample and not dry_run:
            record_sample(whole_runs, selection)
    else:
        if events and not suite:
            _refuse_given(folder_options, "--event is for one video")
        outside = OutsideTarget(
            path=path,
            suite=suite,
            events=events,
            out=out,
            model=model,
            mode=mode or "told",
            match=match or "auto",
            mapping=Path(mapping) if mapping else None,
            selection=selection,
            events_per_shot=events_per_shot,
            seconds=seconds,
            limit=limit,
            replace=replace,
        )
        batches, folder = outside.find_videos(), outside.out_folder
        if not dry_run:
            # No run is made or changed until the options, every model's videos and the cost have passed.
            for batch in batches:
                upgrade(batch.out)
            judge_is_free = scorers.of(batches[0].out).judge.is_free
            if not (judge_is_free or budget.is_agreed):
                confirm_cost(_attach_to_runs(batches, selection, limit, dry_run=True))
            elif len(batches) > 1:
                for batch in batches:
                    batch.check()
        runs = _attach_to_runs(batches, selection, limit, dry_run)
    if dry_run:
        plans = [judging_plan(scorers, run, limit=limit, share=this_shard.of) for run in runs]
        return Outcome(folder.absolute(), plans=tuple(plans))
    return do_scoring(folder, runs, scorers, this_shard, limit)


def _refuse_given(options: Mapping[str, object], why: str) -> None:
    """Raise `InputError`, starting with `why`, if any of these options has a value."""
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"{why}. Leave out {' and '.join(given)}.")


def _attach_to_runs(
    batches: Sequence[OutsideVideos], selection: Selection, limit: int | None, dry_run: bool
) -> list[Run]:
    """Record each batch in its run, only in memory for a dry run. Return the runs, narrowed to the chosen stories."""
    runs = selected_views(
        [batch.dry_run() if dry_run else batch.attach() for batch in batches], selection, checked=True
    )
    if not limit:
        return runs
    # The limit counts among these videos, and not among those that the run held already.
    return [
        run.only({prompt.id for prompt in batch.suite.asked()}, f"--limit {limit}")
        for run, batch in zip(runs, batches, strict=True)
    ]


def do_scoring(
    folder: Path,
    runs: Sequence[Run],
    scorers: ScorerPool,
    shard: Shard,
    limit: int | None = None,
    vote: VoteRule = "unanimous",
    unscored: Unscored = "skip",
) -> Outcome:
    """Judge this shard's pending videos in each run, close the judges, and return the outcome with its report."""
    failed, results = 0, []
    try:
        extract_prose_events(runs, scorers, limit)
        for run in runs:
            scorer = scorers.of(run.path)
            job = ScoreJob(run, scorer, limit, shard.of)
            if job.pending:
                scorer.judge.check()
            log.info("Judging with %s: %d to do in %s", scorer.instrument.judge, len(job.pending), run.path)
            failed += job.do(WorkerOptions())
            results.append(result_of(run, [run.instruments.reported_as(scorer.instrument)], vote, unscored))
    finally:
        scorers.close()
    return Outcome(folder.absolute(), failed, Report(results))
