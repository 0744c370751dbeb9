"""A sweep from plan to leaderboard.

Paid generators and hosted judges run here, not on workers: they need no GPU, compute nodes often have no internet,
and one process can keep to one cost cap.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import Instrument, Suite, Usage
from t2v_eval.engine.generating import generating_label
from t2v_eval.engine.jobs import GenerateJob, Plan, ScoreJob, ScorerPool, read_stories
from t2v_eval.engine.planning import generation_plan, judging_plan, paid_judging_plans
from t2v_eval.engine.scoring import scoring_label
from t2v_eval.engine.shards import visible_gpus
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator, GeneratorInfo
from t2v_eval.generators.catalog import create_generator, is_plugin
from t2v_eval.generators.stand_in import StandIn, generator_to_plan_with
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.runs.store import write_record
from t2v_eval.staging.writer import can_write
from t2v_eval.sweeps.dispatch import dispatch, executor_of
from t2v_eval.sweeps.folders import Cell, folders_of
from t2v_eval.sweeps.leaderboard_cache import state_of
from t2v_eval.sweeps.spec import Model, Resources, Sweep
from t2v_eval.sweeps.tasks import INDEX, StageTasks, SweepIndex, WorkerTask, pinned
from t2v_eval.sweeps.worker import options_of
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.plugins import not_imported, runs_new_code

_WORKER_GB = 8  # for the libraries and the frames


class Coordinator:
    """Plans and runs a sweep's stages. Building one checks every model and judge, and writes nothing."""

    def __init__(
        self,
        sweep: Sweep,
        out: Path,
        suites_for: Callable[[Sequence[GeneratorInfo]], Sequence[Suite]],
        budget: Budget,
        resend: bool,
        dry_run: bool = False,
        may_import: bool = True,
    ) -> None:
        """Unless it `may_import`, a dry run plans without the plug-ins that the sweep names."""
        self._dry_run, self._may_import = dry_run, may_import
        self._sweep, self._out, self._budget, self._worker = sweep, out.absolute(), budget, WorkerOptions()
        if is_run(out):
            raise InputError(f"{out} is a single run. A sweep needs a folder of its own: change out.")
        models = [variant for model in sweep.models for variant in model.variants()]
        _no_repeats("models", [str(model.label) for model in models], "Give each its own label.")
        generators = [self._generator_of(model, resend) for model in models]
        suites = suites_for([generator.info for generator in generators])
        _no_repeats("suites", [suite.name for suite in suites], "Rename one of the files.")
        cells = [
            Cell(str(model.label), generator, suite)
            for model, generator in zip(models, generators, strict=True)
            for suite in suites
        ]
        self._making = list(map(self._job_of, cells, folders_of(cells, self._out)))
        self._generating = [
            (model, [job for job in self._making if job.generator is generator])
            for model, generator in zip(models, generators, strict=True)
        ]
        self.runs = [job.run for job in self._making]
        self._configs = [judge.config() for judge in sweep.judges]
        if not dry_run:
            self._instruments()

    def state(self) -> str:
        """A hash of all that decides what is left to do and what the leaderboard says."""
        models = [job.generator.info for job in self._making]
        early_stops = [config.early_stop for config in self._configs]
        asked = [self._sweep.seeds, self._sweep.limit, self._sweep.selection]
        return state_of(self.runs, [models, *asked, self._instruments(), early_stops])

    def is_finished(self) -> bool:
        """Whether nothing is left, by the records as they are now: a video may have been deleted meanwhile."""
        owed = (self._unjudged(config, self.runs) for config in self._configs)
        return not any(job.owed() for job in self._making) and not any(owed)

    def paid_plans(self) -> list[Plan]:
        """Quick plans of the stages that may cost money."""
        plans = [job.plan() for job in self._making]
        for config in self._configs:
            with closing(self._scorers(config)) as scorers:
                for job in self._making:
                    plans += paid_judging_plans(scorers, job.run, job.pending)
        return plans

    def check_prompts(self) -> None:
        for job in self._making:
            job.check()

    def plans(self) -> list[Plan]:
        """Every stage's plan, with its forecast."""
        making, judging = (self._workers(resources) for resources in (self._sweep.generate, self._sweep.score))
        plans = [generation_plan(job, making) for job in self._making]
        on_cluster = self._sweep.executor != "local" and self._sweep.score.gpus != 0
        for scorers in map(self._scorers, self._configs):
            plan = partial(judging_plan, scorers, workers=judging, on_cluster=on_cluster)
            plans += [plan(job.run, job.pending) for job in self._making]
        return plans

    def empty_plans(self) -> list[Plan]:
        """The plans of a sweep that is known to be finished. Reads no record."""
        making = [
            Plan(generating_label(run), run.path, 0, Usage(), model=run.manifest.model, suite=run.manifest.suite)
            for run in self.runs
        ]
        judging = [Plan(scoring_label(one), run.path, 0, Usage()) for one in self._instruments() for run in self.runs]
        return making + judging

    def check(self) -> None:
        """Raise for all that can be known to be wrong before the first video is made."""
        executor_of(self._sweep).check(self._sweep)
        for _, jobs in self._generating:
            if jobs[0].generator.paid and any(job.pending for job in jobs):
                jobs[0].generator.check()
        self.check_prompts()
        for config in self._configs:
            with closing(self._scorers(config)) as scorers:
                if (judge := scorers.of(self.runs[0].path).judge).profile.paid:
                    judge.check()

    def generate(self) -> int:
        """Return how many videos are still not made."""
        tasks, videos = [], 0
        for job in self._making:
            job.save()
        write_record(
            self._out / INDEX, SweepIndex(runs=tuple(run.path.name for run in self.runs), judges=len(self._configs))
        )
        for model, jobs in self._generating:
            with closing(jobs[0].generator) as generator:
                if generator.paid:
                    for job in jobs:
                        job.do(self._worker)
                elif owing := [job for job in jobs if job.pending]:
                    tasks.append(WorkerTask(runs=tuple(job.run.path for job in owing), model=model))
                    videos += sum(len(job.pending) for job in owing)
        self._dispatch("generate", tasks, videos)
        return sum(job.unfinished() for job in self._making)

    def score(self) -> int:
        """Return how many videos are still not judged."""
        owed, videos, unfinished = [], 0, 0
        for config in sorted(self._configs, key=self._reads_prose, reverse=True):  # the first settles the events
            with closing(self._scorers(config)) as scorers:
                if is_paid := scorers.of(self.runs[0].path).judge.profile.paid:
                    read_stories(self.runs, scorers)
                jobs = [ScoreJob(run, scorers.of(run.path)) for run in self.runs]
                if is_paid:
                    unfinished += sum(job.do(self._worker) for job in jobs)
                elif owing := [job for job in jobs if job.pending]:
                    owed.append((config, [job.run for job in owing]))
                    videos += sum(len(job.pending) for job in owing)
        tasks = []
        for config, runs in owed:
            others = [run.path for run in self.runs if run not in runs and any(one.prose for one in run.prompts)]
            tasks.append(WorkerTask(runs=tuple(run.path for run in runs), other_runs=tuple(others), config=config))
        self._dispatch("score", tasks, videos)
        for run in self.runs:
            run.reload_stories()
        return unfinished + sum(self._unjudged(config, runs) for config, runs in owed)

    def _reads_prose(self, config: JudgeConfig) -> bool:
        with closing(self._scorers(config)) as scorers:
            return can_write(scorers.of(self.runs[0].path).judge)

    def _workers(self, resources: Resources) -> int:
        cards = len(visible_gpus()) // (resources.gpus or 1) if self._sweep.executor == "local" else 0
        return resources.workers or cards or 1

    def _unjudged(self, config: JudgeConfig, runs: Sequence[Run]) -> int:
        with closing(self._scorers(config)) as scorers:  # afresh, since a worker may have pinned `auto`
            return sum(len(ScoreJob(run, scorers.of(run.path)).pending) for run in runs)

    def _instruments(self) -> list[Instrument]:
        instruments = []
        for config in self._configs:
            with closing(self._scorers(config)) as scorers:
                instruments.append(scorers.of(self.runs[0].data).instrument)
        return instruments

    def _generator_of(self, model: Model, resend: bool) -> Generator:
        options = options_of(model, self._budget, resend)
        if not self._dry_run:
            return create_generator(model.name, options)
        if not self._may_import and is_plugin(model.name) and runs_new_code(model.name):
            return StandIn(model.name, options, not_imported(model.name))
        return generator_to_plan_with(model.name, options, any_model=True)

    def _job_of(self, cell: Cell, folder: Path) -> GenerateJob:
        sweep = self._sweep
        return GenerateJob(
            *(folder, cell.generator, cell.suite, sweep.seeds, sweep.limit),
            name=cell.label,
            selection=sweep.selection,
            dry_run=self._dry_run,
        )

    def _scorers(self, config: JudgeConfig) -> ScorerPool:
        return ScorerPool(pinned(config, self._out), self._budget, self._may_import)

    def _dispatch(self, stage: Literal["generate", "score"], tasks: Sequence[WorkerTask], videos: int) -> None:
        if not tasks:
            return
        minutes = getattr(self._sweep, stage).item_minutes
        stage_tasks = StageTasks(
            out=self._out,
            cwd=Path.cwd(),
            attempt=self._worker.attempt,
            tasks=tuple(tasks),
            seeds=self._sweep.seeds,
            limit=self._sweep.limit,
            selection=self._sweep.selection,
            item_seconds=minutes and minutes * 60,
        )
        sweep = self._sweep
        if stage == "generate" and sweep.executor == "slurm" and not sweep.generate.memory_gb:
            # Slurm's default is often 2 GB a core, and all the weights pass through main memory.
            needed = max(job.generator.workload().memory_bytes for job in self._making if job.pending)
            gigabytes = math.ceil(needed / 2**30) + _WORKER_GB if needed > 2**30 else None
            sweep = sweep.model_copy(update={"generate": sweep.generate.model_copy(update={"memory_gb": gigabytes})})
        dispatch(sweep, stage, stage_tasks, videos, self._count_videos if stage == "generate" else self._count_judged)

    def _count_videos(self) -> int:
        return sum(run.videos.count() for run in self.runs)

    def _count_judged(self) -> int:
        return sum(1 for run in self.runs for _ in run.path.glob("checks/events-*/??/[!.]*.0.json"))


def _no_repeats(what: str, names: Sequence[str], mend: str) -> None:
    if repeated := next((name for index, name in enumerate(names) if name in names[:index]), None):
        raise InputError(f"Two {what} of the sweep are both called {repeated!r}. {mend}")
