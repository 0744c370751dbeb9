"""Hands one stage's tasks to an executor, and launches again when workers are lost."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

from t2v_eval.engine.progress import ProgressMeter
from t2v_eval.runs.store import write_record
from t2v_eval.sweeps.local import LocalWorkers
from t2v_eval.sweeps.ray import RayWorkers
from t2v_eval.sweeps.slurm import SlurmWorkers
from t2v_eval.sweeps.spec import Resources, Sweep
from t2v_eval.sweeps.tasks import StageTasks
from t2v_eval.utils import log

MAX_LAUNCHES = 3


class Workers(Protocol):
    """An executor's workers for one command: `LocalWorkers`, `SlurmWorkers` or `RayWorkers`."""

    def check(self) -> None:
        """Raise `InputError` if the executor cannot be used here."""

    def launch(
        self, resources: Resources, file: Path, max_workers: int, tick: Callable[[], None]
    ) -> list[list[str] | None]:
        """Run the tasks in `file` on up to `max_workers` workers, calling `tick` now and then until all have ended.

        Returns each worker's problems, or None for one that was lost.
        """

    def close(self) -> None:
        """End the workers that have stayed for another round."""


def create_workers(sweep: Sweep) -> Workers:
    """Return the workers of the sweep's executor. None is started yet."""
    if sweep.executor == "slurm":
        return SlurmWorkers()
    if sweep.executor == "ray":
        return RayWorkers(sweep)
    return LocalWorkers(sweep)


def dispatch(
    workers: Workers,
    resources: Resources,
    stage: Literal["generate", "score"],
    tasks: StageTasks,
    videos: int,
    count_done: Callable[[], int],
) -> None:
    """Run a stage's tasks on the workers with a progress meter, launching again if any worker is lost.

    `videos` is how many there are to do, and `count_done()` grows by one with each that is done.
    """
    file = tasks.out / "logs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{tasks.attempt[:6]}" / f"{stage}.json"
    write_record(file, tasks)
    log.info("Starting workers to %s %d videos. Logs: %s", stage, videos, file.parent)
    with ProgressMeter(stage.capitalize(), videos) as meter:
        tick = _Ticker(meter, count_done)
        for _ in range(MAX_LAUNCHES):
            outcomes = workers.launch(resources, file, videos, tick)
            for problem in dict.fromkeys(problem for problems in outcomes for problem in problems or ()):
                log.warning("%s", problem)
            if None not in outcomes:
                break
            log.warning("%d of the workers were lost.", outcomes.count(None))
        tick(now=True)


class _Ticker:
    """Advances the progress meter from `count`, calling it rarely enough not to load a shared file system."""

    def __init__(self, meter: ProgressMeter, count: Callable[[], int]) -> None:
        self._meter, self._count = meter, count
        self._last, self._due = count(), 0.0

    def __call__(self, now: bool = False) -> None:
        started = time.monotonic()
        if now or started >= self._due:
            counted = self._count()
            self._meter.advance(counted - self._last)
            self._last, self._due = counted, started + 50 * (time.monotonic() - started)
