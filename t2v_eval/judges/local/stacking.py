"""Answers worked out ahead, in passes that the frames of several videos share."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from t2v_eval.judges.base import Choice, Request
from t2v_eval.judges.local.model import VisionLanguageModel
from t2v_eval.video.frame import Frame

Weights = list[torch.Tensor]  # for each question, the log probability of each option


def option_weights(scores: torch.Tensor, tokens: Sequence[list[list[int]]]) -> Weights:
    rows = zip(scores, tokens, strict=True)
    return [torch.stack([row[option].logsumexp(0) for option in options]).double() for row, options in rows]


class Ahead:
    def __init__(self) -> None:
        self._found: dict[tuple[int, tuple[Choice, ...]], tuple[Frame, Weights]] = {}  # holding a frame keeps its id

    def work_out(self, model: VisionLanguageModel, requests: Sequence[Request]) -> None:
        """Frames of one size that get the same questions share their passes."""
        self._found = {}
        groups: dict[tuple[tuple[Choice, ...], tuple[int, int]], dict[int, Frame]] = defaultdict(dict)
        for frame, choices in requests:
            groups[choices, frame.image.size][id(frame)] = frame
        for (choices, _), group in groups.items():
            turns, tokens = zip(*map(model.chat.pose, choices), strict=True)
            frames = list(group.values())
            model.test_sharing(frames[:1])
            while model.stacks > 1 and (some := frames[: model.stacks]):
                try:
                    scores = model.stacked(some, turns)
                except torch.OutOfMemoryError:
                    model.stacks //= 2
                    continue
                for frame, rows in zip(some, scores, strict=True):
                    self._found[id(frame), choices] = frame, option_weights(rows, tokens)
                del frames[: len(some)]

    def find(self, frames: Sequence[Frame], choices: Sequence[Choice]) -> Weights | None:
        found = self._found.get((id(frames[0]), tuple(choices))) if len(frames) == 1 else None
        return found[1] if found else None
