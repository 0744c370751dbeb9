"""Load a diffusers or transformers model strictly. Left alone, both libraries run a model that has missing weights."""

from pathlib import Path
from typing import Any

import torch
import transformers

from t2v_eval.errors import InputError

_UNUSED_BY_TEXT = ("lm_head.", "visual.", "vision_tower.", "multi_modal_projector.")


def load_strictly(kind: Any, folder: Path, dtype: torch.dtype, variant: str | None, *, exact: bool = False) -> Any:
    """Fail if the files lack a tensor or, when `exact`, hold one that the model has no place for."""
    # transformers would fetch kernels from the hub, which a node without internet cannot reach.
    options = {"use_kernels": False} if issubclass(kind, transformers.PreTrainedModel) else {}
    model, report = kind.from_pretrained(folder, dtype=dtype, variant=variant, output_loading_info=True, **options)
    faults = {
        "missing": [key for key in report["missing_keys"] if not any(part in key for part in _UNUSED_BY_TEXT)],
        "unexpected": report["unexpected_keys"] if exact else [],
    }
    for fault, keys in faults.items():
        if keys:
            raise InputError(
                f"{folder} does not fit {kind.__name__}: {len(keys)} {fault} tensors, such as {min(keys)}. "
                "Check that it is this model's checkpoint, and download it again."
            )
    return model
