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
from t2v_eval.reporting.splits import EVENT_SPLITS, split

HEADLINE = ("completion", "in_order", "expression", "avoided", "twin_pairs", "inference_if_drawn", "right_inference")
FACE_METRICS = ("expression", "right_emotion", "right_valence", "right_person", "no_face")
EVERY_METRIC = "all"


@dataclass(frozen=True)
class Layout:
    """The user's choice of a table's columns, its split, its display names and its LaTeX label."""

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
        """Return the display name that the user gave to `name`, or else `default`, or else the name itself."""
        return self.names.get(name, default or name)

    def metrics_to_show(self, present: set[str], ranked: str) -> list[str]:
        """Return the metrics that get columns, given those that the runs have. The first one orders the rows."""
        if EVERY_METRIC in self.metrics:
            return [
                name for name in in_report_order(present - {"right_emotion_chance"}) if not self._why_unsplittable(name)
            ]
        if self.metrics:
            return list(self.metrics)
        if self.by in EVENT_SPLITS:
            return ["expression"] if self.by == "emotion" else ["action", "expression"]
        if self.by:
            return [ranked]
        metrics = [ranked, *(name for name in HEADLINE if name in present and name != ranked)]
        if len(metrics) < 3:
            metrics.append("whole_story")
        return metrics

    def check(self, runs: Sequence[RunResult]) -> None:
        """Raise `InputError` for a metric or a name that fits none of these runs, or a metric that cannot be split."""
        present = {name for run in runs for name in run.metrics}
        for name in self.metrics:
            if name not in {EVERY_METRIC, *METRICS, *present}:
                raise unknown("metric", name, {EVERY_METRIC, *METRICS, *present})
            if name not in {EVERY_METRIC, *present}:
                raise InputError(f"No run has the metric {name}. They have: {', '.join(in_report_order(present))}.")
            if problem := self._why_unsplittable(name):
                raise InputError(f"--by {self.by} cannot split {name}: {problem}.")
        known = {name for run in runs for name in (run.model, run.folder.name, suite_of(run), run.judge or run.model)}
        for old in self.names.keys() - known:
            if not any(_is_folder_of(old, run) for run in runs) and old not in present | _part_names(runs):
                raise unknown("model, run, suite, judge or column in --name:", old, known)

    def check_format(self, format: str) -> None:
        """Raise `InputError` if columns were chosen and this format has no table to show them in."""
        if self.is_custom and format not in ("table", "latex", "csv", "json"):
            raise InputError(f"--metrics and --by shape table, latex, csv and json. Leave them out for {format}.")

    def renamed(self, run: RunResult) -> RunResult:
        """Return the run with the display name that was given to its folder, or else to its model."""
        keys = [*(old for old in self.names if _is_folder_of(old, run)), run.model, run.folder.name]
        return replace(run, model=next((self.names[key] for key in keys if key in self.names), run.model))

    def _why_unsplittable(self, metric: str) -> str:
        """Return why `by` cannot split this metric, or an empty string if it can."""
        if self.by in EVENT_SPLITS:
            allowed = FACE_METRICS if self.by == "emotion" else ("action", *FACE_METRICS)
            if metric not in (*allowed, EVERY_METRIC):
                return f"it splits single events, so choose from {', '.join(allowed)}"
        if self.by == "belief" and metric != "twin_pairs" and describe(metric).unit == "pairs":
            return "that is a score of both twins together"
        return ""


def listed(given: str | Sequence[str]) -> tuple[str, ...]:
    """Return the names in a list or in text with commas, each once."""
    texts = [given] if isinstance(given, str) else given
    names = [name.strip() for text in texts for name in text.split(",")]
    return tuple(dict.fromkeys(filter(None, names)))


def _is_folder_of(name: str, run: RunResult) -> bool:
    """Return whether `name` is a path of the run's folder."""
    return "\0" not in name and Path(name).resolve() == run.folder.resolve()


def _part_names(runs: Sequence[RunResult]) -> set[str]:
    """Return the name of every part that any split of these runs has."""
    return {part for by in get_args(Split) for run in runs for part in split(run, by)}
