"""A sweep's dry run as one table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from t2v_eval.core import Usage
from t2v_eval.engine.forecast import Forecast, duration, figure
from t2v_eval.engine.jobs import Plan
from t2v_eval.reporting import words
from t2v_eval.reporting.terminal import lines, show, table

HEADERS = ("Model", "Suite", "To make", "To judge", "GPU-hours", "Wall time", "Cost")


def render(plans: Sequence[Plan], total: Plan) -> str:
    """A row for each run, with its generating and judging added up, and a subtotal for each model."""
    by_run: dict[Path, list[Plan]] = defaultdict(list)
    for plan in plans:
        by_run[plan.folder].append(plan)
    by_model: dict[str, list[list[Plan]]] = defaultdict(list)
    for stages in by_run.values():
        by_model[stages[0].model].append(stages)
    rows = []
    for model, runs in by_model.items():
        rows += [[model if stages is runs[0] else "", stages[0].suite, *_sums([stages])] for stages in runs]
        if len(runs) > 1:
            rows.append(["", "Subtotal", *_sums(runs)])
    rows.append(["Total", "", *_sums(list(by_run.values()))])
    bases = defaultdict(list)
    for plan in plans:
        if plan.forecast and plan.forecast.basis:
            bases[plan.forecast.basis].append(plan.what)
    notes = [f"{words.series(dict.fromkeys(stages))}: {basis}." for basis, stages in bases.items()]
    closing = f"{total}. {total.forecast}" if total.forecast else str(total)
    return show([table(HEADERS, rows, numeric=range(2, len(HEADERS))), lines(*notes)]) + f"\n{closing}"


def _sums(runs: Sequence[Sequence[Plan]]) -> list[str]:
    """The first of a run's stages makes its videos, and the others judge them."""
    stages = [plan for run in runs for plan in run]
    to_make = sum(run[0].videos for run in runs)
    to_judge = sum(plan.videos for plan in stages) - to_make
    forecasts = [plan.forecast for plan in stages if plan.forecast]
    time, cost = Forecast.total(forecasts), Usage.total(plan.usage for plan in stages).cost
    more = "+" if any(one.wall_hours is None for one in forecasts) else ""  # some stage's time is unknown
    return [
        f"{to_make:,}",
        f"{to_judge:,}",
        figure(time.gpu_hours) + more if time.gpu_hours else words.NONE,
        duration(time.wall_hours) + more if time.wall_hours else "unknown" if more else words.NONE,
        "unknown" if cost is None else f"${cost:,.2f}",
    ]
