"""Judge a run, a folder of videos made elsewhere, or one video."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from t2v_eval.api.generate import start_shard
from t2v_eval.api.outcome import Outcome
from t2v_eval.api.prompts import SuiteSpec
from t2v_eval.api.report import Report
from t2v_eval.api.targets import find_outside_videos
from t2v_eval.checks.config import CheckSpec, JudgeConfig, JudgeSpec
from t2v_eval.core import Mode, Prompt, Unscored, VoteRule
from t2v_eval.engine.jobs import ScoreJob, ScorerPool, check_limit
from t2v_eval.engine.planning import judging_plan
from t2v_eval.engine.shards import Shard
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError
from t2v_eval.runs.folder import Run, chosen_parts, find_runs, is_run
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
    mode: Mode = "told",
    events: Prompt | Events = (),
    out: str | Path | None = None,
    model: str | None = None,
    match: str = "auto",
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
    events_per_shot: int | None = None,
    replace: bool = False,
    **choice: Unpack[SelectionOptions],
) -> Outcome:
    """Cast the votes that are still missing.

    `target` is a run; or a folder of videos, with `suite`; or one video, with `events`. The last two get a run
    folder `out`, and `model` names what made them. Batches add up there; with `replace`, these videos take the place
    of those that it holds of their stories.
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
    part, scorers = start_shard(shard), ScorerPool(config, Budget(max_cost))
    if is_run(path) or (suite is None and not events and any(path.glob("*/manifest.json"))):
        if suite or events or model or mapping or (out and Path(out).resolve() != path.resolve()):
            raise InputError(f"{path} is a run, with its own suite and folder. Leave out --suite, --event and --out.")
        folder, runs = path, chosen_parts([Run.open(found) for found in find_runs(path)], selection)
    else:
        folder, outside = find_outside_videos(
            path, suite, mode, events, out, model, match, mapping, selection, events_per_shot, limit, replace
        )
        if not dry_run:
            scorers.of(outside[0].out)  # a mistyped option leaves no folder behind
            for one in outside if outside[1:] else ():
                one.dry_run()  # nor does one model's clash change another's run
        runs = chosen_parts([one.dry_run() if dry_run else one.attach() for one in outside], selection, checked=True)
        if limit:  # it counts among these videos, and not among those that the run held already
            runs = [
                run.only({prompt.id for prompt in one.suite.asked()}, f"--limit {limit}")
                for run, one in zip(runs, outside, strict=True)
            ]
    if dry_run:
        plans = [judging_plan(scorers, run, limit=limit, share=part.of) for run in runs]
        return Outcome(folder.absolute(), plans=tuple(plans))
    return do_scoring(folder, runs, scorers, part, limit)


def do_scoring(
    folder: Path,
    runs: Sequence[Run],
    scorers: ScorerPool,
    shard: Shard,
    limit: int | None = None,
    vote: VoteRule = "unanimous",
    unscored: Unscored = "skip",
) -> Outcome:
    failed, results = 0, []
    try:
        for run in runs:
            scorer = scorers.of(run.path)
            job = ScoreJob(run, scorer, limit, shard.of)
            if job.pending:
                scorer.judge.check()
            log.info("Judging with %s: %d to do in %s", scorer.instrument.judge, len(job.pending), run.path)
            failed += job.do(WorkerOptions())
            results.append(result_of(run, [run.instruments.holding(scorer.instrument)], vote, unscored))
    finally:
        scorers.close()
    return Outcome(folder.absolute(), failed, Report(results))
