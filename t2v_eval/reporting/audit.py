"""An audit's measurements as text, CSV or LaTeX."""

from collections.abc import Sequence
from dataclasses import replace

from t2v_eval.audits.measurement import Measurement
from t2v_eval.reporting import data, latex
from t2v_eval.reporting.grid import Grid, TableWarning
from t2v_eval.reporting.words import NONE, figure_name

COLUMNS = ("subject", "model", "basis", "figure", "value", "low", "high", "n", "threshold")


def render(measurement: Measurement) -> str:
    """Return a measurement as plain text, with a line for each figure."""
    lines = [_title(measurement)]
    for name, figure in measurement.figures.items():
        interval = f"95% {figure.low:.2f} to {figure.high:.2f}"
        lines.append(f"  {figure_name(name):<24}{figure.value:>6.2f}   {interval:<20} n = {figure.n}")
    if measurement.threshold is not None and not measurement.model:
        lines.append(f"  Fitted threshold: actions count as done above p = {measurement.threshold:.3g}.")
    if measurement.note:
        lines.append(f"  {measurement.note}")
    return "\n".join(lines)


def as_csv(measurements: Sequence[Measurement]) -> str:
    """Return the measurements as CSV, with a row for each figure."""
    rows = []
    for measurement in measurements:
        about = (measurement.subject, measurement.model, measurement.basis)
        for name, figure in measurement.figures.items():
            values = (*about, name, figure.value, figure.low, figure.high, figure.n, measurement.threshold)
            rows.append(dict(zip(COLUMNS, values, strict=True)))
    return data.as_csv(COLUMNS, rows)


def as_latex(measurements: Sequence[Measurement], warnings: Sequence[str]) -> str:
    """Return the measurements as a LaTeX table, with a section for each."""
    rows: list[list[str]] = []
    sections = {}
    for measurement in measurements:
        sections[len(rows)] = _title(measurement)
        if not measurement.figures:
            rows.append([NONE, "", "", ""])
        for name, figure in measurement.figures.items():
            interval = f"{figure.low:.2f} to {figure.high:.2f}"
            rows.append([figure_name(name), f"{figure.value:.2f}", interval, f"{figure.n:,}"])
    caption = "Measured error and agreement, with intervals clustered by story."
    grid = Grid.from_rows(["Figure", "Value", "95% interval", "n"], rows, numeric=(1, 2, 3), caption=caption)
    return latex.render([replace(grid, sections=sections, warnings=[TableWarning(text) for text in warnings])])


def _title(measurement: Measurement) -> str:
    title = f"{measurement.subject}, on {measurement.basis}"
    return f"{title} of {measurement.model}" if measurement.model else title
