"""What generate, score, run and sweep return."""

from dataclasses import dataclass
from pathlib import Path

from t2v_eval.api.report import Report
from t2v_eval.core import Usage
from t2v_eval.engine.forecast import Forecast
from t2v_eval.engine.jobs import Plan


@dataclass(frozen=True)
class Outcome:
    """What a command did or, in a dry run, would do."""

    folder: Path
    failed: int = 0  # videos that the same call will try again
    report: Report | None = None  # None unless videos were judged
    plans: tuple[Plan, ...] = ()  # from a dry run

    @property
    def total(self) -> Plan:
        """The plans added up. A video that is made and then judged counts once."""
        usage = Usage.total(plan.usage for plan in self.plans)
        forecasts = [plan.forecast for plan in self.plans if plan.forecast]
        runs = {plan.folder for plan in self.plans}
        videos = sum(max(plan.videos for plan in self.plans if plan.folder == run) for run in runs)
        forecast = Forecast.total(forecasts) if forecasts else None
        return Plan("In all, over every stage", self.folder, videos, usage, forecast=forecast)
