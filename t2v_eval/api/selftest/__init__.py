"""Try a model, a judge or a sweep on this machine, before hours or money go into it."""

import os
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from t2v_eval.api.doctor import doctor
from t2v_eval.api.selftest.judge import try_judge
from t2v_eval.api.selftest.model import try_model
from t2v_eval.api.selftest.results import Mistyped, SelfTest, SelfTestRow, StepResult
from t2v_eval.checks.config import JudgeConfig, JudgeSpec
from t2v_eval.errors import InputError, ItemError, Stopped, Unavailable
from t2v_eval.sweeps.reading import read_sweep
from t2v_eval.sweeps.spec import ModelEntry
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.cache import cache_folder
from t2v_eval.utils.http import SHORTEST_SECRET, excerpt

__all__ = ["SelfTest", "selftest"]

_SECRET = re.compile(r"(^|_)(api_?key|key|token|secret|password)($|_)", re.IGNORECASE)


@checks_arguments
def selftest(
    sweep: str | Path | None = None,
    *,
    model: str | None = None,
    checkpoint: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    judge: "JudgeSpec | None" = None,
    protocol: str = "default",
    base_url: str | None = None,
    judge_settings: Mapping[str, Any] | None = None,
    full: bool = False,
    out: str | Path | None = None,
    max_cost: float | None = None,
    yes: bool = False,
) -> SelfTest:
    """Make one short clip with each model, and show each judge controls. With nothing named, test `auto`.

    What costs money is skipped without `yes` or `max_cost`. The timings are kept, for the plans of dry runs.
    """
    if sweep and (model or judge or base_url or judge_settings):
        raise InputError("Give a sweep file, or --model and --judge, but not both.")
    if (checkpoint or settings) and not model:
        raise InputError("--checkpoint and --set belong to a model. Add --model.")
    if sweep:
        spec = read_sweep(Path(sweep))
        models = [variant for entry in spec.models for variant in entry.variants()]
        configs = [entry.config() for entry in spec.judges]
    else:
        weights = str(checkpoint) if checkpoint else None
        models = [ModelEntry(name=model, label=model, checkpoint=weights, set=dict(settings or {}))] if model else []
        config = JudgeConfig.of(judge=judge, protocol=protocol, base_url=base_url, settings=judge_settings)
        configs = [config] if judge or base_url or judge_settings or not model else []
    folder, budget = Path(out or cache_folder() / "selftest"), Budget(max_cost)
    may_pay = yes or max_cost is not None
    trials = [(f"Model {entry.label}", partial(try_model, entry, folder, full, budget, may_pay)) for entry in models]
    trials += [(f"Judge {config.judge}", partial(try_judge, config, folder, budget, may_pay)) for config in configs]
    all_settings = [entry.set for entry in models] + [config.settings for config in configs]
    redact = partial(_without_secrets, settings=all_settings)
    rows = []
    for subject, trial in trials:
        for step in _run_trial(redact(subject), trial, raise_mistyped=not sweep):
            rows.append(SelfTestRow(redact(subject), step.name, step.status, redact(step.detail)))
    machine = [
        redact(f"{diagnosis.name}: {diagnosis.detail}")
        for diagnosis in doctor()
        if diagnosis.topic in ("Install", "Hardware") and (diagnosis.ok or diagnosis.name.startswith("GPU"))
    ]
    return SelfTest(tuple(machine), tuple(rows))


def _run_trial(subject: str, trial: Callable[[], Iterator[StepResult]], raise_mistyped: bool) -> Iterator[StepResult]:
    """Yield a trial's steps. An exception becomes a last, failed step, so that the other trials still run."""
    log.info("Testing: %s", subject)
    try:
        yield from trial()
    except (InputError, Stopped, ItemError) as error:
        if raise_mistyped and isinstance(error, Mistyped):
            raise
        yield StepResult("set-up" if isinstance(error, Unavailable | Mistyped) else "run", "failed", str(error))
    except Exception as error:  # noqa: BLE001 - a crash in a driver or a pipeline is what this is here to report
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{'/'.join(Path(place.filename).parts[-2:])}, line {place.lineno}"
        yield StepResult("run", "failed", f"{type(error).__name__}: {excerpt(str(error), 500)} ({where})")


def _without_secrets(text: str, settings: list[dict[str, Any]]) -> str:
    """Hide the home folder, and the value of every environment variable or setting that is named like a secret."""
    secrets: set[str] = set()
    for variables in (os.environ, *settings):
        secrets.update(str(value).strip() for name, value in variables.items() if _SECRET.search(name))
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
