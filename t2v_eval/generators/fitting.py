"""Fits a prompt to a model's length limit, or refuses it. Truncation would silently remove the story's last events."""

from collections.abc import Callable

from t2v_eval.core import Prompt
from t2v_eval.errors import Refused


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
