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
    """The text with each absolute path cut down to its last name."""
    if "/" not in text and "\\" not in text:
        return text
    return _FOLDERS.sub("", text)


def shareable(run: RunResult) -> RunResult:
    """The result as a report shows it. It keeps the paths of the run and its videos, by which they are read."""
    instrument = run.instrument
    if instrument:
        changes = {"judge": without_paths(instrument.judge), "settings": _setting(instrument.settings)}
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
        generator_settings=_setting(run.generator_settings),
    )


def run_name(run: RunResult) -> str:
    """The run's path as the user gave it, or only its last name if that does not lie below the current folder."""
    given = run.given_folder
    if given is None or given.is_absolute() or ".." in given.parts:
        return Path(os.path.normpath(run.folder)).name
    return given.as_posix()


def video_names(run: RunResult) -> Callable[[Path], str]:
    """Gives a video's path from the same place as `run_name`, or only its name if it does not lie below that."""
    name = run_name(run)
    starts = {f"{run.folder}{os.sep}": "" if name == "." else f"{name}/"}
    if Path(name) == run.given_folder and Path.cwd() not in Path.home().parents:
        starts[f"{Path.cwd()}{os.sep}"] = ""

    def name_of(file: Path) -> str:
        text = str(file)
        for start, shown in starts.items():
            if text.startswith(start) and ".." not in text[len(start) :].split(os.sep):  # noqa: PTH206
                return shown + text[len(start) :]
        return file.name

    return name_of


def _setting(value: Any) -> Any:
    """A path becomes its last name and a hash, since settings that differ only in a folder still differ."""
    if isinstance(value, dict):
        return {_setting(key): _setting(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_setting(one) for one in value]
    if not isinstance(value, str):
        return value
    if path := _WHOLE_PATH.fullmatch(value):
        shown = (path[1] or "") + PureWindowsPath(path[2]).name  # which splits at either kind of slash
    else:
        shown = without_paths(value)
    return value if shown == value else f"{shown}#{digest(value)[:6]}"
