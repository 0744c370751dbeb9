"""Whether a model's clips are long enough for the stories."""

from collections.abc import Iterable
from statistics import median

from t2v_eval.core import Prompt
from t2v_eval.generators.base import GeneratorInfo
from t2v_eval.staging.timing import SLACK, longest_clip, seconds_needed
from t2v_eval.utils import log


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
