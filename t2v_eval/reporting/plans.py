"""A sweep's dry run as one table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from t2v_eval.core import Usage
from t2v_eval.engine.forecast import Forecast, duration, figure
from t2v_eval.engine.jobs import Plan
from t2v_eval.reporting import words
from t2v_eval.reporting.grid import Grid
from t2v_eval.reporting.terminal import lines, show

HEADERS = ("Model", "Suite", "To make", "To judge", "GPU-hours", "Wall time", "Cost")


def render(plans: Sequence[Plan], total: Plan) -> str:
    """Return a table with a row for each run, its generating and judging added up, and a subtotal for each model."""
    by_run: dict[Path, list[Plan]] = defaultdict(list)
    for plan in plans:
        by_run[plan.folder].append(plan)
    by_model: dict[str, list[list[Plan]]] = defaultdict(list)
    for stages in by_run.values():
        by_model[stages[0].model].append(stages)
    rows = []
    for model, runs in by_model.items():
        for index, stages in enumerate(runs):
            rows.append([model if index == 0 else "", stages[0].suite, *_total_cells([stages])])
        if len(runs) > 1:
            rows.append(["", "Subtotal", *_total_cells(runs)])
    rows.append(["Total", "", *_total_cells(list(by_run.values()))])
    stages_by_basis = defaultdict(list)
    for plan in plans:
        if plan.forecast and plan.forecast.basis:
            stages_by_basis[plan.forecast.basis].append(plan.what)
    notes = [f"{words.series(dict.fromkeys(stages))}: {basis}." for basis, stages in stages_by_basis.items()]
    closing = f"{total}. {total.forecast}" if total.forecast else str(total)
    return show([Grid.from_rows(HEADERS, rows, numeric=range(2, len(HEADERS))), lines(*notes)]) + f"\n{closing}"


def _total_cells(runs: Sequence[Sequence[Plan]]) -> list[str]:
    """Return the cells that add up these runs: videos to make and to judge, GPU-hours, wall time and cost.

    Each run is a list of stages. The first makes its videos, and the others judge them.
    """
    stages = [plan for run in runs for plan in run]
    to_make = sum(run[0].videos for run in runs)
    to_judge = sum(plan.videos for plan in stages) - to_make
    forecasts = [plan.forecast for plan in stages if plan.forecast]
    time, cost = Forecast.total(forecasts), Usage.total(plan.usage for plan in stages).cost
    is_partly_unknown = any(forecast.wall_hours is None for forecast in forecasts)
    plus = "+" if is_partly_unknown else ""
    if time.wall_hours:
        wall_time = duration(time.wall_hours) + plus
    elif is_partly_unknown:
        wall_time = "unknown"
    else:
        wall_time = words.NONE
    return [
        f"{to_make:,}",
        f"{to_judge:,}",
        figure(time.gpu_hours) + plus if time.gpu_hours else words.NONE,
        wall_time,
        "unknown" if cost is None else f"${cost:,.2f}",
    ]
