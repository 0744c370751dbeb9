"""Models that run on this machine: presets, any diffusers pipeline by hub id or folder, and Python plug-ins."""

from importlib.metadata import entry_points
from pathlib import Path

from t2v_eval.errors import require_extra
from t2v_eval.generators.base import Generator, GeneratorOptions, ModelListing
from t2v_eval.generators.open_models.presets import load_presets

PLUGIN_GROUP = "t2v_eval.generators"


def listings() -> list[ModelListing]:
    plugins = [
        ModelListing(point.name, f"Plug-in {point.value}", "see its package", "unknown")
        for point in entry_points(group=PLUGIN_GROUP)
    ]
    return [preset.listing(name) for name, preset in load_presets().items()] + plugins


def accepts(name: str) -> bool:
    return name in load_presets() or "/" in name or _is_folder(name) or _plugin_target(name) is not None


def create(name: str, options: GeneratorOptions) -> Generator:
    if target := _plugin_target(name):
        from t2v_eval.generators.open_models.plugins import PluginGenerator

        return PluginGenerator(name, target, options)

    require_extra("generate", name, "torch", "diffusers", "transformers", "accelerate")
    from t2v_eval.generators.open_models.factory import pipeline_generator

    return pipeline_generator(name, options)


def _is_folder(name: str) -> bool:
    return bool(name) and Path(name).expanduser().is_dir()


def _plugin_target(name: str) -> str | None:
    """The `module:function` that `name` stands for."""
    if name in load_presets():
        return None
    if ":" in name and name.rpartition(":")[2].replace(".", "_").isidentifier() and not _is_folder(name):
        return name
    return next((point.value for point in entry_points(group=PLUGIN_GROUP, name=name)), None)
