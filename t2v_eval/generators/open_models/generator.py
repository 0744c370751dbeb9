"""One generator for every diffusers text-to-video pipeline."""

import inspect
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from PIL import ImageOps

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, ItemError, require_extra, unknown
from t2v_eval.generators.base import CHAIN, Clip, ClipRequest, Generator, GeneratorInfo, Workload
from t2v_eval.generators.open_models import machine, preparing
from t2v_eval.generators.open_models.checkpoint import INDEX, Checkpoint, WeightFiles, lora_file
from t2v_eval.generators.open_models.frames import as_pixels
from t2v_eval.generators.open_models.presets import Preset
from t2v_eval.generators.open_models.settings import (
    CALL_NAMES,
    PipelineSettings,
    call_arguments,
    check_shape,
    extra_argument_defaults,
    extra_arguments,
    signature_defaults,
    supported_settings,
)
from t2v_eval.generators.open_models.tokens import TokenLimit, forbid_truncation, load_tokenizer, plan_clips
from t2v_eval.generators.open_models.workload import clip_pixels, short_frame_count, workload_of
from t2v_eval.generators.weights import load_strictly
from t2v_eval.hardware import out_of_memory
from t2v_eval.utils import hub, log
from t2v_eval.utils.arguments import read_settings
from t2v_eval.video.writer import write_video

# Rough and on the high side. A job that runs out of memory all the same moves to a leaner placement.
DECODING_BYTES_PER_PIXEL = 1200
_UNSET_BY_DEFAULT = dict.fromkeys(("negative_prompt", "flow_shift", "scheduler"))
_REWRITING_ARGUMENTS = (
    "enable_prompt_enhancement",
    "expand_prompts",
)  # arguments with which a pipeline rewords the prompt
_LIBRARIES = {"diffusers": diffusers, "transformers": transformers}
_NO_LIMIT = 100_000  # tokenizers without a limit report a huge one


class DiffusersGenerator(Generator):
    """Makes clips with a diffusers pipeline. `given` holds the user's settings, under our names."""

    def __init__(self, name: str, preset: Preset, checkpoint: Checkpoint, given: Mapping[str, Any]) -> None:
        self._name, self._preset, self._checkpoint, self._user_settings = name, preset, checkpoint, given
        self._pipeline: Any = None
        self._placed_pipeline: Any = None  # the pipeline, for text or for a picture, that last had the weights placed
        self.takes_image = bool(preset.image_pipeline)
        self._call_parameters = inspect.signature(self._pipeline_class().__call__).parameters
        self._is_published = checkpoint.source == preset.model
        defaults = signature_defaults(self._call_parameters) | preset.defaults
        defaults["variant"] = preset.variant if self._is_published else None
        self._extra_arguments = extra_arguments(defaults | preset.pinned | dict(given), self._call_parameters)
        self._settings = read_settings(PipelineSettings, defaults | dict(given), "--set", others=True)
        self._check_settings()
        lora_specs = {"lora": self._settings.lora, "lora_2": self._settings.lora_2}
        self._loras = {key: lora_file(spec) for key, spec in lora_specs.items() if spec}
        if self._loras:
            require_extra("generate", "A LoRA", "peft")
        weights_revision = self._weights_revision()
        self._check_against_checkpoint()
        if self._settings.lora_2 and "transformer_2" not in self._parts:
            raise InputError(f"--set lora_2 is for a model with two experts, and {name} has one.")
        lora_revisions = {key: hub.revision(file) for key, file in self._loras.items()}
        changes = list(lora_revisions)
        if self._settings.cache:
            changes.append(f"cache={self._settings.cache}")
        if self._settings.quantize:
            changes.append(f"quantize={self._settings.quantize}")
        self.info = GeneratorInfo(
            name=name,
            settings={"pipeline": preset.pipeline, "weights": weights_revision}
            | self._settings.recorded()
            | extra_argument_defaults(self._call_parameters)
            | self._extra_arguments
            | lora_revisions,
            assumed=extra_argument_defaults(self._call_parameters)
            | _UNSET_BY_DEFAULT
            | ({CHAIN: False} if self.takes_image else {}),
            note=f"{name} ran with {', '.join(changes)}, which changes the picture." if changes else "",
        )

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the text of each clip, fitted to the model's token limit."""
        return plan_clips(prompt, self._token_limit, self._settings.shots)

    def workload(self) -> Workload:
        """Estimate one clip's compute and memory, and the download if the weights are not here yet."""
        download = 0 if self._checkpoint.has_weights() else 2 * sum(self._parameter_counts.values())
        return workload_of(self._preset, self._settings, self._parameter_counts, download)

    def short_clip(self) -> dict[str, Any]:
        return {"frames": short_frame_count(self._preset, self._settings)}

    def check(self) -> None:
        """Raise `InputError` if this machine cannot run the model with these settings."""
        if reason := machine.why_cannot_run(self._clip_estimate, self._machine, self._settings):
            raise InputError(f"{self._name} cannot run here. {reason}")

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Generate one clip and write it to `path`.

        After running out of memory, retry with a leaner device placement.
        """
        started = time.monotonic()
        while (frames := self._frames_unless_out_of_memory(request)) is None:
            self.close()
            tried = self._placements[0]
            if len(self._placements) == 1:
                raise ItemError(f"Out of memory on {self._machine.device} with {tried}. {out_of_memory.ADVICE}")
            del self._placements[0]
            log.warning("Out of memory with %s. Going on with %s.", tried, self._placements[0])
        write_video(path, as_pixels(frames), self._settings.fps)
        details = {
            "device": self._machine.device,
            "dtype": self._dtype_name("default"),
            **vars(self._placements[0]),
            "compile": self._settings.compile,
            "tokens": self._token_limit.count(request.text) if self._token_limit else None,
            "start_only": [
                name for name, limit in self._secondary_token_limits.items() if not limit.fits(request.text)
            ],
            "seconds": round(time.monotonic() - started, 2),
        }
        if any(self.info.settings.get(name) for name in _REWRITING_ARGUMENTS):
            details["rewriting"] = "on"
        return Clip(sent=request.text, details=details)

    def close(self) -> None:
        """Unload the pipeline and free its memory. The next clip loads it again."""
        self._pipeline = self._placed_pipeline = None
        out_of_memory.release_memory()

    # Before anything is loaded

    def _pipeline_class(self) -> Any:
        return getattr(diffusers, self._preset.pipeline)

    def _check_settings(self) -> None:
        """Raise `InputError` for a setting that this pipeline does not support, or that would have no effect."""
        settings, given = self._settings, self._user_settings
        if not settings.force:
            check_shape(settings, self._preset)
        if settings.cache and not self._preset.cacheable:
            raise InputError(f"--set cache: diffusers has no step cache for {self._name}.")
        if settings.chain is not None and not self.takes_image:
            raise InputError(f"--set chain: {self._name} cannot start a shot from a picture.")
        scheduler = settings.scheduler
        if scheduler and not (scheduler.endswith("Scheduler") and hasattr(diffusers, scheduler)):
            raise unknown("scheduler", scheduler, (name for name in dir(diffusers) if name.endswith("Scheduler")))
        if "lora_scale" in given and not (settings.lora or settings.lora_2):
            raise InputError("--set lora_scale does nothing without --set lora.")

        supported = supported_settings(self._call_parameters)
        if "guider" in inspect.signature(self._pipeline_class()).parameters:
            supported.add("guidance")
        unsupported = (given.keys() & CALL_NAMES) - supported - {"fps", "cache", "max_tokens"}
        if unsupported:
            raise InputError(f"--set {min(unsupported)}: {self._preset.pipeline} has no such setting.")
        self._check_negative_prompt()
        fixed_limit = None if "max_tokens" in supported else self._preset.defaults.get("max_tokens")
        if fixed_limit and not 0 < (settings.max_tokens or 0) <= fixed_limit:
            raise InputError(f"--set max_tokens: {self._preset.pipeline} always cuts a prompt at {fixed_limit} tokens.")

    def _check_negative_prompt(self) -> None:
        """Raise `InputError` for a negative prompt without guidance, or `true_cfg_scale` without a negative prompt."""
        settings, given = self._settings, self._user_settings
        true_guidance = (extra_argument_defaults(self._call_parameters) | self._extra_arguments).get("true_cfg_scale")
        guidance = settings.guidance if true_guidance is None else true_guidance
        if given.get("negative_prompt") and guidance is not None and guidance <= 1:
            name = "guidance" if true_guidance is None else "true_cfg_scale"
            raise InputError(f"--set negative_prompt does nothing unless --set {name} is above 1.")
        if "true_cfg_scale" in given and (true_guidance or 0) > 1 and settings.negative_prompt is None:
            raise InputError("--set true_cfg_scale does nothing without --set negative_prompt.")

    def _weights_revision(self) -> str:
        """Return the checkpoint's revision.

        If a preset's published weights cannot be fetched, the error also says how to get them, and whether this machine
        could run them.
        """
        try:
            return self._checkpoint.revision
        except InputError as error:
            if not self._is_published:
                raise
            message = str(error)
            if self._preset.gated and not _caused_by_gating(error):  # that error already says so
                message += f" It is gated: accept its terms at https://huggingface.co/{self._preset.model} first."
            message += " If you have the weights in a folder, pass it as --checkpoint."
            if reason := machine.why_cannot_run(self._clip_estimate, self._machine, self._settings):
                message += f"\nNor could this machine make the videos. {reason}"
            raise type(error)(message) from error

    def _check_against_checkpoint(self) -> None:
        """Check that the checkpoint has the preset's pipeline class, and drop `flow_shift` if its scheduler would
        ignore it.
        """
        index = self._checkpoint.config(INDEX)
        if not self._is_published and index.get("_class_name") != self._preset.pipeline:
            raise InputError(
                f"{self._checkpoint.source} holds a {index.get('_class_name')}, and {self._name} is a "
                f"{self._preset.pipeline}. Pass the folder as --model to run it as what it is."
            )
        shifted = self._settings.flow_shift is not None and "scheduler" in self._parts
        if shifted and self._checkpoint.config("scheduler/scheduler_config.json").get("use_dynamic_shifting"):
            if "flow_shift" in self._user_settings:
                raise InputError(f"--set flow_shift does nothing: {self._name} takes its shift from the clip's size.")
            self._settings = self._settings.model_copy(update={"flow_shift": None})

    @cached_property
    def _parts(self) -> list[str]:
        """The names of the pipeline's components, from model_index.json."""
        index = self._checkpoint.config(INDEX)
        return [name for name, entry in index.items() if name[:1] != "_" and isinstance(entry, list) and any(entry)]

    @cached_property
    def _weights(self) -> dict[str, WeightFiles]:
        """The weight files of each component. Raises `InputError` if the VAE, a text encoder or a denoiser has none."""
        weights = self._checkpoint.weights(self._parts, self._settings.variant)
        for part in self._parts:
            if part not in weights and (part == "vae" or part.startswith("text_encoder") or machine.is_denoiser(part)):
                raise InputError(f"{self._checkpoint.source} has no weights in {part}/. Finish the download.")
        return weights

    @cached_property
    def _token_limit(self) -> TokenLimit | None:
        """The prompt's token limit, or None if it is unknown; `forbid_truncation` still prevents a cut then."""
        if self._preset.tokenizer not in self._parts:
            return None
        tokenizer = load_tokenizer(self._checkpoint.part(self._preset.tokenizer))
        limit = self._settings.max_tokens or tokenizer.model_max_length
        if limit > _NO_LIMIT:
            return None
        token_limit = TokenLimit(
            tokenizer, limit, self._preset.template_tokens, "max_sequence_length" in self._call_parameters
        )
        negative = self._settings.negative_prompt or ""
        if not token_limit.fits(negative):
            raise InputError(
                f"The negative prompt takes {token_limit.count(negative)} tokens, and the model reads {limit}. Give a "
                "shorter one with --set negative_prompt."
            )
        return token_limit

    @cached_property
    def _secondary_token_limits(self) -> dict[str, TokenLimit]:
        """The token limit of each CLIP text encoder. These may see only the start of a prompt."""
        tokenizers = {name: load_tokenizer(self._checkpoint.part(name)) for name in self._preset.summarisers}
        return {name: TokenLimit(tokenizer, tokenizer.model_max_length) for name, tokenizer in tokenizers.items()}

    @cached_property
    def _machine(self) -> machine.Machine:
        """The device that will run the model, with its free memory."""
        return machine.this_machine(self._settings.device)

    @cached_property
    def _placements(self) -> list[machine.Placement]:
        """The ways of offloading and tiling that are left to try, the fastest first."""
        return machine.placements(self._clip_estimate, self._machine, self._settings)

    @cached_property
    def _parameter_counts(self) -> dict[str, int]:
        """The number of parameters in each component."""
        if self._is_published:
            return {part: int(billions * 1e9) for part, billions in self._preset.billions.items()}
        return {part: self._checkpoint.parameters(files) for part, files in self._weights.items()}

    @cached_property
    def _clip_estimate(self) -> machine.ClipEstimate:
        """The estimated memory and compute of one clip, from which a device placement is chosen."""
        settings, preset, counts = self._settings, self._preset, self._parameter_counts
        weight_bytes: dict[str, float] = {}
        for part, count in counts.items():
            is_fp8 = settings.quantize and machine.is_denoiser(part)
            weight_bytes[part] = count if is_fp8 else count * self._dtype(part).itemsize
        denoiser_parameters = max((count for part, count in counts.items() if machine.is_denoiser(part)), default=0)
        pixels = clip_pixels(settings)
        tokens = pixels / preset.pixels_per_token
        activation_bytes = tokens * preset.bytes_per_token * self._dtype("default").itemsize / 2
        flop = (
            2 * denoiser_parameters * tokens * (settings.steps or 50)
        )  # one pass a step and no attention: a lower bound
        return self._adjust_estimate(
            machine.ClipEstimate(weight_bytes, activation_bytes, pixels * DECODING_BYTES_PER_PIXEL, flop)
        )

    def _adjust_estimate(self, estimate: machine.ClipEstimate) -> machine.ClipEstimate:
        """Return the estimate unchanged. A subclass corrects it for its model."""
        return estimate

    def _dtype_name(self, part: str) -> str:
        """Return the name of the dtype in which to load a component.

        It is the `dtype` setting, with the preset's exceptions. It is widened to float32 where the device is slow at
        it, unless the user chose it.
        """
        name = self._settings.dtype
        slow = self._machine.is_cpu or (name == "bfloat16" and not self._machine.bfloat16)
        if part in self._preset.float32 or (slow and "dtype" not in self._user_settings):
            return "float32"
        return "float16" if name == "bfloat16" and part in self._preset.float16 else name

    def _dtype(self, part: str) -> torch.dtype:
        return getattr(torch, self._dtype_name(part))

    # Making a clip

    def _frames_unless_out_of_memory(self, request: ClipRequest) -> Any:
        """Return the clip's frames, or None if the pipeline ran out of memory."""
        try:
            return self._run_pipeline(request)
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory.is_out_of_memory(error):
                raise
            return None

    def _run_pipeline(self, request: ClipRequest) -> Any:
        """Run the pipeline for one clip, loading it first if need be, and return the frames."""
        arguments = call_arguments(self._settings, self._call_parameters) | self._extra_arguments
        arguments |= self._text_arguments(request.text)
        if self._pipeline is None:
            pipeline = self._load_pipeline()
            preparing.add_loras(pipeline, self._loras, self._settings.lora_scale)
            preparing.apply_settings(pipeline, self._settings, arguments)
            self._pipeline = pipeline
        pipeline = self._pipeline_for(from_image=request.image is not None)
        if request.image is not None:
            size = (self._settings.width or request.image.width, self._settings.height or request.image.height)
            arguments["image"] = ImageOps.fit(request.image, size)  # the pipeline would stretch it
        preparing.report_steps(pipeline, request.progress)
        # Noise is drawn on the CPU, so that a seed means the same on every device. Some VAEs use the global one.
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            torch.manual_seed(request.seed)
            output = pipeline(**arguments, generator=torch.Generator().manual_seed(request.seed), output_type="np")
        videos = next((output[name] for name in ("frames", "videos", "video") if name in output), None)
        if videos is None:
            raise InputError(f"{self._preset.pipeline} returns no frames. Run it as a plug-in instead.")
        return videos[0] if getattr(videos, "ndim", 5) == 5 else videos

    def _pipeline_for(self, from_image: bool) -> Any:
        """Return the text-to-video or the image-to-video pipeline, placed on the device. They share their weights."""
        if self._placed_pipeline is not None:
            placed_takes_image = self._placed_pipeline is not self._pipeline
            if placed_takes_image == from_image:
                return self._placed_pipeline
        pipeline = self._pipeline
        if from_image:
            pipeline = preparing.pipeline_with_same_parts(pipeline, self._preset.image_pipeline)
        # Offloading hooks belong to one pipeline, so the weights are placed again at each switch.
        preparing.place(pipeline, self._machine.device, self._placements[0])
        self._placed_pipeline = pipeline
        return pipeline

    def _text_arguments(self, text: str) -> dict[str, Any]:
        """Return the pipeline arguments that carry the prompt."""
        return {"prompt": text}

    def _load_pipeline(self) -> Any:
        """Load the pipeline on the CPU, with strict checks of its weights and a tokenizer that refuses to truncate."""
        folder, models = self._download(), {}
        with preparing.as_input_error(f"Cannot load {self._checkpoint.source}"):
            for part, weights in self._weights.items():
                library, class_name = self._checkpoint.config(INDEX)[part]
                model_class = getattr(_LIBRARIES.get(library), class_name, None)
                if model_class:  # `from_pretrained` below loads those of other libraries
                    models[part] = load_strictly(model_class, folder / part, self._dtype(part), weights.variant)
            pipeline = self._pipeline_class().from_pretrained(folder, dtype=self._dtype("default"), **models)
        if (tokenizer := getattr(pipeline, self._preset.tokenizer, None)) is not None:
            forbid_truncation(getattr(tokenizer, "tokenizer", tokenizer))  # a processor holds one
        return pipeline

    def _download(self) -> Path:
        """Check that this machine can run the model, download any missing files, and return their folder."""
        self.check()
        for library in _LIBRARIES.values():  # their bars would break into the run's
            library.utils.logging.disable_progress_bar()
        return self._checkpoint.fetch(self._parts, self._weights.values())


def _caused_by_gating(error: BaseException | None) -> bool:
    """Whether the hub's refusal of a gated repository is in the error's chain of causes."""
    while error is not None:
        if isinstance(error, GatedRepoError):
            return True
        error = error.__cause__
    return False
