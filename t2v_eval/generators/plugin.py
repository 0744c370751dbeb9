"""A user's own model: a function, a loaded diffusers pipeline, or a `Generator`."""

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


def create(found: Any, options: GeneratorOptions, name: str | None = None) -> Generator:
    """`name` is what it was found under, if it was not given as an object."""
    diffusers = sys.modules.get("diffusers")
    if diffusers and isinstance(found, diffusers.DiffusionPipeline):
        from t2v_eval.generators.open_models.loaded import LoadedPipeline

        return LoadedPipeline(found, options)
    same_code = options.settings.get(SAME_CODE)
    options = replace(options, settings={key: one for key, one in options.settings.items() if key != SAME_CODE})
    if isinstance(found, Generator) or (inspect.isclass(found) and issubclass(found, Generator)):
        settings = options.settings | ({"checkpoint": options.checkpoint} if options.checkpoint else {})
        generator = plugins.build(found, Generator, "generator", settings, "--set")
        if generator.paid and options.budget.cap is not None:
            raise InputError(f"--max-cost cannot cap what the plug-in {identity.target_of(found)} spends.")
        code = _code_of(generator, same_code)
        return cast(
            Generator, _PluggedGenerator(generator, name or identity.target_of(found), code, generator is not found)
        )
    if not callable(found):
        raise InputError(
            f"The model {name or repr(found)[:60]} is not a name, a function, a diffusers pipeline or a Generator."
        )
    from t2v_eval.generators.open_models.plugins import PluginGenerator

    return PluginGenerator(found, name, _code_of(found, same_code), options)


def _code_of(plugin: Any, same_code: object) -> str:
    """What stands for the plug-in's code in a run: its hash, or the earlier one that the user vouches for."""
    if same_code is not None:
        return str(same_code)
    revision = getattr(plugin, "revision", "")
    return identity.fingerprint(plugin) + (f"+{revision}" if revision else "")


class _PluggedGenerator:
    """Adds the generator's identity to its `info`, and passes all else on to it."""

    def __init__(self, generator: Generator, name: str, code: str, is_ours: bool) -> None:
        self._generator, self._is_ours = generator, is_ours
        info = getattr(generator, "info", None) or GeneratorInfo(name=plugins.without_folder(name))
        settings = identity.plain_arguments(generator) | info.settings | {CODE: code}
        if generator.takes_image:
            settings.setdefault(CHAIN, True)
        self.info = info.model_copy(update={"settings": settings})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        return self._generator.make(request, path) or Clip(sent=request.text)

    def close(self) -> None:
        if self._is_ours:
            self._generator.close()
