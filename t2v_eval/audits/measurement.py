"""What an audit finds."""

from dataclasses import dataclass

from t2v_eval.audits.probe import EARNS_LESS, REWARD
from t2v_eval.core import Calibration, Estimate


@dataclass(frozen=True)
class Measurement:
    """One row of an audit: named figures about a judge or a labeller."""

    subject: str  # a judge, or a labeller
    basis: str  # what it was measured on
    figures: dict[str, Estimate]
    threshold: float | None = None
    note: str = ""
    model: str = ""  # whose videos it is about, if it is about one model's

    def calibration(self) -> Calibration:
        """Return the threshold and the figures, except those on the reward, as a run stores them."""
        errors = {name: figure for name, figure in self.figures.items() if not name.endswith((REWARD, EARNS_LESS))}
        figures = {name: (figure.value or 0, figure.low or 0, figure.high or 0) for name, figure in errors.items()}
        return Calibration(threshold=self.threshold, figures=figures, basis=self.basis)
