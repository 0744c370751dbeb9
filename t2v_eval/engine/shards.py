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

Thing = TypeVar("Thing")

# Rank, number of ranks, and rank on this node. A batch script has SLURM_NTASKS with no srun, so ask for the step's.
_LAUNCHERS = (("RANK", "WORLD_SIZE", "LOCAL_RANK"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"))
_GPU_DEVICES = (Path("/dev/nvidiactl"), Path("/dev/kfd"), Path("/dev/dxg"))


class Shard(NamedTuple):
    number: int = 0
    total: int = 1

    def of(self, things: Sequence[Thing]) -> list[Thing]:
        return list(things[self.number :: self.total])

    def first(self, things: Sequence[Thing]) -> list[Thing]:
        """This shard's things, then everyone else's from the end that their owners reach last."""
        others = [Shard((self.number + step) % self.total, self.total) for step in range(1, self.total)]
        return self.of(things) + [thing for other in others for thing in reversed(other.of(things))]


def choose_shard(text: str | None) -> Shard:
    """The shard that `--shard I/N` names, or else the one that torchrun, accelerate or srun assigned."""
    if text is not None:
        match = re.fullmatch(r"(\d+)/(\d+)", text)
        if not match or int(match[1]) >= int(match[2]):
            raise InputError(f"--shard {text!r} must be I/N with I from 0 to N-1, such as 0/4.")
        return Shard(int(match[1]), int(match[2]))
    names = _launcher(os.environ)
    return Shard(int(os.environ[names[0]]), int(os.environ[names[1]])) if names else Shard()


def take_own_gpu() -> None:
    """Under a launcher, hide all GPUs but this rank's. Must run before torch starts CUDA."""
    names = _launcher(os.environ)
    if names and len(gpus := visible_gpus()) > 1 and names[2] in os.environ and not _slurm_binds_gpus(names):
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[int(os.environ[names[2]]) % len(gpus)]


def without_launcher(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment without the launchers' rank variables, for a child process that is told its shard."""
    return {name: value for name, value in environment.items() if not any(name in names for names in _LAUNCHERS)}


def visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [gpu.strip() for gpu in listed.split(",") if gpu.strip() not in {"", "-1"}]
    if not shutil.which("nvidia-smi"):
        return [str(number) for number in range(_counted_by_torch())]
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    reply = subprocess.run(query, capture_output=True, text=True, check=False)
    return reply.stdout.split() if reply.returncode == 0 else []


@cache
def _counted_by_torch() -> int:
    """The GPUs of an AMD machine, or of a container without nvidia-smi. A child counts, so that CUDA starts later."""
    if not any(device.exists() for device in _GPU_DEVICES):
        return 0
    command = [sys.executable, "-P", "-c", "import torch; print(torch.cuda.device_count())"]
    reply = subprocess.run(command, capture_output=True, text=True, check=False)
    return int(reply.stdout.split()[-1]) if reply.returncode == 0 else 0


def _launcher(environment: Mapping[str, str]) -> tuple[str, str, str] | None:
    for names in _LAUNCHERS:
        rank, size = environment.get(names[0], ""), environment.get(names[1], "")
        if rank.isdigit() and size.isdigit() and int(rank) < int(size) and int(size) > 1:
            return names
    return None


def _slurm_binds_gpus(names: tuple[str, str, str]) -> bool:
    return names[0].startswith("SLURM") and "SLURM_GPUS_PER_TASK" in os.environ
