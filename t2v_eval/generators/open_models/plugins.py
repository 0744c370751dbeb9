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
from t2v_eval.generators.open_models.settings import ClipSettings, coerce_to_parameter
from t2v_eval.generators.open_models.tokens import TokenLimit, load_tokenizer, plan_clips
from t2v_eval.hardware import out_of_memory
from t2v_eval.utils import hub, identity, plugins
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.values import SECRET
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import join_videos, write_video

_CLIP_PARAMETERS = ("prompt", "seed", "workdir", "progress")
_RESERVED_PARAMETERS = (*_CLIP_PARAMETERS, "checkpoint")
_STORY_PARAMETERS = ("image", "shot", "seconds", "segments")  # supplied too, unless they are settings
_UNRECORDED_SETTINGS = ("device", "tokenizer")  # they belong to one machine


class PluginSettings(ClipSettings):
    """The --set keys that every function plug-in takes."""

    tokenizer: str | None = None


class PluginGenerator(Generator):
    """A generator that calls the user's function, and passes it the arguments that its signature names."""

    def __init__(self, function: Callable[..., Any], name: str | None, code: str, options: GeneratorOptions) -> None:
        """`name` is the name that the function was imported by, if any. `code` is the hash of its code."""
        self._function, target = function, name or identity.target_of(function)
        try:
            self._call_parameters = dict(inspect.signature(getattr(function, "forward", function)).parameters)
        except ValueError:  # compiled code may not state its parameters
            self._call_parameters = {}
        if not self._call_parameters.keys() >= {"prompt", "seed"}:
            raise InputError(f"{target} must have parameters named prompt and seed.")
        self._story_parameters = [
            key for key in _STORY_PARAMETERS if key in self._call_parameters and key not in options.settings
        ]
        if "seconds" in self._story_parameters and isinstance(self._call_parameters["seconds"].default, int | float):
            self._story_parameters.remove("seconds")  # the fixed length of its clips
        self.takes_image = "image" in self._story_parameters
        self._arguments = self._fixed_arguments(target, options)
        defaults = {
            key: parameter.default
            for key, parameter in self._call_parameters.items()
            if key not in (*_RESERVED_PARAMETERS, *self._story_parameters) and identity.is_json(parameter.default)
        }
        coerced = {key: value for key, value in self._arguments.items() if key not in _RESERVED_PARAMETERS}
        values = defaults | options.settings | coerced
        self._settings = read_settings(PluginSettings, values, "--set", others=True)
        if bool(self._settings.tokenizer) != bool(self._settings.max_tokens):
            raise InputError(f"To count the tokens of {target}, set both tokenizer and max_tokens.")
        recorded = values | self._settings.model_dump(exclude_none=True)
        recorded = {
            key: value
            for key, value in recorded.items()
            if key not in _UNRECORDED_SETTINGS and not SECRET.fullmatch(key)
        }
        if self.takes_image:
            recorded.setdefault(CHAIN, True)
        elif CHAIN in options.settings and CHAIN not in self._call_parameters:
            raise InputError(f"--set {CHAIN} needs a parameter named image, which {target} lacks.")
        if options.checkpoint:
            recorded["weights"] = hub.revision(options.checkpoint)
        self.info = GeneratorInfo(
            name=plugins.without_folder(target),
            settings=recorded | {CODE: code},
            assumed={CODE: code} | ({CHAIN: False} if self.takes_image else {}),
            note="" if self._settings.max_tokens else "The plug-in states no token limit, so a cut prompt goes unseen.",
        )

    def _fixed_arguments(self, target: str, options: GeneratorOptions) -> dict[str, Any]:
        """Return the arguments that are the same for every clip, from --set and --checkpoint.

        Raises `InputError` for one that the function does not take, or a required one that is missing.
        """
        named = {
            key: parameter
            for key, parameter in self._call_parameters.items()
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        }
        takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in self._call_parameters.values())
        arguments = {}
        for key, value in options.settings.items():
            if key in _RESERVED_PARAMETERS or not (takes_any or key in named or key in PluginSettings.model_fields):
                raise unknown("--set key", key, {*named, *PluginSettings.model_fields} - {*_RESERVED_PARAMETERS})
            if key in named:
                arguments[key] = coerce_to_parameter(value, named[key])
            elif key not in PluginSettings.model_fields:
                arguments[key] = value
        if options.checkpoint:
            if "checkpoint" not in named:
                raise InputError(f"--checkpoint was given, and {target} has no parameter named checkpoint.")
            arguments["checkpoint"] = options.checkpoint
        for key, parameter in named.items():
            if parameter.default is parameter.empty and key not in {
                *arguments,
                *_CLIP_PARAMETERS,
                *self._story_parameters,
            }:
                option = "--checkpoint DIR" if key == "checkpoint" else f"--set {key}=VALUE"
                raise InputError(f"{target} needs {option}.")
        return arguments

    @functools.cached_property
    def _token_limit(self) -> TokenLimit | None:
        """The prompt's token limit, or None unless both `tokenizer` and `max_tokens` are set."""
        if not (self._settings.tokenizer and self._settings.max_tokens):
            return None
        require_extra("local", "Counting a plug-in's tokens", "transformers")
        return TokenLimit(load_tokenizer(self._settings.tokenizer), self._settings.max_tokens)

    def plan(self, prompt: Prompt) -> tuple[str, ...]:
        """Return the text of each clip, fitted to the token limit if there is one."""
        return plan_clips(prompt, self._token_limit, self._settings.shots)

    def make(self, request: ClipRequest, path: Path) -> Clip:
        """Call the function and write its video to `path`. Running out of memory fails only this video."""
        try:
            output: Any = self._call_function(request)
            rewritten = None
            if isinstance(output, Mapping):
                output, rewritten = output.get("video"), output.get("rewritten_prompt")
            self._write_output(output, path)
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory.is_out_of_memory(error):
                raise
        else:
            details = {"tokens": self._token_limit.count(request.text)} if self._token_limit else {}
            return Clip(sent=request.text, rewritten=rewritten and str(rewritten), details=details)
        out_of_memory.release_memory()  # outside the handler, whose traceback keeps the tensors alive
        raise ItemError(f"{self.info.name} ran out of memory. {out_of_memory.ADVICE}")

    def _call_function(self, request: ClipRequest) -> Any:
        """Seed the global random generators, call the user's function for one clip, and return its output."""
        request.workdir.mkdir(parents=True, exist_ok=True)
        offered = {
            "prompt": request.text,
            "seed": request.seed,
            "workdir": request.workdir,
            "progress": request.progress,
            **{key: getattr(request, key) for key in self._story_parameters},
        }
        # For a model that draws from the global generators instead of taking the seed.
        random.seed(request.seed)
        np.random.seed(request.seed % 2**32)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(request.seed)
        accepted = {key: value for key, value in offered.items() if key in self._call_parameters}
        return self._function(**self._arguments, **accepted)

    def _write_output(self, output: Any, path: Path) -> None:
        """Write the function's output, which is frames or a video's path, to `path` as MP4."""
        if isinstance(output, str | Path):
            video = Video(Path(output))
            if not video.path.is_file():
                raise ItemError(f"{self.info.name} returned the path {output}, and there is no such file.")
            if video.path.suffix.lower() == ".mp4":
                shutil.copyfile(output, path)
            else:
                join_videos([video.path], path)
        elif isinstance(output, Iterable):
            write_video(path, as_pixels(output), self._settings.fps)
        else:
            raise InputError(f"{self.info.name} returned {type(output).__name__}. Return frames, or a video's path.")
