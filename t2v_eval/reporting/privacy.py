"""Takes this machine's paths out of what a report shows, since reports are published."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from t2v_eval.core import RunResult, digest

_ROOT = r"(?:~?/|[A-Za-z]:[\\/])"
_WHOLE_PATH = re.compile(rf"(hf:)?({_ROOT}[^\n]+)")
# The folders of a path within a text. After the first, a name may hold single spaces.
_NAME = r"[^\s/\\'\"=]+"
_FOLDERS = re.compile(rf"(?<![^\s'\"(\[=:,])(?:file://)?{_ROOT}{_NAME}[\\/](?:{_NAME}(?: {_NAME}){{0,3}}[\\/])*")


def without_paths(text: str) -> str:
    """Return the text with each absolute path cut down to its last name."""
    if "/" not in text and "\\" not in text:
        return text
    return _FOLDERS.sub("", text)


def shareable(run: RunResult) -> RunResult:
    """Return the result without paths in its texts. It keeps those of the run and its videos, to read them by."""
    instrument = run.instrument
    if instrument:
        changes = {"judge": without_paths(instrument.judge), "settings": _setting_without_paths(instrument.settings)}
        instrument = instrument.model_copy(update=changes | {"note": without_paths(instrument.note)})
    videos = []
    for video in run.videos:
        reason = without_paths(video.reason)
        videos.append(video if reason == video.reason else replace(video, reason=reason))
    return replace(
        run,
        model=without_paths(run.model),
        instrument=instrument,
        videos=tuple(videos),
        notes=tuple(map(without_paths, run.notes)),
        command_notes=tuple(map(without_paths, run.command_notes)),
        generator_settings=_setting_without_paths(run.generator_settings),
    )


def run_name(run: RunResult) -> str:
    """Return the run's path as the user gave it, or only its last name if it is not below the current folder."""
    given = run.given_folder
    if given is None or given.is_absolute() or ".." in given.parts:
        return Path(os.path.normpath(run.folder)).name
    return given.as_posix()


def video_names(run: RunResult) -> Callable[[Path], str]:
    """Return a function that gives a video's path as reports show it.

    The path starts from the same place as `run_name`. A video that is not below that place gets only its name.
    """
    name = run_name(run)
    replacements = {f"{run.folder}{os.sep}": "" if name == "." else f"{name}/"}
    if Path(name) == run.given_folder and Path.cwd() not in Path.home().parents:
        replacements[f"{Path.cwd()}{os.sep}"] = ""

    def name_of(file: Path) -> str:
        text = str(file)
        for prefix, replacement in replacements.items():
            if text.startswith(prefix) and ".." not in text[len(prefix) :].split(os.sep):  # noqa: PTH206
                return replacement + text[len(prefix) :]
        return file.name

    return name_of


def _setting_without_paths(value: Any) -> Any:
    """Return a setting with each path in it replaced by its last name and a hash.

    The hash keeps settings apart that differ only in a folder.
    """
    if isinstance(value, dict):
        return {_setting_without_paths(key): _setting_without_paths(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_setting_without_paths(element) for element in value]
    if not isinstance(value, str):
        return value
    if path := _WHOLE_PATH.fullmatch(value):
        shown = (path[1] or "") + PureWindowsPath(path[2]).name  # which splits at either kind of slash
    else:
        shown = without_paths(value)
    return value if shown == value else f"{shown}#{digest(value)[:6]}"
