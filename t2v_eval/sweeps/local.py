"""Workers on this machine, one per visible GPU."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from t2v_eval.engine.shards import visible_gpus
from t2v_eval.errors import InputError
from t2v_eval.sweeps.spec import Resources, Sweep
from t2v_eval.sweeps.supervisor import supervise
from t2v_eval.utils import hardware


def check(sweep: Sweep) -> None:
    for resources in (sweep.generate, sweep.score):
        if (resources.gpus or 0) > (visible := len(visible_gpus())):
            raise InputError(f"The sweep asks for gpus: {resources.gpus}, and this machine shows {visible}. Lower it.")


def launch(
    sweep: Sweep, resources: Resources, file: Path, most: int, tick: Callable[[], None]
) -> list[list[str] | None]:
    gpus = visible_gpus()
    each = min(1, len(gpus)) if resources.gpus is None else resources.gpus
    total = min(most, resources.workers or (len(gpus) // each if each else 1))
    threads = resources.cpus or os.environ.get("OMP_NUM_THREADS") or max(1, hardware.cores() // total)

    def environment(number: int) -> dict[str, str]:
        own = (gpus[(number * each + offset) % len(gpus)] for offset in range(each))
        variables = {"OMP_NUM_THREADS": str(threads)}
        if gpus or resources.gpus == 0:  # a GPU that could not be listed may still work
            variables["CUDA_VISIBLE_DEVICES"] = ",".join(own)
        return variables

    stop = threading.Event()
    with ThreadPoolExecutor(total) as pool:
        try:
            workers = [pool.submit(supervise, file, n, total, environment(n), stop) for n in range(total)]
            while wait(workers, timeout=1).not_done:
                tick()
        finally:
            stop.set()
    return [worker.result() for worker in workers]
