"""Plans a sweep, and runs its two stages: generating and judging.

Paid generators and hosted judges run here, not on workers: they need no GPU, compute nodes often have no internet,
and one process can keep to one cost cap.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import RunResult, Suite, Usage
from t2v_eval.engine.generating import generating_label
from t2v_eval.engine.jobs import GenerateJob, Plan, ScoreJob, ScorerPool, extract_prose_events
from t2v_eval.engine.planning import generation_plan, judging_plan, paid_judging_plans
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
from t2v_eval.sweeps.dispatch import create_workers, dispatch
from t2v_eval.sweeps.folders import RequestedRun, assign_run_folders
from t2v_eval.sweeps.spec import ModelEntry, Resources, Sweep
from t2v_eval.sweeps.tasks import INDEX, StageTasks, SweepIndex, WorkerTask, pinned
from t2v_eval.sweeps.worker import options_of
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.plugins import not_imported, runs_new_code

_WORKER_OVERHEAD_GB = 8  # for the libraries and the frames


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
        """Build a job for each model and suite. `suites_for` returns the suites, staged for the given models.

        Without `may_import`, a dry run plans without the plug-ins that the sweep names. `finished_runs` are those of a
        baseline that is not among its models: they are judged, and make no video.
        """
        self._dry_run, self._may_import = dry_run, may_import
        self._sweep, self._out, self._budget, self._worker_options = sweep, out.absolute(), budget, WorkerOptions()
        if is_run(out):
            raise InputError(f"{out} is a single run. A sweep needs a folder of its own: change out.")
        models = [variant for model in sweep.models for variant in model.variants()]
        _refuse_repeats("models", [str(model.label) for model in models], "Give each its own label.")
        self._models = [(model, self._generator_of(model, resend)) for model in models]
        suites = suites_for([generator.info for _, generator in self._models])
        _refuse_repeats("suites", [suite.name for suite in suites], "Rename one of the files.")
        requests = [
            RequestedRun(str(model.label), generator, suite) for model, generator in self._models for suite in suites
        ]
        self.jobs = list(map(self._job_of, requests, assign_run_folders(requests, self._out)))
        self.finished_runs = [run for run in finished_runs if run.manifest.suite in {suite.name for suite in suites}]
        for run in self.finished_runs:
            if run.path in {job.run.path for job in self.jobs}:
                raise InputError(
                    f"The baseline {run.path} holds the videos of one of the sweep's own models. Give that "
                    "model's label as `baseline`, or give the model its new checkpoint."
                )
        self._configs = [judge.config() for judge in sweep.judges]
        self._pools: list[tuple[JudgeConfig, ScorerPool]] = []
        self._workers = create_workers(sweep)
        if not dry_run:
            for config in self._configs:
                self._scorers(config).of(self.runs[0].data)  # building a judge checks its settings

    @property
    def runs(self) -> list[Run]:
        return [job.run for job in self.jobs] + self.finished_runs

    def result_of(self, run: Run) -> RunResult:
        """Return a run's results by the sweep's first judge."""
        return result_of(run, [run.instruments.reported_as(self._scorers(self._configs[0]).of(run.path).instrument)])

    def paid_plans(self) -> list[Plan]:
        """Return quick plans of the stages that may cost money, for asking the user's consent."""
        plans = [job.plan() for job in self.jobs]
        for scorers in map(self._scorers, self._configs):
            for job in self.jobs:
                plans += paid_judging_plans(scorers, job.run, job.pending)
            for run in self.finished_runs:
                plans += paid_judging_plans(scorers, run)
        return plans

    def check_prompts(self) -> None:
        """Raise if a model cannot take the prompts of one of its runs."""
        for job in self.jobs:
            job.check()

    def plans(self) -> list[Plan]:
        """Return the plan and forecast of each run's generation, and of its judging by each judge."""
        generating_workers = self._count_workers(self._sweep.generate)
        judging_workers = self._count_workers(self._sweep.score)
        plans = [generation_plan(job, generating_workers) for job in self.jobs]
        plans += [_empty_generation_plan(run) for run in self.finished_runs]
        on_cluster = self._sweep.executor != "local" and self._sweep.score.gpus != 0
        for scorers in map(self._scorers, self._configs):
            plan = partial(judging_plan, scorers, workers=judging_workers, on_cluster=on_cluster)
            plans += [plan(job.run, job.pending) for job in self.jobs] + [plan(run) for run in self.finished_runs]
        return plans

    def check(self) -> None:
        """Check the executor, the paid models, the prompts and the paid judges, before the first video is made."""
        self._workers.check()
        for _, generator in self._models:
            if generator.paid and any(job.pending for job in self._jobs_of(generator)):
                generator.check()
        self.check_prompts()
        for config in self._configs:
            judge = self._scorers(config).of(self.runs[0].path).judge
            if judge.profile.paid:
                judge.check()

    def generate(self) -> int:
        """Make the pending videos, paid ones here and the others on workers. Returns how many are still not made."""
        tasks, videos = [], 0
        for job in self.jobs:
            job.save()
        names = tuple(job.run.path.name for job in self.jobs)
        write_record(self._out / INDEX, SweepIndex(runs=names, judges=len(self._configs)))
        for model, generator in self._models:
            if generator.paid:
                for job in self._jobs_of(generator):
                    job.do(self._worker_options)
            elif unfinished_jobs := [job for job in self._jobs_of(generator) if job.pending]:
                stories = tuple(tuple(prompt.id for prompt in job.stories) for job in unfinished_jobs)
                tasks.append(
                    WorkerTask(runs=tuple(job.run.path for job in unfinished_jobs), stories=stories, model=model)
                )
                videos += sum(len(job.pending) for job in unfinished_jobs)
        self._dispatch("generate", tasks, videos)
        return sum(job.unfinished() for job in self.jobs)

    def score(self) -> int:
        """Judge the pending videos, by paid judges here and by others on workers. Returns how many are still left."""
        for_workers, videos, unfinished = [], 0, 0
        for config in sorted(self._configs, key=self._can_read_prose, reverse=True):  # the first settles the events
            scorers = self._scorers(config)
            if is_paid := scorers.of(self.runs[0].path).judge.profile.paid:
                extract_prose_events(self.runs, scorers)
            jobs = [ScoreJob(run, scorers.of(run.path)) for run in self.runs]
            if is_paid:
                unfinished += sum(job.do(self._worker_options) for job in jobs)
            elif unfinished_jobs := [job for job in jobs if job.pending]:
                for_workers.append((config, [job.run for job in unfinished_jobs]))
                videos += sum(len(job.pending) for job in unfinished_jobs)
        tasks = []
        for config, runs in for_workers:
            others = [run.path for run in self.runs if run not in runs and any(prompt.prose for prompt in run.prompts)]
            tasks.append(WorkerTask(runs=tuple(run.path for run in runs), other_runs=tuple(others), config=config))
        self._dispatch("score", tasks, videos)
        for run in self.runs:
            run.reload_stories()
        return unfinished + sum(self._count_unjudged(config, runs) for config, runs in for_workers)

    def close(self) -> None:
        self._workers.close()
        for _, generator in self._models:
            generator.close()
        for _, scorers in self._pools:
            scorers.close()

    def _jobs_of(self, generator: Generator) -> list[GenerateJob]:
        return [job for job in self.jobs if job.generator is generator]

    def _can_read_prose(self, config: JudgeConfig) -> bool:
        return can_write(self._scorers(config).of(self.runs[0].path).judge)

    def _count_workers(self, resources: Resources) -> int:
        """Return how many workers a forecast should assume for a stage."""
        fitting_on_gpus = len(visible_gpus()) // (resources.gpus or 1) if self._sweep.executor == "local" else 0
        return resources.workers or fitting_on_gpus or 1

    def _count_unjudged(self, config: JudgeConfig, runs: Sequence[Run]) -> int:
        scorers = self._scorers(config)
        return sum(len(ScoreJob(run, scorers.of(run.path)).pending) for run in runs)

    def _generator_of(self, model: ModelEntry, resend: bool) -> Generator:
        """Build a model's generator. In a dry run, a stand-in may take the place of one that cannot be built here."""
        options = options_of(model, self._budget, resend)
        if not self._dry_run:
            return create_generator(model.name, options)
        if not self._may_import and is_plugin(model.name) and runs_new_code(model.name):
            return StandIn(model.name, options, not_imported(model.name))
        return generator_to_plan_with(model.name, options, any_model=True)

    def _job_of(self, requested: RequestedRun, folder: Path) -> GenerateJob:
        sweep = self._sweep
        return GenerateJob(
            folder,
            requested.generator,
            requested.suite,
            sweep.seeds,
            sweep.limit,
            name=requested.label,
            selection=sweep.selection,
            dry_run=self._dry_run,
        )

    def _scorers(self, config: JudgeConfig) -> ScorerPool:
        """Return a judge's scorers, which are kept across rounds. `auto` gets new ones once a worker has pinned it."""
        config = pinned(config, self._out)
        for known, scorers in self._pools:
            if known == config:
                return scorers
        self._pools.append((config, ScorerPool(config, self._budget, self._may_import)))
        return self._pools[-1][1]

    def _dispatch(self, stage: Literal["generate", "score"], tasks: Sequence[WorkerTask], videos: int) -> None:
        """Run a stage's tasks on the executor's workers. `videos` is how many they have to do."""
        if not tasks:
            return
        resources = self._generating_resources() if stage == "generate" else self._sweep.score
        stage_tasks = StageTasks(
            out=self._out,
            cwd=Path.cwd(),
            attempt=self._worker_options.attempt,
            tasks=tuple(tasks),
            seeds=self._sweep.seeds,
            item_seconds=resources.item_minutes and resources.item_minutes * 60,
            stay=bool(self._sweep.stop),
        )
        count = self._count_videos if stage == "generate" else self._count_judged
        dispatch(self._workers, resources, stage, stage_tasks, videos, count)

    def _generating_resources(self) -> Resources:
        """Return the generating workers' resources. On Slurm, memory defaults to what the largest model needs.

        Slurm's own default is often 2 GB a core, and all of a model's weights pass through main memory.
        """
        resources = self._sweep.generate
        if self._sweep.executor != "slurm" or resources.memory_gb:
            return resources
        gigabytes = max(job.generator.workload().memory_bytes for job in self.jobs if job.pending) / 2**30
        memory_gb = math.ceil(gigabytes) + _WORKER_OVERHEAD_GB if gigabytes > 1 else None
        return resources.model_copy(update={"memory_gb": memory_gb})

    def _count_videos(self) -> int:
        return sum(run.videos.count() for run in self.runs)

    def _count_judged(self) -> int:
        """Count the stored first votes of the event checks, as a cheap measure of progress."""
        return sum(1 for run in self.runs for _ in run.path.glob("checks/events-*/??/[!.]*.0.json"))


def _empty_generation_plan(run: Run) -> Plan:
    return Plan(generating_label(run), run.path, 0, Usage(), model=run.manifest.model, suite=run.manifest.suite)


def _refuse_repeats(what: str, names: Sequence[str], hint: str) -> None:
    if repeated := next((name for index, name in enumerate(names) if name in names[:index]), None):
        raise InputError(f"Two {what} of the sweep are both called {repeated!r}. {hint}")
