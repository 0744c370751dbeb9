"""Workers as Ray tasks, on a cluster or on a local Ray started for the purpose."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError, require_extra
from t2v_eval.sweeps.spec import Resources, Sweep
from t2v_eval.sweeps.supervisor import supervise


def check(sweep: Sweep) -> None:
    require_extra("ray", "--executor ray", "ray")


def launch(
    sweep: Sweep, resources: Resources, file: Path, most: int, tick: Callable[[], None]
) -> list[list[str] | None]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    ours = not ray.is_initialized()
    address = sweep.ray_address or os.environ.get("RAY_ADDRESS")
    if ours:
        _connect(address)
    tasks: list[Any] = []
    try:
        available = ray.cluster_resources()
        gpus = int(_can_have_gpus()) if resources.gpus is None else resources.gpus
        cpus = resources.cpus or 1
        if ours and not address and (gpus > available.get("GPU", 0) or cpus > available["CPU"]):
            raise InputError(f"This machine cannot give a worker {gpus} GPUs and {cpus} CPUs. Lower gpus or cpus.")
        total = min(most, resources.workers or max(1, int(available.get("GPU", 0)) // gpus if gpus else 1))
        memory = {"memory": resources.memory_gb * 2**30} if resources.memory_gb else {}
        task = ray.remote(supervise).options(num_gpus=gpus, num_cpus=cpus, **memory)
        hidden = {} if gpus else {"CUDA_VISIBLE_DEVICES": ""}  # Ray shows every card to a task that reserves none
        tasks = [task.remote(file, number, total, hidden) for number in range(total)]
        while ray.wait(tasks, num_returns=total, timeout=1)[1]:
            tick()
        return [_result(task) for task in tasks]
    finally:
        # Cancelling a task that has just finished can abort this whole process, inside Ray.
        for task in ray.wait(tasks, num_returns=len(tasks), timeout=0)[1] if tasks else ():
            ray.cancel(task)
        if ours:
            ray.shutdown()


def _can_have_gpus() -> bool:
    """Whether the cluster has a GPU, or its autoscaler can start a node with one."""
    import ray

    most = ray._private.state.state.get_max_resources_from_cluster_config() or {}  # there is no public call for this
    return bool(ray.cluster_resources().get("GPU") or most.get("GPU"))


def _connect(address: str | None) -> None:
    import ray

    local = {} if address else {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    try:
        ray.init(address or "local", log_to_driver=False, logging_level=logging.WARNING, **local)
    except ConnectionError as error:
        raise InputError(f"Cannot reach Ray at {address}: {error} Check ray_address, or `ray status`.") from None


def _result(task: Any) -> list[str] | None:
    import ray

    try:
        return list(ray.get(task))
    except ray.exceptions.RayTaskError as error:
        return [f"A Ray worker could not start. Does every node see this folder? {error.cause}"]
    except ray.exceptions.RayError:
        return None
