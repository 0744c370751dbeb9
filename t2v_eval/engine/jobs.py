"""Jobs: the generating or judging that is pending in one run, planned before anything is written, loaded or paid."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.registry import OPTIONAL_CHECKS
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import Prompt, Suite, Usage
from t2v_eval.engine.earlier_verdicts import second_row
from t2v_eval.engine.forecast import Forecast, describe_power
from t2v_eval.engine.generating import GenerateStage, extended_run
from t2v_eval.engine.reading import estimate_reading, extract_and_store_events
from t2v_eval.engine.scoring import ScoreStage
from t2v_eval.engine.seeds import check_seeds
from t2v_eval.engine.worker import WorkerOptions, work
from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator
from t2v_eval.metrics.catalog import METRICS
from t2v_eval.runs.calibration import copy_into_run
from t2v_eval.runs.first_frames import keep_first_frames
from t2v_eval.runs.folder import Run, editing, existing_manifest, is_run
from t2v_eval.runs.instruments import Instruments
from t2v_eval.runs.migrate import upgrade
from t2v_eval.runs.own_stories import asks_for_more, with_stored_stories
from t2v_eval.runs.records import Item, Manifest
from t2v_eval.staging.shots import in_shots
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.plugins import not_imported

Share = Callable[[Sequence[Item]], list[Item]]  # picks this process's part of a run's items
ESTIMATED_VIDEOS = 16  # the size of the sample behind a quick estimate


@dataclass(frozen=True)
class Plan:
    """What one stage has left to do in one run. `usage` is what paid services are expected to charge for it."""

    what: str
    folder: Path
    videos: int
    usage: Usage
    power: str = ""  # what difference between models the planned videos can show
    forecast: Forecast | None = None
    problem: str = ""  # why the stage cannot run here
    unit: str = "video"  # what `videos` counts
    repeats: str = ""  # why finished work would be done again, although no option asks for that
    model: str = ""  # of a plan for generating, as is the next
    suite: str = ""

    def __str__(self) -> str:
        text = f"{self.what}: {self.videos:,} {self.unit}{'' if self.videos == 1 else 's'} to do in {self.folder}"
        if not self.usage.requests:
            return text
        parts = [f"{self.usage.requests:,} requests"]
        if self.usage.input_tokens:
            parts.append(f"about {self.usage.input_tokens:,} input and {self.usage.output_tokens:,} output tokens")
        parts.append("cost unknown" if self.usage.cost is None else f"estimated cost ${self.usage.cost:,.2f}")
        return f"{text} ({', '.join(parts)})"


class GenerateJob:
    """The videos that one generator has yet to make for a run. `save` writes the run, and `do` makes them."""

    def __init__(
        self,
        out: Path,
        generator: Generator,
        suite: Suite,
        seeds: Sequence[int],
        limit: int | None,
        share: Share = list,
        name: str | None = None,
        selection: Selection | None = None,
        dry_run: bool = False,
    ) -> None:
        check_limit(limit)
        check_seeds(seeds)
        if not dry_run:
            upgrade(out)
        stored_run = Run.open(out) if is_run(out) else None
        generator.continue_from(stored_run.manifest.generator if stored_run else None)
        self._manifest = Manifest.of(
            name or (stored_run.manifest.model if stored_run else generator.info.name),
            suite,
            seeds=tuple(sorted(set(seeds))),
            events_per_shot=suite.events_per_shot,
            generator=generator.info,
        )
        existing_manifest(out, self._manifest)
        selection = selection or Selection()
        suite = selection.apply(
            with_stored_stories(in_shots(suite), stored_run, asks_for_more(stored_run, selection, limit))
        )
        self.generator, self._suite, self._limit, self._share = generator, suite, limit, share
        if stored_run:
            stored_run.check_same_suite(suite)
        self.run = extended_run(out, stored_run, self._manifest, suite, limit)
        self._stage = GenerateStage(self.run, generator)

    @property
    def label(self) -> str:
        return self._manifest.model

    @property
    def stories(self) -> list[Prompt]:
        return self._suite.asked(self._limit)

    def only(self, stories: Collection[str]) -> "GenerateJob":
        """Return a copy of this job for only these story ids, on the run as it is now on disk."""
        job, path = copy(self), self.run.path
        job.__dict__.pop("pending", None)
        job._suite, job._limit = self._suite.model_copy(update={"chosen": frozenset(stories)}), None
        job.run = extended_run(path, Run.open(path) if is_run(path) else None, self._manifest, job._suite, None)
        job._stage = GenerateStage(job.run, self.generator)
        return job

    @cached_property
    def pending(self) -> list[Item]:
        """The items of this process's share that lacked a video when this was first read."""
        story_ids, seeds = {prompt.id for prompt in self.stories}, set(self._manifest.seeds)
        asked = (item for item in self._share(self.run.items) if item.prompt.id in story_ids and item.seed in seeds)
        return [item for item in asked if not self._stage.is_done(item)]

    def check(self) -> None:
        """Check that the prompts can be sent. Loads a tokenizer at most."""
        self._stage.check(self.pending)

    def plan(self) -> Plan:
        """Return the number of pending videos, their estimated cost, and what difference the run could show."""
        return Plan(
            self._stage.label,
            self.run.path,
            len(self.pending),
            self._stage.estimate(self.pending),
            power=describe_power(self._suite.name, self.stories, len(self._manifest.seeds)),
            model=self._manifest.model,
            suite=self._manifest.suite,
        )

    def clips(self) -> int:
        """Return how many clips the pending videos are made of."""
        return self._stage.clips(self.pending)

    def unfinished(self) -> int:
        """Return how many of the pending items still lack a video."""
        return sum(not self._stage.is_done(item) for item in self.pending)

    def save(self) -> None:
        """Write the run's manifest, stories and first frames, merged with what its folder holds."""
        with editing(self.run.path):  # another process may have added to the run since it was read
            stored_run = Run.existing(self.run.path, self._manifest)
            extended_run(self.run.path, stored_run, self._manifest, self._suite, self._limit).save()
            keep_first_frames(self.run)

    def do(self, worker: WorkerOptions) -> int:
        """Generate the pending videos, and return how many failed."""
        return work(self._stage, self.pending, worker)


class ScorerPool:
    """A scorer per run. Local weights are loaded once for all runs; a hosted judge keeps its replies in each."""

    def __init__(self, config: JudgeConfig, budget: Budget, may_import: bool = True) -> None:
        self.config, self._budget, self._may_import = config, budget, may_import
        self._scorers: dict[Path, VideoScorer] = {}

    def of(self, run: Path) -> VideoScorer:
        """Return the scorer for a run's folder of records, which need not exist yet. It is built at the first call."""
        if not self._may_import and (code := self.config.code_to_import()):
            raise not_imported(code[0])
        run = run.absolute()
        if run not in self._scorers:
            self._scorers[run] = self._build(Instruments(run))
        return self._scorers[run]

    def _build(self, instruments: Instruments) -> VideoScorer:
        """Build the scorer for the run that has these instruments, reusing a local judge that another run has."""
        local_judge = next((scorer.judge for scorer in self._scorers.values() if not scorer.judge.profile.paid), None)
        scorer = VideoScorer(
            self.config,
            self._budget,
            replies=partial(instruments.replies, self.config.judge),
            judge=local_judge,
            earlier_instruments=[entry.instrument for entry in instruments.entries()],
        )
        plugin_names = scorer.instrument.optional.keys() - OPTIONAL_CHECKS.keys()
        if clashes := plugin_names & METRICS.keys():
            raise InputError(f"A check is called {min(clashes)!r}, as one of our metrics is. Give it another `name`.")
        return scorer

    def close(self) -> None:
        for scorer in self._scorers.values():
            scorer.close_checks()
        for judge in {scorer.judge for scorer in self._scorers.values()}:
            judge.close()


class ScoreJob:
    """The videos of a run that one scorer has yet to judge. `limit` keeps the first stories that have a video."""

    def __init__(self, run: Run, scorer: VideoScorer, limit: int | None = None, share: Share = list) -> None:
        check_limit(limit)
        self.run, self.scorer = run, scorer
        self._stage = ScoreStage(run, scorer)
        items = share(run.items)
        if limit is not None:
            filmed = dict.fromkeys(item.prompt.id for item in run.items if run.videos.get(item.key))
            asked = set(list(filmed)[:limit])
            items = [item for item in items if item.prompt.id in asked]
        self.pending = [item for item in items if not self._stage.is_done(item)]
        self._second_row = second_row(run.instruments, scorer)

    def plan(self, unmade: Sequence[Item] = (), quick: bool = False) -> Plan:
        """Return what is left to judge and its estimated cost, with `unmade` videos that will exist by then.

        An estimate decodes each video. A `quick` one goes by a sample of them.
        """
        estimate, estimate_unmade = self._stage.estimate, self._stage.estimate_unmade
        if quick:
            usage = _estimate_from_sample(estimate, self.pending) + _estimate_from_sample(estimate_unmade, unmade)
        else:
            usage = estimate(self.pending) + estimate_unmade(unmade)
        usage += estimate_reading(self.run, self.scorer.judge, (item.prompt for item in (*self.pending, *unmade)))
        row = self._second_row
        repeats = f"{self.run.path} {row.notice}" if row and row.is_unasked else ""
        return Plan(self._stage.label, self.run.path, len(self.pending) + len(unmade), usage, repeats=repeats)

    def warn_of_second_row(self) -> None:
        """Warn if the same judge has already scored these videos under other settings."""
        if self.pending and self._second_row:
            log.warning("%s %s", self.run.path, self._second_row.notice)

    def do(self, worker: WorkerOptions) -> int:
        """Record the instrument in the run and judge the pending videos. Return how many failed."""
        self.warn_of_second_row()
        self.run.add_instrument(self.scorer.instrument, self.scorer.config)
        copy_into_run(self.run, self.scorer.instrument)
        return work(self._stage, self.pending, worker)


def extract_prose_events(runs: Sequence[Run], scorers: ScorerPool, limit: int | None = None) -> None:
    """Extract and store the events of the stories that came as prose and have a video to be judged in these runs."""
    runs = [run for run in runs if any(prompt.prose for prompt in run.prompts)]
    jobs = [ScoreJob(run, scorers.of(run.path), limit) for run in runs]
    unfinished = [job for job in jobs if job.pending]
    if unfinished:
        prompts = [item.prompt for job in unfinished for item in job.pending]
        extract_and_store_events(runs, unfinished[0].scorer.judge, prompts)


def _estimate_from_sample(estimate: Callable[[Sequence[Item]], Usage], items: Sequence[Item]) -> Usage:
    """Estimate the usage of a sample of the items, and scale it up to all of them."""
    sample = sorted(items, key=lambda item: item.key)[:ESTIMATED_VIDEOS]  # keys are hashes, so this is a random draw
    return estimate(sample).times(len(items) / len(sample)) if sample else Usage()


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be 1 or more, not {limit}.")
