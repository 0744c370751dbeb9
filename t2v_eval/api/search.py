"""Look for stories that a model fails to tell."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.checks.config import JudgeConfig, JudgeSpec
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import Dropped, Mode, Prompt, Story, Suite
from t2v_eval.engine.jobs import GenerateJob, ScoreJob, ScorerPool
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator, GeneratorOptions
from t2v_eval.generators.catalog import Model, create_generator
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.runs.migrate import upgrade
from t2v_eval.runs.results import result_of
from t2v_eval.staging.stage import stage
from t2v_eval.suites.export import write_prompts
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import slug, write_text
from t2v_eval.world.plots import PlotRequirements
from t2v_eval.world.search import a_star, at_random


@dataclass(frozen=True)
class Findings:
    folder: Path  # a run that holds every story tried
    suite: Path | None  # the failing stories, worst first; None if there are none
    tried: int
    scores: dict[str, float]  # of the failing stories, by id
    failed: int  # videos that the same call will try again


@checks_arguments
def search(
    model: Model,
    *,
    budget: int = 50,
    below: float = 1.0,
    mode: Mode = "told",
    people: int = 3,
    moves: int = 2,
    actions: int = 5,
    seed: int = 0,
    random: bool = False,
    checkpoint: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    judge: JudgeSpec = "auto",
    base_url: str | None = None,
    votes: int | None = None,
    judge_settings: Mapping[str, Any] | None = None,
    max_cost: float | None = None,
    yes: bool = False,
    resend: bool = False,
) -> Findings:
    """Generate and judge up to `budget` stories, and write those whose completion is under `below` as a suite.

    The same call again retraces its steps from the run folder, so it resumes, and a larger budget goes on from there.
    """
    if budget < 1:
        raise InputError(f"--budget must be 1 or more, not {budget}.")
    if not 0 < below <= 1:
        raise InputError(f"--below is a share of events, above 0 and at most 1, not {below}.")
    shape, money = PlotRequirements(people, moves, actions), Budget.of_command(max_cost, yes)
    options = GeneratorOptions(Path(checkpoint) if checkpoint else None, dict(settings or {}), money, resend)
    generator = create_generator(model, options)
    folder = Path(out or Path("runs", f"search-{slug(generator.info.name)}")).absolute()
    upgrade(folder)
    scorers = ScorerPool(JudgeConfig.of(judge=judge, base_url=base_url, votes=votes, settings=judge_settings), money)
    bench = _Evaluator(folder, generator, scorers.of(folder), mode, left=budget, money=money)
    suite, tried = folder / "found.jsonl", 0
    failing: list[tuple[float, Prompt]] = []
    try:
        for tried, trial in enumerate(islice((at_random if random else a_star)(bench.cost, shape, seed), budget), 1):
            prompt, score = bench.latest
            if trial.finished and score is not None and score < below:
                failing = sorted([*failing, (score, prompt)], key=lambda found: found[0])
            outcome = "not scored" if score is None else f"completion {score:.2f}"
            log.info("Story %d of %d: %s, %s. %d failing so far.", tried, budget, prompt.id, outcome, len(failing))
    finally:
        if failing:
            write_prompts((prompt for _, prompt in failing), suite)
        generator.close()
        scorers.close()
    if not failing:
        suite.unlink(missing_ok=True)  # from an earlier call with another judge or threshold
    return Findings(folder, suite if failing else None, tried, {p.id: score for score, p in failing}, bench.failed)


class _Evaluator:
    """Films and judges one story at a time in one run."""

    latest: tuple[Prompt, float | None]

    def __init__(
        self, folder: Path, generator: Generator, scorer: VideoScorer, mode: Mode, left: int, money: Budget
    ) -> None:
        self._folder, self._generator, self._scorer, self._mode = folder, generator, scorer, mode
        self._left, self._money, self._checked = left, money, False
        self.failed = 0

    def cost(self, story: Story) -> float | None:
        prompt = stage(story, self._mode)
        if isinstance(prompt, Dropped):
            raise AssertionError(f"{story.id} cannot be staged: {prompt.reason}")
        held = {other.id: other for other in Run.open(self._folder).prompts} if is_run(self._folder) else {}
        prompt = held.setdefault(prompt.id, prompt)  # as it was filmed and judged, though staging may have changed
        score = self._completion(prompt, Suite(name=f"search-{self._mode}", prompts=tuple(held.values())))
        self._left -= 1
        self.latest = prompt, score
        # A story that once went unscored never steers the search, or its retry would send it down a new, unpaid path.
        mark = self._folder / "unscored" / prompt.id
        if score is None:
            write_text(mark, "")
        return None if mark.exists() else score

    def _completion(self, prompt: Prompt, suite: Suite) -> float | None:
        making = GenerateJob(
            self._folder, self._generator, suite, (0,), None, lambda items: [i for i in items if i.prompt == prompt]
        )
        run = Run(self._folder, making.run.manifest, [prompt])
        if not self._checked:
            self._check(making, ScoreJob(run, self._scorer))
        making.save()
        self.failed += making.do(WorkerOptions()) + ScoreJob(run, self._scorer).do(WorkerOptions())
        return result_of(run, [self._scorer.instrument]).metrics["completion"].value

    def _check(self, making: GenerateJob, judging: ScoreJob) -> None:
        """Check that both models can run, and that the user agrees to the rest of the budget."""
        if not (making.pending or judging.pending):
            return
        self._scorer.judge.check()
        if making.pending:
            self._generator.check()
            self._checked = True
        if not self._money.is_agreed:
            plans = (making.plan(), judging.plan(unmade=making.pending))
            ask_to_spend([replace(p, videos=self._left, usage=p.usage.times(self._left)) for p in plans], self._money)
