"""Workers on this machine, one per visible GPU."""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from t2v_eval.engine.shards import visible_gpus
from t2v_eval.errors import InputError
from t2v_eval.hardware import host
from t2v_eval.sweeps.spec import Resources, Sweep
from t2v_eval.sweeps.supervisor import Supervisor


class LocalWorkers:
    """Runs each worker as a process on this machine, supervised by a thread."""

    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._supervisors: dict[tuple[str, int], Supervisor] = {}  # by stage and number
        self._stage_on_gpus: str | None = None  # the stage whose workers hold the GPUs

    def check(self) -> None:
        """Raise `InputError` if a worker would need more GPUs than this machine shows."""
        for resources in (self._sweep.generate, self._sweep.score):
            visible = len(visible_gpus())
            if (resources.gpus or 0) > visible:
                raise InputError(
                    f"The sweep asks for gpus: {resources.gpus}, and this machine shows {visible}. Lower it."
                )

    def launch(
        self, resources: Resources, file: Path, max_workers: int, tick: Callable[[], None]
    ) -> list[list[str] | None]:
        """Share the GPUs and cores among the workers, run the tasks in `file`, and return each worker's problems.

        Another stage's workers are ended first if they hold GPUs that this stage may need.
        """
        gpus, stage = visible_gpus(), file.stem
        gpus_each = min(1, len(gpus)) if resources.gpus is None else resources.gpus
        total = min(max_workers, resources.workers or (len(gpus) // gpus_each if gpus_each else 1))
        # Apple's GPU is not listed.
        may_use_gpu = bool(gpus_each) or (resources.gpus is None and sys.platform == "darwin")
        if may_use_gpu:
            if self._stage_on_gpus not in (None, stage):
                self.close()
            self._stage_on_gpus = stage
        threads = resources.cpus or os.environ.get("OMP_NUM_THREADS") or max(1, host.cores() // total)
        for number in range(total):
            variables = {"OMP_NUM_THREADS": str(threads)}
            if gpus or resources.gpus == 0:  # a GPU that could not be listed may still work
                assigned = (gpus[(number * gpus_each + offset) % len(gpus)] for offset in range(gpus_each))
                variables["CUDA_VISIBLE_DEVICES"] = ",".join(assigned)
            self._supervisors.setdefault((stage, number), Supervisor(variables, keeps_all_processes=not may_use_gpu))
        stop = threading.Event()
        with ThreadPoolExecutor(total) as pool:
            try:
                futures = [pool.submit(self._supervisors[stage, n].work, file, n, total, stop) for n in range(total)]
                while wait(futures, timeout=1).not_done:
                    tick()
            finally:
                stop.set()
        return [future.result() for future in futures]

    def close(self) -> None:
        while self._supervisors:
            self._supervisors.popitem()[1].close()
