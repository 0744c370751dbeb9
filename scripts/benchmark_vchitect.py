"""Vchitect-2.0's memory and speed at its default size, on random weights, so that nothing is downloaded.

    python scripts/benchmark_vchitect.py --peak-tflops 989   # on a GPU: measure
    python scripts/benchmark_vchitect.py --count             # anywhere: count tensor bytes and arithmetic
    python scripts/benchmark_vchitect.py --tiny              # anywhere: check that the script runs

Random weights say nothing of how often the step cache hits, so its row is the cost of a step at which it does.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import torch
from diffusers import AutoencoderKL, FlowMatchEulerDiscreteScheduler
from rich.console import Console
from rich.table import Table
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker
from torch.utils.flop_counter import FlopCounterMode
from transformers import CLIPTextConfig, CLIPTextModelWithProjection, T5Config, T5EncoderModel

from t2v_eval.generators.vchitect.pipeline import PARTS, EncodedPrompt, VchitectPipeline
from t2v_eval.generators.vchitect.transformer import VchitectXLTransformerModel
from t2v_eval.hardware.out_of_memory import release_memory

CLIP_TOKENS, T5_TOKENS = 77, 256
ALWAYS_HIT = float("inf")  # a cache threshold


@dataclass(frozen=True)
class Sizes:
    """The sizes of the clip and of the models. The defaults are the published model's."""

    frames: int = 40
    height: int = 432
    width: int = 768
    transformer: dict[str, int] = field(default_factory=dict)
    vae: tuple[int, ...] = (128, 256, 512, 512)
    clips: tuple[tuple[int, int], ...] = ((768, 12), (1280, 32))  # width and depth
    t5: tuple[int, int] = (4096, 24)


TINY = Sizes(
    frames=2,
    height=32,
    width=32,
    transformer={
        "num_layers": 3,
        "num_attention_heads": 1,
        "caption_projection_dim": 64,
        "joint_attention_dim": 128,
        "pooled_projection_dim": 128,
        "pos_embed_max_size": 4,
    },
    vae=(32,) * 4,
    clips=((64, 1), (64, 1)),
    t5=(128, 1),
)


@contextmanager
def default_dtype_and_device(dtype: torch.dtype, device: str) -> Iterator[None]:
    """Create weights directly in this dtype and on this device: T5 in float32 would not fit on a small card."""
    torch.set_default_dtype(dtype)
    try:
        with torch.device(device):
            yield
    finally:
        torch.set_default_dtype(torch.float32)


def text_encoders(sizes: Sizes, device: str) -> list[Any]:
    """Build the two CLIP encoders and T5, with random weights."""
    with default_dtype_and_device(torch.bfloat16, device):
        encoders = [
            CLIPTextModelWithProjection(
                CLIPTextConfig(
                    hidden_size=width,
                    intermediate_size=4 * width,
                    projection_dim=width,
                    num_hidden_layers=depth,
                    num_attention_heads=width // 64,
                )
            )
            for width, depth in sizes.clips
        ]
        width, depth = sizes.t5
        t5 = {"d_model": width, "d_ff": width * 5 // 2, "num_layers": depth, "num_heads": width // 64}
        return [*encoders, T5EncoderModel(T5Config(feed_forward_proj="gated-gelu", **t5))]


def video_models(sizes: Sizes, device: str) -> tuple[Any, Any]:
    """Build the transformer and the VAE, with random weights."""
    blocks = {"down_block_types": ("DownEncoderBlock2D",) * 4, "up_block_types": ("UpDecoderBlock2D",) * 4}
    with default_dtype_and_device(torch.float32, device):
        vae = AutoencoderKL(block_out_channels=sizes.vae, layers_per_block=2, latent_channels=16, **blocks)
    with default_dtype_and_device(torch.bfloat16, device):
        transformer = VchitectXLTransformerModel(**sizes.transformer)
    transformer.pos_embed.pos_embed = transformer.pos_embed.pos_embed.to(device, torch.bfloat16)
    return transformer.eval(), vae.eval()


def random_prompt(transformer: Any, device: torch.device) -> EncodedPrompt:
    """Return random prompt embeddings of the shape that the transformer takes."""
    config, tensor_options = transformer.config, {"dtype": torch.bfloat16, "device": device}
    tokens = torch.randn(1, CLIP_TOKENS + T5_TOKENS, config.joint_attention_dim, **tensor_options)
    return EncodedPrompt(tokens, torch.randn(1, config.pooled_projection_dim, **tensor_options))


def forward_pass(transformer: Any, sizes: Sizes) -> None:
    """Run the transformer once on random latents."""
    latents = torch.randn(1, sizes.frames, 16, sizes.height // 8, sizes.width // 8, dtype=torch.bfloat16)
    transformer(latents, *random_prompt(transformer, latents.device), torch.ones(1))


def flop_per_pass(sizes: Sizes) -> int:
    """Count the floating-point operations in one forward pass of the transformer."""
    transformer, _ = video_models(sizes, "meta")
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        forward_pass(transformer, sizes)
    return int(counter.get_total_flops())


def weight_bytes(*models: Any) -> int:
    """Return the size of the models' parameters and buffers, counting a shared tensor once."""
    tensors: dict[int, torch.Tensor] = {}
    for model in models:
        tensors |= {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    return sum(tensor.nbytes for tensor in tensors.values())


def count_table(sizes: Sizes) -> Table:
    """Return a table of each stage's memory, counted on fake tensors that have shapes but no data."""

    def peak_bytes(work: Callable[[], object]) -> int:
        tracker = MemTracker()
        tracker.track_external(transformer, vae)
        with tracker:
            work()
        return sum(device["Total"] for device in tracker.get_tracker_snapshot("peak").values())

    table = Table("Stage", "Weights, GB", "Weights and live tensors, GB", title="Counted, not measured")
    table.add_row("Encoding prompts", f"{weight_bytes(*text_encoders(sizes, 'meta')) / 1e9:.1f}", "")
    with FakeTensorMode():
        transformer, vae = video_models(sizes, "cpu")
        frame = torch.randn(1, 16, sizes.height // 8, sizes.width // 8)
        weights = weight_bytes(transformer, vae)
        stages = {"Denoising": lambda: forward_pass(transformer, sizes), "Decoding": lambda: vae.decode(frame)}
        for stage, work in stages.items():
            table.add_row(stage, f"{weights / 1e9:.1f}", f"{peak_bytes(work) / 1e9:.1f}")
    table.caption = f"A forward pass is {flop_per_pass(sizes) / 1e12:.1f} TFLOP."
    return table


def peak_memory(device: str) -> str:
    """Return the peak GPU memory reserved since the last call, in GB as text, and reset the peak."""
    if device == "cpu":
        return "-"
    peak = torch.cuda.max_memory_reserved()
    release_memory()
    torch.cuda.reset_peak_memory_stats()
    return f"{peak / 1e9:.1f}"


def step_seconds(pipeline: VchitectPipeline, sizes: Sizes, steps: int, cache: float) -> float:
    """Return the median seconds of a denoising step, leaving out the first, which compiles and fills the cache."""
    ends = []

    def timed(timesteps: Any) -> Iterator[Any]:
        for timestep in timesteps:
            yield timestep
            if pipeline.device.type == "cuda":
                torch.cuda.synchronize()
            ends.append(time.perf_counter())

    pipeline.progress_bar = timed
    prompt = random_prompt(pipeline.transformer, pipeline.device)
    shape = {"height": sizes.height, "width": sizes.width, "num_frames": sizes.frames}
    pipeline(prompt, prompt, num_inference_steps=steps + 1, cache_threshold=cache, output_type="pt", **shape)
    return statistics.median(end - start for start, end in pairwise(ends))


def measure_table(sizes: Sizes, device: str, steps: int, peak_tflops: float | None, compiling: bool) -> Table:
    """Return a table of measured memory and speed: by default, at a cached step, and compiled if `compiling`."""
    columns = ("Setting", "Peak memory, GB", "Seconds a step", "Speed-up", "TFLOP/s", "Share of peak")
    table = Table(*columns, title=torch.cuda.get_device_name() if device == "cuda" else "CPU")
    encoders = text_encoders(sizes, device)
    for index, length in enumerate((CLIP_TOKENS, CLIP_TOKENS, T5_TOKENS)):
        encoders[index](torch.zeros(1, length, dtype=torch.long, device=device))
    del encoders
    table.add_row("Encoding prompts", peak_memory(device))

    transformer, vae = video_models(sizes, device)
    parts: dict[str, Any] = dict.fromkeys(PARTS)
    parts |= {"transformer": transformer, "vae": vae, "scheduler": FlowMatchEulerDiscreteScheduler(shift=3.0)}
    pipeline = VchitectPipeline(**parts)
    flop, times = 2 * flop_per_pass(sizes), []
    cache_thresholds = {"Default": 0.0, "A cached step": ALWAYS_HIT}
    if compiling:
        cache_thresholds["Compiled"] = 0.0
    for name, cache in cache_thresholds.items():
        if name == "Compiled":
            transformer.compile_repeated_blocks()
        seconds = step_seconds(pipeline, sizes, steps, cache)
        times.append(seconds)
        tflops = flop / seconds / 1e12
        share_of_peak = f"{tflops / peak_tflops:.0%}" if peak_tflops else "-"
        rates = [] if cache else [f"{tflops:.3g}", share_of_peak]
        table.add_row(name, peak_memory(device), f"{seconds:.3g}", f"{times[0] / seconds:.2f}x", *rates)
    return table


def main() -> None:
    """Parse the options, and print the counted or the measured table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peak-tflops", type=float, help="the card's dense bfloat16 peak, from its data sheet")
    parser.add_argument("--steps", type=int, default=5, help="how many to time in each setting")
    parser.add_argument("--no-compile", action="store_true")
    parser.add_argument("--count", action="store_true")
    parser.add_argument("--tiny", action="store_true")
    options = parser.parse_args()
    sizes, device = TINY if options.tiny else Sizes(), "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cpu" and not (options.tiny or options.count):
        parser.error("measuring needs a CUDA device; --count and --tiny do not")
    if options.steps < 1:
        parser.error("--steps must be at least 1")
    torch.manual_seed(0)
    with torch.no_grad():
        if options.count:
            Console().print(count_table(sizes))
        else:
            Console().print(measure_table(sizes, device, options.steps, options.peak_tflops, not options.no_compile))


if __name__ == "__main__":
    main()
