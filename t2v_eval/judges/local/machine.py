"""Where a local judge runs, in which precision, and the best model that fits there."""

from dataclasses import dataclass

import torch

from t2v_eval.errors import InputError
from t2v_eval.hardware import cuda, devices
from t2v_eval.hardware.devices import GB
from t2v_eval.utils import log

SMALL_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
# Strongest first, each with the memory that its 16-bit weights and a few thousand tokens need.
ACCELERATED_MODELS = (
    ("Qwen/Qwen3.5-27B", 66 * GB),
    ("Qwen/Qwen3.5-9B", 23 * GB),
    ("Qwen/Qwen3.5-4B", 12 * GB),
    ("Qwen/Qwen3.5-2B", 7 * GB),
)


@dataclass(frozen=True)
class JudgeDevice:
    """The device and precision of a local judge, with the bytes of memory that it can count on."""

    device: torch.device
    dtype: torch.dtype
    memory: int  # less what this process holds, but not what others do, so that `auto` names one model on every run
    pooled: int  # with the other GPUs that a large model may spread over

    @classmethod
    def find(cls, device_name: str | None = None, dtype_name: str | None = None) -> "JudgeDevice":
        """Resolve the `device` and `dtype` settings. None means the fastest."""
        device = _choose_device(device_name)
        memory = pooled = devices.memory_capacity(device)
        if device.type == "cuda" and device.index is None:
            cards = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
            pooled = sum(map(devices.memory_capacity, cards))
        dtype = getattr(torch, dtype_name) if dtype_name else devices.fastest_dtype(device)
        return cls(device, dtype, memory, pooled)

    def best_model(self) -> str:
        """Return the hub id of the strongest model that fits on this device."""
        if self.device.type == "cpu":
            return SMALL_MODEL
        fitting = (model for model, need in ACCELERATED_MODELS if need * self.dtype.itemsize // 2 <= self.memory)
        return next(fitting, SMALL_MODEL)

    @property
    def label(self) -> str:
        return str(torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type)


def _choose_device(name: str | None) -> torch.device:
    """Return the named or the fastest device, with a warning if a GPU is there but its driver does not work."""
    device = devices.find_device("auto" if name is None else name, devices.COMMON_KINDS)
    driver_fault = None if name == "cpu" else cuda.driver_fault()
    if device is None:
        present = ", ".join(devices.device_names(devices.COMMON_KINDS))
        raise InputError(f"--judge-set device={name}: this machine has only {present}. {driver_fault or ''}".strip())
    if driver_fault:
        log.warning("Judging on the CPU, where `auto` is a small model. %s", driver_fault)
    return device
