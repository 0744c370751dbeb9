"""The plans that a dry run shows: with their forecasts, and also for a judge that cannot be had here."""

from collections.abc import Sequence
from dataclasses import replace

from t2v_eval.core import Usage
from t2v_eval.engine import forecast
from t2v_eval.engine.jobs import GenerateJob, Plan, ScoreJob, ScorerPool, Share
from t2v_eval.errors import Unavailable
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import Item


def generation_plan(job: GenerateJob, workers: int = 1) -> Plan:
    """Return the job's plan, with a forecast for this many workers and any reason why it cannot run here."""
    plan = replace(job.plan(), problem=job.generator.unavailable)
    if not plan.videos:
        return replace(plan, power="")
    return replace(plan, forecast=forecast.forecast_generating(job.generator, job.clips(), workers))


def judging_plan(
    scorers: ScorerPool,
    run: Run,
    unmade: Sequence[Item] = (),
    limit: int | None = None,
    share: Share = list,
    workers: int = 1,
    on_cluster: bool = False,
) -> Plan:
    """Return the plan and forecast of what is left to judge, with `unmade` videos that will exist by then.

    `on_cluster` says that the workers get GPUs on other machines.
    """
    run.videos.dry_run()
    name = scorers.config.judge
    try:
        scorer = scorers.of(run.data)
    except Unavailable as error:  # without the judge's files there is no key, so no verdict can be counted as done
        made = [item for item in share(run.items) if (record := run.videos.get(item.key)) and record.file]
        asked = set(list(dict.fromkeys(item.prompt.id for item in made))[:limit])
        videos = sum(item.prompt.id in asked for item in made) + len(unmade)
        guess = forecast.forecast_judging_by_name(name, videos, workers)
        return Plan(f"Judging with {name}", run.path, videos, Usage(), forecast=guess, problem=str(error))
    job = ScoreJob(run, scorer, limit, share)
    job.warn_of_second_row()
    plan = job.plan(unmade)
    if not plan.videos:
        return plan
    if name == "auto" and on_cluster and forecast.is_on_cpu(scorer.judge):  # a worker with a GPU will choose
        return replace(
            plan, what="Judging with auto", forecast=forecast.forecast_judging_by_name(name, plan.videos, workers)
        )
    expected = forecast.forecast_judging(scorer.judge, plan.videos, plan.usage.requests, workers, on_cluster)
    return replace(plan, forecast=expected)


def paid_judging_plans(
    scorers: ScorerPool, run: Run, unmade: Sequence[Item] = (), limit: int | None = None, share: Share = list
) -> list[Plan]:
    """Return a quick plan of what the judge will charge for a run, for the user to confirm. Empty if it is free."""
    scorer = scorers.of(run.data)
    if scorer.judge.is_free:
        return []
    return [ScoreJob(run, scorer, limit, share).plan(unmade, quick=True)]
