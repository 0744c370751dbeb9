"""Time and memory of a sweep's bookkeeping at two sizes: python scripts/benchmark_sweep.py [ITEMS]

Every item has a prompt of its own, which is the worst case. No judge is asked: the finished sweep's records are
written directly, and the cost per item is that of the real loop around a model that copies one tiny clip and a
check that looks at nothing.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from PIL import Image

from t2v_eval.checks.base import Check
from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core.prompt import Prompt
from t2v_eval.core.verdict import CheckResult, Exchange, Finding
from t2v_eval.engine.jobs import GenerateJob, ScoreJob
from t2v_eval.engine.worker import WorkerOptions
from t2v_eval.generators.base import Clip, ClipRequest, Generator, GeneratorInfo
from t2v_eval.judges.base import Transcript
from t2v_eval.runs.records import VideoRecord
from t2v_eval.runs.stamps import stamp
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.suites.load import load_suite
from t2v_eval.sweeps.coordinator import Coordinator
from t2v_eval.sweeps.reading import read_sweep
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import sha256
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

LOOPED_ITEMS = 500
EVENTS = ["A woman opens a wooden box", "The woman takes out a letter", "The woman hands the letter to a man"]
VERDICT = CheckResult(
    findings={number: Finding(p=0.3 * number, start=number, end=number + 1) for number in range(len(EVENTS))},
    frames=tuple(range(8)),
    exchanges=tuple(Exchange(sent=f"Does the video show this? {event}", received="Yes 0.7") for event in EVENTS),
)
JUDGE = {
    "name": "openai:none",
    "base_url": "http://127.0.0.1:9/v1",
    "set": {"face_detector": "cascade", "concurrency": 1},
}
SWEEP = {"models": "model.py:make", "suites": "suite.jsonl", "out": "sweep", "judges": JUDGE}


class CopyingGenerator(Generator):
    """A model that copies one tiny clip for every prompt."""

    info = GeneratorInfo(name="copier")

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        return (prompt.text,)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        shutil.copyfile("clip.mp4", path)
        return Clip(sent=request.text)


class ConstantCheck(Check):
    """A check that gives the same verdict without looking at the video."""

    def run(self, video: Video, prompt: Prompt, transcript: Transcript) -> CheckResult:
        return VERDICT


def write_inputs(items: int) -> JudgeConfig:
    """Write a suite of `items` stories, a model and a sweep file into the current folder, and return its judge."""
    rows = ({"id": f"s{n}", "prompt": f"{'. '.join(EVENTS)}, take {n}.", "events": EVENTS} for n in range(items))
    Path("suite.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("sweep.yaml").write_text(json.dumps(SWEEP))
    Path("model.py").write_text("def make(prompt, seed):\n    return 'clip.mp4'\n")
    write_video(Path("clip.mp4"), [Image.new("RGB", (32, 32))] * 2, 2)
    return read_sweep(Path("sweep.yaml")).judges[0].config()


def finish_sweep(judging: JudgeConfig) -> None:
    """Write every video and verdict of the sweep directly, as if it had run."""
    (run,) = Coordinator(
        read_sweep(Path("sweep.yaml")), Path("sweep"), lambda _: [load_suite("suite.jsonl")], Budget(), False
    ).runs
    run.save()
    instrument = VideoScorer(judging, Budget()).instrument
    run.add_instrument(instrument, judging)
    verdicts, content = VerdictStore(run, instrument), sha256(Path("clip.mp4"))
    (run.path / "videos").mkdir()
    for item in run.items:
        name, clips = f"videos/{item.key}.mp4", (Clip(sent=item.prompt.text),)
        made = stamp(shutil.copyfile("clip.mp4", run.path / name))
        run.videos.put(
            item.key, VideoRecord(id=item.prompt.id, seed=0, file=name, sha256=content, stamp=made, clips=clips)
        )
        verdicts.add(item, content, "events", 0, VERDICT)


def measure(*arguments: str) -> tuple[float, float, float]:
    """Run one t2v-eval command, and return its seconds, CPU seconds and peak memory in MB."""
    started = time.monotonic()
    command = [sys.executable, "-m", "t2v_eval", "--quiet", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure_commands(items: int) -> dict[str, tuple[float, float, float]]:
    """Measure the sweep's commands before and after it has finished, on a suite of `items` stories."""
    with TemporaryDirectory() as folder, chdir(folder):
        judging = write_inputs(items)
        planning = measure("sweep", "sweep.yaml", "--dry-run")
        if not (child := os.fork()):  # or the commands would be charged with the memory that this takes
            with mock.patch("os.fsync"):  # setting up is not timed, and need not wait for the disk
                finish_sweep(judging)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        return {
            "planning": planning,
            "planning just before the end": measure("sweep", "sweep.yaml", "--dry-run"),
            "status": measure("status", "sweep"),
            "ending, with the leaderboard": measure("sweep", "sweep.yaml"),
            "resume with nothing to do": measure("sweep", "sweep.yaml"),
            "planning once it has ended": measure("sweep", "sweep.yaml", "--dry-run"),
        }


def milliseconds_per_item() -> tuple[float, float]:
    """Return the bookkeeping time for one item in the real loops, when generating and when scoring."""
    with TemporaryDirectory() as folder, chdir(folder):
        judging = write_inputs(LOOPED_ITEMS)
        scorer = VideoScorer(judging, Budget())
        scorer.checks["events"] = ConstantCheck(scorer.judge, {})
        started = time.monotonic()
        making = GenerateJob(Path("run"), CopyingGenerator(), load_suite("suite.jsonl"), [0], None)
        making.save()
        assert making.do(WorkerOptions()) == 0
        made = time.monotonic()
        assert ScoreJob(making.run, scorer).do(WorkerOptions()) == 0
        return (made - started) / LOOPED_ITEMS * 1000, (time.monotonic() - made) / LOOPED_ITEMS * 1000


def main(items: int) -> None:
    small, large = measure_commands(items // 10), measure_commands(items)
    for name, (seconds, cpu, memory) in large.items():
        ratios = f"{seconds / small[name][0]:.1f}x the time and {memory / small[name][2]:.1f}x the memory"
        print(
            f"{name}, {items:,} items: {seconds:.1f} s ({cpu:.1f} s CPU), {memory:.0f} MB; {ratios} of {items // 10:,}"
        )
    print("bookkeeping per item: {:.1f} ms to generate, {:.1f} ms to score".format(*milliseconds_per_item()))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
