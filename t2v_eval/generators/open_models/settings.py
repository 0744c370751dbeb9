"""The --set settings of open models, and their mapping to a pipeline's arguments."""

import inspect
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveInt, TypeAdapter, ValidationError

from t2v_eval.core import Record
from t2v_eval.errors import InputError, unknown
from t2v_eval.generators.open_models.presets import Preset

Offload = Literal["none", "model", "sequential"]

# What pipelines call the settings that they all have. --set accepts these names too.
CALL_NAMES = {
    "width": ("width",),
    "height": ("height",),
    "frames": ("num_frames", "frames", "video_length"),
    "fps": ("frame_rate", "fps"),
    "steps": ("num_inference_steps",),
    "guidance": ("guidance_scale",),
    "negative_prompt": ("negative_prompt",),
    "max_tokens": ("max_sequence_length",),
    "cache": ("cache_threshold",),
}
_OWN_NAMES = {alias: name for name, aliases in CALL_NAMES.items() for alias in aliases}
_NOT_FOR_USERS = ("self", "prompt", "generator", "output_type", "return_dict", "callback", "_per_prompt", "latents")


class ClipSettings(Record):
    """The settings that every local model has."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    fps: Annotated[float, Field(ge=0.1, le=240)] = 8.0
    max_tokens: PositiveInt | None = None
    shots: bool = True
    chain: bool | None = None  # None for a model that takes no picture


class PipelineSettings(ClipSettings):
    """The settings of a diffusers pipeline. None leaves the choice to the pipeline."""

    width: PositiveInt | None = None
    height: PositiveInt | None = None
    frames: PositiveInt | None = None
    steps: PositiveInt | None = None
    guidance: NonNegativeFloat | None = None
    negative_prompt: str | None = None
    flow_shift: Annotated[float, Field(gt=0)] | None = None
    scheduler: str | None = None  # a class of diffusers; None is the checkpoint's own
    dtype: Literal["bfloat16", "float16", "float32"] = "bfloat16"
    variant: str | None = None
    lora: str | None = None
    lora_2: str | None = None
    lora_scale: float = 1.0
    cache: Annotated[float, Field(ge=0, lt=1)] = 0.0
    quantize: Literal["fp8"] | None = None
    revision: str | None = None

    # How this machine does the job. These may differ between the workers of one run.
    device: Annotated[str, Field(pattern=r"^(auto|cpu|mps|(cuda|xpu)(:\d+)?)$")] = "auto"
    offload: Literal["auto", Offload] = "auto"
    tiling: bool | None = None
    compile: bool = False
    force: bool = False

    def recorded(self) -> dict[str, Any]:
        """The settings that define the videos. The revision and the LoRAs are recorded by their contents instead."""
        apart = {"device", "offload", "tiling", "compile", "force", "revision", "lora", "lora_2"}
        return self.model_dump(mode="json", exclude=apart, exclude_none=True)


def with_own_names(given: Mapping[str, Any]) -> dict[str, Any]:
    renamed = {_OWN_NAMES.get(key, key): value for key, value in given.items()}
    if len(renamed) < len(given):
        raise InputError(f"Two of these --set keys name the same setting: {', '.join(given)}.")
    for name in CALL_NAMES.keys() & renamed.keys():
        if (
            renamed[name] is None and name != "negative_prompt"
        ):  # it would drop the preset's value, and with it the checks on it
            raise InputError(f"--set {name} needs a value.")
        if isinstance(renamed[name], bool):
            raise InputError(f"--set {name} needs {'text' if name == 'negative_prompt' else 'a number'}.")
    return renamed


def call_defaults(parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """The defaults in a pipeline's signature, under our names."""
    defaults = {_OWN_NAMES[name]: parameter.default for name, parameter in parameters.items() if name in _OWN_NAMES}
    return {name: value for name, value in defaults.items() if isinstance(value, int | float | str)}


def call_arguments(settings: PipelineSettings, parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """The settings that a pipeline takes, under its names."""
    values = {name: getattr(settings, _OWN_NAMES[name]) for name in parameters if name in _OWN_NAMES}
    return {name: value for name, value in values.items() if value is not None}


def extra_arguments(values: Mapping[str, Any], parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """The values that are not our settings, which must be arguments of the pipeline's own."""
    offered = _offered(parameters)
    extras = {name: value for name, value in values.items() if name not in PipelineSettings.model_fields}
    for name in extras.keys() - offered:
        raise unknown("--set key", name, [*PipelineSettings.model_fields, *offered])
    return {name: fitted(value, parameters[name]) for name, value in extras.items()}


def other_defaults(parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """The defaults of the pipeline's own arguments, which a new diffusers may move."""
    defaults = {
        name: parameters[name].default for name in _offered(parameters) if name not in PipelineSettings.model_fields
    }
    plain = {name: list(value) if isinstance(value, tuple) else value for name, value in defaults.items()}
    return {name: value for name, value in plain.items() if isinstance(value, int | float | str | list)}


def _offered(parameters: Mapping[str, inspect.Parameter]) -> list[str]:
    return [
        name
        for name in parameters
        if name not in _OWN_NAMES
        and "embeds" not in name
        and not name.startswith(("prompt_", "callback_"))
        and not name.endswith((*_NOT_FOR_USERS, "_mask", "kwargs"))
    ]


def fitted(value: Any, parameter: inspect.Parameter) -> Any:
    """`value` as the number or flag that the parameter takes, if it takes one."""
    kinds = [kind for kind in (bool, float, int) if parameter.annotation in (kind, kind | None, kind.__name__)]
    if not kinds and isinstance(parameter.default, int | float):
        kinds = [bool if isinstance(parameter.default, bool) else int | float]  # type: ignore[list-item]
    if not kinds or value is None:
        return value
    try:
        return TypeAdapter(kinds[0], config=ConfigDict(allow_inf_nan=False)).validate_python(value)
    except ValidationError as error:
        raise InputError(f"--set {parameter.name}={value}: {error.errors()[-1]['msg']}.") from None


def check_shape(settings: PipelineSettings, preset: Preset) -> None:
    """Refuse an unfit size or frame count, which pipelines round with only a warning, or fail on after loading."""
    rules = {"width": (preset.size_step, 0), "height": (preset.size_step, 0), "frames": (preset.frame_step, 1)}
    for name, (step, offset) in rules.items():
        if (value := getattr(settings, name)) is not None and (excess := (value - offset) % step):
            nearest = " or ".join(str(fit) for fit in (value - excess, value - excess + step) if fit)
            rule = f"a multiple of {step}{', plus 1' if offset else ''}"
            raise InputError(f"--set {name}={value}: this model needs {rule}. Use {nearest}.")
