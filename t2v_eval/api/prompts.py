"""A suite's prompts, with their ground truth."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from t2v_eval.core import Mode, Prompt, Suite
from t2v_eval.engine.jobs import check_limit
from t2v_eval.errors import InputError, Refused, unknown
from t2v_eval.generators.base import Generator, GeneratorOptions
from t2v_eval.generators.catalog import create_generator
from t2v_eval.suites.load import load_suite
from t2v_eval.utils import log


def prompts(
    suite: str | Path = "social",
    *,
    mode: Mode = "told",
    limit: int | None = None,
    model: str | None = None,
    checkpoint: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    llm: str | None = None,
    base_url: str | None = None,
) -> list[Prompt]:
    """A suite's prompts. With `model`, as that model would be sent them; with `llm`, polished first."""
    from t2v_eval.staging.lint import lint
    from t2v_eval.staging.states import with_states

    check_limit(limit)
    loaded = open_suite(suite, mode)
    loaded = loaded.model_copy(update={"prompts": loaded.prompts[:limit]})
    if llm:
        from t2v_eval.staging.llm import refine

        loaded = refine(loaded, llm, base_url)
    found = list(map(with_states, loaded.prompts))
    actions = [event for prompt in found for event in prompt.events if event.kind == "action"]
    if bare := sum(not event.before for event in actions):
        log.info(
            "%d of %d actions have no states before and after, so their direction is not checked. You can write them.",
            *(bare, len(actions)),
        )
    if model:
        options = GeneratorOptions(Path(checkpoint) if checkpoint else None, dict(settings or {}))
        generator = create_generator(model, options)
        found = [_fitted(prompt, generator) for prompt in found]
    for prompt in found:
        for problem in lint(prompt) if prompt.story else ():
            log.warning("%s: %s", prompt.id, problem)
    return found


def open_suite(spec: str | Path, mode: Mode) -> Suite:
    """Load a suite, and say on what terms it comes and what was left out of it."""
    if mode not in get_args(Mode):
        raise unknown("mode", mode, get_args(Mode))
    suite = load_suite(str(spec), mode)
    if suite.terms:
        log.info("%s: %s", suite.name, suite.terms)
    for reason, count in Counter(dropped.reason for dropped in suite.dropped).most_common():
        log.warning("%s: dropped %d of %d: %s", suite.name, count, len(suite.prompts) + len(suite.dropped), reason)
    if not suite.prompts:
        raise InputError(f"{spec} has no story that can be filmed in {mode} mode.")
    return suite if mode == "told" else suite.model_copy(update={"name": f"{suite.name} ({mode})"})


def _fitted(prompt: Prompt, generator: Generator) -> Prompt:
    try:
        texts = generator.plan(prompt)
    except Refused as refusal:
        log.warning("%s would refuse %s: %s", generator.info.name, prompt.id, refusal)
        return prompt
    if len(texts) == 1:
        return prompt.model_copy(update={"text": texts[0], "shots": ()})
    shots = [shot.model_copy(update={"text": text}) for shot, text in zip(prompt.shots, texts, strict=True)]
    return prompt.model_copy(update={"shots": tuple(shots)})
