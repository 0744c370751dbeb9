"""Diagnoses why torch cannot use an NVIDIA card, and says how much of a card's memory it may use."""

import re
import warnings

_REINSTALL = (
    "install torch and torchvision built for an older CUDA, in one command: pip install --force-reinstall "
    "'torch<2.15' torchvision --index-url https://download.pytorch.org/whl/cu126"  # its builds end there
)


def driver_fault() -> str | None:
    """Return a message if the driver counts cards but CUDA does not start. Torch then acts as if it had none."""
    import torch

    with warnings.catch_warnings(action="ignore"):
        if not (cards := torch.cuda.device_count()) or torch.cuda.is_available():
            return None
    noun = "GPUs" if cards > 1 else "GPU"
    return (
        f"The driver shows {cards} {noun}, but torch {torch.__version__} cannot start CUDA "
        f"{torch.version.cuda}, most often because the driver is too old for it (nvidia-smi shows the newest CUDA "
        f"that it takes). Update the driver, or {_REINSTALL}"
    )


def card_fault(index: int | None) -> str | None:
    """Return a message if this build of torch has no kernels for the card, which would fail at first use."""
    import torch

    built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if not built:  # ROCm names its architectures otherwise
        return None
    card = torch.cuda.get_device_capability(index)
    # Machine code serves its own generation, and PTX ("compute") every later one too.
    if any(
        (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0])
        for kind, major, minor in built
    ):
        return None
    too_old = all(card < (int(major), int(minor)) for _, major, minor in built)
    return (
        f"torch {torch.__version__} has no kernels for {torch.cuda.get_device_name(index)} (sm_{card[0]}{card[1]}). "
        f"To use it, {_REINSTALL if too_old else 'install a newer torch and torchvision, in one command'}"
    )


def remaining_allowance(index: int | None, total: int) -> int:
    """Return the bytes of a card that this process may still take: its limit, less what its tensors hold."""
    import torch

    if not torch.cuda.is_initialized():
        return total
    return int(total * torch.cuda.get_per_process_memory_fraction(index)) - int(torch.cuda.memory_allocated(index))
