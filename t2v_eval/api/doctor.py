"""What is installed, which hardware is there, and which keys are set."""

import os
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from t2v_eval.generators.hosted.models import VENDORS
from t2v_eval.hardware import cuda, host
from t2v_eval.judges.hosted.services import SERVERS
from t2v_eval.utils.environment import installed

_EXTRAS = {
    "local": ("torch", "torchvision", "transformers", "accelerate", "num2words"),
    "generate": ("diffusers", "peft", "ftfy"),
    "clip": ("open_clip_torch",),
    "decord": ("decord",),
    "pandas": ("pandas",),
    "slurm": ("submitit",),
    "ray": ("ray",),
}
_KERNELS = ("flash-linear-attention",)
_DECODERS = {"H.264": "h264", "HEVC": "hevc", "AV1": "libdav1d", "VP8": "vp8", "VP9": "vp9", "ProRes": "prores"}


@dataclass(frozen=True)
class Diagnosis:
    """One line of `doctor`'s report."""

    topic: str
    name: str
    ok: bool
    detail: str


def doctor() -> list[Diagnosis]:
    """Check the installed extras, the hardware, the codecs and the API keys. Sends nothing, and never shows a key."""
    about = f"{installed('t2v-eval')} on Python {platform.python_version()}, {platform.system()}"
    return [
        Diagnosis("Install", "t2v-eval", True, about),
        *_check_extras(),
        *_check_hardware(),
        *_check_codecs(),
        *_check_keys(),
    ]


def _check_extras() -> Iterator[Diagnosis]:
    """Yield whether each optional extra is installed, with its versions or the command that installs it."""
    for extra, libraries in _EXTRAS.items():
        is_installed = all(map(installed, libraries))
        detail = ", ".join(f"{name} {installed(name)}" for name in libraries[:3])
        yield Diagnosis("Install", extra, is_installed, detail if is_installed else f"pip install 't2v-eval[{extra}]'")


def _check_hardware() -> Iterator[Diagnosis]:
    yield Diagnosis("Hardware", "CPU", True, f"{host.cores()} cores, {host.main_memory().total / 2**30:.0f} GiB")
    yield from _check_gpus()
    sbatch = shutil.which("sbatch")
    yield Diagnosis("Hardware", "Slurm", bool(sbatch), sbatch or "no sbatch on the PATH")


def _check_gpus() -> Iterator[Diagnosis]:
    """Yield a line for each GPU that torch can use, or the reason why there is none."""
    if not (installed("torch") and installed("torchvision")):
        yield Diagnosis("Hardware", "GPU", False, "unknown without the local extra")
        return
    try:
        import torch
        import torchvision  # noqa: F401 - importing it is the test that it was built for this torch
    except (ImportError, OSError, RuntimeError) as error:
        yield Diagnosis("Hardware", "GPU", False, f"{error}. Install torch and torchvision again, in one pip command.")
        return
    if problem := cuda.driver_fault():
        yield Diagnosis("Hardware", "GPU", False, problem)
    elif torch.cuda.is_available():
        yield from map(_check_cuda_device, range(torch.cuda.device_count()))
        missing = [name for name in _KERNELS if not installed(name)]
        detail = f"Qwen3.5 judges are much slower without it: pip install {' '.join(missing)}"
        yield Diagnosis("Hardware", "Qwen3.5 kernels", not missing, detail if missing else ", ".join(_KERNELS))
    elif not torch.version.cuda and shutil.which("nvidia-smi"):
        advice = "Install a CUDA build: https://pytorch.org/get-started/locally/"
        yield Diagnosis("Hardware", "GPU", False, f"torch {torch.__version__} was built without CUDA. {advice}")
    else:
        has_mps = torch.backends.mps.is_available()
        yield Diagnosis("Hardware", "GPU", has_mps, "Apple MPS" if has_mps else "none that torch can use")


def _check_cuda_device(index: int) -> Diagnosis:
    """Return a CUDA device's name and memory, or what is wrong with it."""
    import torch

    try:
        card, problem = torch.cuda.get_device_properties(index), cuda.card_fault(index)
    except RuntimeError as error:
        return Diagnosis("Hardware", f"GPU {index}", False, str(error).strip().splitlines()[0])
    return Diagnosis(
        "Hardware", f"GPU {index}", not problem, problem or f"{card.name}, {card.total_memory / 2**30:.0f} GiB"
    )


def _check_codecs() -> Iterator[Diagnosis]:
    """Yield whether PyAV has each of the usual video codecs."""
    import av

    for name, codec in (_DECODERS | {"writing H.264": "libx264"}).items():
        present = codec in av.codecs_available
        yield Diagnosis("Codecs", name, present, codec if present else "absent: install PyAV's own wheel")


def _check_keys() -> Iterator[Diagnosis]:
    """Yield whether the Hugging Face token and each service's API key are set."""
    from huggingface_hub import get_token

    token = bool(get_token())
    yield Diagnosis("Keys", "HF_TOKEN", token, "set, or logged in" if token else "not set; only gated models need it")
    names = {key for vendor in VENDORS.values() for key in vendor.keys}
    names |= {key for server in SERVERS.values() for key in server.keys}
    for name in sorted(names):
        present = bool(os.environ.get(name, "").strip())
        yield Diagnosis("Keys", name, present, "set" if present else "not set")
