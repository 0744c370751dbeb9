"""A sweep from plan to leaderboard.

Paid generators and hosted judges run here, not on workers: they need no GPU, compute nodes often have no internet,
and one process can keep to one cost cap.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import Instrument, RunResult, Suite, Usage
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
from t2v_eval.runs.results import result_of
from t2v_eval.runs.store import write_record
from t2v_eval.staging.writer import can_write
from t2v_eval.sweeps.dispatch import dispatch, workers_of
from t2v_eval.sweeps.folders import RequestedRun, folders_of
from t2v_eval.sweeps.leaderboard_cache import state_of
from t2v_eval.sweeps.spec import ModelEntry, Resources, Sweep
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
        finished_runs: Sequence[Run] = (),
    ) -> None:
        """Unless it `may_import`, a dry run plans without the plug-ins that the sweep names.

        `finished_runs` are those of a baseline that is not among its models. They are judged, and make no video.
        """
        self._dry_run, self._may_import = dry_run, may_import
        self._sweep, self._out, self._budget, self._worker = sweep, out.absolute(), budget, WorkerOptions()
        if is_run(out):
            raise InputError(f"{out} is a single run. A sweep needs a folder of its own: change out.")
        models = [variant for model in sweep.models for variant in model.variants()]
        _no_repeats("models", [str(model.label) for model in models], "Give each its own label.")
        self._models = [(model, self._generator_of(model, resend)) for model in models]
        suites = suites_for([generator.info for _, generator in self._models])
        _no_repeats("suites", [suite.name for suite in suites], "Rename one of the files.")
        cells = [
            RequestedRun(str(model.label), generator, suite) for model, generator in self._models for suite in suites
        ]
        self.jobs = list(map(self._job_of, cells, folders_of(cells, self._out)))
        self.finished_runs = [run for run in finished_runs if run.manifest.suite in {suite.name for suite in suites}]
        for run in self.finished_runs:
            if run.path in {job.run.path for job in self.jobs}:
                raise InputError(
                    f"The baseline {run.path} holds the videos of one of the sweep's own models. Give that "
                    "model's label as `baseline`, or give the model its new checkpoint."
                )
        self._configs = [judge.config() for judge in sweep.judges]
        self._pools: list[tuple[JudgeConfig, ScorerPool]] = []
        self._workers = workers_of(sweep)
        if not dry_run:
            self._instruments()

    @property
    def runs(self) -> list[Run]:
        return [job.run for job in self.jobs] + self.finished_runs

    def state(self) -> str:
        """A hash of all that decides what is left to do and what the leaderboard says."""
        models = [job.generator.info for job in self.jobs]
        early_stops = [config.early_stop for config in self._configs]
        asked = [self._sweep.seeds, self._sweep.limit, self._sweep.selection]
        return state_of(self.runs, [models, *asked, self._instruments(), early_stops])

    def is_finished(self) -> bool:
        """Whether nothing is left, by the records as they are now: a video may have been deleted meanwhile."""
        owed = (self._unjudged(config, self.runs) for config in self._configs)
        return not any(job.owed() for job in self.jobs) and not any(owed)

    def result_of(self, run: Run) -> RunResult:
        """The run as the sweep's first judge has it."""
        return result_of(run, [run.instruments.holding(self._scorers(self._configs[0]).of(run.path).instrument)])

    def paid_plans(self) -> list[Plan]:
        """Quick plans of the stages that may cost money."""
        plans = [job.plan() for job in self.jobs]
        for scorers in map(self._scorers, self._configs):
            for job in self.jobs:
                plans += paid_judging_plans(scorers, job.run, job.pending)
            for run in self.finished_runs:
                plans += paid_judging_plans(scorers, run)
        return plans

    def check_prompts(self) -> None:
        for job in self.jobs:
            job.check()

    def plans(self) -> list[Plan]:
        """Every stage's plan, with its forecast."""
        making, judging = (self._count_workers(resources) for resources in (self._sweep.generate, self._sweep.score))
        plans = [generation_plan(job, making) for job in self.jobs] + list(map(_nothing_to_make, self.finished_runs))
        on_cluster = self._sweep.executor != "local" and self._sweep.score.gpus != 0
        for scorers in map(self._scorers, self._configs):
            plan = partial(judging_plan, scorers, workers=judging, on_cluster=on_cluster)
            plans += [plan(job.run, job.pending) for job in self.jobs] + [plan(run) for run in self.finished_runs]
        return plans

    def empty_plans(self) -> list[Plan]:
        """The plans of a sweep that is known to be finished. Reads no record."""
        judging = [Plan(scoring_label(one), run.path, 0, Usage()) for one in self._instruments() for run in self.runs]
        return list(map(_nothing_to_make, self.runs)) + judging

    def check(self) -> None:
        """Raise for all that can be known to be wrong before the first video is made."""
        self._workers.check()
        for _, generator in self._models:
            if generator.paid and any(job.pending for job in self._jobs_of(generator)):
                generator.check()
        self.check_prompts()
        for config in self._configs:
            if (judge := self._scorers(config).of(self.runs[0].path).judge).profile.paid:
                judge.check()

    def generate(self) -> int:
        """Return how many videos are still not made."""
        tasks, videos = [], 0
        for job in self.jobs:
            job.save()
        names = tuple(job.run.path.name for job in self.jobs)
        write_record(self._out / INDEX, SweepIndex(runs=names, judges=len(self._configs)))
        for model, generator in self._models:
            if generator.paid:
                for job in self._jobs_of(generator):
                    job.do(self._worker)
            elif owing := [job for job in self._jobs_of(generator) if job.pending]:
                stories = tuple(tuple(prompt.id for prompt in job.stories) for job in owing)
                tasks.append(WorkerTask(runs=tuple(job.run.path for job in owing), stories=stories, model=model))
                videos += sum(len(job.pending) for job in owing)
        self._dispatch("generate", tasks, videos)
        return sum(job.unfinished() for job in self.jobs)

    def score(self) -> int:
        """Return how many videos are still not judged."""
        owed, videos, unfinished = [], 0, 0
        for config in sorted(self._configs, key=self._reads_prose, reverse=True):  # the first settles the events
            scorers = self._scorers(config)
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

    def close(self) -> None:
        self._workers.close()
        for _, generator in self._models:
            generator.close()
        for _, scorers in self._pools:
            scorers.close()

    def _jobs_of(self, generator: Generator) -> list[GenerateJob]:
        return [job for job in self.jobs if job.generator is generator]

    def _reads_prose(self, config: JudgeConfig) -> bool:
        return can_write(self._scorers(config).of(self.runs[0].path).judge)

    def _count_workers(self, resources: Resources) -> int:
        cards = len(visible_gpus()) // (resources.gpus or 1) if self._sweep.executor == "local" else 0
        return resources.workers or cards or 1

    def _unjudged(self, config: JudgeConfig, runs: Sequence[Run]) -> int:
        scorers = self._scorers(config)
        return sum(len(ScoreJob(run, scorers.of(run.path)).pending) for run in runs)

    def _instruments(self) -> list[Instrument]:
        return [self._scorers(config).of(self.runs[0].data).instrument for config in self._configs]

    def _generator_of(self, model: ModelEntry, resend: bool) -> Generator:
        options = options_of(model, self._budget, resend)
        if not self._dry_run:
            return create_generator(model.name, options)
        if not self._may_import and is_plugin(model.name) and runs_new_code(model.name):
            return StandIn(model.name, options, not_imported(model.name))
        return generator_to_plan_with(model.name, options, any_model=True)

    def _job_of(self, cell: RequestedRun, folder: Path) -> GenerateJob:
        sweep = self._sweep
        return GenerateJob(
            *(folder, cell.generator, cell.suite, sweep.seeds, sweep.limit),
            name=cell.label,
            selection=sweep.selection,
            dry_run=self._dry_run,
        )

    def _scorers(self, config: JudgeConfig) -> ScorerPool:
        """The judge's scorers, which serve every round. `auto` gets new ones once a worker has pinned it."""
        config = pinned(config, self._out)
        for known, scorers in self._pools:
            if known == config:
                return scorers
        self._pools.append((config, ScorerPool(config, self._budget, self._may_import)))
        return self._pools[-1][1]

    def _dispatch(self, stage: Literal["generate", "score"], tasks: Sequence[WorkerTask], videos: int) -> None:
        if not tasks:
            return
        resources = self._generating_resources() if stage == "generate" else self._sweep.score
        stage_tasks = StageTasks(
            out=self._out,
            cwd=Path.cwd(),
            attempt=self._worker.attempt,
            tasks=tuple(tasks),
            seeds=self._sweep.seeds,
            item_seconds=resources.item_minutes and resources.item_minutes * 60,
            stay=bool(self._sweep.stop),
        )
        count = self._count_videos if stage == "generate" else self._count_judged
        dispatch(self._workers, resources, stage, stage_tasks, videos, count)

    def _generating_resources(self) -> Resources:
        """Slurm's default is often 2 GB of memory a core, and all of a model's weights pass through it."""
        resources = self._sweep.generate
        if self._sweep.executor != "slurm" or resources.memory_gb:
            return resources
        gigabytes = max(job.generator.workload().memory_bytes for job in self.jobs if job.pending) / 2**30
        return resources.model_copy(update={"memory_gb": math.ceil(gigabytes) + _WORKER_GB if gigabytes > 1 else None})

    def _count_videos(self) -> int:
        return sum(run.videos.count() for run in self.runs)

    def _count_judged(self) -> int:
        return sum(1 for run in self.runs for _ in run.path.glob("checks/events-*/??/[!.]*.0.json"))


def _nothing_to_make(run: Run) -> Plan:
    return Plan(generating_label(run), run.path, 0, Usage(), model=run.manifest.model, suite=run.manifest.suite)


def _no_repeats(what: str, names: Sequence[str], mend: str) -> None:
    if repeated := next((name for index, name in enumerate(names) if name in names[:index]), None):
        raise InputError(f"Two {what} of the sweep are both called {repeated!r}. {mend}")
