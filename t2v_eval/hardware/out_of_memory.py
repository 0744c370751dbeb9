"""Recognises out-of-memory errors from any library, and frees memory."""

import gc
import sys

ADVICE = "Close other programs that use the device, or make smaller videos in a new run (--set frames, width, height)."


def is_out_of_memory(error: BaseException) -> bool:
    phrases = ("out of memory", "can't allocate memory", "not enough memory", "_alloc_failed")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(phrase in str(error).lower() for phrase in phrases)
    )


def release_memory() -> None:
    """Collect garbage and empty the GPU cache. Call it outside the `except` block, whose traceback holds tensors."""
    gc.collect()
    if (torch := sys.modules.get("torch")) and torch.accelerator.is_available():
        torch.get_device_module().empty_cache()
