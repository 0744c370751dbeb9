"""The time and disk space that a plan takes: as `selftest` measured it, or else by a stated estimate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from t2v_eval.core import Record
from t2v_eval.generators.base import Generator
from t2v_eval.judges.base import Judge
from t2v_eval.utils import cache

GPU_FLOPS = 350e12
GPU_BASIS = "estimated for an H100 at 350 TFLOP/s; `selftest` measures it"
CPU_FLOPS = 0.4e12  # with it, the estimate for SmolVLM2-500M meets the time in docs/speed.md
CPU_BASIS = "estimated for one CPU core; `selftest` measures it"
CPU_PARAMETERS = 1e9  # a larger judge is taken to be meant for a GPU, also where the plan is made without one
AUTO_PARAMETERS = 27e9  # of the model that `auto` names on an H100
TOKENS_PER_VIDEO = 10_000  # that a local judge reads: about 16 frames, alone and together, and its questions
LEAST_SECONDS_PER_VIDEO = 1
SECONDS_PER_HOSTED_CLIP, SECONDS_PER_DRAWING, SECONDS_PER_REQUEST = 120, 2, 10
BYTES_PER_CLIP = 5e6  # where the size is not known


class MeasuredSpeed(Record):
    """What `selftest` measured of one clip or one judged video."""

    seconds: float
    device: str
    on_gpu: bool
    flop: float | None = None  # of the clip that was timed, by which longer ones are scaled


@dataclass(frozen=True)
class Forecast:
    gpu_hours: float | None = 0.0  # None where it is not known, as for the next
    wall_hours: float | None = 0.0
    video_bytes: float = 0
    downloads: dict[str, float] = field(default_factory=dict)  # bytes, by model
    basis: str = ""

    @property
    def disk_bytes(self) -> float:
        return self.video_bytes + sum(self.downloads.values())

    def __str__(self) -> str:
        parts = [f"{figure(self.gpu_hours)} GPU-hours"] if self.gpu_hours else []
        parts.append("time unknown" if self.wall_hours is None else f"{duration(self.wall_hours)} of wall time")
        if weights := sum(self.downloads.values()):
            parts.append(f"{_size(self.disk_bytes)} of disk, of which {_size(weights)} are weights to download")
        elif self.disk_bytes:
            parts.append(f"{_size(self.disk_bytes)} of disk")
        return ", ".join(parts) + (f" ({self.basis})" if self.basis else "")

    @staticmethod
    def total(parts: Sequence["Forecast"]) -> "Forecast":
        unknown = sum(part.wall_hours is None for part in parts)
        return Forecast(
            sum(part.gpu_hours or 0 for part in parts),
            None if unknown == len(parts) else sum(part.wall_hours or 0 for part in parts),
            sum(part.video_bytes for part in parts),
            {name: size for part in parts for name, size in part.downloads.items()},
            f"without the time of {unknown} of the {len(parts)} stages" if 0 < unknown < len(parts) else "",
        )


def generator_key(generator: Generator) -> tuple[object, ...]:
    """A diffusion model's timing scales to other settings of the same weights. Any other holds for its own only."""
    info, size = generator.info, generator.workload().parameters
    return ("model", info.name, round(size / 1e8)) if size else ("model", info.name, info.settings)


def judge_key(name: str, server: str = "") -> tuple[object, ...]:
    return "judge", name, server


def of_generating(generator: Generator, clips: int, workers: int) -> Forecast:
    load, timing = generator.workload(), cache.cached(MeasuredSpeed, *generator_key(generator))
    disk = clips * (load.video_bytes or BYTES_PER_CLIP), {generator.info.name: load.download_bytes}
    if timing:
        each = timing.seconds * (load.flop / timing.flop if load.flop and timing.flop else 1)
        on_gpu, basis = timing.on_gpu, f"from selftest on {timing.device}"
    elif generator.paid:
        each, on_gpu, basis = SECONDS_PER_HOSTED_CLIP, False, f"at a guess of {SECONDS_PER_HOSTED_CLIP} s a clip"
    elif generator.info.kind == "drawing":
        each, on_gpu, basis = SECONDS_PER_DRAWING, False, f"at a guess of {SECONDS_PER_DRAWING} s a clip"
    elif load.flop:
        each, on_gpu, basis = load.flop / GPU_FLOPS, True, GPU_BASIS
    else:
        return Forecast(None, None, *disk, "`selftest` measures it")
    return Forecast(*_hours(each, clips, on_gpu, generator.concurrency if generator.paid else workers), *disk, basis)


def of_judging(judge: Judge, videos: int, requests: int, workers: int, on_cluster: bool = False) -> Forecast:
    timing = cache.cached(MeasuredSpeed, *judge_key(judge.name, judge.server))
    if judge.profile.paid:
        if judge.batched:
            return Forecast(0, 24, basis="at the most, for each round of batches")
        each = timing.seconds if timing else SECONDS_PER_REQUEST
        basis = "from selftest" if timing else f"at a guess of {each} s a request"
        return Forecast(*_hours(each, requests, False, judge.concurrency), basis=f"{basis}, if no rate limit is met")
    on_cpu = not on_cluster and 0 < judge.parameters < CPU_PARAMETERS and is_on_cpu(judge)
    expected = _of_local_judge(timing, judge.parameters, videos, workers, on_cpu)
    return replace(expected, downloads={judge.name: judge.download_bytes()})


def of_judging_by_name(name: str, videos: int, workers: int) -> Forecast:
    """For a local judge whose files are not here, or that another machine will choose."""
    named = re.search(r"(?<![\w.])(\d+(?:\.\d+)?)([BM])(?![a-z])", name.rpartition("/")[2], re.IGNORECASE)
    parameters = float(named[1]) * (1e9 if named[2] in "Bb" else 1e6) if named else AUTO_PARAMETERS * (name == "auto")
    timing = cache.cached(MeasuredSpeed, *judge_key(name))
    expected = _of_local_judge(timing, parameters, videos, workers)
    taken = f"taken to have {parameters / 1e9:g}B parameters, and " if parameters and not timing else ""
    return replace(expected, downloads={name: 2 * parameters}, basis=taken + expected.basis)


def is_on_cpu(judge: Judge) -> bool:
    return judge.environment().get("device") == "cpu"


def _of_local_judge(
    timing: MeasuredSpeed | None, parameters: float, videos: int, workers: int, on_cpu: bool = False
) -> Forecast:
    if timing:
        hours = _hours(timing.seconds, videos, timing.on_gpu, workers)
        return Forecast(*hours, basis=f"from selftest on {timing.device}")
    if not parameters:
        return Forecast(None, None, basis="`selftest` measures it")
    each = max(2 * parameters * TOKENS_PER_VIDEO / (CPU_FLOPS if on_cpu else GPU_FLOPS), LEAST_SECONDS_PER_VIDEO)
    return Forecast(*_hours(each, videos, not on_cpu, workers), basis=CPU_BASIS if on_cpu else GPU_BASIS)


def _hours(seconds: float, count: int, on_gpu: bool, at_once: int) -> tuple[float, float]:
    return seconds * count / 3600 * on_gpu, seconds * -(-count // at_once) / 3600


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def duration(hours: float) -> str:
    return f"{figure(hours)} h" if hours >= 1 else f"{max(1, round(hours * 60))} min"


def _size(size: float) -> str:
    return f"{figure(size / 1e9)} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"
