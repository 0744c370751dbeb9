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


class Workers:
    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self._supervisors: dict[tuple[str, int], Supervisor] = {}  # by stage and number
        self._on_gpus: str | None = None  # the stage whose workers hold the GPUs

    def check(self) -> None:
        for resources in (self._sweep.generate, self._sweep.score):
            if (resources.gpus or 0) > (visible := len(visible_gpus())):
                raise InputError(
                    f"The sweep asks for gpus: {resources.gpus}, and this machine shows {visible}. Lower it."
                )

    def launch(self, resources: Resources, file: Path, most: int, tick: Callable[[], None]) -> list[list[str] | None]:
        gpus, stage = visible_gpus(), file.stem
        each = min(1, len(gpus)) if resources.gpus is None else resources.gpus
        total = min(most, resources.workers or (len(gpus) // each if each else 1))
        # Apple's GPU is not listed.
        may_use_gpu = bool(each) or (resources.gpus is None and sys.platform == "darwin")
        if may_use_gpu:
            if self._on_gpus not in (None, stage):
                self.close()
            self._on_gpus = stage
        threads = resources.cpus or os.environ.get("OMP_NUM_THREADS") or max(1, host.cores() // total)
        for number in range(total):
            variables = {"OMP_NUM_THREADS": str(threads)}
            if gpus or resources.gpus == 0:  # a GPU that could not be listed may still work
                own = (gpus[(number * each + offset) % len(gpus)] for offset in range(each))
                variables["CUDA_VISIBLE_DEVICES"] = ",".join(own)
            self._supervisors.setdefault((stage, number), Supervisor(variables, keeps_all=not may_use_gpu))
        stop = threading.Event()
        with ThreadPoolExecutor(total) as pool:
            try:
                work = [pool.submit(self._supervisors[stage, n].work, file, n, total, stop) for n in range(total)]
                while wait(work, timeout=1).not_done:
                    tick()
            finally:
                stop.set()
        return [future.result() for future in work]

    def close(self) -> None:
        while self._supervisors:
            self._supervisors.popitem()[1].close()
