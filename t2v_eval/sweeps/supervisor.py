"""The supervisor that every executor runs: it starts a worker process per task, and restarts one that dies."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from t2v_eval.engine.shards import without_launcher
from t2v_eval.sweeps.tasks import StageTasks

CANNOT_WORK = 78  # the worker's last line says why, and starting it again would not help
MAX_DEATHS_IN_A_ROW = 10
GRACE_SECONDS = 10
# With -P, a user's script in the current folder, such as statistics.py, does not take the place of a module.
WORKER_COMMAND = (sys.executable, "-P", "-m", "t2v_eval.sweeps.worker")


def heartbeat_path(file: Path, number: int) -> Path:
    """Return the file that a worker touches after each item that it finishes."""
    return file.with_name(f"{file.stem}-{number}.alive")


def receipt_path(file: Path, number: int) -> Path:
    """Return the file that a worker touches when it has finished a task."""
    return file.with_name(f"{file.stem}-{number}.done")


def supervise(file: Path, number: int, total: int) -> list[str]:
    """Work through the tasks in `file` as worker `number` of `total`, and leave no process behind."""
    with closing(Supervisor()) as supervisor:
        return supervisor.work(file, number, total)


class Supervisor:
    """Starts and restarts the processes of one worker. Between rounds, it keeps those that have a model loaded."""

    def __init__(self, environment: Mapping[str, str] = {}, keeps_all_processes: bool = False) -> None:
        """`environment` adds variables. `keeps_all_processes` is for workers without a GPU, which holds one model."""
        self._variables, self._keeps_all_processes = (
            without_launcher(os.environ) | dict(environment),
            keeps_all_processes,
        )
        self._workers: dict[str, _WorkerProcess] = {}

    def work(self, file: Path, number: int, total: int, stop: threading.Event | None = None) -> list[str]:
        """Work through the tasks in `file` as worker `number` of `total`. Returns what went wrong."""
        tasks = StageTasks.model_validate_json(file.read_bytes())
        order = list(range(len(tasks.tasks)))
        if tasks.tasks[0].model:  # judges keep their order, since the first settles the events
            order.sort(key=lambda index: tasks.tasks[index].key not in self._workers)
        problems = [self._run_task(file, tasks, index, number, total, stop or threading.Event()) for index in order]
        heartbeat_path(file, number).unlink(missing_ok=True)
        return [problem for problem in problems if problem]

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def _run_task(
        self, file: Path, tasks: StageTasks, index: int, number: int, total: int, stop: threading.Event
    ) -> str:
        """Run the task at `index` in the process for its model or judge, restarting that process if it dies.

        Returns what went wrong, or an empty text.
        """
        key, heartbeat = tasks.tasks[index].key, heartbeat_path(file, number)
        if key not in self._workers and not (tasks.stay and self._keeps_all_processes):
            self.close()
        deaths = 0
        while not stop.is_set():
            if key not in self._workers:
                self._workers[key] = _WorkerProcess(
                    tasks.cwd, self._variables, file.with_name(f"{file.stem}-{number}.log")
                )
            worker = self._workers[key]
            is_done = worker.run_task(file, index, number, total, stop)
            if is_done and tasks.stay:
                break
            status = self._workers.pop(key).close()
            if is_done:
                break
            deaths = 1 if heartbeat.exists() else deaths + 1
            heartbeat.unlink(missing_ok=True)
            if status == CANNOT_WORK:
                return worker.log.read_text(errors="replace").strip().rpartition("\n")[2] or f"See {worker.log}."
            if deaths == MAX_DEATHS_IN_A_ROW:
                return f"A worker died {deaths} times in a row with nothing finished. See {worker.log}."
        return ""


class _WorkerProcess:
    """A worker process. It takes a task on each line of its input, and ends when that input does."""

    def __init__(self, cwd: Path, variables: Mapping[str, str], log: Path) -> None:
        self.log = log
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                WORKER_COMMAND,
                cwd=cwd,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                process_group=0,
                bufsize=0,
            )

    def run_task(self, file: Path, index: int, number: int, total: int, stop: threading.Event) -> bool:
        """Send the process a task and wait. Returns whether it finished the task, and did not die or get stopped."""
        assert self._process.stdin
        receipt = receipt_path(file, number)
        receipt.unlink(missing_ok=True)
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps([str(file), index, number, total]).encode() + b"\n")
        while self._process.poll() is None and not receipt.exists() and not stop.wait(0.05):
            pass
        is_done = receipt.exists()
        receipt.unlink(missing_ok=True)
        return is_done

    def close(self) -> int:
        """End the process, and return its exit status."""
        assert self._process.stdin
        self._process.stdin.close()
        try:
            return self._process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()
