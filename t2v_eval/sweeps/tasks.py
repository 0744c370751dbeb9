"""What passes between a sweep and its workers, as files in the sweep's folder."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PlainSerializer, PlainValidator

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.core import Record, digest
from t2v_eval.runs.folder import editing
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.sweeps.spec import ModelEntry
from t2v_eval.utils.files import path_as_text, path_from_text

INDEX = "sweep.json"

# A path that can be stored as JSON even if it is not UTF-8.
AnyPath = Annotated[Path, PlainValidator(lambda path: Path(path_from_text(str(path)))), PlainSerializer(path_as_text)]


class WorkerTask(Record):
    """One model or judge, loaded once, and the runs that it serves."""

    runs: tuple[AnyPath, ...]
    other_runs: tuple[AnyPath, ...] = ()  # that have stories in prose, whose events must be the same in all
    stories: tuple[tuple[str, ...], ...] = ()  # the ids to make videos of, in each run
    model: ModelEntry | None = None
    config: JudgeConfig | None = None

    @property
    def key(self) -> str:
        """Tasks with one key load the same weights."""
        return digest(self.model, self.config)


class StageTasks(Record):
    """One stage of one sweep command."""

    out: AnyPath
    cwd: AnyPath
    attempt: str
    tasks: tuple[WorkerTask, ...]
    seeds: tuple[int, ...]
    item_seconds: float | None = None
    stay: bool = False  # whether workers keep their weights loaded for another round


class SweepIndex(Record):
    """The runs and judges of the sweep as last started, for `status`."""

    runs: tuple[str, ...]
    judges: int


class _Pinned(Record):
    judge: str = Field(pattern="^hf:")  # the folder may be someone else's, and any other name could be code to import


def pinned(config: JudgeConfig, out: Path) -> JudgeConfig:
    """Return the config with `auto` replaced by the judge that the sweep's first worker chose, if one has."""
    choice = read_record(out / "auto-judge.json", _Pinned) if config.judge == "auto" else None
    return config.model_copy(update={"judge": choice.judge}) if choice else config


def pin(judge: str, out: Path) -> None:
    """Record the judge that `auto` stands for in this sweep, unless another worker already has."""
    with editing(out):
        if read_record(out / "auto-judge.json", _Pinned) is None:
            write_record(out / "auto-judge.json", _Pinned(judge=judge))
