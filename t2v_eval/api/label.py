"""Let a person label a run's videos in the browser."""

import errno
from collections.abc import Sequence
from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.metrics.power import half_widths
from t2v_eval.metrics.ppi import FEWEST_CLUSTERS
from t2v_eval.reporting.labelling.server import LabelServer
from t2v_eval.reporting.labelling.tasks import Task, preference_tasks
from t2v_eval.runs.labels import add_to_sample
from t2v_eval.runs.opening import open_runs
from t2v_eval.runs.sampling import draw
from t2v_eval.runs.takes import Take, takes_of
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
    if budget is not None and (budget < 1 or pairwise):
        raise InputError(
            "--budget is a number of videos, 1 or more, whose events are marked. It does not go with --pairwise."
        )
    opened = open_runs(runs)
    takes = [] if pairwise else [take for run in opened for take in takes_of(run)]
    drawn = draw(takes, budget) if budget else takes
    tasks = preference_tasks(opened) if pairwise else [Task(take) for take in drawn]
    if not tasks and pairwise:
        raise InputError("--pairwise needs different videos of one story. Give two runs, or a run with several seeds.")
    if not tasks:
        raise InputError(f"{runs[0]} has no video to label. Imported results have none; other videos may have moved.")
    try:
        server = LabelServer(tasks, port, name.strip())
    except OSError as error:
        if error.errno not in {errno.EADDRINUSE, errno.EACCES}:
            raise
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
    if budget:
        for run in opened:
            add_to_sample(run.path, [take for take in drawn if take.run is run])
        log.info("%s", _what_it_buys(drawn, takes, len(opened)))
    return server


def _what_it_buys(drawn: Sequence[Take], takes: Sequence[Take], models: int) -> str:
    labelled, clusters = (len({(id(take.run), take.prompt.cluster) for take in own}) / models for own in (drawn, takes))
    sample = f"Drew {len(drawn):,} of {len(takes):,} videos: about {labelled:.0f} independent stories a model."
    if labelled < FEWEST_CLUSTERS:
        return f"{sample} That is too few to correct a score; 30 stories a model give sound intervals."
    alone, helped = (f"{100 * half:.0f}" for half in half_widths(labelled, clusters))
    return (
        f"{sample} Expect each model's corrected completion to be good to about {helped} points either way with a fair "
        f"judge, and to {alone} with a useless one."
    )
