"""The process of one model or judge. In each task it does its own share, and then what others have not reached."""

import json
import logging
import os
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path
from queue import SimpleQueue

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.engine.jobs import GenerateJob, ScoreJob, ScorerPool, extract_prose_events
from t2v_eval.engine.shards import Shard
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError, Stopped
from t2v_eval.generators.base import Generator, GeneratorOptions
from t2v_eval.generators.catalog import create_generator
from t2v_eval.runs.folder import Run
from t2v_eval.sweeps.spec import ModelEntry
from t2v_eval.sweeps.supervisor import CANNOT_WORK, heartbeat_path, receipt_path
from t2v_eval.sweeps.tasks import StageTasks, WorkerTask, pin, pinned
from t2v_eval.utils.budget import Budget


def options_of(model: ModelEntry, budget: Budget, resend: bool = False) -> GeneratorOptions:
    """Return the options with which to build a sweep's model."""
    return GeneratorOptions(
        Path(model.checkpoint).expanduser() if model.checkpoint else None, model.set, budget, resend
    )


class _TaskRunner:
    """Runs tasks with the one model or judge of this process, which stays loaded from task to task."""

    def __init__(self) -> None:
        self._generator: Generator | None = None
        self._scorers: ScorerPool | None = None
        self._is_checked = False

    def run(self, task: WorkerTask, tasks: StageTasks, shard: Shard, options: WorkerOptions) -> None:
        """Make or judge the pending videos of the task's runs, starting with this worker's shard."""
        if task.model:
            self._generate(task.model, task, tasks, shard, options)
        if task.config:
            self._score(task.config, task, tasks, shard, options)

    def _generate(
        self, model: ModelEntry, task: WorkerTask, tasks: StageTasks, shard: Shard, options: WorkerOptions
    ) -> None:
        self._generator = self._generator or create_generator(model.name, options_of(model, Budget()))
        for path, stories in zip(task.runs, task.stories, strict=True):
            suite = Run.open(path).stored_suite()
            job = GenerateJob(path, self._generator, suite, tasks.seeds, None, shard.first).only(stories)
            if job.pending and not self._is_checked:
                self._generator.check()
                self._is_checked = True
            job.do(options)

    def _score(
        self, config: JudgeConfig, task: WorkerTask, tasks: StageTasks, shard: Shard, options: WorkerOptions
    ) -> None:
        """Judge the task's runs. The first worker to get here chooses the `auto` judge for all the others."""
        if pinned(config, tasks.out).judge == "auto":
            pin(ScorerPool(config, Budget()).of(task.runs[0]).judge.name, tasks.out)
        self._scorers = scorers = self._scorers or ScorerPool(pinned(config, tasks.out), Budget())
        runs = [Run.open(path) for path in task.runs]
        extract_prose_events([*runs, *map(Run.open, task.other_runs)], scorers)
        for run in runs:
            job = ScoreJob(run, scorers.of(run.path), share=shard.first)
            if job.pending:
                job.scorer.judge.check()
            job.do(options)

    def close(self) -> None:
        if self._generator:
            self._generator.close()
        if self._scorers:
            self._scorers.close()


def _listen(requests: "SimpleQueue[bytes]", is_busy: threading.Event) -> None:
    """Pass on the supervisor's requests. When it closes the pipe, or dies, this process ends too."""
    with os.fdopen(os.dup(0), "rb", buffering=0) as pipe:
        for line in pipe:
            is_busy.set()
            requests.put(line)
    requests.put(b"")
    if is_busy.is_set():
        os.kill(os.getpid(), signal.SIGTERM)


def main() -> int:
    """Run each task that the supervisor sends on standard input until it closes, and return the exit status."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("t2v_eval").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    requests, is_busy = SimpleQueue[bytes](), threading.Event()
    threading.Thread(target=_listen, args=(requests, is_busy), daemon=True).start()
    try:
        with closing(_TaskRunner()) as runner:
            while line := requests.get():
                name, index, number, total = json.loads(line)
                file = Path(name)
                tasks = StageTasks.model_validate_json(file.read_bytes())
                # One worker sees the stage through, so that the others free their GPUs once nothing is unclaimed.
                is_first, heartbeat = number == 0, heartbeat_path(file, number)
                options = WorkerOptions(tasks.attempt, is_first, tasks.item_seconds, heartbeat.touch)
                runner.run(tasks.tasks[index], tasks, Shard(number, total), options)
                is_busy.clear()
                receipt_path(file, number).touch()
    except (InputError, Stopped, OSError) as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        return CANNOT_WORK
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
