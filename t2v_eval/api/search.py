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
    """What `search` found."""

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
    requirements, spending = PlotRequirements(people, moves, actions), Budget.of_command(max_cost, yes)
    options = GeneratorOptions(Path(checkpoint) if checkpoint else None, dict(settings or {}), spending, resend)
    generator = create_generator(model, options)
    folder = Path(out or Path("runs", f"search-{slug(generator.info.name)}")).absolute()
    upgrade(folder)
    scorers = ScorerPool(JudgeConfig.of(judge=judge, base_url=base_url, votes=votes, settings=judge_settings), spending)
    evaluator = _Evaluator(folder, generator, scorers.of(folder), mode, stories_left=budget, spending=spending)
    suite, tried = folder / "found.jsonl", 0
    failing: list[tuple[float, Prompt]] = []
    strategy = at_random if random else a_star
    try:
        for tried, trial in enumerate(islice(strategy(evaluator.cost, requirements, seed), budget), 1):
            prompt, score = evaluator.latest
            if trial.finished and score is not None and score < below:
                failing = sorted([*failing, (score, prompt)], key=lambda scored: scored[0])
            outcome = "not scored" if score is None else f"completion {score:.2f}"
            log.info("Story %d of %d: %s, %s. %d failing so far.", tried, budget, prompt.id, outcome, len(failing))
    finally:
        if failing:
            write_prompts((prompt for _, prompt in failing), suite)
        generator.close()
        scorers.close()
    if not failing:
        suite.unlink(missing_ok=True)  # from an earlier call with another judge or threshold
    scores = {prompt.id: score for score, prompt in failing}
    return Findings(folder, suite if failing else None, tried, scores, evaluator.failed)


class _Evaluator:
    """Generates and judges one story at a time in one run. `latest` is the last story's prompt and completion."""

    latest: tuple[Prompt, float | None]

    def __init__(
        self, folder: Path, generator: Generator, scorer: VideoScorer, mode: Mode, stories_left: int, spending: Budget
    ) -> None:
        self._folder, self._generator, self._scorer, self._mode = folder, generator, scorer, mode
        self._stories_left, self._spending, self._checked = stories_left, spending, False
        self.failed = 0

    def cost(self, story: Story) -> float | None:
        """Generate and judge a story. Return its completion, to be minimised, or None if it has ever had
        none.
        """
        prompt = stage(story, self._mode)
        if isinstance(prompt, Dropped):
            raise AssertionError(f"{story.id} cannot be staged: {prompt.reason}")
        stored_prompts = {other.id: other for other in Run.open(self._folder).prompts} if is_run(self._folder) else {}
        # A stored prompt stays as it was filmed and judged, though staging may have changed.
        prompt = stored_prompts.setdefault(prompt.id, prompt)
        score = self._completion(prompt, Suite(name=f"search-{self._mode}", prompts=tuple(stored_prompts.values())))
        self._stories_left -= 1
        self.latest = prompt, score
        # A story that once went unscored never steers the search, or its retry would send it down a new, unpaid path.
        marker = self._folder / "unscored" / prompt.id
        if score is None:
            write_text(marker, "")
        return None if marker.exists() else score

    def _completion(self, prompt: Prompt, suite: Suite) -> float | None:
        """Generate and judge one prompt of the suite. Return its video's completion, or None if it is unscored."""
        generate_job = GenerateJob(
            self._folder,
            self._generator,
            suite,
            seeds=(0,),
            limit=None,
            share=lambda items: [item for item in items if item.prompt == prompt],
        )
        run = Run(self._folder, generate_job.run.manifest, [prompt])
        if not self._checked:
            self._check_and_confirm(generate_job, ScoreJob(run, self._scorer))
        generate_job.save()
        self.failed += generate_job.do(WorkerOptions()) + ScoreJob(run, self._scorer).do(WorkerOptions())
        return result_of(run, [self._scorer.instrument]).metrics["completion"].value

    def _check_and_confirm(self, generate_job: GenerateJob, score_job: ScoreJob) -> None:
        """Check that both models can run, and that the user agrees to the rest of the budget."""
        if not (generate_job.pending or score_job.pending):
            return
        self._scorer.judge.check()
        if generate_job.pending:
            self._generator.check()
            self._checked = True
        if not self._spending.is_agreed:
            plans = (generate_job.plan(), score_job.plan(unmade=generate_job.pending))
            ask_to_spend(
                [
                    replace(plan, videos=self._stories_left, usage=plan.usage.times(self._stories_left))
                    for plan in plans
                ],
                self._spending,
            )
