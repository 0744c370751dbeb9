"""Make a video for each prompt and seed."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.api.outcome import Outcome
from t2v_eval.api.suites import SuiteSpec, default_suite, length_to_stage_for, named_for, open_suite
from t2v_eval.core import Mode, Suite
from t2v_eval.engine.jobs import GenerateJob, Plan
from t2v_eval.engine.planning import generation_plan
from t2v_eval.engine.shards import Shard, choose_shard, take_own_gpu
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError
from t2v_eval.generators.base import GeneratorInfo, GeneratorOptions
from t2v_eval.generators.catalog import Model, create_generator
from t2v_eval.generators.stand_in import generator_to_plan_with
from t2v_eval.runs.folder import Run, is_run, read_manifest
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import slug


class Stories(NamedTuple):
    """The options that say which stories are made."""

    suite: SuiteSpec | None
    mode: Mode
    selection: Selection
    events_per_shot: int | None
    seconds: float | None

    def load(self, folder: Path, model: GeneratorInfo) -> Suite:
        """Load the suite for the run at `folder`, staged for the model's clips. By default it is the run's own."""
        manifest = read_manifest(folder) if is_run(folder) else None
        length = length_to_stage_for(self.seconds, [model], manifest)
        spec = default_suite(manifest) if self.suite is None else self.suite
        if self.suite is None and manifest and manifest.suite_name != spec:
            # The run may be someone else's, so the file that it names is not read unasked.
            if named_for(manifest.suite_name, self.mode) != manifest.suite:
                raise InputError(f"{folder} holds {manifest.suite!r}. Give its --mode, or another --out and a --suite.")
            stored_suite = Run.open(folder).stored_suite()
            self.selection.check(stored_suite.prompts)
            return stored_suite.model_copy(update={"events_per_shot": self.events_per_shot, "seconds": length})
        return open_suite(spec, self.mode, self.selection, self.events_per_shot, length, folder)


@checks_arguments
def generate(
    model: Model,
    *,
    suite: SuiteSpec | None = None,
    mode: Mode = "told",
    checkpoint: str | Path | None = None,
    seeds: Sequence[int] = (0,),
    limit: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    resend: bool = False,
    events_per_shot: int | None = None,
    seconds: float | None = None,
    **choice: Unpack[SelectionOptions],
) -> Outcome:
    """Make the videos that the run folder `out` (by default `runs/<model>`) still lacks.

    Without `suite`, a run goes on with its own, and a new one takes `social-short`. Stories are staged for the length
    of the model's clips, or for `seconds`.
    """
    this_shard, selection = start_shard(shard), Selection.of(choice)
    budget = Budget.of_command(max_cost, yes, this_shard.total)
    options = GeneratorOptions(Path(checkpoint) if checkpoint else None, dict(settings or {}), budget, resend)
    stories = Stories(suite, mode, selection, events_per_shot, seconds)
    job = plan_generation(model, options, stories, seeds, limit, out, this_shard, dry_run)
    if dry_run:
        job.check()
        return Outcome(job.run.path, plans=(generation_plan(job),))
    return Outcome(job.run.path, do_generation(job, budget))


def start_shard(text: str | None) -> Shard:
    """Return this process's shard, from --shard or the launcher, and hide the GPUs of other ranks."""
    shard = choose_shard(text)
    take_own_gpu()
    if shard.total > 1:
        log.info("Doing shard %d/%d only.", shard.number, shard.total)
    return shard


def plan_generation(
    model: Model,
    options: GeneratorOptions,
    stories: Stories,
    seeds: Sequence[int],
    limit: int | None,
    out: str | Path | None,
    shard: Shard,
    dry_run: bool = False,
) -> GenerateJob:
    """Build the generator, load the suite, and return the job that makes this shard's videos. No video is made."""
    generator = (generator_to_plan_with if dry_run else create_generator)(model, options)
    folder = Path(out) if out else Path("runs", slug(generator.info.name))
    suite = stories.load(folder, generator.info)
    return GenerateJob(folder, generator, suite, seeds, limit, shard.of, selection=stories.selection, dry_run=dry_run)


def do_generation(job: GenerateJob, budget: Budget, later: Sequence[Plan] = ()) -> int:
    """Confirm the cost, make the job's videos, close its generator, and return how many videos failed.

    `later` are the plans of the command's other stages, which are agreed to with this one.
    """
    generator = job.generator
    if generator.info.note:
        log.info("%s", generator.info.note)
    try:
        if job.pending:
            generator.check()
            job.check()
        plan = job.plan()
        ask_to_spend([plan, *later], budget)
        log.info("%s", plan)
        job.save()
        return job.do(WorkerOptions())
    finally:
        generator.close()
