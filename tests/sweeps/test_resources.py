"""What a process really has, and what the executors ask for."""

from types import SimpleNamespace

import pytest

from t2v_eval.engine import shards
from t2v_eval.hardware import host
from t2v_eval.sweeps import local, slurm
from t2v_eval.sweeps.spec import Resources, Sweep

GIB = 2**30
CGROUPS = {
    "0::/job/step": {
        "job/memory.max": GIB,
        "job/memory.stat": f"anon {GIB // 4}\nfile {GIB // 2}",
        "job/step/memory.max": "max",
        "job/cpu.max": "100000 100000",
    },
    "4:memory:/job\n3:cpu,cpuacct:/job": {
        "memory/job/memory.limit_in_bytes": GIB,
        "memory/job/memory.stat": f"total_rss {GIB // 4}",
        "cpu,cpuacct/job/cpu.cfs_quota_us": 50000,
        "cpu,cpuacct/job/cpu.cfs_period_us": 100000,
    },
}


@pytest.mark.parametrize("own", CGROUPS)
def test_memory_and_cores_are_those_of_the_control_group(own, tmp_path, monkeypatch):
    for name, text in (CGROUPS[own] | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(host, "CGROUPS", tmp_path)
    monkeypatch.setattr(host, "OWN_CGROUPS", tmp_path / "own")
    assert (host.main_memory(), host.cores()) == ((GIB, 3 * GIB // 4), 1)


@pytest.fixture
def no_nvidia_smi(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(shards.shutil, "which", lambda name: None)
    shards._counted_by_torch.cache_clear()
    yield
    shards._counted_by_torch.cache_clear()


def test_torch_counts_the_gpus_where_nvidia_smi_is_absent(no_nvidia_smi, tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("class cuda:\n    device_count = lambda: 2\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(shards, "_GPU_DEVICES", (tmp_path,))
    assert shards.visible_gpus() == ["0", "1"]


@pytest.mark.parametrize(("gpus", "visible"), [(None, None), (0, "")])
def test_a_gpu_that_cannot_be_listed_is_not_hidden(gpus, visible, no_nvidia_smi, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_GPU_DEVICES", ())
    monkeypatch.setattr(local.Supervisor, "work", lambda supervisor, *_: [supervisor._variables])
    ((variables,),) = local.LocalWorkers(Sweep(models=["a"])).launch(Resources(gpus=gpus), tmp_path, 1, lambda: None)
    assert variables.get("CUDA_VISIBLE_DEVICES") == visible


@pytest.mark.parametrize("option", ["gres", "gpus", "gpus-per-node", "gpus_per_task", "--gpus-per-socket"])
def test_slurm_is_asked_for_gpus_once(option):
    assert "gres" not in slurm._parameters(Resources(sbatch={option: "a100:1"}), 1)
    assert slurm._parameters(Resources(sbatch={"account": "x"}), 1)["gres"] == "gpu:1"


def test_ray_counts_the_gpus_that_its_autoscaler_can_start(monkeypatch):
    ray = pytest.importorskip("ray")
    from t2v_eval.sweeps.ray import _can_have_gpus

    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 4})
    for most, expected in (({"GPU": 8}, True), (None, False)):
        monkeypatch.setattr(
            ray._private.state, "state", SimpleNamespace(get_max_resources_from_cluster_config=lambda most=most: most)
        )
        assert _can_have_gpus() is expected
