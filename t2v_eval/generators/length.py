"""Whether a model's clips are long enough for the stories."""

from collections.abc import Iterable
from statistics import median

from t2v_eval.core import Prompt
from t2v_eval.generators.base import GeneratorInfo
from t2v_eval.staging.timing import seconds_needed
from t2v_eval.utils import log

_SLACK = 0.25  # 121 frames at 25 a second pass for five seconds
_SHORT_TIER = 5.0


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
    needs = [
        (
            max(seconds_needed(prompt, shot.events) for shot in prompt.shots) if clips > 1 else seconds_needed(prompt),
            prompt,
        )
        for prompt, clips in planned
    ]
    if not (over := [(need, prompt) for need, prompt in needs if need > length + _SLACK]):
        return
    mends = ["take --suite social-short, which is written for 5 s"] * (length + _SLACK >= _SHORT_TIER)
    mends += ["cut the stories with --events-per-shot 2, at the price of more clips"] * any(
        one.story for _, one in over
    )
    mends += ["choose shorter ones with --max-events", "make longer clips with --set"]
    log.warning(
        "%s makes clips of %.3g s, and %d of the %d stories need more than that in one clip (a median of %.3g s). "
        "Their scores would mostly measure the lack of time. You can %s; or %s.",
        *(info.name, length, len(over), len(needs), median(need for need, _ in over), "; ".join(mends[:-1]), mends[-1]),
    )
