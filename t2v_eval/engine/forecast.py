"""Forecasts for a plan: its time and disk space, measured by `selftest` or estimated, and its statistical power."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import ceil

from t2v_eval.core import Prompt, Record
from t2v_eval.generators.base import Generator
from t2v_eval.judges.base import Judge
from t2v_eval.metrics.power import detectable_difference
from t2v_eval.metrics.ranking import ranked_metric, whole_pairs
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
    """The expected time and disk space of a stage. `basis` says where the figures come from."""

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
            parts.append(
                f"{_format_bytes(self.disk_bytes)} of disk, of which {_format_bytes(weights)} are weights to download"
            )
        elif self.disk_bytes:
            parts.append(f"{_format_bytes(self.disk_bytes)} of disk")
        return ", ".join(parts) + (f" ({self.basis})" if self.basis else "")

    @staticmethod
    def total(parts: Sequence["Forecast"]) -> "Forecast":
        """Add up forecasts. Unknown times are left out, and a download that several need counts once."""
        unknown = sum(part.wall_hours is None for part in parts)
        return Forecast(
            sum(part.gpu_hours or 0 for part in parts),
            None if unknown == len(parts) else sum(part.wall_hours or 0 for part in parts),
            sum(part.video_bytes for part in parts),
            {name: size for part in parts for name, size in part.downloads.items()},
            f"without the time of {unknown} of the {len(parts)} stages" if 0 < unknown < len(parts) else "",
        )


def generator_key(generator: Generator) -> tuple[object, ...]:
    """Return the cache key of a generator's measured speed.

    A diffusion model's timing scales to other settings of the same weights. Any other holds for its own only.
    """
    info, size = generator.info, generator.workload().parameters
    return ("model", info.name, round(size / 1e8)) if size else ("model", info.name, info.settings)


def judge_key(name: str, server: str = "") -> tuple[object, ...]:
    """Return the cache key of a judge's measured speed."""
    return "judge", name, server


def forecast_generating(generator: Generator, clips: int, workers: int) -> Forecast:
    """Forecast the time and disk space of making `clips` clips on `workers` workers."""
    workload, timing = generator.workload(), cache.cached(MeasuredSpeed, *generator_key(generator))
    disk = clips * (workload.video_bytes or BYTES_PER_CLIP), {generator.info.name: workload.download_bytes}
    if timing:
        seconds_each = timing.seconds * (workload.flop / timing.flop if workload.flop and timing.flop else 1)
        on_gpu, basis = timing.on_gpu, f"from selftest on {timing.device}"
    elif generator.paid:
        seconds_each, on_gpu, basis = (
            SECONDS_PER_HOSTED_CLIP,
            False,
            f"at a guess of {SECONDS_PER_HOSTED_CLIP} s a clip",
        )
    elif generator.info.kind == "drawing":
        seconds_each, on_gpu, basis = SECONDS_PER_DRAWING, False, f"at a guess of {SECONDS_PER_DRAWING} s a clip"
    elif workload.flop:
        seconds_each, on_gpu, basis = workload.flop / GPU_FLOPS, True, GPU_BASIS
    else:
        return Forecast(None, None, *disk, "`selftest` measures it")
    return Forecast(
        *_gpu_and_wall_hours(seconds_each, clips, on_gpu, generator.concurrency if generator.paid else workers),
        *disk,
        basis,
    )


def forecast_judging(judge: Judge, videos: int, requests: int, workers: int, on_cluster: bool = False) -> Forecast:
    """Forecast the time of judging: by `requests` for a paid judge, and by `videos` for a local one."""
    timing = cache.cached(MeasuredSpeed, *judge_key(judge.name, judge.server))
    if judge.profile.paid:
        if judge.batched:
            return Forecast(0, 24, basis="at the most, for each round of batches")
        seconds_each = timing.seconds if timing else SECONDS_PER_REQUEST
        basis = "from selftest" if timing else f"at a guess of {seconds_each} s a request"
        return Forecast(
            *_gpu_and_wall_hours(seconds_each, requests, False, judge.concurrency),
            basis=f"{basis}, if no rate limit is met",
        )
    on_cpu = not on_cluster and 0 < judge.parameters < CPU_PARAMETERS and is_on_cpu(judge)
    expected = _of_local_judge(timing, judge.parameters, videos, workers, on_cpu)
    return replace(expected, downloads={judge.name: judge.download_bytes()})


def forecast_judging_by_name(name: str, videos: int, workers: int) -> Forecast:
    """Forecast judging from the size in a local judge's name, if its files are absent or another machine picks it."""
    parameters = _parameters_in_name(name)
    timing = cache.cached(MeasuredSpeed, *judge_key(name))
    expected = _of_local_judge(timing, parameters, videos, workers)
    assumption = f"taken to have {parameters / 1e9:g}B parameters, and " if parameters and not timing else ""
    return replace(expected, downloads={name: 2 * parameters}, basis=assumption + expected.basis)


def describe_power(suite: str, stories: Sequence[Prompt], seeds: int) -> str:
    """Return a sentence on the smallest difference between two models that these stories and seeds can detect."""
    metric = ranked_metric(stories)
    units = whole_pairs(stories) if metric == "twin_pairs" else stories
    clusters = len({prompt.cluster for prompt in units})
    singular, plural = ("pair", "pairs") if metric == "twin_pairs" else ("story", "stories")
    design = f"{suite}: with {clusters:,} independent {singular if clusters == 1 else plural}"
    design += f" and {seeds} {'seeds' if seeds > 1 else 'seed'}"
    if (gap := detectable_difference(clusters, len(units) * seeds, metric)) is None:
        return f"{design}, no difference between two models can be shown."
    return f"{design}, two models that differ by about {100 * gap:.0f} points of {metric} are told apart 4 times in 5."


def _parameters_in_name(name: str) -> float:
    """Return the parameter count that a model's name states, as in "7B" or "500M", or 0 if it states none."""
    size = re.search(r"(?<![\w.])(\d+(?:\.\d+)?)([BM])(?![a-z])", name.rpartition("/")[2], re.IGNORECASE)
    if size:
        return float(size[1]) * (1e9 if size[2] in "Bb" else 1e6)
    return AUTO_PARAMETERS if name == "auto" else 0.0


def is_on_cpu(judge: Judge) -> bool:
    return judge.environment().get("device") == "cpu"


def _of_local_judge(
    timing: MeasuredSpeed | None, parameters: float, videos: int, workers: int, on_cpu: bool = False
) -> Forecast:
    """Forecast a local judge's time from its measured speed, or else from its parameter count."""
    if timing:
        hours = _gpu_and_wall_hours(timing.seconds, videos, timing.on_gpu, workers)
        return Forecast(*hours, basis=f"from selftest on {timing.device}")
    if not parameters:
        return Forecast(None, None, basis="`selftest` measures it")
    seconds_each = max(
        2 * parameters * TOKENS_PER_VIDEO / (CPU_FLOPS if on_cpu else GPU_FLOPS), LEAST_SECONDS_PER_VIDEO
    )
    return Forecast(
        *_gpu_and_wall_hours(seconds_each, videos, not on_cpu, workers), basis=CPU_BASIS if on_cpu else GPU_BASIS
    )


def _gpu_and_wall_hours(seconds: float, count: int, on_gpu: bool, at_once: int) -> tuple[float, float]:
    """Return the GPU hours and wall hours of `count` tasks of `seconds` each, of which `at_once` run in parallel."""
    gpu_hours = seconds * count / 3600 if on_gpu else 0.0
    return gpu_hours, seconds * ceil(count / at_once) / 3600


def figure(value: float) -> str:
    """Format a number as a whole one from 10 up, and to two significant digits below that."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def duration(hours: float) -> str:
    """Format a time in hours, or in minutes if it is under an hour."""
    return f"{figure(hours)} h" if hours >= 1 else f"{max(1, round(hours * 60))} min"


def _format_bytes(size: float) -> str:
    return f"{figure(size / 1e9)} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"
