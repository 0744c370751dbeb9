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
DEATHS_IN_A_ROW = 10
GRACE_SECONDS = 10
# With -P, a user's script in the current folder, such as statistics.py, does not take the place of a module.
WORKER = (sys.executable, "-P", "-m", "t2v_eval.sweeps.worker")


def heartbeat_of(file: Path, number: int) -> Path:
    """The path of a worker's heartbeat file, which it touches after each item that it finishes."""
    return file.with_name(f"{file.stem}-{number}.alive")


def receipt_of(file: Path, number: int) -> Path:
    """The file that a worker touches when it has finished a task."""
    return file.with_name(f"{file.stem}-{number}.done")


def supervise(file: Path, number: int, total: int) -> list[str]:
    """Work through the tasks in `file` as worker `number` of `total`, and leave no process behind."""
    with closing(Supervisor()) as supervisor:
        return supervisor.work(file, number, total)


class Supervisor:
    """One worker's place. Between the rounds of a sweep, it keeps the process that has a model loaded."""

    def __init__(self, environment: Mapping[str, str] = {}, keeps_all: bool = False) -> None:
        """A GPU holds one model at a time. Without one, a supervisor `keeps_all` its processes."""
        self._variables, self._keeps_all = without_launcher(os.environ) | dict(environment), keeps_all
        self._workers: dict[str, _Worker] = {}

    def work(self, file: Path, number: int, total: int, stop: threading.Event | None = None) -> list[str]:
        """Work through the tasks in `file` as worker `number` of `total`. Returns what went wrong."""
        tasks = StageTasks.model_validate_json(file.read_bytes())
        order = list(range(len(tasks.tasks)))
        if tasks.tasks[0].model:  # judges keep their order, since the first settles the events
            order.sort(key=lambda index: tasks.tasks[index].key not in self._workers)
        problems = [self._do(file, tasks, index, number, total, stop or threading.Event()) for index in order]
        heartbeat_of(file, number).unlink(missing_ok=True)
        return [problem for problem in problems if problem]

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def _do(self, file: Path, tasks: StageTasks, index: int, number: int, total: int, stop: threading.Event) -> str:
        key, heartbeat = tasks.tasks[index].key, heartbeat_of(file, number)
        if key not in self._workers and not (tasks.stay and self._keeps_all):
            self.close()
        deaths = 0
        while not stop.is_set():
            if key not in self._workers:
                self._workers[key] = _Worker(tasks.cwd, self._variables, file.with_name(f"{file.stem}-{number}.log"))
            worker = self._workers[key]
            is_done = worker.do(file, index, number, total, stop)
            if is_done and tasks.stay:
                break
            status = self._workers.pop(key).close()
            if is_done:
                break
            deaths = 1 if heartbeat.exists() else deaths + 1
            heartbeat.unlink(missing_ok=True)
            if status == CANNOT_WORK:
                return worker.log.read_text(errors="replace").strip().rpartition("\n")[2] or f"See {worker.log}."
            if deaths == DEATHS_IN_A_ROW:
                return f"A worker died {deaths} times in a row with nothing finished. See {worker.log}."
        return ""


class _Worker:
    """A worker process. It takes a task on each line of its input, and ends when that input does."""

    def __init__(self, cwd: Path, variables: Mapping[str, str], log: Path) -> None:
        self.log = log
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                WORKER,
                cwd=cwd,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                process_group=0,
                bufsize=0,
            )

    def do(self, file: Path, index: int, number: int, total: int, stop: threading.Event) -> bool:
        """Whether it finished the task, and did not die or get stopped."""
        assert self._process.stdin
        receipt = receipt_of(file, number)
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
