"""The process that carries out one task: its own share first, then whatever others have not reached."""

import logging
import os
import signal
import sys
import threading
from contextlib import closing
from pathlib import Path

from t2v_eval.engine.jobs import GenerateJob, ScoreJob, ScorerPool, read_stories
from t2v_eval.engine.shards import Shard
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.errors import InputError, Stopped
from t2v_eval.generators.base import GeneratorOptions
from t2v_eval.generators.catalog import create_generator
from t2v_eval.runs.folder import Run
from t2v_eval.sweeps.spec import Model
from t2v_eval.sweeps.supervisor import CANNOT_WORK, heartbeat_of
from t2v_eval.sweeps.tasks import StageTasks, WorkerTask, pin, pinned
from t2v_eval.utils.budget import Budget


def options_of(model: Model, budget: Budget, resend: bool = False) -> GeneratorOptions:
    return GeneratorOptions(
        Path(model.checkpoint).expanduser() if model.checkpoint else None, model.set, budget, resend
    )


def run_task(task: WorkerTask, tasks: StageTasks, shard: Shard, worker: WorkerOptions) -> None:
    if task.model:
        with closing(create_generator(task.model.name, options_of(task.model, Budget()))) as generator:
            checked = False
            for run in map(Run.open, task.runs):
                suite = run.own_suite()
                job = GenerateJob(
                    run.path, generator, suite, tasks.seeds, tasks.limit, shard.first, selection=tasks.selection
                )
                if job.pending and not checked:
                    generator.check()
                    checked = True
                job.do(worker)
    if task.config:
        if pinned(task.config, tasks.out).judge == "auto":
            pin(ScorerPool(task.config, Budget()).of(task.runs[0]).judge.name, tasks.out)
        with closing(ScorerPool(pinned(task.config, tasks.out), Budget())) as scorers:
            runs = [Run.open(path) for path in task.runs]
            read_stories([*runs, *map(Run.open, task.other_runs)], scorers)
            for run in runs:
                scoring = ScoreJob(run, scorers.of(run.path), share=shard.first)
                if scoring.pending:
                    scoring.scorer.judge.check()
                scoring.do(worker)


def _leave_with_supervisor() -> None:
    while os.read(0, 1):  # the supervisor holds this pipe open, and writes nothing
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def main(file: str, index: str, number: str, total: str) -> int:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("t2v_eval").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_leave_with_supervisor, daemon=True).start()
    tasks, shard = StageTasks.model_validate_json(Path(file).read_bytes()), Shard(int(number), int(total))
    # One worker sees the stage through, so that the others free their GPUs as soon as nothing is unclaimed.
    worker = WorkerOptions(
        tasks.attempt, shard.number == 0, tasks.item_seconds, heartbeat_of(Path(file), shard.number).touch
    )
    try:
        run_task(tasks.tasks[int(index)], tasks, shard, worker)
    except (InputError, Stopped, OSError) as error:
        print(" ".join(str(error).splitlines()), file=sys.stderr)
        return CANNOT_WORK
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
