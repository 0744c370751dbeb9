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
        models, configs = [one for named in spec.models for one in named.variants()], [j.config() for j in spec.judges]
    else:
        weights = str(checkpoint) if checkpoint else None
        models = [ModelEntry(name=model, label=model, checkpoint=weights, set=dict(settings or {}))] if model else []
        config = JudgeConfig.of(judge=judge, protocol=protocol, base_url=base_url, settings=judge_settings)
        configs = [config] if judge or base_url or judge_settings or not model else []
    folder, budget, may_pay = Path(out or cache_folder() / "selftest"), Budget(max_cost), yes or max_cost is not None
    trials = [(f"Model {one.label}", partial(try_model, one, folder, full, budget, may_pay)) for one in models]
    trials += [(f"Judge {one.judge}", partial(try_judge, one, folder, budget, may_pay)) for one in configs]
    hide = partial(_without_secrets, given=[*(one.set for one in models), *(one.settings for one in configs)])
    rows = [
        SelfTestRow(hide(subject), step.name, step.status, hide(step.detail))
        for subject, trial in trials
        for step in _steps(hide(subject), trial, alone=not sweep)
    ]
    there = (one for one in doctor() if one.topic in ("Install", "Hardware") and (one.ok or "GPU" in one.name))
    return SelfTest(tuple(hide(f"{one.name}: {one.detail}") for one in there), tuple(rows))


def _steps(subject: str, trial: Callable[[], Iterator[StepResult]], alone: bool) -> Iterator[StepResult]:
    """A trial's steps, ending in its failure if it has one, so that it hides no other trial."""
    log.info("Testing: %s", subject)
    try:
        yield from trial()
    except (InputError, Stopped, ItemError) as error:
        if alone and isinstance(error, Mistyped):
            raise
        yield StepResult("set-up" if isinstance(error, Unavailable | Mistyped) else "run", "failed", str(error))
    except Exception as error:  # noqa: BLE001 - a crash in a driver or a pipeline is what this is here to report
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{'/'.join(Path(place.filename).parts[-2:])}, line {place.lineno}"
        yield StepResult("run", "failed", f"{type(error).__name__}: {excerpt(str(error), 500)} ({where})")


def _without_secrets(text: str, given: list[dict[str, Any]]) -> str:
    secrets = {str(value) for one in (os.environ, *given) for name, value in one.items() if _SECRET.search(name)}
    for secret in sorted((one.strip() for one in secrets if len(one.strip()) >= SHORTEST_SECRET), key=len)[::-1]:
        text = text.replace(secret, "[hidden]")
    return text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
