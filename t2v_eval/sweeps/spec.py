"""The schema of a sweep file. docs/sweeps.md describes each key."""

import itertools
import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import Mode, Record
from t2v_eval.engine.seeds import parse_seeds
from t2v_eval.suites.selection import Selection

Executor = Literal["local", "slurm", "ray"]
Entry = TypeVar("Entry")
MAX_GRID_POINTS = 1000


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _name_as_entry(value: Any) -> Any:
    """Let a bare name stand for a model's or judge's entry."""
    return {"name": value} if isinstance(value, str) else value


def _as_seeds(value: Any) -> list[int]:
    return parse_seeds(",".join(map(str, _as_list(value))))


def _sbatch_value(value: Any) -> Any:
    """Check a value for a line of the job's script. A list is joined with commas, as Slurm takes it."""
    if isinstance(value, list) and not any(isinstance(member, list | dict) for member in value):
        value = ",".join(map(str, value))
    if isinstance(value, list | dict):
        raise ValueError("A Slurm option takes one value, or a list of values.")
    if isinstance(value, str) and not value.isprintable():
        raise ValueError(f"A Slurm option must be one line of text, not {value[:60]!r}.")
    return value


def _sbatch_name(name: Any) -> Any:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", str(name)):
        raise ValueError(f"{str(name)[:60]!r} is not the name of an sbatch option, such as account or mail-type.")
    return name


def _check_margin(margin: float | None) -> float | None:
    if margin is not None and not 0 < margin < 1:
        raise ValueError(f"A margin lies between 0 and 1, as scores do. For 5 points write 0.05, not {margin:g}.")
    return margin


def _check_grid_size(models: tuple["ModelEntry", ...]) -> tuple["ModelEntry", ...]:
    points = sum(math.prod(map(len, model.grid.values())) for model in models)
    if points > MAX_GRID_POINTS:
        raise ValueError(f"The models' grids make {points:,} runs, and the limit is {MAX_GRID_POINTS:,}. Give fewer.")
    return models


OneOrMore = Annotated[tuple[Entry, ...], BeforeValidator(_as_list), Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]


class Section(Record):
    """A part of a sweep file, in which unknown keys are refused."""

    model_config = ConfigDict(extra="forbid")


class ModelEntry(Section):
    """A model with its fixed settings (`set`), and those of which every combination is tried (`grid`)."""

    name: str
    label: str | None = None
    checkpoint: str | None = None
    set: dict[str, Any] = {}
    grid: dict[str, OneOrMore[Any]] = {}

    def variants(self) -> list["ModelEntry"]:
        """Return an entry for each combination of the grid's values, with a label that says which."""
        points = (dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values()))
        return [self._variant_at(point) for point in points]

    def _variant_at(self, point: dict[str, Any]) -> "ModelEntry":
        # An unlabelled model names all its settings, so moving one between set and grid keeps its run.
        shown = point if self.label else self.set | point
        label = " ".join([self.label or self.name, *(f"{key}={shown[key]}" for key in sorted(shown))])
        return ModelEntry(name=self.name, label=label, checkpoint=self.checkpoint, set=self.set | point)


class JudgeEntry(Section, JudgeConfig):
    """A judge's configuration, under the keys that a sweep file uses."""

    judge: str = Field(alias="name")
    settings: dict[str, Any] = Field(default={}, alias="set")
    votes: Count | None = None
    checks: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()

    def config(self) -> JudgeConfig:
        return JudgeConfig(**dict(self))


class Resources(Section):
    """How many workers one stage has, and what each of them gets."""

    workers: Count | None = None
    gpus: Annotated[int, Field(ge=0)] | None = None
    cpus: Count | None = None
    memory_gb: Count | None = None
    minutes: Count = 240
    partition: Annotated[str | None, BeforeValidator(_sbatch_value)] = None
    sbatch: dict[Annotated[str, BeforeValidator(_sbatch_name)], Annotated[Any, BeforeValidator(_sbatch_value)]] = {}
    item_minutes: Annotated[float, Field(gt=0)] | None = None


class Sweep(Section, Selection):
    """A whole sweep file."""

    models: Annotated[
        OneOrMore[Annotated[ModelEntry, BeforeValidator(_name_as_entry)]], AfterValidator(_check_grid_size)
    ]
    suites: OneOrMore[str] = ()  # without any: that of its runs, or the default one
    modes: OneOrMore[Mode] = ("told",)
    seeds: Annotated[tuple[int, ...], BeforeValidator(_as_seeds)] = (0,)
    limit: Count | None = None
    events_per_shot: Count | None = None
    seconds: Annotated[float, Field(gt=0)] | None = None
    judges: Annotated[tuple[Annotated[JudgeEntry, BeforeValidator(_name_as_entry)], ...], BeforeValidator(_as_list)] = (
        JudgeEntry(name="auto"),
    )
    stop: Literal["decided"] | None = None
    margin: Annotated[float | None, AfterValidator(_check_margin)] = None
    baseline: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    out: str | None = None
    executor: Executor = "local"
    ray_address: str | None = None
    generate: Resources = Resources()
    score: Resources = Resources()
    max_cost: Annotated[float, Field(ge=0)] | None = None

    @property
    def selection(self) -> Selection:
        return Selection(**{name: getattr(self, name) for name in Selection.model_fields})

    def folder(self, file: Path) -> Path:
        """Return the sweep's output folder: `out`, or else `runs/` and the name of its file."""
        return Path(self.out).expanduser() if self.out else Path("runs", file.stem)
