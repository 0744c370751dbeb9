"""Models that run on this machine: presets, any diffusers pipeline by hub id or folder, and Python plug-ins."""

from pathlib import Path

from t2v_eval.errors import require_extra
from t2v_eval.generators import plugin
from t2v_eval.generators.base import Generator, GeneratorOptions, ModelListing
from t2v_eval.generators.open_models.presets import load_presets
from t2v_eval.utils.plugins import installed, is_target, load


def listings() -> list[ModelListing]:
    """Return a row of `t2v-eval list models` for each preset and each installed plug-in."""
    plugin_listings = [
        ModelListing(name, f"Plug-in {target}", "see its package", "unknown")
        for name, target in installed("generators").items()
    ]
    return [preset.listing(name) for name, preset in load_presets().items()] + plugin_listings


def accepts(name: str) -> bool:
    """Whether this names a preset, a hub id, a folder or a plug-in."""
    return name in load_presets() or "/" in name or _is_folder(name) or plugin_target(name) is not None


def create(name: str, options: GeneratorOptions) -> Generator:
    """Create the generator for a plug-in's name, or else for a diffusers checkpoint."""
    if target := plugin_target(name):
        return plugin.create(load(target, "model", "See `t2v-eval list models`."), options, name)

    require_extra("generate", name, "torch", "diffusers", "transformers", "accelerate")
    from t2v_eval.generators.open_models.factory import pipeline_generator

    return pipeline_generator(name, options)


def _is_folder(name: str) -> bool:
    return bool(name) and Path(name).expanduser().is_dir()


def plugin_target(name: str) -> str | None:
    """Return the `module:function` that `name` stands for, or None if it is not a plug-in's name."""
    if name in load_presets():
        return None
    if is_target(name) and not _is_folder(name):
        return name
    return installed("generators").get(name)
