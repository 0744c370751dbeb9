"""Random draws of a run's videos. Only labels on such a draw can correct a score."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from t2v_eval.core import Prompt, Record, digest
from t2v_eval.runs.folder import Run, chosen_parts
from t2v_eval.runs.labels import EARLIER_DRAW, page_labels, video_key
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.runs.video_files import VideoFile
from t2v_eval.suites.selection import Selection

VideoId = tuple[str, int]  # a story's id, and a seed


class Draw(Record):
    videos: tuple[VideoId, ...] = ()  # in the order in which the page shows them
    stories: tuple[str, ...] | None = None  # that it was drawn from; None if that is not recorded


def record_draw(folder: Path, drawn: Draw) -> str:
    """Store the draw, and return its name."""
    name = digest(drawn)
    write_record(_file(folder, name), drawn)
    return name


def record_sample(runs: Sequence[Run], selection: Selection) -> None:
    """Store the draw that `--sample` makes from these runs, since a judge that scores it may stand in for people."""
    unsampled = chosen_parts(runs, selection.model_copy(update={"sample": None}))
    for sample, among in zip(chosen_parts(runs, selection), unsampled, strict=True):
        videos = tuple((item.prompt.id, item.seed) for item in sample.items)
        record_draw(sample.path, Draw(videos=videos, stories=tuple(prompt.id for prompt in among.prompts)))


def read_draws(folder: Path) -> dict[str, Draw]:
    draws = {EARLIER_DRAW: read_record(folder / "labels" / "sample.json", Draw) or Draw()}
    for file in sorted(folder.glob("labels/draws/[!.]*.json")):
        if drawn := read_record(file, Draw):
            draws[file.stem] = drawn
    return draws


def pin_earlier_draw(folder: Path) -> None:
    """Before a run can grow, record its stories as those that labels with no recorded draw were drawn from."""
    if not _file(folder, EARLIER_DRAW).exists() and any(label.draw == EARLIER_DRAW for label in page_labels(folder)):
        stories = tuple(prompt.id for prompt in Run.open(folder).prompts)
        write_record(_file(folder, EARLIER_DRAW), Draw(videos=read_draws(folder)[EARLIER_DRAW].videos, stories=stories))


def blind_name(prompt: Prompt, seed: int, sha256: str) -> str:
    """A video's name on a sheet. It does not give the model away, and no spreadsheet takes it for a number."""
    return f"video-{digest(video_key(prompt, seed, sha256))[:12]}"


def _file(folder: Path, name: str) -> Path:
    return folder / "labels" / "draws" / f"{name}.json"


def draw(takes: Sequence[VideoFile], budget: int) -> list[VideoFile]:
    """`budget` videos, whatever their models and verdicts. A larger budget keeps those of a smaller one.

    Stories come in random order, each with its twin and with every model's video, so that differences are paired.
    No story gets a second seed before all have one.
    """
    units: dict[str, list[VideoFile]] = defaultdict(list)
    for take in takes:
        units[take.prompt.twin.pair if take.prompt.twin else take.prompt.id].append(take)
    ranked = []
    for name, own in units.items():
        seeds = sorted({take.seed for take in own}, key=lambda seed: digest(name, seed))
        ranked += [((seeds.index(one.seed), digest("label", name), digest(one.sha256, name)), one) for one in own]
    return [take for _, take in sorted(ranked, key=lambda pair: pair[0])[:budget]]
