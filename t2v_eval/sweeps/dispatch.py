"""Hands one stage's tasks to an executor, and launches again when workers are lost."""

import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Literal, Protocol, cast

from t2v_eval.engine.progress import ProgressMeter
from t2v_eval.runs.store import write_record
from t2v_eval.sweeps.spec import Resources, Sweep
from t2v_eval.sweeps.tasks import StageTasks
from t2v_eval.utils import log

LAUNCHES = 3


class Workers(Protocol):
    """One command's workers. local.py, slurm.py and ray.py each have a class of this name."""

    def check(self) -> None: ...

    def launch(self, resources: Resources, file: Path, most: int, tick: Callable[[], None]) -> list[list[str] | None]:
        """Run up to `most` supervisors on the tasks in `file`. For each: its problems, or None if it was lost."""

    def close(self) -> None:
        """End the workers that have stayed for another round."""


def workers_of(sweep: Sweep) -> Workers:
    return cast("Workers", import_module(f"t2v_eval.sweeps.{sweep.executor}").Workers(sweep))


def dispatch(
    workers: Workers,
    resources: Resources,
    stage: Literal["generate", "score"],
    tasks: StageTasks,
    videos: int,
    count: Callable[[], int],
) -> None:
    """Run a stage's tasks. `videos` is the total, and `count` grows by one with each done."""
    file = tasks.out / "logs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{tasks.attempt[:6]}" / f"{stage}.json"
    write_record(file, tasks)
    log.info("Starting workers to %s %d videos. Logs: %s", stage, videos, file.parent)
    with ProgressMeter(stage.capitalize(), videos) as meter:
        tick = _Ticker(meter, count)
        for _ in range(LAUNCHES):
            endings = workers.launch(resources, file, videos, tick)
            for problem in dict.fromkeys(problem for ending in endings for problem in ending or ()):
                log.warning("%s", problem)
            if None not in endings:
                break
            log.warning("%d of the workers were lost.", endings.count(None))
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
