"""Tests that every frame and their order reach a local model, and that it answers a question at once."""

from dataclasses import replace

import torch

from t2v_eval.judges.base import Choice
from t2v_eval.judges.local.model import VisionLanguageModel
from t2v_eval.judges.proof import Proof, colours, plain_frames

LEAST_SHARE = 0.1  # of the first token's probability, that must fall on the options
_FRAMES, _SIZE = 3, (256, 144)
_DUMMY = 10**7  # parameters. A model this small has random weights, and stands in for a judge in a test.


def prove(model: VisionLanguageModel) -> Proof:
    """Test the model on a synthetic clip.

    Right answers are not required, since a small judge that is weak on order still has its uses.
    """
    vision_fault = _vision_fault(model)
    problem = vision_fault or _answering_fault(model)
    fault, doubt = ("", problem) if model.network.num_parameters() < _DUMMY else (problem, "")
    return Proof(frames=_FRAMES, fault=fault, doubt=doubt, keeps_format=problem == vision_fault)


def _vision_fault(model: VisionLanguageModel) -> str:
    """Return a message if replacing a frame, or reversing the frames, leaves the logits unchanged. Otherwise ""."""
    *frames, spare = plain_frames(colours(_FRAMES + 1), _SIZE)
    turn, _ = model.chat.pose(Choice("Is the first frame red?"))
    originals = [frame.image for frame in frames]
    variants = {}
    for index in range(_FRAMES):
        variants[f"frame {index + 1} of {_FRAMES}"] = [*originals[:index], spare.image, *originals[index + 1 :]]
    variants["the order of the frames"] = originals[::-1]
    try:
        baseline = model.logits(frames, [turn])
    except ValueError as error:  # the processor counts the template's places for pictures
        return f"it cannot take {_FRAMES} frames at once ({str(error).splitlines()[0]})"
    for what_changed, images in variants.items():
        changed = [replace(frame, image=image) for frame, image in zip(frames, images, strict=True)]
        if torch.equal(model.logits(changed, [turn]), baseline):
            return f"{what_changed} makes no difference to it. Check its chat template and its weights"
    return ""


def _answering_fault(model: VisionLanguageModel) -> str:
    """Return a message if the model's first token gives a question's options too little probability. Otherwise ""."""
    choices = [Choice("Is this picture red?"), Choice("What does this picture show?", ("plain red", "plain blue"))]
    turns, tokens = zip(*map(model.chat.pose, choices), strict=True)
    rows = model.logits(plain_frames(["red"], _SIZE), turns).float().softmax(-1)
    for row, options in zip(rows, tokens, strict=True):
        if (share := float(sum(row[option].sum() for option in options))) < LEAST_SHARE:
            opening = model.chat.tokenizer.decode([int(row.argmax())])
            return (
                f"it does not answer at once, so its probabilities would be noise: it gives the options {share:.1%} "
                f"and would begin with {opening!r}. Use its instruction-tuned version, not one that thinks first, "
                "or use --protocol written"
            )
    return ""
