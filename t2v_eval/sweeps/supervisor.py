"""The supervisor that every executor runs: it starts a worker process per task, and restarts one that dies."""

import os
import subprocess
import sys
import threading
from collections.abc import Mapping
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


def supervise(
    file: Path, number: int, total: int, environment: Mapping[str, str] = {}, stop: threading.Event | None = None
) -> list[str]:
    """Work through the tasks in `file` as worker `number` of `total`. Returns what went wrong."""
    tasks = StageTasks.model_validate_json(file.read_bytes())
    log, heartbeat = file.with_name(f"{file.stem}-{number}.log"), heartbeat_of(file, number)
    variables = without_launcher(os.environ) | dict(environment)
    stop = stop or threading.Event()
    problems = []
    for index in range(len(tasks.tasks)):
        command = [*WORKER, str(file), str(index), str(number), str(total)]
        deaths = 0
        while not stop.is_set() and (status := _run(command, tasks.cwd, variables, log, stop)) != 0:
            deaths = 1 if heartbeat.exists() else deaths + 1
            heartbeat.unlink(missing_ok=True)
            if status == CANNOT_WORK:
                problems.append(log.read_text(errors="replace").strip().rpartition("\n")[2] or f"See {log}.")
                break
            if deaths == DEATHS_IN_A_ROW:
                problems.append(f"A worker died {deaths} times in a row with nothing finished. See {log}.")
                break
    heartbeat.unlink(missing_ok=True)
    return problems


def _run(command: list[str], cwd: Path, variables: Mapping[str, str], log: Path, stop: threading.Event) -> int:
    with log.open("ab") as output:
        worker = subprocess.Popen(
            command, cwd=cwd, env=variables, stdin=subprocess.PIPE, stdout=output, stderr=output, process_group=0
        )
    assert worker.stdin
    try:
        while worker.poll() is None and not stop.wait(0.1):
            pass
    finally:
        worker.stdin.close()
        try:
            worker.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            worker.kill()
    return worker.wait()
