"""A stage and the items that it still owes, planned before anything is written, loaded or paid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.registry import OPTIONAL_CHECKS
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import EVENTS, EXPRESSIONS, Instrument, Prompt, Suite, Usage, collector_paused
from t2v_eval.engine.forecast import Forecast
from t2v_eval.engine.generating import GenerateStage, extended_run
from t2v_eval.engine.reply_caps import keep_key_across_caps
from t2v_eval.engine.scoring import ScoreStage
from t2v_eval.engine.seeds import check_seeds
from t2v_eval.engine.worker import WorkerOptions, work
from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator
from t2v_eval.metrics.catalog import METRICS
from t2v_eval.metrics.power import detectable_difference
from t2v_eval.runs import format1
from t2v_eval.runs.folder import MANIFEST, Run, editing, is_run
from t2v_eval.runs.instruments import Instruments
from t2v_eval.runs.records import Item, Manifest
from t2v_eval.runs.results import result_of
from t2v_eval.runs.store import read_record
from t2v_eval.runs.versions import suite_to_continue
from t2v_eval.staging.stage import in_shots
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log
from t2v_eval.utils.budget import Budget

Share = Callable[[Sequence[Item]], list[Item]]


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

    def __str__(self) -> str:
        text = f"{self.what}: {self.videos:,} video{'' if self.videos == 1 else 's'} to do in {self.folder}"
        if not self.usage.requests:
            return text
        parts = [f"{self.usage.requests:,} requests"]
        if self.usage.input_tokens:
            parts.append(f"about {self.usage.input_tokens:,} input and {self.usage.output_tokens:,} output tokens")
        parts.append("cost unknown" if self.usage.cost is None else f"estimated cost ${self.usage.cost:,.2f}")
        return f"{text} ({', '.join(parts)})"


class GenerateJob:
    @collector_paused()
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
    ) -> None:
        check_limit(limit)
        check_seeds(seeds)
        suite = (selection or Selection()).apply(in_shots(suite_to_continue(out, suite)))
        earlier = read_record(out / MANIFEST, Manifest) if is_run(out) else None
        generator.continue_from(earlier.generator if earlier else None)
        self._manifest = Manifest(
            model=name or generator.info.name,
            suite=suite.name,
            suite_origin=suite.origin,
            terms=suite.terms,
            seeds=tuple(sorted(set(seeds))),
            events_per_shot=suite.events_per_shot,
            generator=generator.info,
        )
        self.generator, self._suite, self._limit, self._share = generator, suite, limit, share
        if held := Run.existing(out, self._manifest):
            held.check_same_suite(suite)
        self.run = extended_run(out, self._manifest, suite, limit)
        self._stage = GenerateStage(self.run, generator)

    @cached_property
    def pending(self) -> list[Item]:
        """What was owed when this was first asked."""
        return self.owed()

    @collector_paused()
    def owed(self) -> list[Item]:
        asked, seeds = {prompt.id for prompt in self._suite.asked(self._limit)}, set(self._manifest.seeds)
        mine = (item for item in self._share(self.run.items) if item.prompt.id in asked and item.seed in seeds)
        return [item for item in mine if not self._stage.is_done(item)]

    def check(self) -> None:
        """Check that the prompts can be sent. Loads a tokenizer at most."""
        self._stage.check(self.pending)

    def plan(self) -> Plan:
        usage, asked = self._stage.estimate(self.pending), self._suite.asked(self._limit)
        return Plan(
            self._stage.label, self.run.path, len(self.pending), usage, _power(asked, len(self._manifest.seeds))
        )

    def clips(self) -> int:
        return self._stage.clips(self.pending)

    def unfinished(self) -> int:
        return sum(not self._stage.is_done(item) for item in self.pending)

    def save(self) -> None:
        with editing(self.run.path):  # another process may have added to the run since it was read
            extended_run(self.run.path, self._manifest, self._suite, self._limit).save()

    def do(self, worker: WorkerOptions) -> int:
        return work(self._stage, self.pending, worker)


class ScorerPool:
    """A scorer per run. Local weights are loaded once for all runs; a hosted judge keeps its replies in each."""

    def __init__(self, config: JudgeConfig, budget: Budget) -> None:
        self.config, self._budget = config, budget
        self._made: dict[Path, VideoScorer] = {}

    def of(self, run: Path) -> VideoScorer:
        run = run.absolute()
        if run not in self._made:
            local = next((one.judge for one in self._made.values() if not one.judge.profile.paid), None)
            held = Instruments(run)
            scorer = VideoScorer(self.config, self._budget, partial(held.replies, self.config.judge), local)
            for name in (scorer.instrument.optional.keys() - OPTIONAL_CHECKS.keys()) & METRICS.keys():
                raise InputError(f"A check is called {name!r}, as one of our metrics is. Give it another `name`.")
            scorer.judge.votes = scorer.instrument.votes
            keep_key_across_caps(scorer, held)
            used = {held.check_key(entry.asked, EVENTS) for entry in held.entries()}
            earlier = scorer.earlier() if used and held.check_key(scorer.instrument, EVENTS) not in used else None
            if earlier:
                keep_key_across_caps(earlier, held)
            if earlier and held.check_key(earlier.instrument, EVENTS) in used:
                scorer = earlier
                log.info(
                    "%s goes on with method=%s. For the current one: --judge-set method=change",
                    run,
                    scorer.events.method,
                )
            scorer = scorer.continuing([entry.asked for entry in held.entries()])
            keep_key_across_caps(scorer, held)
            self._made[run] = scorer
        return self._made[run]

    def close(self) -> None:
        for judge in {scorer.judge for scorer in self._made.values()}:
            judge.close()


class ScoreJob:
    @collector_paused()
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
        own = scorer.instrument
        held = {one.server for one in run.instruments.all() if one.judge == own.judge and one.server}
        if self.pending and own.server and held and own.server not in held:
            log.warning(
                "%s has verdicts by %s at %s. This server is another judge, and starts afresh. If it is the same one, "
                "moved, stop and add: --judge-set same_server=%s",
                *(run.path, own.judge, min(held), min(held)),
            )

    def plan(self, unmade: Sequence[Item] = ()) -> Plan:
        """What is left to do, with `unmade` videos that will have been generated by then."""
        usage = self._stage.estimate(self.pending) + self._stage.estimate_unmade(unmade)
        return Plan(self._stage.label, self.run.path, len(self.pending) + len(unmade), usage)

    def do(self, worker: WorkerOptions) -> int:
        self.run.add_instrument(self.scorer.instrument, self.scorer.config)
        failed = work(self._stage, self.pending, worker)
        for old in filter(format1.peeks, self.run.instruments.all()):
            self._replace_if_judged_again(old, self.scorer.instrument)
        return failed

    def _replace_if_judged_again(self, old: Instrument, new: Instrument) -> None:
        """Let corrected expression verdicts take the place of format 1's, once they cover the same videos."""
        key_of, ours = self.run.instruments.check_key, new.settings.get(EXPRESSIONS, {"version": 0})
        alike = ours["version"] and ours | old.settings[EXPRESSIONS] | {"version": ours["version"]} == ours
        if alike and key_of(old, EVENTS) == key_of(new, EVENTS):
            corrected = old.with_settings({EXPRESSIONS: ours})
            whole = Run.open(self.run.path)  # this job may have been given a part of it
            videos = zip(result_of(whole, [old]).videos, result_of(whole, [corrected]).videos, strict=True)
            if all(now.scored for then, now in videos if then.scored):
                self.run.instruments.replace_expressions(old, new)


def _power(stories: Sequence[Prompt], seeds: int) -> str:
    clusters = len({prompt.cluster for prompt in stories})
    design = (
        f"With {clusters:,} independent {'story' if clusters == 1 else 'stories'} and {seeds} seed{'s' * (seeds > 1)}"
    )
    if (gap := detectable_difference(clusters, len(stories) * seeds)) is None:
        return f"{design}, no difference between two models can be shown."
    return (
        f"{design}, two models that differ by about {100 * gap:.0f} points of completion are told apart 4 times in 5."
    )


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be 1 or more, not {limit}.")
