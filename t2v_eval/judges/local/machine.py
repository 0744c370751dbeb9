"""Where a local judge runs, in which precision, and the best model that fits there."""

from dataclasses import dataclass

import torch

from t2v_eval.errors import InputError
from t2v_eval.hardware import cuda, host
from t2v_eval.utils import log

GB = 10**9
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
    device: torch.device
    dtype: torch.dtype
    memory: int  # less what this process holds, but not what others do, so that `auto` names one model on every run
    pooled: int  # with the other GPUs that a large model may spread over

    @classmethod
    def find(cls, device_name: str | None = None, dtype_name: str | None = None) -> "JudgeDevice":
        device = _device(device_name)
        if device.type == "cuda":
            cards = [torch.cuda.get_device_properties(card).total_memory for card in range(torch.cuda.device_count())]
            cards = [cuda.own_share(card, total) for card, total in enumerate(cards)]
            memory = cards[device.index or 0]
            pooled = sum(cards) if device.index is None else memory
        elif device.type == "mps":
            memory = pooled = torch.mps.recommended_max_memory()
        else:
            memory = pooled = host.main_memory().total
        return cls(device, getattr(torch, dtype_name) if dtype_name else _fastest_dtype(device), memory, pooled)

    def best_model(self) -> str:
        if self.device.type == "cpu":
            return SMALL_MODEL
        fitting = (model for model, need in ACCELERATED_MODELS if need * self.dtype.itemsize // 2 <= self.memory)
        return next(fitting, SMALL_MODEL)

    @property
    def label(self) -> str:
        return str(torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type)


def _device(name: str | None) -> torch.device:
    present = ["cuda", *(f"cuda:{card}" for card in range(torch.cuda.device_count()))] * torch.cuda.is_available()
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    fault = None if name == "cpu" else cuda.driver_fault()
    if name is not None and name not in present:
        raise InputError(
            f"--judge-set device={name}: this machine has only {', '.join(present)}. {fault or ''}".strip()
        )
    if fault:
        log.warning("Judging on the CPU, where `auto` is a small model. %s", fault)
    return torch.device(name or present[0])


def _fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "mps":
        return torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float16
    # Without these instructions bfloat16 is emulated, several times slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
