"""Workers as a Slurm job array, through submitit."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError, require_extra
from t2v_eval.sweeps.spec import Resources
from t2v_eval.sweeps.supervisor import supervise
from t2v_eval.utils import log

MAX_REQUEUES_ON_TIMEOUT = 1000
SLOWEST_POLL_SECONDS = 30


class _RequeuingJob:
    """A submitit job that requeues itself unchanged on pre-emption or at the time limit, since the run is the state."""

    def __call__(self, file: Path, number: int, total: int) -> list[str]:
        return supervise(file, number, total)

    def checkpoint(self, *arguments: Any) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, *arguments)


class SlurmWorkers:
    """A job array for each stage. No job stays between rounds, where it would be charged for idle GPUs."""

    def check(self) -> None:
        require_extra("slurm", "--executor slurm", "submitit")
        if not shutil.which("sbatch"):
            raise InputError(
                "--executor slurm needs sbatch on the PATH. Run this on a login node, or use --executor local."
            )

    def launch(
        self, resources: Resources, file: Path, max_workers: int, tick: Callable[[], None]
    ) -> list[list[str] | None]:
        """Submit a job array for the tasks in `file` and wait for it. Returns each job's problems, None if lost.

        The array is cancelled if the wait is interrupted.
        """
        import submitit
        from submitit.core.utils import FailedJobError

        total = min(max_workers, resources.workers or 1)
        python = shlex.join([sys.executable, "-P"])  # as for the workers
        executor = submitit.SlurmExecutor(file.parent / "slurm", max_num_timeout=MAX_REQUEUES_ON_TIMEOUT, python=python)
        executor.update_parameters(**_parameters(resources, total))
        try:
            # Started from inside a job, the array must not inherit that job's variables, only the user's own.
            user_variables = {
                name: value for name, value in os.environ.items() if name.startswith(("SLURM_CONF", "SBATCH_"))
            }
            with submitit.helpers.clean_env():
                os.environ.update(user_variables)
                jobs = executor.map_array(_RequeuingJob(), [file] * total, range(total), [total] * total)
        except FailedJobError as error:
            raise InputError(f"Slurm refused the job: {error} Check the sweep's partition, gpus and minutes.") from None
        array = jobs[0].job_id.partition("_")[0]
        log.info("Submitted Slurm job %s with %d workers.", array, total)
        started = time.monotonic()
        try:
            while _is_queued(array):
                tick()
                time.sleep(min(SLOWEST_POLL_SECONDS, 1 + (time.monotonic() - started) / 30))
        except BaseException:
            subprocess.run(["scancel", array], check=False)
            raise
        return [_outcome_of(job) for job in jobs]

    def close(self) -> None:
        pass


def _parameters(resources: Resources, total: int) -> dict[str, Any]:
    """Translate a stage's resources into submitit's parameters. GPUs and memory named under `sbatch` take priority."""
    gpus = 1 if resources.gpus is None else resources.gpus
    options = _sbatch_options(resources.sbatch)
    names_gpus = any(name.startswith(("gres", "gpus", "tres-per")) and name != "gres-flags" for name in options)
    names_memory = bool(options.keys() & {"mem", "mem-per-cpu", "mem-per-gpu"})
    parameters = {
        "job_name": "t2v-eval",
        "time": resources.minutes,
        "partition": resources.partition,
        "gres": f"gpu:{gpus}" if gpus and not names_gpus else None,
        "cpus_per_task": resources.cpus,
        "mem": f"{resources.memory_gb}G" if resources.memory_gb and not names_memory else None,
        "array_parallelism": total,
        "signal_delay_s": min(90, resources.minutes * 10),
        "additional_parameters": options,
    }
    return {name: value for name, value in parameters.items() if value is not None}


def _sbatch_options(given: dict[str, Any]) -> dict[str, Any]:
    """Normalise the user's sbatch options, and add `requeue` unless they turn it off.

    A flag takes no value: true gives it, and false leaves it out or, for requeue, gives its opposite.
    """
    options = {name.lstrip("-").replace("_", "-"): value for name, value in given.items()}
    requeue = options.pop("requeue", True) is not False and not options.pop("no-requeue", False)
    options = {"requeue" if requeue else "no-requeue": True} | options
    return {name: True if value is None else value for name, value in options.items() if value is not False}


def _is_queued(array: str) -> bool:
    """Whether squeue still lists the job array. sacct, which submitit asks, fails on clusters without accounting."""
    reply = subprocess.run(["squeue", "--noheader", "--jobs", array], capture_output=True, text=True, check=False)
    return bool(reply.stdout.strip()) if reply.returncode == 0 else "Invalid job id" not in reply.stderr


def _outcome_of(job: Any) -> list[str] | None:
    """Return the job's problems, or None if it did not finish: cancelled, out of memory, or on a node that failed."""
    from submitit.core.utils import pickle_load

    if not job.paths.result_pickle.exists():
        return None
    outcome, value = pickle_load(job.paths.result_pickle)
    return list(value) if outcome == "success" else None
