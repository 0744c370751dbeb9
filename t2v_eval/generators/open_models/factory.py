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
from t2v_eval.generators.open_models.settings import CALL_NAMES, PipelineSettings, call_defaults, with_own_names
from t2v_eval.generators.open_models.vchitect import CONFIG, VchitectGenerator
from t2v_eval.utils import log
from t2v_eval.utils.arguments import read_settings

LOCAL_WEIGHTS = Path("checkpoints")
_AS_PLUGIN = "Run it as a plug-in instead (docs/adding-a-model.md)."


def pipeline_generator(name: str, options: GeneratorOptions) -> DiffusersGenerator:
    presets, given = load_presets(), with_own_names(options.settings)
    revision = read_settings(PipelineSettings, given, "--set", others=True).revision
    name = next((known for known, preset in presets.items() if preset.model == name and not Path(name).exists()), name)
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
        preset = _recognised(name, source, revision, "fps" in given)
    if preset.pipeline == presets[VCHITECT].pipeline:
        return VchitectGenerator(name, preset, Checkpoint(source, CONFIG, revision), given)
    return DiffusersGenerator(name, preset, Checkpoint(source, INDEX, revision), given)


def _local_weights(name: str) -> Path | None:
    if not (folder := LOCAL_WEIGHTS / name).is_dir():
        return None
    log.info("Using the weights in %s", folder)
    return folder


def _recognised(name: str, source: Path | str, revision: str | None, has_fps: bool) -> Preset:
    """The first preset with the checkpoint's pipeline class, or else one made from that class's signature."""
    presets = load_presets()
    if isinstance(source, Path) and (source / CONFIG).is_file() and _is_vchitect(Checkpoint(source, CONFIG)):
        return presets[VCHITECT]
    if isinstance(source, Path) and (source / f"modular_{INDEX}").exists() and not (source / INDEX).exists():
        raise InputError(f"{source} is a modular pipeline. {_AS_PLUGIN}")
    checkpoint = Checkpoint(source, INDEX, revision)
    index = checkpoint.config(INDEX)
    kind = str(index.get("_class_name"))
    for known, preset in presets.items():
        if preset.pipeline == kind:
            log.warning("%s is a %s and takes the defaults of %s; --set changes them.", name, kind, known)
            # Its own scheduler knows more of this checkpoint than a preset for another one does.
            defaults = {
                key: value
                for key, value in preset.defaults.items()
                if key not in ("flow_shift", "scheduler", "use_dynamic_cfg")
            }
            return replace(preset, model="", gated=False, defaults=defaults)

    pipeline = getattr(diffusers, kind, None)
    parameters = inspect.signature(pipeline.__call__).parameters if inspect.isclass(pipeline) else {}
    if "prompt" not in parameters or not parameters.keys() & CALL_NAMES["frames"]:
        if isinstance(source, str) and "transformer" in index and _is_vchitect(checkpoint):
            return presets[VCHITECT]
        raise InputError(f"{source} holds a {kind}, which is no text-to-video pipeline of diffusers. {_AS_PLUGIN}")
    required = [key for key, it in parameters.items() if it.default is it.empty and it.kind != it.VAR_KEYWORD]
    if needed := [key for key in required if key not in ("self", "prompt")]:
        raise InputError(f"{source} holds a {kind}, which needs {', '.join(needed)} besides a prompt. {_AS_PLUGIN}")
    if not has_fps and "fps" not in call_defaults(parameters):
        log.warning(
            "%s does not say its frame rate, so %g is assumed; --set fps changes it.", name, PipelineSettings().fps
        )
    return Preset(kind, frame_step=1, size_step=1)


def _is_vchitect(checkpoint: Checkpoint) -> bool:
    """Whether the transformer's config names a Vchitect class. The published model_index.json cannot be trusted."""
    return str(checkpoint.config(CONFIG).get("_class_name")).startswith("Vchitect")
