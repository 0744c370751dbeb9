"""An audit's measurements as text."""

from t2v_eval.audits.measurement import Measurement
from t2v_eval.reporting.words import figure_name


def render(measurement: Measurement) -> str:
    lines = [f"{measurement.subject}, on {measurement.basis}"]
    for name, figure in measurement.figures.items():
        interval = f"95% {figure.low:.2f} to {figure.high:.2f}"
        lines.append(f"  {figure_name(name):<24}{figure.value:>6.2f}   {interval:<20} n = {figure.n}")
    if measurement.threshold is not None:
        lines.append(f"  Fitted threshold: actions count as done above p = {measurement.threshold:.3g}.")
    return "\n".join([*lines, f"  {measurement.note}"] if measurement.note else lines)
