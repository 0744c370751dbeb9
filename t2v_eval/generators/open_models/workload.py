"""The arithmetic and the disk space that a diffusion model's clip takes, from its size alone."""

from collections.abc import Mapping

from t2v_eval.generators.base import Workload
from t2v_eval.generators.open_models.presets import Preset
from t2v_eval.generators.open_models.settings import PipelineSettings

_BYTES_PER_PIXEL = 0.05  # of H.264 as it is written here
_SHORT_FRAMES = 17


def pixels_of(settings: PipelineSettings) -> int:
    return (settings.frames or 49) * (settings.width or 720) * (settings.height or 480)


def workload_of(
    preset: Preset, settings: PipelineSettings, parameters: Mapping[str, float], download: float
) -> Workload:
    """`parameters` are counts by part."""
    denoiser = max((count for part, count in parameters.items() if part.startswith(("transformer", "unet"))), default=0)
    tokens = pixels_of(settings) / preset.pixels_per_token
    layers_by_width = 46_000 * (denoiser / 1.4e9) ** 0.64  # through Wan 2.1's two sizes: 30 x 1,536 and 40 x 5,120
    attended = tokens / (settings.frames or 1) if preset.attends_by_frame else tokens
    passes = 1 if settings.guidance is not None and settings.guidance <= 1 else preset.passes
    flop = (2 * denoiser + 4 * layers_by_width * attended) * tokens * (settings.steps or 50) * passes
    return Workload(flop, pixels_of(settings) * _BYTES_PER_PIXEL, download, denoiser, 2 * sum(parameters.values()))


def short_frames(preset: Preset, settings: PipelineSettings) -> int:
    """A length of about a second that the model takes."""
    step = preset.frame_step
    return min(settings.frames or _SHORT_FRAMES, -(-(_SHORT_FRAMES - 1) // step) * step + 1)
