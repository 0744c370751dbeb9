"""Plans for a model whose files or libraries are not here. It needs no torch and no network."""

import math
import re
from contextlib import suppress
from pathlib import Path

from t2v_eval.core import Prompt
from t2v_eval.errors import Refused, Unavailable
from t2v_eval.generators.base import Clip, ClipRequest, Generator, GeneratorInfo, GeneratorOptions, Workload
from t2v_eval.generators.catalog import Model, create_generator
from t2v_eval.generators.fitting import fit_clips
from t2v_eval.generators.open_models.presets import load_presets
from t2v_eval.generators.open_models.settings import PipelineSettings, check_shape, with_canonical_names
from t2v_eval.generators.open_models.workload import workload_of
from t2v_eval.utils import log
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.plugins import without_folder

_TOKENS_PER_WORD = 1.25  # or punctuation mark. A little over T5's count, so that what fits here fits there.


def generator_to_plan_with(name: Model, options: GeneratorOptions, any_model: bool = False) -> Generator:
    """Create the generator for a dry run, or a `StandIn` if its files or libraries are unavailable here.

    Only a preset gets a stand-in, unless `any_model` is set.
    """
    if not isinstance(name, str):
        return create_generator(name, options)
    presets = load_presets()
    preset_name = next((key for key, preset in presets.items() if name in (key, preset.model)), None)
    try:
        generator = create_generator(name, options)
        if preset_name:
            with suppress(Refused):
                generator.plan(Prompt(id="any", text="A man waves.", events=()))  # reads the tokenizer
    except Unavailable as error:
        if not (preset_name or any_model):
            raise
        log.info("Planning %s without its files, so its tokens are estimated. %s", name, str(error).splitlines()[0])
        return StandIn(preset_name or name, options, error)
    return generator


class StandIn(Generator):
    """A placeholder for an unavailable model. It plans and estimates from the preset, and cannot make a clip."""

    def __init__(self, name: str, options: GeneratorOptions, error: Unavailable) -> None:
        self.unavailable = str(error).splitlines()[0]
        self._preset = load_presets().get(name)
        self._preset_overrides = with_canonical_names(options.settings) if self._preset else {}
        self._needs_download = not options.checkpoint
        defaults = self._preset.defaults if self._preset else {}
        self._settings = read_settings(PipelineSettings, defaults | self._preset_overrides, "--set", others=True)
        if self._preset and not self._settings.force:
            check_shape(self._settings, self._preset)
        self.takes_image = self._preset is None or bool(self._preset.image_pipeline)  # a plug-in may take one
        self._requested_settings = self._preset_overrides if self._preset else options.settings
        self.info = GeneratorInfo(name=name, settings=self._settings.recorded() if self._preset else {})

    def continue_from(self, stored: GeneratorInfo | None) -> None:
        """Adopt an existing run's generator record, with the settings that the user gave for a preset on top."""
        if not stored:
            return
        overrides = {key: value for key, value in self.info.settings.items() if key in self._preset_overrides}
        name = self.info.name if self._preset else stored.name
        self.info = stored.model_copy(update={"name": name, "settings": stored.settings | overrides})

    def may_have_made(self, stored: GeneratorInfo) -> bool:
        """Whether a run's generator record may be this model's: its name matches, and no known setting differs."""
        if stored.name not in (without_folder(self.info.name), Path(self.info.name).name):
            return False
        known = self.info.settings | self._requested_settings
        return all(stored.settings.get(key, value) == value for key, value in known.items())

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the text of each clip, fitted to the token limit by an estimated count."""
        return fit_clips(prompt, self._settings.shots, self._settings.max_tokens, self._estimate_tokens, "tokens or so")

    def workload(self) -> Workload:
        """Estimate one clip's resources from the preset's parameter counts."""
        if not self._preset:
            return Workload()
        parameters = {part: billions * 1e9 for part, billions in self._preset.billions.items()}
        download_bytes = 2 * sum(parameters.values()) if self._needs_download else 0.0  # 16-bit weights
        return workload_of(self._preset, self._settings, parameters, download_bytes)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Always raise `Unavailable`, with the reason why the real model cannot run here."""
        raise Unavailable(self.unavailable)

    def _estimate_tokens(self, text: str) -> int:
        """Estimate a text's tokens without a tokenizer, with the end token and the pipeline's template."""
        words_and_marks = len(re.findall(r"[A-Za-z]+|\S", text))
        template_tokens = self._preset.template_tokens if self._preset else 0
        return math.ceil(_TOKENS_PER_WORD * words_and_marks) + 1 + template_tokens
