"""Shows that every frame and their order reach a local model, and that it answers when asked."""

from dataclasses import replace

import torch

from t2v_eval.judges.base import Choice
from t2v_eval.judges.local.model import VisionLanguageModel
from t2v_eval.judges.proof import Proof, colours, plain_frames

LEAST_SHARE = 0.1  # of the first token's probability, that must fall on the options
_FRAMES, _SIZE = 3, (256, 144)
_DUMMY = 10**7  # parameters. A model this small has random weights, and stands in for a judge in a test.


def prove(model: VisionLanguageModel) -> Proof:
    """It does not ask for right answers: a small judge that is weak on order still has its uses."""
    blind = _blindness(model)
    problem = blind or _evasion(model)
    fault, doubt = ("", problem) if model.network.num_parameters() < _DUMMY else (problem, "")
    return Proof(frames=_FRAMES, fault=fault, doubt=doubt, keeps_format=problem == blind)


def _blindness(model: VisionLanguageModel) -> str:
    *frames, other = plain_frames(colours(_FRAMES + 1), _SIZE)
    turns, shown = [model.chat.pose(Choice("Is the first frame red?"))[0]], [frame.image for frame in frames]
    changes = {f"frame {at + 1} of {_FRAMES}": [*shown[:at], other.image, *shown[at + 1 :]] for at in range(_FRAMES)}
    try:
        usual = model.logits(frames, turns)
    except ValueError as error:  # the processor counts the template's places for pictures
        return f"it cannot take {_FRAMES} frames at once ({str(error).splitlines()[0]})"
    for what, images in (changes | {"the order of the frames": shown[::-1]}).items():
        changed = [replace(frame, image=image) for frame, image in zip(frames, images, strict=True)]
        if torch.equal(model.logits(changed, turns), usual):
            return f"{what} makes no difference to it. Check its chat template and its weights"
    return ""


def _evasion(model: VisionLanguageModel) -> str:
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
