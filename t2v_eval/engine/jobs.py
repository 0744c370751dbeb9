"""A stage and the items that it still owes, planned before anything is written, loaded or paid."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.registry import OPTIONAL_CHECKS
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import Prompt, Suite, Usage
from t2v_eval.engine.earlier_verdicts import keep_key_across_caps, second_row
from t2v_eval.engine.forecast import Forecast
from t2v_eval.engine.generating import GenerateStage, extended_run
from t2v_eval.engine.reading import estimate_reading, settle_events
from t2v_eval.engine.scoring import ScoreStage
from t2v_eval.engine.seeds import check_seeds
from t2v_eval.engine.worker import WorkerOptions, work
from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator
from t2v_eval.metrics.catalog import METRICS
from t2v_eval.metrics.power import detectable_difference
from t2v_eval.metrics.ranking import ranked_metric, whole_pairs
from t2v_eval.runs.calibration import copy_into_run
from t2v_eval.runs.first_frames import keep_first_frames
from t2v_eval.runs.folder import Run, editing, held_manifest, is_run
from t2v_eval.runs.instruments import Instruments
from t2v_eval.runs.migrate import upgrade
from t2v_eval.runs.own_stories import asks_for_more, with_own_stories
from t2v_eval.runs.records import Item, Manifest
from t2v_eval.staging.shots import in_shots
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.plugins import not_imported

Share = Callable[[Sequence[Item]], list[Item]]
ESTIMATED_VIDEOS = 16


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
        held = Run.open(out) if is_run(out) else None
        generator.continue_from(held.manifest.generator if held else None)
        self._manifest = Manifest.of(
            name or (held.manifest.model if held else generator.info.name),
            suite,
            seeds=tuple(sorted(set(seeds))),
            events_per_shot=suite.events_per_shot,
            generator=generator.info,
        )
        held_manifest(out, self._manifest)
        selection = selection or Selection()
        suite = selection.apply(with_own_stories(in_shots(suite), held, asks_for_more(held, selection, limit)))
        self.generator, self._suite, self._limit, self._share = generator, suite, limit, share
        if held:
            held.check_same_suite(suite)
        self.run = extended_run(out, held, self._manifest, suite, limit)
        self._stage = GenerateStage(self.run, generator)

    @property
    def label(self) -> str:
        return self._manifest.model

    @property
    def stories(self) -> list[Prompt]:
        return self._suite.asked(self._limit)

    def only(self, stories: Collection[str]) -> "GenerateJob":
        """The same job for some of its stories, on the run as it is now."""
        job, path = copy(self), self.run.path
        job.__dict__.pop("pending", None)
        job._suite, job._limit = self._suite.model_copy(update={"chosen": frozenset(stories)}), None
        job.run = extended_run(path, Run.open(path) if is_run(path) else None, self._manifest, job._suite, None)
        job._stage = GenerateStage(job.run, self.generator)
        return job

    @cached_property
    def pending(self) -> list[Item]:
        """What was owed when this was first asked."""
        return self.owed()

    def owed(self) -> list[Item]:
        asked, seeds = {prompt.id for prompt in self._suite.asked(self._limit)}, set(self._manifest.seeds)
        mine = (item for item in self._share(self.run.items) if item.prompt.id in asked and item.seed in seeds)
        return [item for item in mine if not self._stage.is_done(item)]

    def check(self) -> None:
        """Check that the prompts can be sent. Loads a tokenizer at most."""
        self._stage.check(self.pending)

    def plan(self) -> Plan:
        usage, asked = self._stage.estimate(self.pending), self._suite.asked(self._limit)
        power = _power(self._suite.name, asked, len(self._manifest.seeds))
        manifest = self._manifest
        return Plan(
            self._stage.label,
            self.run.path,
            len(self.pending),
            usage,
            power,
            model=manifest.model,
            suite=manifest.suite,
        )

    def clips(self) -> int:
        return self._stage.clips(self.pending)

    def unfinished(self) -> int:
        return sum(not self._stage.is_done(item) for item in self.pending)

    def save(self) -> None:
        with editing(self.run.path):  # another process may have added to the run since it was read
            held = Run.existing(self.run.path, self._manifest)
            extended_run(self.run.path, held, self._manifest, self._suite, self._limit).save()
            keep_first_frames(self.run)

    def do(self, worker: WorkerOptions) -> int:
        return work(self._stage, self.pending, worker)


class ScorerPool:
    """A scorer per run. Local weights are loaded once for all runs; a hosted judge keeps its replies in each."""

    def __init__(self, config: JudgeConfig, budget: Budget, may_import: bool = True) -> None:
        self.config, self._budget, self._may_import = config, budget, may_import
        self._made: dict[Path, VideoScorer] = {}

    def of(self, run: Path) -> VideoScorer:
        """`run` is the folder of a run's records, which need not exist yet."""
        if not self._may_import and (code := self.config.code_to_import()):
            raise not_imported(code[0])
        run = run.absolute()
        if run not in self._made:
            local = next((one.judge for one in self._made.values() if not one.judge.profile.paid), None)
            held = Instruments(run)
            scorer = VideoScorer(self.config, self._budget, partial(held.replies, self.config.judge), local)
            for name in (scorer.instrument.optional.keys() - OPTIONAL_CHECKS.keys()) & METRICS.keys():
                raise InputError(f"A check is called {name!r}, as one of our metrics is. Give it another `name`.")
            scorer.judge.votes = scorer.instrument.votes
            keep_key_across_caps(scorer, held)
            self._made[run] = scorer
        return self._made[run]

    def close(self) -> None:
        for judge in {scorer.judge for scorer in self._made.values()}:
            judge.close()


def read_stories(runs: Sequence[Run], scorers: ScorerPool, limit: int | None = None) -> None:
    """Settle the events of the stories that came as prose and have a video to be judged in one of these runs."""
    runs = [run for run in runs if any(prompt.prose for prompt in run.prompts)]
    jobs = [ScoreJob(run, scorers.of(run.path), limit) for run in runs]
    if owing := [job for job in jobs if job.pending]:
        settle_events(runs, owing[0].scorer.judge, (item.prompt for job in owing for item in job.pending))


class ScoreJob:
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
        """What is left to do, with `unmade` videos that will have been generated by then.

        An estimate decodes each video. A `quick` one goes by a sample of them.
        """
        estimate, estimate_unmade = self._stage.estimate, self._stage.estimate_unmade
        if quick:
            usage = _from_sample(estimate, self.pending) + _from_sample(estimate_unmade, unmade)
        else:
            usage = estimate(self.pending) + estimate_unmade(unmade)
        usage += estimate_reading(self.run, self.scorer.judge, (item.prompt for item in (*self.pending, *unmade)))
        row = self._second_row
        repeats = f"{self.run.path} {row.notice}" if row and row.is_unasked else ""
        return Plan(self._stage.label, self.run.path, len(self.pending) + len(unmade), usage, repeats=repeats)

    def warn_of_second_row(self) -> None:
        if self.pending and self._second_row:
            log.warning("%s %s", self.run.path, self._second_row.notice)

    def do(self, worker: WorkerOptions) -> int:
        self.warn_of_second_row()
        self.run.add_instrument(self.scorer.instrument, self.scorer.config)
        copy_into_run(self.run, self.scorer.instrument)
        return work(self._stage, self.pending, worker)


def _from_sample(estimate: Callable[[Sequence[Item]], Usage], items: Sequence[Item]) -> Usage:
    sample = sorted(items, key=lambda item: item.key)[:ESTIMATED_VIDEOS]  # keys are hashes, so this is a random draw
    return estimate(sample).times(len(items) / len(sample)) if sample else Usage()


def _power(suite: str, stories: Sequence[Prompt], seeds: int) -> str:
    metric = ranked_metric(stories)
    units = whole_pairs(stories) if metric == "twin_pairs" else stories
    clusters = len({prompt.cluster for prompt in units})
    one, several = ("pair", "pairs") if metric == "twin_pairs" else ("story", "stories")
    design = f"{suite}: with {clusters:,} independent {one if clusters == 1 else several}"
    design += f" and {seeds} seed{'s' * (seeds > 1)}"
    if (gap := detectable_difference(clusters, len(units) * seeds, metric)) is None:
        return f"{design}, no difference between two models can be shown."
    return f"{design}, two models that differ by about {100 * gap:.0f} points of {metric} are told apart 4 times in 5."


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be 1 or more, not {limit}.")
