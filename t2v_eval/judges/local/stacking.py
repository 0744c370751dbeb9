"""Answers single-frame questions ahead of time, batching the frames of several videos into shared forward passes."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from t2v_eval.judges.base import Choice, Request
from t2v_eval.judges.local.model import VisionLanguageModel
from t2v_eval.video.frame import Frame

LogProbs = list[torch.Tensor]  # for each question, the log probability of each option


def option_log_probs(scores: torch.Tensor, tokens: Sequence[list[list[int]]]) -> LogProbs:
    """Return each question's log probability for each option, summed over the tokens that can begin that option."""
    rows = zip(scores, tokens, strict=True)
    return [torch.stack([row[option].logsumexp(0) for option in options]).double() for row, options in rows]


class PrecomputedAnswers:
    """The answers to the requests that were last announced to the judge."""

    def __init__(self) -> None:
        self._answers: dict[tuple[int, tuple[Choice, ...]], tuple[Frame, LogProbs]] = {}  # holding a frame keeps its id

    def compute(self, model: VisionLanguageModel, requests: Sequence[Request]) -> None:
        """Answer the requests, replacing earlier answers. Frames of one size with the same questions share a batch.

        The batch is halved when memory runs out. At a size of 1, the rest is left for `choose`.
        """
        self._answers = {}
        groups: dict[tuple[tuple[Choice, ...], tuple[int, int]], dict[int, Frame]] = defaultdict(dict)
        for frame, choices in requests:
            groups[choices, frame.image.size][id(frame)] = frame
        for (choices, _), group in groups.items():
            turns, tokens = zip(*map(model.chat.pose, choices), strict=True)
            frames = list(group.values())
            model.test_sharing(frames[:1])
            while model.max_stacked_frames > 1 and frames:
                batch = frames[: model.max_stacked_frames]
                try:
                    scores = model.stacked(batch, turns)
                except torch.OutOfMemoryError:
                    model.max_stacked_frames //= 2
                    continue
                for frame, rows in zip(batch, scores, strict=True):
                    self._answers[id(frame), choices] = frame, option_log_probs(rows, tokens)
                del frames[: len(batch)]

    def find(self, frames: Sequence[Frame], choices: Sequence[Choice]) -> LogProbs | None:
        """Return the precomputed answer to these questions about a single frame, or None."""
        entry = self._answers.get((id(frames[0]), tuple(choices))) if len(frames) == 1 else None
        return entry[1] if entry else None
