"""An audit's measurements as text, CSV or LaTeX."""

from collections.abc import Sequence

from t2v_eval.audits.measurement import Measurement
from t2v_eval.reporting import data, latex
from t2v_eval.reporting.words import figure_name

COLUMNS = ("subject", "model", "basis", "figure", "value", "low", "high", "n", "threshold")


def render(measurement: Measurement) -> str:
    lines = [_title(measurement)]
    for name, figure in measurement.figures.items():
        interval = f"95% {figure.low:.2f} to {figure.high:.2f}"
        lines.append(f"  {figure_name(name):<24}{figure.value:>6.2f}   {interval:<20} n = {figure.n}")
    if measurement.threshold is not None and not measurement.model:
        lines.append(f"  Fitted threshold: actions count as done above p = {measurement.threshold:.3g}.")
    return "\n".join([*lines, f"  {measurement.note}"] if measurement.note else lines)


def as_csv(measurements: Sequence[Measurement]) -> str:
    rows = (
        (one.subject, one.model, one.basis, name, figure.value, figure.low, figure.high, figure.n, one.threshold)
        for one in measurements
        for name, figure in one.figures.items()
    )
    return data.as_csv(COLUMNS, (dict(zip(COLUMNS, row, strict=True)) for row in rows))


def as_latex(measurements: Sequence[Measurement], warnings: Sequence[str]) -> str:
    sections = [
        [
            [f"\\multicolumn{{4}}{{p{{0.9\\linewidth}}}}{{\\emph{{{latex.escape(_title(one))}}}}}"],
            *(
                [
                    latex.escape(figure_name(name)),
                    f"${own.value:.2f}$",
                    f"${own.low:.2f}$ to ${own.high:.2f}$",
                    f"{own.n:,}",
                ]
                for name, own in one.figures.items()
            ),
        ]
        for one in measurements
    ]
    caption = " ".join([*warnings, "Measured error and agreement, with intervals clustered by story."])
    return latex.PREAMBLE + latex.table(caption, "lrrr", ["Figure", "Value", "95% interval", "n"], *sections)


def _title(measurement: Measurement) -> str:
    return f"{measurement.subject}, on {measurement.basis}{f' of {measurement.model}' * bool(measurement.model)}"
