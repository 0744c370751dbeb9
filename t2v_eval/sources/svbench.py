"""SVBench's prompts. Each stops before its outcome, which becomes the withheld event."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter, ValidationError

from t2v_eval.core import Event, Prompt, Record, Source, digest
from t2v_eval.english.events import events_of
from t2v_eval.english.tense import in_present
from t2v_eval.errors import InputError
from t2v_eval.sources.files import fetch, read_json, shape_error

_URL = "https://raw.githubusercontent.com/Gloria2tt/SVBench-Evaluation/b3edce1bc97e45a056442a88e1e69470d40619de/data"
_FILES = {
    "bench_for_short.json": "938a0f059bbc8e103f9a7279dbfe037931de87596f1807fb923ac37e1a4078e0",
    "bench_for_long.json": "ee2a84fec7a53584537fc155c2458f5cd6c7ad89181a24082387c96502a8cf85",
}

_DIFFICULTIES = 3  # each scene comes in so many versions, one after another

_Text = Annotated[str, StringConstraints(pattern=r"\S")]


class _SvbenchRecord(Record):
    prompt: _Text
    difficulty: _Text
    ground_truth: _Text


class _Experiment(Record):
    experiment_id: _Text
    dimension: _Text
    prompts: list[_SvbenchRecord]


def read(path: Path | None = None) -> Iterator[Prompt]:
    """Yield the prompts in one of its two files, or in a folder or clone that holds them."""
    for file in _files(path):
        try:
            experiments = TypeAdapter(list[_Experiment]).validate_python(read_json(file))
        except ValidationError as error:
            raise shape_error(file, error, f"Give SVBench's {' or '.join(_FILES)}.") from None
        length = re.findall("short|long", file.stem)
        for experiment in experiments:
            yield from _prompts(experiment, length)


def _files(path: Path | None) -> list[Path]:
    """Return SVBench's files at `path`, or download them if it is None."""
    if path is None:
        return [fetch(f"{_URL}/{name}", sha256) for name, sha256 in _FILES.items()]
    if not path.is_dir():
        return [path]
    folder = path / "data" if (path / "data").is_dir() else path
    if files := [folder / name for name in _FILES if (folder / name).is_file()]:
        return files
    raise InputError(f"{path} holds neither {' nor '.join(_FILES)}. Give SVBench's data folder, or one of those files.")


def _prompts(experiment: _Experiment, length_tags: list[str]) -> Iterator[Prompt]:
    """Yield an experiment's prompts, each with the events of its set-up, and its outcome as a withheld event."""
    for number, entry in enumerate(experiment.prompts, start=1):
        name = f"{experiment.experiment_id}-{number}-{entry.difficulty}"  # as its example videos are called
        outcome = Event(text=in_present(entry.ground_truth), withheld=True)
        yield Prompt(
            id=name,
            text=entry.prompt,
            events=(*events_of(entry.prompt), outcome),
            source=Source(name="svbench", id=name),
            mode="implied",
            tags=(experiment.experiment_id, experiment.dimension.replace(" ", "_"), entry.difficulty, *length_tags),
            group=f"{experiment.experiment_id}-scene{(number - 1) // _DIFFICULTIES + 1}",
            prose=digest(entry.prompt, entry.ground_truth),
        )
