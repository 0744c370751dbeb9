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


def video(seed: int, frames: int, height: int, width: int) -> torch.Tensor:
    coarse = torch.rand(frames, 3, 6, 8, generator=torch.Generator().manual_seed(seed))
    return torch.nn.functional.interpolate(coarse, (height, width), mode="bilinear")


def story(number: int) -> list[str]:
    return [f"A woman opens box {number}", f"The woman dances to song {number}"]


class Stopwatch:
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


def cost(judge: str, calls: int) -> None:
    """On clips of Wan's size: 81 frames of 832x480."""
    scorer = t2v_eval.Scorer(judge)
    scorer(video(0, 2, 480, 832), story(0))  # the proof, and the first pass
    inner: Any = scorer._scorer.judge
    network = inner.model.network
    passes = Stopwatch((network, "forward"), (network.base_model, "get_image_features"))
    whole = 0.0
    for number in range(1, calls + 1):
        frames, started = video(number, 81, 480, 832), time.process_time()
        scorer(frames, story(number), fps=16)
        whole += time.process_time() - started
    print(f"A call takes {whole / calls:.2f} s: {whole / passes.seconds:.3f} times the network's forward passes alone.")
    group, started = [video(-number, 81, 480, 832) for number in range(1, calls + 1)], time.process_time()
    scorer.batch(group, [story(-1)] * calls, fps=16)
    print(f"A batch of {calls} with one story takes {(time.process_time() - started) / whole:.2f} of that time.")


def memory(judge: str, calls: int, frames: int) -> None:
    scorer, process = t2v_eval.Scorer(judge), psutil.Process()
    for number in range(1, calls + 1):
        scorer(video(number, frames, 144, 256), story(number))
        if number % max(1, calls // 10) == 0:
            held = f"{process.memory_info().rss / 2**20:.1f} MiB, {process.num_threads()} threads"
            print(f"After {number:5} calls: {held}, {process.num_fds()} open files", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("cost", "memory"))
    parser.add_argument("--judge")
    parser.add_argument("--calls", type=int)
    parser.add_argument("--frames", type=int, default=17)
    given = parser.parse_args()
    if given.part == "cost":
        cost(given.judge or "auto", given.calls or 3)
        return
    with TemporaryDirectory() as folder:
        judge = given.judge or f"hf:{resolve_name('tests.localjudge.tiny:save')('smolvlm', Path(folder))}"
        memory(judge, given.calls or 1000, given.frames)


if __name__ == "__main__":
    main()
