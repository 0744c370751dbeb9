"""Fits a prompt to a model's length limit, or refuses it. Truncation would silently remove the story's last events."""

from collections.abc import Callable, Iterable
from statistics import median

from t2v_eval.core import Prompt
from t2v_eval.errors import Refused
from t2v_eval.generators.base import GeneratorInfo
from t2v_eval.staging.timing import SLACK, longest_clip, seconds_needed
from t2v_eval.utils import log


class TooLong(Refused):
    def __init__(self, needed: int, limit: int, unit: str) -> None:
        super().__init__(
            f"It takes {needed} {unit} at its shortest and the model reads {limit}, so its last events would be cut. "
            "Shorten it, or give it shots."
        )
        self.needed = needed


def fit_clips(
    prompt: Prompt, shots_first: bool, limit: int | None, count: Callable[[str], int], unit: str
) -> tuple[str, ...]:
    """The story in one clip or shot by shot, each in the fullest wording that fits."""
    whole = [[text for text in (prompt.text, prompt.short) if text is not None]]
    shots = [[text for text in (shot.text, shot.short) if text is not None] for shot in prompt.shots]
    ways = [clips for clips in ([shots, whole] if shots_first else [whole, shots]) if clips]
    if limit is None:
        return tuple(wordings[0] for wordings in ways[0])
    for clips in ways:
        fitting = [next((text for text in wordings if count(text) <= limit), None) for wordings in clips]
        if None not in fitting:
            return tuple(map(str, fitting))
    raise TooLong(min(max(min(map(count, wordings)) for wordings in clips) for clips in ways), limit, unit)


def clip_seconds(info: GeneratorInfo) -> float | None:
    """The length of each clip, where the model has a fixed one that its settings give."""
    seconds, frames, fps = (info.settings.get(name) for name in ("seconds", "frames", "fps"))
    if info.kind != "model":
        return None
    return seconds if isinstance(seconds, int | float) else frames / fps if isinstance(frames, int) and fps else None


def warn_if_too_short(info: GeneratorInfo, planned: Iterable[tuple[Prompt, int]]) -> None:
    """`planned` has each story with the number of clips that it is sent as."""
    if not (length := clip_seconds(info)):
        return
    needs = [longest_clip(prompt) if clips > 1 else seconds_needed(prompt) for prompt, clips in planned]
    if over := [need for need in needs if need > length + SLACK]:
        log.warning(
            "%s makes clips of %.3g s, and %d of the %d stories need more than that in one clip (a median of %.3g s). "
            "Their scores would mostly measure the lack of time. You can make longer clips with --set, or choose "
            "shorter stories with --max-events.",
            *(info.name, length, len(over), len(needs), median(over)),
        )
