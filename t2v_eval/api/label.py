"""Let a person label a run's videos in the browser."""

import errno
from collections.abc import Sequence
from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.metrics.power import half_widths
from t2v_eval.metrics.ppi import FEWEST_CLUSTERS
from t2v_eval.reporting.labelling.server import LabelServer
from t2v_eval.reporting.labelling.sheet import check_sheet, write_sheet
from t2v_eval.reporting.labelling.tasks import EventTask, Task, pair_tasks, task_key
from t2v_eval.runs.draws import Draw, draw, record_draw
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import people_labels
from t2v_eval.runs.labels import LabelBook
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.video_files import VideoFile, video_files_of
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments

USUAL_PORT = 8642  # fixed, so that an open page goes on working after a restart


@checks_arguments
def label(
    *runs: str | Path, name: str = "", pairwise: bool = False, port: int = USUAL_PORT, budget: int | None = None
) -> LabelServer:
    """Return a labelling server that listens on loopback at its `url`. Call its `serve_forever()` in a `with` block.

    The person marks each video's events; with `pairwise`, they pick the better of two. Port 0 takes any free one.
    `budget` draws that many videos at random across the runs, which is what corrected scores need.
    """
    if not 0 <= port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    if len(name) > 80:
        raise InputError("--name must have at most 80 characters.")
    if budget is not None and pairwise:
        raise InputError("--budget is a number of videos whose events are marked. It does not go with --pairwise.")
    opened = open_runs(runs)
    tasks = pair_tasks(opened) if pairwise else _event_tasks(opened, budget)
    if not tasks:
        raise InputError("--pairwise needs different videos of one story. Give two runs, or a run with several seeds.")
    try:
        return LabelServer(tasks, port, name.strip())
    except OSError as error:
        if error.errno not in {errno.EADDRINUSE, errno.EACCES}:
            raise
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None


@checks_arguments
def label_sheet(*runs: str | Path, path: str | Path, budget: int | None = None, name: str = "") -> Path:
    """Draw videos as `label` does, and write their questions to a CSV file, with the videos in a folder beside it.

    Once it is filled in, give it to `audit` as `labels`.
    """
    check_sheet(sheet := Path(path))
    drawn, _ = _draw_videos(open_runs(runs), budget)
    write_sheet(drawn, sheet, name.strip())
    return sheet


def _event_tasks(runs: Sequence[Run], budget: int | None) -> list[Task]:
    """Draw videos from the runs, and return a task of marking the events of each."""
    drawn, draws = _draw_videos(runs, budget)
    books = {run.path: LabelBook(run.path, people_labels(run.path), draws[run.path]) for run in runs}
    return [EventTask(video, books[video.run.path]) for video in drawn if video.run]


def _draw_videos(runs: Sequence[Run], budget: int | None) -> tuple[list[VideoFile], dict[Path, str]]:
    """Draw `budget` videos at random, or all, and record the draw in each run.

    Return the videos in their random order, and the name of each run's record by its folder.
    """
    if budget is not None and budget < 1:
        raise InputError("--budget is a number of videos, 1 or more.")
    available = [video for run in runs for video in video_files_of(run)]
    if not available:
        raise InputError(f"{runs[0].path} has no video to label. Imported results have none; others may have moved.")
    drawn = sorted(draw(available, budget or len(available)), key=task_key)
    names = {}
    for run in runs:
        videos = tuple((video.prompt.id, video.seed) for video in drawn if video.run is run)
        stories = tuple(dict.fromkeys(video.prompt.id for video in available if video.run is run))
        names[run.path] = record_draw(run.path, Draw(videos=videos, stories=stories))
    if budget:
        log.info("%s", _describe_precision(drawn, available, len(runs)))
    return drawn, names


def _describe_precision(drawn: Sequence[VideoFile], available: Sequence[VideoFile], models: int) -> str:
    """Return sentences on the size of the draw, and on how precise a score corrected by its labels will be."""

    def clusters_per_model(videos: Sequence[VideoFile]) -> float:
        return len({(id(video.run), video.prompt.cluster) for video in videos}) / models

    labelled, clusters = clusters_per_model(drawn), clusters_per_model(available)
    sample = f"Drew {len(drawn):,} of {len(available):,} videos: about {labelled:.0f} independent stories a model."
    if labelled < FEWEST_CLUSTERS:
        return f"{sample} That is too few to correct a score; 30 stories a model give sound intervals."
    labels_only, with_judge = (f"{100 * half:.0f}" for half in half_widths(labelled, clusters))
    return (
        f"{sample} Expect each model's corrected completion to be good to about {with_judge} points either way "
        f"with a fair judge, and to {labels_only} with a useless one."
    )
