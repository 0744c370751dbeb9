"""A model outside diffusers, as a Python function: `generate(prompt, seed, ...)` returns frames or a video's path."""

import functools
import inspect
import random
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, ItemError, require_extra, unknown
from t2v_eval.generators.base import CHAIN, CODE, Clip, ClipRequest, Generator, GeneratorInfo, GeneratorOptions
from t2v_eval.generators.open_models.frames import as_pixels
from t2v_eval.generators.open_models.settings import ClipSettings, fitted
from t2v_eval.generators.open_models.tokens import TokenLimit, load_tokenizer, plan_clips
from t2v_eval.hardware import out_of_memory
from t2v_eval.utils import hub, identity, plugins
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.values import SECRET
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos, write_video

_PER_CLIP = ("prompt", "seed", "workdir", "progress")
_SUPPLIED = (*_PER_CLIP, "checkpoint")
_OF_THE_STORY = ("image", "shot", "seconds", "segments")  # supplied too, unless they are settings
_UNRECORDED = ("device", "tokenizer")  # they belong to one machine


class PluginSettings(ClipSettings):
    tokenizer: str | None = None


class PluginGenerator(Generator):
    def __init__(self, function: Callable[..., Any], name: str | None, code: str, options: GeneratorOptions) -> None:
        """`name` is what it was found under, if it was not given as an object. `code` identifies its code."""
        self._function, target = function, name or identity.target_of(function)
        try:
            self._parameters = dict(inspect.signature(getattr(function, "forward", function)).parameters)
        except ValueError:  # compiled code may not state its parameters
            self._parameters = {}
        if not self._parameters.keys() >= {"prompt", "seed"}:
            raise InputError(f"{target} must have parameters named prompt and seed.")
        self._of_the_story = [key for key in _OF_THE_STORY if key in self._parameters and key not in options.settings]
        if "seconds" in self._of_the_story and isinstance(self._parameters["seconds"].default, int | float):
            self._of_the_story.remove("seconds")  # the fixed length of its clips
        self.takes_image = "image" in self._of_the_story
        self._arguments = self._checked_arguments(target, options)
        defaults = {
            key: it.default
            for key, it in self._parameters.items()
            if key not in (*_SUPPLIED, *self._of_the_story) and identity.is_json(it.default)
        }
        values = defaults | options.settings | {key: it for key, it in self._arguments.items() if key not in _SUPPLIED}
        self._settings = read_settings(PluginSettings, values, "--set", others=True)
        if bool(self._settings.tokenizer) != bool(self._settings.max_tokens):
            raise InputError(f"To count the tokens of {target}, set both tokenizer and max_tokens.")
        recorded = values | self._settings.model_dump(exclude_none=True)
        recorded = {
            key: value for key, value in recorded.items() if key not in _UNRECORDED and not SECRET.fullmatch(key)
        }
        if self.takes_image:
            recorded.setdefault(CHAIN, True)
        elif CHAIN in options.settings and CHAIN not in self._parameters:
            raise InputError(f"--set {CHAIN} needs a parameter named image, which {target} lacks.")
        if options.checkpoint:
            recorded["weights"] = hub.revision(options.checkpoint)
        self.info = GeneratorInfo(
            name=plugins.without_folder(target),
            settings=recorded | {CODE: code},
            assumed={CODE: code} | ({CHAIN: False} if self.takes_image else {}),
            note="" if self._settings.max_tokens else "The plug-in states no token limit, so a cut prompt goes unseen.",
        )

    def _checked_arguments(self, target: str, options: GeneratorOptions) -> dict[str, Any]:
        named = {key: it for key, it in self._parameters.items() if it.kind not in (it.VAR_KEYWORD, it.VAR_POSITIONAL)}
        takes_any = any(it.kind == it.VAR_KEYWORD for it in self._parameters.values())
        arguments = {}
        for key, value in options.settings.items():
            if key in _SUPPLIED or not (takes_any or key in named or key in PluginSettings.model_fields):
                raise unknown("--set key", key, {*named, *PluginSettings.model_fields} - {*_SUPPLIED})
            if key in named:
                arguments[key] = fitted(value, named[key])
            elif key not in PluginSettings.model_fields:
                arguments[key] = value
        if options.checkpoint:
            if "checkpoint" not in named:
                raise InputError(f"--checkpoint was given, and {target} has no parameter named checkpoint.")
            arguments["checkpoint"] = options.checkpoint
        for key, parameter in named.items():
            if parameter.default is parameter.empty and key not in {*arguments, *_PER_CLIP, *self._of_the_story}:
                raise InputError(
                    f"{target} needs {'--checkpoint DIR' if key == 'checkpoint' else f'--set {key}=VALUE'}."
                )
        return arguments

    @functools.cached_property
    def _limit(self) -> TokenLimit | None:
        if not (self._settings.tokenizer and self._settings.max_tokens):
            return None
        require_extra("local", "Counting a plug-in's tokens", "transformers")
        return TokenLimit(load_tokenizer(self._settings.tokenizer), self._settings.max_tokens)

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        return plan_clips(prompt, self._limit, self._settings.shots)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        try:
            made: Any = self._called(request)
            rewritten = None
            if isinstance(made, Mapping):
                made, rewritten = made.get("video"), made.get("rewritten_prompt")
            self._write(made, path)
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory.is_out_of_memory(error):
                raise
        else:
            details = {"tokens": self._limit.count(request.text)} if self._limit else {}
            return Clip(sent=request.text, rewritten=rewritten and str(rewritten), details=details)
        out_of_memory.release_memory()
        raise ItemError(f"{self.info.name} ran out of memory. {out_of_memory.ADVICE}")

    def _called(self, request: ClipRequest) -> Any:
        request.workdir.mkdir(parents=True, exist_ok=True)
        offered = {
            "prompt": request.text,
            "seed": request.seed,
            "workdir": request.workdir,
            "progress": request.progress,
            **{key: getattr(request, key) for key in self._of_the_story},
        }
        # For a model that draws from the global generators instead of taking the seed.
        random.seed(request.seed)
        np.random.seed(request.seed % 2**32)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(request.seed)
        return self._function(**self._arguments, **{key: it for key, it in offered.items() if key in self._parameters})

    def _write(self, made: Any, path: Path) -> None:
        if isinstance(made, str | Path):
            video = Video(Path(made))
            if not video.path.is_file():
                raise ItemError(f"{self.info.name} returned the path {made}, and there is no such file.")
            if video.path.suffix.lower() == ".mp4":
                shutil.copyfile(made, path)
            else:
                join_videos([video.path], path)
        elif isinstance(made, Iterable):
            write_video(path, as_pixels(made), self._settings.fps)
        else:
            raise InputError(f"{self.info.name} returned {type(made).__name__}. Return frames, or a video's path.")
