"""Load a diffusers or transformers model strictly. Left alone, both libraries run a model that has missing weights."""

from pathlib import Path
from typing import Any

import torch
import transformers

from t2v_eval.errors import InputError

_UNUSED_BY_TEXT = ("lm_head.", "visual.", "vision_tower.", "multi_modal_projector.")


def load_strictly(
    model_class: Any, folder: Path, dtype: torch.dtype, variant: str | None, *, exact: bool = False
) -> Any:
    """Load a model with `from_pretrained`, and raise `InputError` if the files lack one of its tensors.

    With `exact`, a tensor that the model has no place for is an error too.
    """
    # transformers would fetch kernels from the hub, which a node without internet cannot reach.
    options = {"use_kernels": False} if issubclass(model_class, transformers.PreTrainedModel) else {}
    model, report = model_class.from_pretrained(
        folder, dtype=dtype, variant=variant, output_loading_info=True, **options
    )
    mismatches = {
        "missing": [key for key in report["missing_keys"] if not any(part in key for part in _UNUSED_BY_TEXT)],
        "unexpected": report["unexpected_keys"] if exact else [],
    }
    for mismatch, keys in mismatches.items():
        if keys:
            raise InputError(
                f"{folder} does not fit {model_class.__name__}: {len(keys)} {mismatch} tensors, such as {min(keys)}. "
                "Check that it is this model's checkpoint, and download it again."
            )
    return model
