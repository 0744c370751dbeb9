"""What an audit finds."""

from collections.abc import Hashable
from dataclasses import dataclass

from t2v_eval.core.prompt import Prompt
from t2v_eval.core.result import Estimate
from t2v_eval.core.verdict import Calibration


@dataclass(frozen=True)
class Measurement:
    subject: str  # a judge, or a labeller
    basis: str  # what it was measured on
    figures: dict[str, Estimate]
    threshold: float | None = None
    note: str = ""

    def calibration(self) -> Calibration:
        figures = {name: (one.value or 0, one.low or 0, one.high or 0) for name, one in self.figures.items()}
        return Calibration(threshold=self.threshold, figures=figures, basis=self.basis)


def story_of(prompt: Prompt) -> Hashable:
    """A judge errs alike on videos of one prompt, also where they were given different ids."""
    return prompt.cluster if prompt.group or prompt.twin else prompt.text
