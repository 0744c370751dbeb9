"""Creates the generator for a preset's name, a hub id or a folder."""

import inspect
from dataclasses import replace
from pathlib import Path

import diffusers

from t2v_eval.errors import InputError
from t2v_eval.generators.base import GeneratorOptions
from t2v_eval.generators.open_models.checkpoint import INDEX, Checkpoint
from t2v_eval.generators.open_models.generator import DiffusersGenerator
from t2v_eval.generators.open_models.presets import VCHITECT, Preset, load_presets
from t2v_eval.generators.open_models.settings import (
    CALL_NAMES,
    PipelineSettings,
    signature_defaults,
    with_canonical_names,
)
from t2v_eval.generators.open_models.vchitect import CONFIG, VchitectGenerator
from t2v_eval.utils import log
from t2v_eval.utils.arguments import read_settings

LOCAL_WEIGHTS = Path("checkpoints")
_PLUGIN_HINT = "Run it as a plug-in instead (docs/adding-a-model.md)."


def pipeline_generator(name: str, options: GeneratorOptions) -> DiffusersGenerator:
    """Create the generator for a preset's name, a hub id or a folder, and work out where its weights are."""
    presets, given = load_presets(), with_canonical_names(options.settings)
    revision = read_settings(PipelineSettings, given, "--set", others=True).revision
    if not Path(name).exists():  # a preset may also be named by its hub id
        name = next((preset_name for preset_name, preset in presets.items() if preset.model == name), name)
    source: Path | str
    if preset := presets.get(name):
        source = options.checkpoint.expanduser() if options.checkpoint else _local_weights(name) or preset.model
    elif options.checkpoint:
        raise InputError(f"--checkpoint gives a preset other weights, and {name} is not a preset. Pass only --model.")
    else:
        folder = Path(name).expanduser()
        source = folder if folder.exists() or name.startswith((".", "/", "~")) else name
        if isinstance(source, Path):
            name = folder.absolute().name if folder.name not in ("", "..") else folder.resolve().name
        preset = _infer_preset(name, source, revision, "fps" in given)
    if preset.pipeline == presets[VCHITECT].pipeline:
        return VchitectGenerator(name, preset, Checkpoint(source, CONFIG, revision), given)
    return DiffusersGenerator(name, preset, Checkpoint(source, INDEX, revision), given)


def _local_weights(name: str) -> Path | None:
    """Return the folder checkpoints/NAME, if it exists."""
    folder = LOCAL_WEIGHTS / name
    if not folder.is_dir():
        return None
    log.info("Using the weights in %s", folder)
    return folder


def _infer_preset(name: str, source: Path | str, revision: str | None, has_fps: bool) -> Preset:
    """Return a preset for a checkpoint that has none.

    It is the first preset with the same pipeline class, or else a bare one if that class makes video from text alone.
    """
    presets = load_presets()
    if isinstance(source, Path) and (source / CONFIG).is_file() and _is_vchitect(Checkpoint(source, CONFIG)):
        return presets[VCHITECT]
    if isinstance(source, Path) and (source / f"modular_{INDEX}").exists() and not (source / INDEX).exists():
        raise InputError(f"{source} is a modular pipeline. {_PLUGIN_HINT}")
    checkpoint = Checkpoint(source, INDEX, revision)
    index = checkpoint.config(INDEX)
    class_name = str(index.get("_class_name"))
    for preset_name, preset in presets.items():
        if preset.pipeline == class_name:
            log.warning("%s is a %s and takes the defaults of %s; --set changes them.", name, class_name, preset_name)
            # Its own scheduler knows more of this checkpoint than a preset for another one does.
            defaults = {
                key: value
                for key, value in preset.defaults.items()
                if key not in ("flow_shift", "scheduler", "use_dynamic_cfg")
            }
            return replace(preset, model="", gated=False, defaults=defaults)

    pipeline_class = getattr(diffusers, class_name, None)
    parameters = inspect.signature(pipeline_class.__call__).parameters if inspect.isclass(pipeline_class) else {}
    if "prompt" not in parameters or not parameters.keys() & CALL_NAMES["frames"]:
        if isinstance(source, str) and "transformer" in index and _is_vchitect(checkpoint):
            return presets[VCHITECT]
        raise InputError(
            f"{source} holds a {class_name}, which is no text-to-video pipeline of diffusers. {_PLUGIN_HINT}"
        )
    needed = [
        key
        for key, parameter in parameters.items()
        if parameter.default is parameter.empty
        and parameter.kind != parameter.VAR_KEYWORD
        and key not in ("self", "prompt")
    ]
    if needed:
        raise InputError(
            f"{source} holds a {class_name}, which needs {', '.join(needed)} besides a prompt. {_PLUGIN_HINT}"
        )
    if not has_fps and "fps" not in signature_defaults(parameters):
        log.warning(
            "%s does not say its frame rate, so %g is assumed; --set fps changes it.", name, PipelineSettings().fps
        )
    return Preset(class_name, frame_step=1, size_step=1)


def _is_vchitect(checkpoint: Checkpoint) -> bool:
    """Whether the transformer's config names a Vchitect class. The published model_index.json cannot be trusted."""
    return str(checkpoint.config(CONFIG).get("_class_name")).startswith("Vchitect")
