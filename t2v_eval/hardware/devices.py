"""Chooses the torch device for a judge or a generator, and says how much memory it has."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from t2v_eval.hardware import cuda, host

if TYPE_CHECKING:
    import torch

GB = 10**9
COMMON_KINDS = ("cuda", "mps", "cpu")  # for code that supports no other accelerator


def find_device(name: str, kinds: Collection[str] | None = None) -> "torch.device | None":
    """Return the device of this name, or the fastest for "auto". None if this machine has no such device.

    `kinds` limits the kinds of device that count.
    """
    import torch

    if name == "cpu":
        return torch.device("cpu")
    counts = _device_counts(kinds)
    try:
        device = torch.device(next(iter(counts)) if name == "auto" else name)
    except RuntimeError:  # not the name of a device
        return None
    return device if (device.index or 0) < counts.get(device.type, 0) else None


def device_names(kinds: Collection[str] | None = None) -> list[str]:
    """Return the names of this machine's devices, fastest first, such as ["cuda", "cuda:0", "cpu"]."""
    names = []
    for kind, count in _device_counts(kinds).items():
        names.append(kind)
        if kind not in ("mps", "cpu"):
            names += [f"{kind}:{index}" for index in range(count)]
    return names


def memory_capacity(device: "torch.device") -> int:
    """Return the bytes that this process could use on a CUDA, MPS or CPU device if no other process used it."""
    import torch

    if device.type == "cuda":
        index = device.index or 0
        return cuda.remaining_allowance(index, torch.cuda.get_device_properties(index).total_memory)
    if device.type == "mps":
        return int(torch.mps.recommended_max_memory())
    return host.main_memory().total


def free_memory(device: "torch.device") -> int:
    """Return the bytes that this process can take on the device right now."""
    import torch

    if device.type in ("cpu", "mps"):
        return host.main_memory().available
    free, total = torch.get_device_module(device).mem_get_info(device.index)
    if device.type == "cuda":
        free = min(free, cuda.remaining_allowance(device.index, total))
    return int(free)


def fastest_dtype(device: "torch.device") -> "torch.dtype":
    """Return the floating-point type in which a CUDA, MPS or CPU device runs a model fastest."""
    import torch

    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "mps":
        return torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float16
    # Without these instructions bfloat16 is emulated, several times slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def _device_counts(kinds: Collection[str] | None) -> dict[str, int]:
    """Return how many devices of each kind torch can use, fastest kind first."""
    import torch

    counts = {}
    if torch.cuda.is_available():
        counts["cuda"] = torch.cuda.device_count()
    if torch.backends.mps.is_available():
        counts["mps"] = 1
    if not counts and torch.accelerator.is_available() and (other := torch.accelerator.current_accelerator()):
        counts[other.type] = torch.accelerator.device_count()
    counts["cpu"] = 1
    return {kind: count for kind, count in counts.items() if kinds is None or kind in kinds}
