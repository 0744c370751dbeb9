"""What an audit finds."""

from dataclasses import dataclass

from t2v_eval.audits.probe import EARNS_LESS, REWARD
from t2v_eval.core import Calibration, Estimate


@dataclass(frozen=True)
class Measurement:
    subject: str  # a judge, or a labeller
    basis: str  # what it was measured on
    figures: dict[str, Estimate]
    threshold: float | None = None
    note: str = ""
    model: str = ""  # whose videos it is about, if it is about one model's

    def calibration(self) -> Calibration:
        errors = {name: one for name, one in self.figures.items() if not name.endswith((REWARD, EARNS_LESS))}
        figures = {name: (one.value or 0, one.low or 0, one.high or 0) for name, one in errors.items()}
        return Calibration(threshold=self.threshold, figures=figures, basis=self.basis)
