"""What a judge does on a GPU, with the device faked."""

import socket

import huggingface_hub
import pytest

from t2v_eval.errors import Stopped
from t2v_eval.judges.base import Choice, Transcript

torch = pytest.importorskip("torch")

from t2v_eval.judges.local import judge as local_judge  # noqa: E402
from t2v_eval.judges.local.machine import GB, JudgeDevice  # noqa: E402
from t2v_eval.judges.local.model import VisionLanguageModel  # noqa: E402
from t2v_eval.judges.local.settings import LocalSettings  # noqa: E402


@pytest.mark.parametrize("architecture", ["smolvlm", "qwen3_5"])
def test_a_judge_loads_on_a_node_without_internet(architecture, tiny_judge, frames, monkeypatch, tmp_path):
    from transformers.integrations import hub_kernels

    def forbidden(*arguments):
        raise AssertionError("the judge tried the network")

    kernelize = hub_kernels._kernels_kernelize
    monkeypatch.setattr(
        hub_kernels, "_kernels_kernelize", lambda model, **options: kernelize(model, **options | {"device": "cuda"})
    )
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_, **__: (9, 0))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setenv("KERNELS_CACHE", str(tmp_path))
    monkeypatch.setattr(socket.socket, "connect", forbidden)
    (answer,) = tiny_judge(architecture).choose(frames, [Choice("Is it a bear?")], Transcript())
    assert sum(answer) == pytest.approx(1)


def test_sharing_is_tested_once_on_any_gpu(tiny_judge, frames, monkeypatch):
    on_cpu = tiny_judge().model
    with monkeypatch.context() as faked:
        faked.setattr(type(on_cpu.network), "device", torch.device("cuda"))
        on_gpu = VisionLanguageModel(on_cpu.network, on_cpu.chat._processor, LocalSettings())
    monkeypatch.setattr(VisionLanguageModel, "sharing_fault", lambda *_: "the logits differ")
    for model in (on_cpu, on_gpu):
        model.test_sharing(frames)
    assert (on_cpu.shares, on_gpu.shares, on_gpu.max_stacked_frames) == (True, False, 1)


@pytest.mark.parametrize(("held", "fraction", "model"), [(0, 1, "9B"), (14, 1, "2B"), (0, 0.5, "4B")])
def test_auto_fits_beside_what_the_process_holds(held, fraction, model, monkeypatch):
    said = {"is_available": True, "is_initialized": True, "device_count": 1, "memory_allocated": held * GB}
    said["get_per_process_memory_fraction"] = fraction
    said["get_device_properties"] = type("Card", (), {"total_memory": 24 * GB})
    for name, value in said.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, value=value: value)
    assert JudgeDevice.find("cuda", "bfloat16").best_model() == f"Qwen/Qwen3.5-{model}"


def test_running_out_of_memory_while_loading_is_explained(tiny_judge, monkeypatch):
    def too_large(*arguments, **options):
        raise torch.OutOfMemoryError

    judge = tiny_judge()
    monkeypatch.setattr(local_judge.AutoModelForImageTextToText, "from_pretrained", too_large)
    with pytest.raises(Stopped, match="choose a smaller judge"):
        judge.load()
