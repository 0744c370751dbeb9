"""Makes one short clip, and looks for the marks of a broken pipeline in it."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from t2v_eval.api.selftest.results import MemoryMeter, StepResult, gpu_name, raising_mistyped, skipped_for_cost
from t2v_eval.core import Event, Prompt, digest
from t2v_eval.engine.forecast import MeasuredSpeed, generator_key
from t2v_eval.errors import ItemError, NeedsResend
from t2v_eval.generators.base import ClipRequest, Generator
from t2v_eval.generators.catalog import create_generator
from t2v_eval.generators.open_models.settings import with_canonical_names
from t2v_eval.suites.load import load_suite
from t2v_eval.sweeps.spec import ModelEntry
from t2v_eval.sweeps.worker import options_of
from t2v_eval.utils import cache
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.files import replacing, slug
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video

PROMPT = Prompt(
    id="selftest",
    text="A woman in a red sweater opens a box on a kitchen table, in daylight.",
    events=(Event(text="A woman opens a box"),),
)
_WORK_SUFFIX = ".work"
LEAST_CONTRAST = 2  # the standard deviation of grey levels, out of 255
LEAST_LIKENESS = 0.3  # the correlation of pixels a 32nd of the picture apart
DUMMY_PARAMETERS = 10**7  # parameters. A model this small has random weights, and can only make noise.


def try_model(model: ModelEntry, folder: Path, full: bool, budget: Budget, may_pay: bool) -> Iterator[StepResult]:
    """Make one clip with a model, yield each step's result, and cache the model's speed for later forecasts."""
    with raising_mistyped():
        generator = create_generator(model.name, options_of(model, budget))
        speed_key = generator_key(generator)
        if not full and (shorter := generator.short_clip()):
            short = model.model_copy(update={"set": with_canonical_names(model.set) | shorter})
            generator = create_generator(model.name, options_of(short, budget))
    prompt = load_suite("social-mini").prompts[0] if generator.info.kind == "drawing" else PROMPT
    if generator.paid and not may_pay:
        yield skipped_for_cost(generator.estimate(prompt).cost)
        return
    file = folder / f"{slug(generator.info.name)}-{digest(generator.info.settings)[:6]}.mp4"
    with closing(generator), MemoryMeter() as memory:
        generator.check()
        try:
            loading_seconds, making_seconds = _make_timed_clip(generator, prompt, file)
        except ItemError as error:
            detail = str(error)
            if isinstance(error, NeedsResend):
                detail += f" This command has no --resend: delete {file.with_suffix(_WORK_SUFFIX)} instead."
            yield StepResult("clip", "failed", detail)
            return
        peak_memory, gpu = str(memory), gpu_name()
    video, workload = Video(file), generator.workload()
    yield StepResult("clip", "ok", f"{video.info.frames} frames of {video.info.width}x{video.info.height}, in {file}")
    picture = _check_picture(video, is_dummy=0 < workload.parameters < DUMMY_PARAMETERS)
    yield picture
    device = "the service" if generator.paid else (gpu or "this machine")
    yield StepResult(
        "time",
        "ok",
        f"{making_seconds:.1f} s on {device}"
        + (f", after {loading_seconds:.1f} s to start" if loading_seconds else ""),
    )
    yield StepResult("memory", "ok", peak_memory)
    if picture.status != "failed":
        cache.keep(
            MeasuredSpeed(seconds=making_seconds, device=device, on_gpu=bool(gpu), flop=workload.flop or None),
            *speed_key,
        )


def _make_timed_clip(generator: Generator, prompt: Prompt, file: Path) -> tuple[float, float]:
    """Generate the prompt's first clip into `file`. Return the seconds of loading, and those of generating.

    Loading is taken to last until the model's first report of progress.
    """
    work, times = file.with_suffix(_WORK_SUFFIX), [time.monotonic()]  # a paid job outlives a kill there
    request = ClipRequest(prompt, generator.plan(prompt)[0], 0, work, lambda _: times.append(time.monotonic()))
    with replacing(file) as draft:
        generator.make(request, draft)
    shutil.rmtree(work, ignore_errors=True)
    begun = times[1] if generator.workload().flop and len(times) > 1 else times[0]
    return begun - times[0], time.monotonic() - begun


def _check_picture(video: Video, is_dummy: bool) -> StepResult:
    """Check that a clip is not black, flat, noise or frozen. Of a dummy model no picture is expected."""
    frames = [np.asarray(frame.image.convert("L"), float) for frame in video.sample(Sampling(8, max_side=512))]
    if flat := [frame for frame in frames if frame.std() < LEAST_CONTRAST]:
        kind = "black" if np.mean(flat) < 24 else "of one flat colour"
        if 2 * len(flat) > len(frames) and not is_dummy:
            return StepResult(
                "picture", "failed", f"The clip is {kind}, as after an overflow. Try another --set dtype."
            )
    if np.median([likeness(frame) for frame in frames]) < LEAST_LIKENESS or len(flat) == len(frames):
        if is_dummy:
            return StepResult(
                "picture", "warning", "It holds no NaN, and no picture either, as befits so tiny a model."
            )
        return StepResult("picture", "failed", "The clip is noise. Check the weights, and --set steps and dtype.")
    if len(frames) > 1 and all(np.abs(frame - frames[0]).mean() < 0.01 for frame in frames):
        return StepResult("picture", "warning", "All its frames are the same.")
    return StepResult("picture", "ok", "not black, NaN or noise")


def likeness(grey: NDArray[np.float64]) -> float:
    """Return the correlation of nearby pixels: near 1 for a picture, and near 0 for noise, even if that is blurred."""
    centred, lag = grey - grey.mean(), max(1, max(grey.shape) // 32)
    pairs = (centred[lag:] * centred[:-lag], centred[:, lag:] * centred[:, :-lag])
    return float(max((pair.mean() for pair in pairs if pair.size), default=0) / max(centred.var(), 1e-9))
