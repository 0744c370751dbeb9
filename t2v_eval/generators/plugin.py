"""Turns a user's own model into a generator. It may be a function, a loaded diffusers pipeline, or a `Generator`."""

import inspect
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from t2v_eval.errors import InputError
from t2v_eval.generators.base import (
    CHAIN,
    CODE,
    SAME_CODE,
    Clip,
    ClipRequest,
    Generator,
    GeneratorInfo,
    GeneratorOptions,
)
from t2v_eval.utils import identity, plugins


def create(model: Any, options: GeneratorOptions, name: str | None = None) -> Generator:
    """Create a generator from the user's function, diffusers pipeline, or `Generator` class or instance.

    `name` is the name that it was imported by, or None if it was passed as an object.
    """
    diffusers = sys.modules.get("diffusers")
    if diffusers and isinstance(model, diffusers.DiffusionPipeline):
        from t2v_eval.generators.open_models.loaded import LoadedPipeline

        return LoadedPipeline(model, options)
    same_code = options.settings.get(SAME_CODE)
    options = replace(options, settings={key: value for key, value in options.settings.items() if key != SAME_CODE})
    if isinstance(model, Generator) or (inspect.isclass(model) and issubclass(model, Generator)):
        settings = options.settings | ({"checkpoint": options.checkpoint} if options.checkpoint else {})
        generator = plugins.build(model, Generator, "generator", settings, "--set")
        if generator.paid and options.budget.cap is not None:
            raise InputError(f"--max-cost cannot cap what the plug-in {identity.target_of(model)} spends.")
        code = _code_hash(generator, same_code)
        wrapper = _GeneratorWrapper(generator, name or identity.target_of(model), code, generator is not model)
        return cast(Generator, wrapper)
    if not callable(model):
        raise InputError(
            f"The model {name or repr(model)[:60]} is not a name, a function, a diffusers pipeline or a Generator."
        )
    from t2v_eval.generators.open_models.plugins import PluginGenerator

    return PluginGenerator(model, name, _code_hash(model, same_code), options)


def _code_hash(plugin: Any, same_code: object) -> str:
    """Return the hash of the plug-in's code and its revision, or the hash that the user gave as `same_code`."""
    if same_code is not None:
        return str(same_code)
    revision = getattr(plugin, "revision", "")
    return identity.fingerprint(plugin) + (f"+{revision}" if revision else "")


class _GeneratorWrapper:
    """Wraps a user's `Generator`: adds its arguments and code hash to `info`, and delegates everything else."""

    def __init__(self, generator: Generator, name: str, code: str, should_close: bool) -> None:
        self._generator, self._should_close = generator, should_close
        info = getattr(generator, "info", None) or GeneratorInfo(name=plugins.without_folder(name))
        settings = identity.plain_arguments(generator) | info.settings | {CODE: code}
        if generator.takes_image:
            settings.setdefault(CHAIN, True)
        self.info = info.model_copy(update={"settings": settings})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Make the clip with the wrapped generator, and supply a default record if it returns none."""
        return self._generator.make(request, path) or Clip(sent=request.text)

    def close(self) -> None:
        """Close the wrapped generator, unless the user passed in an instance, which stays theirs to close."""
        if self._should_close:
            self._generator.close()
