"""Whether and how this machine can hold a job. The sizes are estimates, made before anything is downloaded."""

from dataclasses import dataclass

import torch

from t2v_eval.errors import InputError
from t2v_eval.generators.open_models.settings import Offload, PipelineSettings
from t2v_eval.hardware import cuda, devices, host
from t2v_eval.utils import log

GB = devices.GB
CORE_FLOPS = 1e11  # generous for float32, so that a job refused as too slow surely is
LONGEST_CPU_CLIP = 3600  # seconds
ALTERNATIVES = "Use a GPU that is large enough, a hosted model (`t2v-eval list models`), or `--model animatic`."


@dataclass(frozen=True)
class Machine:
    """The device that a generator runs on, and its free memory."""

    device: str
    memory: float  # bytes free on the device
    ram: float
    cores: int = 1
    bfloat16: bool = True

    @property
    def is_cpu(self) -> bool:
        return self.device == "cpu"

    @property
    def shares_ram(self) -> bool:
        return self.device in ("cpu", "mps")


def this_machine(device: str) -> Machine:
    """Describe the named device, or the fastest for "auto". Raises `InputError` if torch cannot use it."""
    if device == "auto" and (fault := cuda.driver_fault()):
        log.warning("%s", fault)
    chosen = devices.find_device(device)
    if chosen is None:
        raise InputError(f"--set device={device}: PyTorch finds no such device here. `t2v-eval doctor` shows why.")
    ram = host.main_memory().available
    if chosen.type == "cpu":
        return Machine("cpu", ram, ram, host.cores(), bfloat16=False)
    if chosen.type == "mps":
        return Machine("mps", ram, ram)
    if chosen.type == "cuda" and (fault := cuda.card_fault(chosen.index)):
        raise InputError(fault)
    has_bfloat16 = chosen.type != "cuda" or torch.cuda.get_device_capability(chosen.index)[0] >= 8
    return Machine(str(chosen), devices.free_memory(chosen), ram, bfloat16=has_bfloat16)


@dataclass(frozen=True)
class ClipEstimate:
    """The estimated memory (in bytes) and floating-point operations that one clip takes."""

    weights: dict[str, float]  # by part
    working: float  # while denoising
    decoding: float  # without tiling
    flop: float
    text_apart: bool = False  # the text encoders are freed before the rest is loaded

    @property
    def loaded(self) -> float:
        """The peak size of the weights that are held at once, in bytes."""
        return max(self._text_encoder_bytes, self._resident_bytes) if self.text_apart else self._resident_bytes

    @property
    def _text_encoder_bytes(self) -> float:
        return sum(size for part, size in self.weights.items() if part.startswith("text_encoder"))

    @property
    def _resident_bytes(self) -> float:
        """The size of the weights that stay loaded while denoising."""
        return sum(self.weights.values()) - (self._text_encoder_bytes if self.text_apart else 0)

    def needs(self, offload: Offload) -> float:
        """The bytes of device memory needed with this kind of offloading."""
        if offload == "none":
            return max(self.loaded, self._resident_bytes + self.working)
        if offload == "model":
            peaks = [size + self.working if is_denoiser(part) else size for part, size in self.weights.items()]
            return max(peaks, default=0)
        return self.working

    def decodes_whole(self, offload: Offload, memory: float) -> bool:
        """Whether the VAE can decode the clip without tiling in this many bytes."""
        return self.decoding + (self._resident_bytes if offload == "none" else self.weights.get("vae", 0)) <= memory


@dataclass(frozen=True)
class Placement:
    """How a pipeline saves device memory: its kind of offloading, and whether the VAE decodes in tiles."""

    offload: Offload
    tiling: bool

    def __str__(self) -> str:
        return f"offload={self.offload}, tiling={str(self.tiling).lower()}"


def is_denoiser(part: str) -> bool:
    return part.startswith(("transformer", "unet"))


def placements(job: ClipEstimate, machine: Machine, settings: PipelineSettings) -> list[Placement]:
    """Return the ways to run the job, from the fastest that should fit to the one that needs least memory."""
    offloads: list[Offload] = ["none"] if machine.shares_ram else ["none", "model", "sequential"]
    if settings.offload != "auto" and not machine.is_cpu:  # there is nowhere to offload to from the CPU
        offloads = [settings.offload]
    offloads = [offload for offload in offloads if job.needs(offload) <= machine.memory] or offloads[-1:]
    if settings.tiling is not None:
        return [Placement(offload, settings.tiling) for offload in offloads]
    untiled = [Placement(offloads[0], False)] if job.decodes_whole(offloads[0], machine.memory) else []
    return untiled + [Placement(offload, True) for offload in offloads]


def why_cannot_run(job: ClipEstimate, machine: Machine, settings: PipelineSettings) -> str | None:
    """The reason why this machine should not start the job, or None."""
    if settings.force:
        return None
    offload = placements(job, machine, settings)[0].offload
    hours = job.flop / (machine.cores * CORE_FLOPS) / 3600
    if machine.is_cpu and settings.device == "auto" and hours * 3600 > LONGEST_CPU_CLIP:
        reason = f"PyTorch finds no GPU, and one clip would take {machine.cores} CPU cores at least {hours:.0f} h"
    elif (needed := job.needs(offload)) > machine.memory:
        reason = (
            f"It needs about {needed / GB:.0f} GB on {machine.device} with offload={offload}, and "
            f"{machine.memory / GB:.0f} GB are free; a smaller `--set frames`, `width` or `height` needs less"
        )
    elif job.loaded > machine.ram:
        reason = (
            f"Its weights pass through main memory, of which they need about {job.loaded / GB:.0f} GB, and "
            f"{machine.ram / GB:.0f} GB are free. In a sweep, raise memory_gb"
        )
    else:
        return None
    return f"{reason}. {ALTERNATIVES} `--set force=true` tries anyway."
