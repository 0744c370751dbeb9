"""Chooses this process's shard of the work, and its GPU."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from t2v_eval.errors import InputError

T = TypeVar("T")


class _Launcher(NamedTuple):
    """The names of the environment variables in which a launcher tells a process its place."""

    rank: str
    world_size: str
    local_rank: str


_TORCHRUN = _Launcher("RANK", "WORLD_SIZE", "LOCAL_RANK")
# A batch script has SLURM_NTASKS with no srun, so ask for the step's.
_SRUN = _Launcher("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID")
_LAUNCHERS = (_TORCHRUN, _SRUN)
_GPU_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/kfd"), Path("/dev/dxg"))


class Shard(NamedTuple):
    """Part `number`, counting from 0, of work that is split among `total` processes."""

    number: int = 0
    total: int = 1

    def of(self, items: Sequence[T]) -> list[T]:
        """Return this shard's items: every `total`-th one."""
        return list(items[self.number :: self.total])

    def first(self, items: Sequence[T]) -> list[T]:
        """Return all items: this shard's, and then each other shard's from the end that its owner reaches last."""
        others = [Shard((self.number + step) % self.total, self.total) for step in range(1, self.total)]
        return self.of(items) + [item for other in others for item in reversed(other.of(items))]


def choose_shard(text: str | None) -> Shard:
    """Return the shard that `--shard I/N` names, or else the one that torchrun, accelerate or srun assigned."""
    if text is not None:
        match = re.fullmatch(r"(\d+)/(\d+)", text)
        if not match or int(match[1]) >= int(match[2]):
            raise InputError(f"--shard {text!r} must be I/N with I from 0 to N-1, such as 0/4.")
        return Shard(int(match[1]), int(match[2]))
    launcher = _launcher(os.environ)
    return Shard(int(os.environ[launcher.rank]), int(os.environ[launcher.world_size])) if launcher else Shard()


def take_own_gpu() -> None:
    """Under a launcher, hide all GPUs but this rank's. Must run before torch starts CUDA."""
    launcher = _launcher(os.environ)
    if not launcher or launcher.local_rank not in os.environ:
        return
    if launcher is _SRUN and "SLURM_GPUS_PER_TASK" in os.environ:  # Slurm has bound the GPUs already
        return
    gpus = visible_gpus()
    if len(gpus) > 1:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[int(os.environ[launcher.local_rank]) % len(gpus)]


def without_launcher(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment without the launchers' rank variables, for a child process that is told its shard."""
    return {name: value for name, value in environment.items() if not any(name in names for names in _LAUNCHERS)}


def visible_gpus() -> list[str]:
    """Return the ids of the GPUs that this process may use, as CUDA_VISIBLE_DEVICES takes them. Does not start CUDA."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu.strip() for gpu in listed.split(",") if gpu.strip() not in {"", "-1"}]
    if not shutil.which("nvidia-smi"):
        return [str(number) for number in range(_counted_by_torch())]
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    reply = subprocess.run(query, capture_output=True, text=True, check=False)
    return reply.stdout.split() if reply.returncode == 0 else []


@cache
def _counted_by_torch() -> int:
    """Count the GPUs with torch, for AMD or where nvidia-smi is absent. A child does it, so that CUDA starts later."""
    if not any(device.exists() for device in _GPU_DEVICES):
        return 0
    command = [sys.executable, "-P", "-c", "import torch; print(torch.cuda.device_count())"]
    reply = subprocess.run(command, capture_output=True, text=True, check=False)
    return int(reply.stdout.split()[-1]) if reply.returncode == 0 else 0


def _launcher(environment: Mapping[str, str]) -> _Launcher | None:
    """Return the launcher that started this process as one of several, if any."""
    for launcher in _LAUNCHERS:
        rank, size = environment.get(launcher.rank, ""), environment.get(launcher.world_size, "")
        if rank.isdigit() and size.isdigit() and int(rank) < int(size) and int(size) > 1:
            return launcher
    return None
