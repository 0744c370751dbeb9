"""Lists the models, and creates a generator from a model's name or from the user's object."""

from collections.abc import Callable
from os import PathLike, fspath
from typing import Any

from t2v_eval.errors import unknown
from t2v_eval.generators import animatic, hosted, open_models, plugin
from t2v_eval.generators.base import Generator, GeneratorOptions, ModelListing

Model = str | Generator | Callable[..., Any]  # a diffusers pipeline is callable

_FAMILIES = (animatic, hosted, open_models)


def list_models() -> list[ModelListing]:
    """Return a listing of every model that can be chosen by name."""
    return [listing for family in _FAMILIES for listing in family.listings()]


def create_generator(model: Model, options: GeneratorOptions) -> Generator:
    """Create the generator for a model's name or path, or wrap the user's function, pipeline or `Generator`."""
    if not isinstance(model, str | PathLike):
        return plugin.create(model, options)
    name = fspath(model)
    for family in _FAMILIES:
        if family.accepts(name):
            generator: Generator = family.create(name, options)
            return generator
    raise unknown("model", name, (listing.name for listing in list_models()))


def is_plugin(name: str) -> bool:
    """Whether creating the model of this name imports the user's code."""
    return not (animatic.accepts(name) or hosted.accepts(name)) and open_models.plugin_target(name) is not None
