"""How a report's tables are to look: their columns, their split, their names and their label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from t2v_eval.core import RunResult
from t2v_eval.errors import InputError, unknown
from t2v_eval.metrics.catalog import METRICS, describe, in_report_order
from t2v_eval.reporting.formats import Split
from t2v_eval.reporting.leaderboards import suite_of
from t2v_eval.reporting.splits import EVENT_METRICS, EVENT_SPLITS, split

HEADLINE = ("completion", "in_order", "expression", "avoided", "twin_pairs", "inference_if_drawn", "right_inference")
EVERY_METRIC = "all"


@dataclass(frozen=True)
class Layout:
    metrics: tuple[str, ...] = ()
    by: Split | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    label: str = ""
    tags: tuple[str, ...] = ()  # those that chose the stories, and so are the columns of a split by tag

    def __post_init__(self) -> None:
        if self.by not in (None, *get_args(Split)):
            raise unknown("split", str(self.by), get_args(Split))
        if not re.fullmatch(r"[\w:./+-]*", self.label, re.ASCII):
            raise InputError(f"--label {self.label!r} may hold only letters, digits and : . / + - _, as in tab:main.")
        for old, new in self.names.items():
            if not new.strip():
                raise InputError(f'--name {old} gives no name. Write it as --name "{old}=My name".')

    @property
    def is_custom(self) -> bool:
        """Whether columns were chosen, which makes every format of a table show those."""
        return bool(self.metrics or self.by)

    def shown(self, name: str, default: str = "") -> str:
        return self.names.get(name, default or name)

    def columns(self, present: set[str], ranked: str) -> list[str]:
        """The metrics to show, of those that these runs have. The first one orders the rows."""
        if EVERY_METRIC in self.metrics:
            return [name for name in in_report_order(present - {"right_emotion_chance"}) if not self._misfit(name)]
        if self.metrics:
            return list(self.metrics)
        if self.by:
            return list(EVENT_METRICS[self.by == "emotion" : 2]) if self.by in EVENT_SPLITS else [ranked]
        found = [ranked, *(name for name in HEADLINE if name in present and name != ranked)]
        return found + ["whole_story"] * (len(found) < 3)

    def check(self, runs: Sequence[RunResult]) -> None:
        present = {name for run in runs for name in run.metrics}
        for name in self.metrics:
            if name not in {EVERY_METRIC, *METRICS, *present}:
                raise unknown("metric", name, {EVERY_METRIC, *METRICS, *present})
            if name not in {EVERY_METRIC, *present}:
                raise InputError(f"No run has the metric {name}. They have: {', '.join(in_report_order(present))}.")
            if problem := self._misfit(name):
                raise InputError(f"--by {self.by} cannot split {name}: {problem}.")
        known = {name for run in runs for name in (run.model, run.folder.name, suite_of(run), run.judge or run.model)}
        for old in self.names.keys() - known:
            if not any(_is_folder(old, run) for run in runs) and old not in present | _headings(runs):
                raise unknown("model, run, suite, judge or column in --name:", old, known)

    def check_format(self, format: str) -> None:
        if self.is_custom and format not in ("table", "latex", "csv", "json"):
            raise InputError(f"--metrics and --by shape table, latex, csv and json. Leave them out for {format}.")

    def renamed(self, run: RunResult) -> RunResult:
        """The run under the name that is given to its folder, or else to its model."""
        keys = [*(old for old in self.names if _is_folder(old, run)), run.model, run.folder.name]
        return replace(run, model=next((self.names[key] for key in keys if key in self.names), run.model))

    def _misfit(self, metric: str) -> str:
        if self.by in EVENT_SPLITS and metric not in EVENT_METRICS[self.by == "emotion" :] and metric != EVERY_METRIC:
            return f"it splits single events, so choose from {', '.join(EVENT_METRICS[self.by == 'emotion' :])}"
        if self.by == "belief" and metric != "twin_pairs" and describe(metric).unit == "pairs":
            return "that is a score of both twins together"
        return ""


def listed(given: str | Sequence[str]) -> tuple[str, ...]:
    """Names from a list or from text with commas, each once."""
    names = (name.strip() for text in ([given] if isinstance(given, str) else given) for name in text.split(","))
    return tuple(dict.fromkeys(filter(None, names)))


def _is_folder(name: str, run: RunResult) -> bool:
    return "\0" not in name and Path(name).resolve() == run.folder.resolve()


def _headings(runs: Sequence[RunResult]) -> set[str]:
    return {part for by in get_args(Split) for run in runs for part in split(run, by)}
