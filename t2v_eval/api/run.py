"""Generate, score and report in one go."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from t2v_eval.api.generate import Stories, do_generation, plan_generation, start_shard
from t2v_eval.api.outcome import Outcome
from t2v_eval.api.score import do_scoring
from t2v_eval.api.suites import SuiteSpec
from t2v_eval.checks.config import CheckSpec, JudgeConfig, JudgeSpec
from t2v_eval.core import Mode, Unscored, VoteRule
from t2v_eval.engine.jobs import ScorerPool
from t2v_eval.engine.planning import generation_plan, judging_plan, paid_judging_plans
from t2v_eval.errors import InputError
from t2v_eval.generators.base import GeneratorOptions
from t2v_eval.generators.catalog import Model
from t2v_eval.runs.folder import selected_views
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget


@checks_arguments
def run(
    model: Model,
    *,
    suite: SuiteSpec | None = None,
    mode: Mode = "told",
    checkpoint: str | Path | None = None,
    seeds: Sequence[int] = (0,),
    limit: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    judge: JudgeSpec = "auto",
    protocol: str = "default",
    base_url: str | None = None,
    votes: int | None = None,
    checks: Sequence[CheckSpec] = (),
    judge_settings: Mapping[str, Any] | None = None,
    decoder: str = "pyav",
    early_stop: bool = False,
    vote: VoteRule = "unanimous",
    unscored: Unscored = "skip",
    shard: str | None = None,
    dry_run: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    resend: bool = False,
    events_per_shot: int | None = None,
    seconds: float | None = None,
    **choice: Unpack[SelectionOptions],
) -> Outcome:
    """Generate and then score. The judge is checked before the first video is made; `max_cost` covers both."""
    if early_stop and vote != "unanimous":
        raise InputError(f"--early-stop leaves out votes that --vote {vote} needs. Give one or the other.")
    this_shard = start_shard(shard)
    budget = Budget.of_command(max_cost, yes, this_shard.total)
    options = GeneratorOptions(Path(checkpoint) if checkpoint else None, dict(settings or {}), budget, resend)
    selection = Selection.of(choice)
    stories = Stories(suite, mode, selection, events_per_shot, seconds)
    job = plan_generation(model, options, stories, seeds, limit, out, this_shard, dry_run)
    (chosen,) = selected_views([job.run], selection, checked=True)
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
    scorers = ScorerPool(config, budget)
    if dry_run:
        judging = judging_plan(scorers, chosen, job.pending, share=this_shard.of)
        job.check()
        return Outcome(job.run.path, plans=(generation_plan(job), judging))
    scorer = scorers.of(job.run.path)
    if job.pending:
        scorer.judge.check()
    judging_plans = [] if budget.is_agreed else paid_judging_plans(scorers, chosen, job.pending, share=this_shard.of)
    failed = do_generation(job, budget, judging_plans)
    outcome = do_scoring(job.run.path, [chosen], scorers, this_shard, vote=vote, unscored=unscored)
    return replace(outcome, failed=failed + outcome.failed)
