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
    """A server that listens on loopback at its `url`. Call `serve_forever()` on it, inside a `with` block.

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
    drawn, _ = _draw(open_runs(runs), budget)
    write_sheet(drawn, sheet, name.strip())
    return sheet


def _event_tasks(runs: Sequence[Run], budget: int | None) -> list[Task]:
    drawn, draws = _draw(runs, budget)
    books = {run.path: LabelBook(run.path, people_labels(run.path), draws[run.path]) for run in runs}
    return [EventTask(take, books[take.run.path]) for take in drawn if take.run]


def _draw(runs: Sequence[Run], budget: int | None) -> tuple[list[VideoFile], dict[Path, str]]:
    """The videos to label, in their random order, and the name under which each run has recorded its part of them."""
    if budget is not None and budget < 1:
        raise InputError("--budget is a number of videos, 1 or more.")
    takes = [take for run in runs for take in video_files_of(run)]
    if not takes:
        raise InputError(f"{runs[0].path} has no video to label. Imported results have none; others may have moved.")
    drawn = sorted(draw(takes, budget or len(takes)), key=task_key)
    names = {}
    for run in runs:
        videos = tuple((take.prompt.id, take.seed) for take in drawn if take.run is run)
        stories = tuple(dict.fromkeys(take.prompt.id for take in takes if take.run is run))
        names[run.path] = record_draw(run.path, Draw(videos=videos, stories=stories))
    if budget:
        log.info("%s", _what_it_buys(drawn, takes, len(runs)))
    return drawn, names


def _what_it_buys(drawn: Sequence[VideoFile], takes: Sequence[VideoFile], models: int) -> str:
    labelled, clusters = (len({(id(take.run), take.prompt.cluster) for take in own}) / models for own in (drawn, takes))
    sample = f"Drew {len(drawn):,} of {len(takes):,} videos: about {labelled:.0f} independent stories a model."
    if labelled < FEWEST_CLUSTERS:
        return f"{sample} That is too few to correct a score; 30 stories a model give sound intervals."
    alone, helped = (f"{100 * half:.0f}" for half in half_widths(labelled, clusters))
    return (
        f"{sample} Expect each model's corrected completion to be good to about {helped} points either way with a fair "
        f"judge, and to {alone} with a useless one."
    )
