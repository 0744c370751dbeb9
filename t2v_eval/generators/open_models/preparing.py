"""Prepares a loaded pipeline to run: LoRAs, settings, device placement and progress reports."""

import functools
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import diffusers
import torch
from diffusers import FirstBlockCacheConfig
from safetensors import SafetensorError
from tqdm import tqdm

from t2v_eval.errors import InputError
from t2v_eval.generators.open_models.machine import Placement, is_denoiser
from t2v_eval.generators.open_models.settings import PipelineSettings
from t2v_eval.hardware.out_of_memory import is_out_of_memory


@contextmanager
def as_input_error(problem: str) -> Iterator[None]:
    """Turn the libraries' errors for an unfit file or option into an `InputError` that starts with `problem`."""
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        raise InputError(f"{problem}: {' '.join(str(error).split())[:400]}") from error


def denoisers(pipeline: Any) -> list[Any]:
    """Return the pipeline's transformers or UNets. A model with two experts has two."""
    return [part for name, part in pipeline.components.items() if is_denoiser(name) and part is not None]


def add_loras(pipeline: Any, files: dict[str, Path], scale: float) -> None:
    """Load LoRAs into the pipeline at this scale. `files` has the key `lora`, and `lora_2` for a second expert."""
    for name, file in files.items():
        targets = denoisers(pipeline)[1:] if name == "lora_2" else denoisers(pipeline)
        if not targets or not hasattr(targets[0], "load_lora_adapter"):
            raise InputError(f"--set {name}: {type(pipeline).__name__} has no transformer that takes this LoRA.")
        with as_input_error(f"Cannot load the LoRA {file}"):
            if hasattr(pipeline, "load_lora_weights"):  # it also converts other trainers' formats
                expert = {"load_into_transformer_2": True} if name == "lora_2" else {}
                pipeline.load_lora_weights(str(file.parent), weight_name=file.name, adapter_name=name, **expert)
            else:
                targets[0].load_lora_adapter(str(file.parent), weight_name=file.name, adapter_name=name)
        adapted = [part for part in pipeline.components.values() if name in getattr(part, "peft_config", {})]
        if not adapted:  # diffusers only warns, and the base model's videos would pass for the LoRA's
            raise InputError(f"No tensor of the LoRA {file} fits this model. Was it trained for another one?")
        for part in adapted:
            for layer in part.modules():
                if hasattr(layer, "set_scale"):
                    layer.set_scale(name, scale)


def apply_settings(pipeline: Any, settings: PipelineSettings, arguments: dict[str, Any]) -> None:
    """Apply to the pipeline the settings that are not among the `arguments` of its call."""
    name = type(pipeline).__name__
    if settings.scheduler:
        with as_input_error(f"--set scheduler={settings.scheduler} does not suit {name}"):
            scheduler_class = getattr(diffusers, settings.scheduler)
            # CogVideoX's schedulers are meant to run with trailing timesteps.
            spacing = {"timestep_spacing": "trailing"} if settings.scheduler.startswith("CogVideoX") else {}
            pipeline.scheduler = scheduler_class.from_config(pipeline.scheduler.config, **spacing)
    if settings.flow_shift is not None:
        config = pipeline.scheduler.config
        key = "flow_shift" if "flow_shift" in config else "shift"
        if key not in config:
            raise InputError(f"--set flow_shift: the scheduler of this {name} has no shift.")
        pipeline.scheduler = type(pipeline.scheduler).from_config(config, **{key: settings.flow_shift})
    if settings.guidance is not None and getattr(pipeline, "guider", None) is not None:
        pipeline.guider = pipeline.guider.new(guidance_scale=settings.guidance)
    for denoiser in denoisers(pipeline):
        if settings.quantize:
            denoiser.enable_layerwise_casting(torch.float8_e4m3fn, compute_dtype=denoiser.dtype)
        if settings.cache and "cache_threshold" not in arguments:
            if not hasattr(denoiser, "enable_cache"):
                raise InputError(f"--set cache: diffusers has no step cache for {name}.")
            with as_input_error(f"--set cache: diffusers has no step cache for {name}"):
                denoiser.enable_cache(FirstBlockCacheConfig(threshold=settings.cache))
        if settings.compile and denoiser._repeated_blocks:
            denoiser.compile_repeated_blocks()
        elif settings.compile:
            denoiser.compile()

    if check_inputs := getattr(pipeline, "check_inputs", None):
        pipeline.check_inputs = functools.wraps(check_inputs)(
            as_input_error(f"{name} rejects the settings")(check_inputs)
        )


def pipeline_with_same_parts(pipeline: Any, class_name: str) -> Any:
    """Build a pipeline of another class from the same component objects. `from_pipe` would cast them to float32."""
    options = {name: value for name, value in pipeline.config.items() if not name.startswith("_")}
    return getattr(diffusers, class_name)(**options | pipeline.components)


def place(pipeline: Any, device: str, placement: Placement) -> None:
    """Move the pipeline to the device or set up its CPU offloading, and turn on VAE tiling, as `placement` says."""
    if placement.tiling and hasattr(pipeline.vae, "enable_tiling"):
        pipeline.vae.enable_tiling()
    if placement.offload == "model":
        pipeline.enable_model_cpu_offload(device=device)
    elif placement.offload == "sequential":
        pipeline.enable_sequential_cpu_offload(device=device)
        if type(pipeline).__name__ == "EasyAnimatePipeline":  # it sends its tokens to the encoder's device, now "meta"
            _override_device(pipeline.text_encoder, torch.device(device))
    else:
        pipeline.to(device, silence_dtype_warnings=True)


def _override_device(model: Any, device: torch.device) -> None:
    """Make `model.device` return `device`, wherever the weights are."""
    base = type(model)  # transformers knows a model's outputs by the name of its class, so that is kept
    model.__class__ = type(base.__name__, (base,), {"device": device, "__module__": base.__module__})


def report_steps(pipeline: Any, progress: Callable[[float], None]) -> None:
    """Report each step to `progress` through the pipeline's progress bar, since not every one has a callback."""

    def progress_bar(iterable: Any = None, total: int | None = None) -> Any:
        bar = tqdm(iterable, total=total, file=io.StringIO(), mininterval=0, miniters=1, disable=False)
        bar.display = lambda *_, **__: progress(bar.n / bar.total if bar.total else 0)
        return bar

    pipeline.progress_bar = progress_bar
