"""Fits a prompt to a model's length limit, or refuses it. Truncation would silently remove the story's last events."""

from collections.abc import Callable, Iterable
from statistics import median

from t2v_eval.core import Prompt
from t2v_eval.errors import Refused
from t2v_eval.generators.base import GeneratorInfo
from t2v_eval.staging.timing import SLACK, longest_clip, seconds_needed
from t2v_eval.utils import log


class TooLong(Refused):
    """The prompt exceeds the model's length limit in every wording. `needed` is the lowest limit that would do."""

    def __init__(self, needed: int, limit: int, unit: str) -> None:
        super().__init__(
            f"It takes {needed} {unit} at its shortest and the model reads {limit}, so its last events would be cut. "
            "Shorten it, or give it shots."
        )
        self.needed = needed


def fit_clips(
    prompt: Prompt, shots_first: bool, limit: int | None, count: Callable[[str], int], unit: str
) -> tuple[str, ...]:
    """Return the text of each clip, in the fullest wording for which `count(text)` is within `limit`.

    The story is sent as one clip or as a clip per shot; `shots_first` says which is tried first. Raises `TooLong` if
    neither fits.
    """
    # A plan is a list of clips, and each clip is a list of its wordings, the fullest first.
    as_one_clip = [_wordings(prompt.text, prompt.short)]
    as_shots = [_wordings(shot.text, shot.short) for shot in prompt.shots]
    if not as_shots:
        plans = [as_one_clip]
    elif shots_first:
        plans = [as_shots, as_one_clip]
    else:
        plans = [as_one_clip, as_shots]
    if limit is None:
        return tuple(wordings[0] for wordings in plans[0])

    limits_needed = []
    for clips in plans:
        texts = []
        for wordings in clips:
            fullest = next((text for text in wordings if count(text) <= limit), None)
            if fullest is not None:
                texts.append(fullest)
        if len(texts) == len(clips):
            return tuple(texts)
        limits_needed.append(max(min(map(count, wordings)) for wordings in clips))
    raise TooLong(min(limits_needed), limit, unit)


def _wordings(full: str, short: str | None) -> list[str]:
    """Return a text's wordings, the fullest first."""
    return [full] if short is None else [full, short]


def clip_seconds(info: GeneratorInfo) -> float | None:
    """Return the fixed length of a model's clips, or None if its settings do not give one."""
    if info.kind != "model":
        return None
    seconds, frames, fps = (info.settings.get(name) for name in ("seconds", "frames", "fps"))
    if isinstance(seconds, int | float):
        return seconds
    return frames / fps if isinstance(frames, int) and fps else None


def warn_if_too_short(info: GeneratorInfo, planned: Iterable[tuple[Prompt, int]]) -> None:
    """Warn if some stories need more time than the model's clips last.

    `planned` has each story with the number of clips that it is sent as.
    """
    if not (length := clip_seconds(info)):
        return
    durations = [longest_clip(prompt) if clips > 1 else seconds_needed(prompt) for prompt, clips in planned]
    if too_long := [seconds for seconds in durations if seconds > length + SLACK]:
        log.warning(
            "%s makes clips of %.3g s, and %d of the %d stories need more than that in one clip (a median of %.3g s). "
            "Their scores would mostly measure the lack of time. You can make longer clips with --set, or choose "
            "shorter stories with --max-events.",
            info.name,
            length,
            len(too_long),
            len(durations),
            median(too_long),
        )
