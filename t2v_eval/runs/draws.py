"""Random draws of a run's videos. Only labels on such a draw can correct a score."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from t2v_eval.core import Prompt, Record, digest
from t2v_eval.runs.folder import Run, selected_views
from t2v_eval.runs.labels import EARLIER_DRAW, page_labels, video_key
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.runs.video_files import VideoFile
from t2v_eval.suites.selection import Selection

VideoId = tuple[str, int]  # a story's id, and a seed


class Draw(Record):
    """A random sample of a run's videos, for people to label."""

    videos: tuple[VideoId, ...] = ()  # in the order in which the page shows them
    stories: tuple[str, ...] | None = None  # that it was drawn from; None if that is not recorded


def record_draw(folder: Path, drawn: Draw) -> str:
    """Store the draw, and return its name."""
    name = digest(drawn)
    write_record(_draw_file(folder, name), drawn)
    return name


def record_sample(runs: Sequence[Run], selection: Selection) -> None:
    """Store the draw that `--sample` makes from these runs, since a judge that scores it may stand in for people."""
    unsampled = selected_views(runs, selection.model_copy(update={"sample": None}))
    for sample, among in zip(selected_views(runs, selection), unsampled, strict=True):
        videos = tuple((item.prompt.id, item.seed) for item in sample.items)
        record_draw(sample.path, Draw(videos=videos, stories=tuple(prompt.id for prompt in among.prompts)))


def read_draws(folder: Path) -> dict[str, Draw]:
    """Return the run's draws by name. `EARLIER_DRAW` is always among them, and may be empty."""
    draws = {EARLIER_DRAW: read_record(folder / "labels" / "sample.json", Draw) or Draw()}
    for file in sorted(folder.glob("labels/draws/[!.]*.json")):
        if drawn := read_record(file, Draw):
            draws[file.stem] = drawn
    return draws


def pin_earlier_draw(folder: Path) -> None:
    """Record the run's present stories as the pool behind labels that name no draw. Call it before the run grows."""
    file = _draw_file(folder, EARLIER_DRAW)
    if not file.exists() and any(label.draw == EARLIER_DRAW for label in page_labels(folder)):
        stories = tuple(prompt.id for prompt in Run.open(folder).prompts)
        write_record(file, Draw(videos=read_draws(folder)[EARLIER_DRAW].videos, stories=stories))


def blind_name(prompt: Prompt, seed: int, sha256: str) -> str:
    """Return a video's name for a labelling sheet. It hides the model, and never looks like a number."""
    return f"video-{digest(video_key(prompt, seed, sha256))[:12]}"


def _draw_file(folder: Path, name: str) -> Path:
    return folder / "labels" / "draws" / f"{name}.json"


def draw(videos: Sequence[VideoFile], budget: int) -> list[VideoFile]:
    """Pick `budget` videos at random, but repeatably. A larger budget keeps those of a smaller one.

    Stories come in random order, each with its twin and with every model's video, so that differences are paired.
    No story gets a second seed before all have one. Models and verdicts play no part.
    """
    groups: dict[str, list[VideoFile]] = defaultdict(list)
    for video in videos:
        groups[video.prompt.twin.pair if video.prompt.twin else video.prompt.id].append(video)
    ranked = []
    for name, group in groups.items():
        seeds = sorted({video.seed for video in group}, key=lambda seed: digest(name, seed))
        for video in group:
            rank = seeds.index(video.seed), digest("label", name), digest(video.sha256, name)
            ranked.append((rank, video))
    ranked.sort(key=lambda pair: pair[0])
    return [video for _, video in ranked[:budget]]
