"""A suite's prompts, with their ground truth."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Unpack

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.api.suites import SuiteSpec, length_to_stage_for, open_suite
from t2v_eval.core import Mode, Prompt, Suite
from t2v_eval.engine.jobs import Plan, check_limit
from t2v_eval.engine.seeds import check_seeds
from t2v_eval.errors import Refused
from t2v_eval.generators.base import Generator, GeneratorOptions
from t2v_eval.generators.catalog import Model
from t2v_eval.generators.fitting import fit_clips, warn_if_too_short
from t2v_eval.generators.stand_in import generator_to_plan_with
from t2v_eval.judges.base import JudgeOptions
from t2v_eval.judges.catalog import create_judge, is_built_in
from t2v_eval.staging.shots import in_shots
from t2v_eval.staging.timing import seconds_needed
from t2v_eval.suites.job_sheet import JobRow, jobs_of
from t2v_eval.suites.load import DEFAULT_SUITE
from t2v_eval.suites.selection import Selection, SelectionOptions
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget


@checks_arguments
def prompts(
    suite: SuiteSpec = DEFAULT_SUITE,
    *,
    mode: Mode = "told",
    limit: int | None = None,
    model: Model | None = None,
    checkpoint: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    llm: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
    yes: bool = False,
    events_per_shot: int | None = None,
    seconds: float | None = None,
    **choice: Unpack[SelectionOptions],
) -> list[Prompt]:
    """Return a suite's prompts, and warn of any problem that lint finds in them.

    With `model`, they are as that model would be sent them; with `seconds`, staged for such clips; with `llm`, polished
    first.
    """
    from t2v_eval.staging.lint import lint, lint_suite

    generator = _planning_generator(model, checkpoint, settings)
    loaded = _load_chosen_stories(suite, mode, limit, events_per_shot, Selection.of(choice), seconds, generator)
    if llm:
        loaded = _polish_with_llm(loaded, llm, base_url, Budget.of_command(max_cost, yes))
    stories = [prompt.model_copy(update={"seconds": seconds_needed(prompt)}) for prompt in loaded.prompts]
    if generator:
        clip_texts = _clip_texts(stories, generator)
        stories = [
            _with_clip_texts(prompt, clip_texts[prompt.id]) if prompt.id in clip_texts else prompt for prompt in stories
        ]
    for prompt in stories:
        for problem in lint(prompt):
            log.warning("%s: %s", prompt.id, problem)
    for problem in lint_suite(stories):
        log.warning("%s: %s", loaded.name, problem)
    return stories


@checks_arguments
def job_sheet(
    suite: SuiteSpec = DEFAULT_SUITE,
    *,
    mode: Mode = "told",
    seeds: Sequence[int] = (0,),
    limit: int | None = None,
    model: Model | None = None,
    checkpoint: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    events_per_shot: int | None = None,
    seconds: float | None = None,
    **choice: Unpack[SelectionOptions],
) -> list[JobRow]:
    """Return a row for each clip to be made elsewhere, as `generate` would send it. `score` knows the rows' names."""
    check_seeds(seeds)
    generator = _planning_generator(model, checkpoint, settings)
    stories = _load_chosen_stories(
        suite, mode, limit, events_per_shot, Selection.of(choice), seconds, generator
    ).prompts
    if generator:
        clip_texts = _clip_texts(stories, generator)
    else:
        clip_texts = {prompt.id: fit_clips(prompt, True, None, len, "") for prompt in stories}  # with no token limit
    rows: list[JobRow] = []
    for prompt in stories:
        if prompt.id in clip_texts:
            rows += jobs_of(prompt, clip_texts[prompt.id], sorted(set(seeds)))
    return rows


def _load_chosen_stories(
    spec: SuiteSpec,
    mode: Mode,
    limit: int | None,
    events_per_shot: int | None,
    selection: Selection,
    seconds: float | None,
    generator: Generator | None,
) -> Suite:
    """Load a suite with only the selected stories, staged for the clip length and cut into shots."""
    check_limit(limit)
    length = length_to_stage_for(seconds, [generator.info] if generator else [], None)
    suite = selection.apply(open_suite(spec, mode, selection, events_per_shot, length))
    return in_shots(suite.model_copy(update={"prompts": tuple(suite.asked(limit))}))


def _planning_generator(
    model: Model | None, checkpoint: str | Path | None, settings: Mapping[str, Any] | None
) -> Generator | None:
    """Return a generator that serves only to fit prompts to the model, or None if no model is named."""
    options = GeneratorOptions(Path(checkpoint) if checkpoint else None, dict(settings or {}))
    return generator_to_plan_with(model, options) if model else None


def _polish_with_llm(suite: Suite, llm: str, base_url: str | None, budget: Budget) -> Suite:
    """Have a language model polish the suite's prompts, after confirming any large cost."""
    from t2v_eval.staging.llm import estimate, refine
    from t2v_eval.staging.writer import Writer

    spec = llm if is_built_in(llm) else f"openai:{llm}"
    with closing(create_judge(spec, JudgeOptions(base_url, budget=budget))) as judge:
        judge.check()
        writer = Writer(judge)
        if not budget.is_agreed:
            usage = estimate(suite, writer)
            ask_to_spend(
                [Plan(f"Reading with {llm}", Path(suite.name), len(suite.prompts), usage, unit="prompt")], budget
            )
        return refine(suite, writer)


def _clip_texts(stories: Sequence[Prompt], generator: Generator) -> dict[str, tuple[str, ...]]:
    """Return the text of each clip that the model would be sent, by story id. Warn of those that it refuses."""
    clip_texts = {}
    for prompt in stories:
        try:
            clip_texts[prompt.id] = generator.plan(prompt)
        except Refused as refusal:
            log.warning("%s would refuse %s: %s", generator.info.name, prompt.id, refusal)
    warn_if_too_short(
        generator.info, ((prompt, len(clip_texts[prompt.id])) for prompt in stories if prompt.id in clip_texts)
    )
    return clip_texts


def _with_clip_texts(prompt: Prompt, texts: Sequence[str]) -> Prompt:
    """Return the prompt with these texts: one as its whole text, or several as those of its shots."""
    if len(texts) == 1:
        return prompt.model_copy(update={"text": texts[0], "shots": ()})
    shots = [shot.model_copy(update={"text": text}) for shot, text in zip(prompt.shots, texts, strict=True)]
    return prompt.model_copy(update={"shots": tuple(shots)})
