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
_SETTING_FOR_ARGUMENT = {alias: name for name, aliases in CALL_NAMES.items() for alias in aliases}
_RESERVED_SUFFIXES = ("self", "prompt", "generator", "output_type", "return_dict", "callback", "_per_prompt", "latents")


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
        """Return the settings that define the videos, to be stored.

        The revision and LoRAs are stored as hashes instead.
        """
        excluded = {"device", "offload", "tiling", "compile", "force", "revision", "lora", "lora_2"}
        return self.model_dump(mode="json", exclude=excluded, exclude_none=True)


def with_canonical_names(given: Mapping[str, Any]) -> dict[str, Any]:
    """Rename the keys of --set from pipelines' argument names to ours, such as `num_frames` to `frames`.

    Raises `InputError` if two keys name one setting, or a value is None or a boolean where it must not be.
    """
    renamed = {_SETTING_FOR_ARGUMENT.get(key, key): value for key, value in given.items()}
    if len(renamed) < len(given):
        raise InputError(f"Two of these --set keys name the same setting: {', '.join(given)}.")
    for name in CALL_NAMES.keys() & renamed.keys():
        # None would drop the preset's value, and with it the checks on it.
        if renamed[name] is None and name != "negative_prompt":
            raise InputError(f"--set {name} needs a value.")
        if isinstance(renamed[name], bool):
            raise InputError(f"--set {name} needs {'text' if name == 'negative_prompt' else 'a number'}.")
    return renamed


def supported_settings(parameters: Mapping[str, inspect.Parameter]) -> set[str]:
    """Return the names of our settings for which a pipeline's signature has an argument."""
    return {name for name, aliases in CALL_NAMES.items() if parameters.keys() & aliases}


def signature_defaults(parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """Return the defaults that a pipeline's signature gives for our settings, under our names."""
    defaults = {
        _SETTING_FOR_ARGUMENT[name]: parameter.default
        for name, parameter in parameters.items()
        if name in _SETTING_FOR_ARGUMENT
    }
    return {name: value for name, value in defaults.items() if isinstance(value, int | float | str)}


def call_arguments(settings: PipelineSettings, parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """Return the settings that a pipeline takes, as keyword arguments for its call."""
    values = {
        name: getattr(settings, _SETTING_FOR_ARGUMENT[name]) for name in parameters if name in _SETTING_FOR_ARGUMENT
    }
    return {name: value for name, value in values.items() if value is not None}


def extra_arguments(values: Mapping[str, Any], parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """Return the values that are not our settings, as arguments for the pipeline. Raises for one that it lacks."""
    settable = _settable_arguments(parameters)
    extras = {name: value for name, value in values.items() if name not in PipelineSettings.model_fields}
    for name in extras:
        if name not in settable:
            raise unknown("--set key", name, [*PipelineSettings.model_fields, *settable])
    return {name: coerce_to_parameter(value, parameters[name]) for name, value in extras.items()}


def extra_argument_defaults(parameters: Mapping[str, inspect.Parameter]) -> dict[str, Any]:
    """Return the defaults of the pipeline's arguments that are not our settings. A new diffusers may change them."""
    defaults = {
        name: parameters[name].default
        for name in _settable_arguments(parameters)
        if name not in PipelineSettings.model_fields
    }
    plain = {name: list(value) if isinstance(value, tuple) else value for name, value in defaults.items()}
    return {name: value for name, value in plain.items() if isinstance(value, int | float | str | list)}


def _settable_arguments(parameters: Mapping[str, inspect.Parameter]) -> list[str]:
    """Return the other pipeline arguments that --set may give: no prompts, tensors, callbacks or common settings."""
    return [
        name
        for name in parameters
        if name not in _SETTING_FOR_ARGUMENT
        and "embeds" not in name
        and not name.startswith(("prompt_", "callback_"))
        and not name.endswith((*_RESERVED_SUFFIXES, "_mask", "kwargs"))
    ]


def coerce_to_parameter(value: Any, parameter: inspect.Parameter) -> Any:
    """Convert `value` to the number or boolean type of a parameter, going by its annotation or default.

    For a parameter of any other type, it is returned unchanged.
    """
    types = [type_ for type_ in (bool, float, int) if parameter.annotation in (type_, type_ | None, type_.__name__)]
    if not types and isinstance(parameter.default, int | float):
        types = [bool if isinstance(parameter.default, bool) else int | float]  # type: ignore[list-item]
    if not types or value is None:
        return value
    try:
        return TypeAdapter(types[0], config=ConfigDict(allow_inf_nan=False)).validate_python(value)
    except ValidationError as error:
        raise InputError(f"--set {parameter.name}={value}: {error.errors()[-1]['msg']}.") from None


def check_shape(settings: PipelineSettings, preset: Preset) -> None:
    """Raise `InputError` for a width, height or frame count that the model does not take, naming the nearest.

    Pipelines round such a value with only a warning, or fail on it after loading.
    """
    rules = {"width": (preset.size_step, 0), "height": (preset.size_step, 0), "frames": (preset.frame_step, 1)}
    for name, (step, offset) in rules.items():
        value = getattr(settings, name)
        if value is None:
            continue
        excess = (value - offset) % step
        if excess:
            nearest = " or ".join(str(valid) for valid in (value - excess, value - excess + step) if valid)
            rule = f"a multiple of {step}, plus 1" if offset else f"a multiple of {step}"
            raise InputError(f"--set {name}={value}: this model needs {rule}. Use {nearest}.")
