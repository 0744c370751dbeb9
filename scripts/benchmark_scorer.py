"""What `Scorer` adds to a local judge's own passes, what a batch saves, and whether memory grows.

    python -m scripts.benchmark_scorer cost [--judge J] [--calls 3]
    python -m scripts.benchmark_scorer memory [--judge J] [--calls 1000] [--frames 17]

Every call gets a new float tensor and a new story. Times are CPU times, so run it on a CPU. `memory` takes a tiny judge
with random weights unless it is given one.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

import psutil
import torch

import t2v_eval


def random_video(seed: int, frames: int, height: int, width: int) -> torch.Tensor:
    """Return a float tensor of smooth random colours, of shape (frames, 3, height, width)."""
    coarse = torch.rand(frames, 3, 6, 8, generator=torch.Generator().manual_seed(seed))
    return torch.nn.functional.interpolate(coarse, (height, width), mode="bilinear")


def numbered_story(number: int) -> list[str]:
    return [f"A woman opens box {number}", f"The woman dances to song {number}"]


class Stopwatch:
    """Patches these (object, method name) pairs, and adds up the CPU time of their calls in `seconds`."""

    def __init__(self, *methods: tuple[Any, str]) -> None:
        self.seconds = 0.0
        for owner, name in methods:
            setattr(owner, name, self._timed(getattr(owner, name)))

    def _timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*args: Any, **kwargs: Any) -> Any:
            started = time.process_time()
            result = function(*args, **kwargs)
            self.seconds += time.process_time() - started
            return result

        timed.__wrapped__ = function  # type: ignore[attr-defined]
        return timed


def measure_cost(judge: str, calls: int) -> None:
    """Print the CPU time of a call against the network's forward passes alone, and of a batch against single calls.

    The clips are of Wan's size: 81 frames of 832x480.
    """
    scorer = t2v_eval.Scorer(judge)
    scorer(random_video(0, 2, 480, 832), numbered_story(0))  # the proof, and the first pass
    local_judge: Any = scorer._scorer.judge
    network = local_judge.model.network
    passes = Stopwatch((network, "forward"), (network.base_model, "get_image_features"))
    call_seconds = 0.0
    for number in range(1, calls + 1):
        frames, started = random_video(number, 81, 480, 832), time.process_time()
        scorer(frames, numbered_story(number), fps=16)
        call_seconds += time.process_time() - started
    ratio = call_seconds / passes.seconds
    print(f"A call takes {call_seconds / calls:.2f} s: {ratio:.3f} times the network's forward passes alone.")
    group, started = [random_video(-number, 81, 480, 832) for number in range(1, calls + 1)], time.process_time()
    scorer.batch(group, [numbered_story(-1)] * calls, fps=16)
    print(f"A batch of {calls} with one story takes {(time.process_time() - started) / call_seconds:.2f} of that time.")


def measure_memory(judge: str, calls: int, frames: int) -> None:
    """Call a scorer many times, and print the process's memory, threads and open files after each tenth."""
    scorer, process = t2v_eval.Scorer(judge), psutil.Process()
    for number in range(1, calls + 1):
        scorer(random_video(number, frames, 144, 256), numbered_story(number))
        if number % max(1, calls // 10) == 0:
            resources = f"{process.memory_info().rss / 2**20:.1f} MiB, {process.num_threads()} threads"
            print(f"After {number:5} calls: {resources}, {process.num_fds()} open files", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("cost", "memory"))
    parser.add_argument("--judge")
    parser.add_argument("--calls", type=int)
    parser.add_argument("--frames", type=int, default=17)
    arguments = parser.parse_args()
    if arguments.part == "cost":
        measure_cost(arguments.judge or "auto", arguments.calls or 3)
        return
    with TemporaryDirectory() as folder:
        judge = arguments.judge or f"hf:{resolve_name('tests.localjudge.tiny:save')('smolvlm', Path(folder))}"
        measure_memory(judge, arguments.calls or 1000, arguments.frames)


if __name__ == "__main__":
    main()
