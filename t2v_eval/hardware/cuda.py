"""Why torch cannot use an NVIDIA card that is there, and how much of one it may use."""

import re
import warnings

_REINSTALL = (
    "install torch and torchvision built for an older CUDA, in one command: pip install --force-reinstall "
    "'torch<2.15' torchvision --index-url https://download.pytorch.org/whl/cu126"  # its builds end there
)


def driver_fault() -> str | None:
    """Why CUDA does not start although the driver counts cards. Torch then acts as if there were none."""
    import torch

    with warnings.catch_warnings(action="ignore"):
        if not (cards := torch.cuda.device_count()) or torch.cuda.is_available():
            return None
    return (
        f"The driver shows {cards} GPU{'s' * (cards > 1)}, but torch {torch.__version__} cannot start CUDA "
        f"{torch.version.cuda}, most often because the driver is too old for it (nvidia-smi shows the newest CUDA "
        f"that it takes). Update the driver, or {_REINSTALL}"
    )


def card_fault(index: int | None) -> str | None:
    """Why this build of torch has no kernels for the card. It would fail only at the first operation."""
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


def own_share(index: int | None, total: int) -> int:
    """The bytes of a card that this process may still take: its allowance, less what its tensors hold already."""
    import torch

    if not torch.cuda.is_initialized():
        return total
    return int(total * torch.cuda.get_per_process_memory_fraction(index)) - int(torch.cuda.memory_allocated(index))
