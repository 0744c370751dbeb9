"""Plans for a model whose files or libraries are not here. It needs no torch and no network."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from t2v_eval.core import Prompt
from t2v_eval.errors import Refused, Unavailable
from t2v_eval.generators.base import Clip, ClipRequest, Generator, GeneratorInfo, GeneratorOptions, Workload
from t2v_eval.generators.catalog import Model, create_generator
from t2v_eval.generators.fitting import fit_clips
from t2v_eval.generators.open_models.presets import load_presets
from t2v_eval.generators.open_models.settings import PipelineSettings, check_shape, with_own_names
from t2v_eval.generators.open_models.workload import workload_of
from t2v_eval.utils import log
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.plugins import without_folder

_TOKENS_PER_WORD = 1.25  # or mark. A little over what T5's tokenizer gives, so that what fits here fits there.


def generator_to_plan_with(name: Model, options: GeneratorOptions, any_model: bool = False) -> Generator:
    """The generator, or a stand-in if it is unavailable here and is a preset, or `any_model` is set."""
    if not isinstance(name, str):
        return create_generator(name, options)
    presets = load_presets()
    known = next((key for key, preset in presets.items() if name in (key, preset.model)), None)
    try:
        generator = create_generator(name, options)
        if known:
            with suppress(Refused):
                generator.plan(Prompt(id="any", text="A man waves.", events=()))  # reads the tokenizer
    except Unavailable as error:
        if not (known or any_model):
            raise
        log.info("Planning %s without its files, so its tokens are estimated. %s", name, str(error).splitlines()[0])
        return StandIn(known or name, options, error)
    return generator


class StandIn(Generator):
    def __init__(self, name: str, options: GeneratorOptions, error: Unavailable) -> None:
        self.unavailable, self._preset = str(error).splitlines()[0], load_presets().get(name)
        self._given, self._downloads = with_own_names(options.settings) if self._preset else {}, not options.checkpoint
        defaults = self._preset.defaults if self._preset else {}
        self._settings = read_settings(PipelineSettings, defaults | self._given, "--set", others=True)
        if self._preset and not self._settings.force:
            check_shape(self._settings, self._preset)
        self.takes_image = self._preset is None or bool(self._preset.image_pipeline)  # a plug-in may take one
        self._asked = self._given if self._preset else options.settings
        self.info = GeneratorInfo(name=name, settings=self._settings.recorded() if self._preset else {})

    def continue_from(self, held: GeneratorInfo | None) -> None:
        if held:
            asked: dict[str, Any] = {key: value for key, value in self.info.settings.items() if key in self._given}
            name = self.info.name if self._preset else held.name
            self.info = held.model_copy(update={"name": name, "settings": held.settings | asked})

    def may_have_made(self, held: GeneratorInfo) -> bool:
        """Whether a run's videos may be this model's, as far as can be told without its files or its code."""
        if held.name not in (without_folder(self.info.name), Path(self.info.name).name):
            return False
        known = self.info.settings | self._asked
        return all(held.settings.get(key, value) == value for key, value in known.items())

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        return fit_clips(prompt, self._settings.shots, self._settings.max_tokens, self._count, "tokens or so")

    def workload(self) -> Workload:
        if not self._preset:
            return Workload()
        parameters = {part: billions * 1e9 for part, billions in self._preset.billions.items()}
        return workload_of(self._preset, self._settings, parameters, 2 * sum(parameters.values()) * self._downloads)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        raise Unavailable(self.unavailable)

    def _count(self, text: str) -> int:
        own = self._preset.template_tokens if self._preset else 0
        return math.ceil(_TOKENS_PER_WORD * len(re.findall(r"[A-Za-z]+|\S", text))) + 1 + own
