"""Estimates the compute and the disk space that a diffusion model's clip takes, from sizes alone."""

import math
from collections.abc import Mapping

from t2v_eval.generators.base import Workload
from t2v_eval.generators.open_models.presets import Preset
from t2v_eval.generators.open_models.settings import PipelineSettings

_BYTES_PER_PIXEL = 0.05  # of H.264 as it is written here
_SHORT_FRAMES = 17


def clip_pixels(settings: PipelineSettings) -> int:
    """Return the pixels in a clip over all its frames, assuming a typical size where the settings give none."""
    return (settings.frames or 49) * (settings.width or 720) * (settings.height or 480)


def workload_of(
    preset: Preset, settings: PipelineSettings, parameters: Mapping[str, float], download_bytes: float
) -> Workload:
    """Estimate one clip's compute, file size and memory. `parameters` has a count for each component."""
    denoiser_size = max(
        (count for part, count in parameters.items() if part.startswith(("transformer", "unet"))), default=0
    )
    tokens = clip_pixels(settings) / preset.pixels_per_token
    # A power law fitted to Wan 2.1's two sizes: 30 layers of width 1,536, and 40 of 5,120.
    layers_times_width = 46_000 * (denoiser_size / 1.4e9) ** 0.64
    attended_tokens = tokens / (settings.frames or 1) if preset.attends_by_frame else tokens
    passes = 1 if settings.guidance is not None and settings.guidance <= 1 else preset.passes
    flop = (2 * denoiser_size + 4 * layers_times_width * attended_tokens) * tokens * (settings.steps or 50) * passes
    return Workload(
        flop, clip_pixels(settings) * _BYTES_PER_PIXEL, download_bytes, denoiser_size, 2 * sum(parameters.values())
    )


def short_frame_count(preset: Preset, settings: PipelineSettings) -> int:
    """Return a frame count of about a second that the model takes, or the set count if that is lower."""
    step = preset.frame_step
    valid_count = math.ceil((_SHORT_FRAMES - 1) / step) * step + 1
    return min(settings.frames or _SHORT_FRAMES, valid_count)
