"""Workers as Ray actors, on a cluster or on a local Ray started for the purpose."""

import contextlib
import logging
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError, require_extra
from t2v_eval.sweeps.spec import Resources, Sweep
from t2v_eval.sweeps.supervisor import Supervisor
from t2v_eval.sweeps.tasks import StageTasks

CLOSING_SECONDS = 3
IDLE_SECONDS = 600  # that a finished worker keeps its place while the others are not done


class RayWorkers:
    """A Ray actor for each worker. They stay, with what they have reserved, until another stage needs room."""

    def __init__(self, sweep: Sweep) -> None:
        self._address = sweep.ray_address or os.environ.get("RAY_ADDRESS")
        self._has_connected = False
        self._actors: dict[int, Any] = {}
        self._stage = ""

    def check(self) -> None:
        require_extra("ray", "--executor ray", "ray")

    def launch(
        self, resources: Resources, file: Path, max_workers: int, tick: Callable[[], None]
    ) -> list[list[str] | None]:
        """Run the tasks in `file` on actors, starting any that are missing, and return each one's problems or None."""
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        import ray

        if not ray.is_initialized():
            _connect(self._address)
            self._has_connected = True
        available = ray.cluster_resources()
        gpus = int(_can_have_gpus()) if resources.gpus is None else resources.gpus
        cpus = resources.cpus or 1
        if self._has_connected and not self._address and (gpus > available.get("GPU", 0) or cpus > available["CPU"]):
            raise InputError(f"This machine cannot give a worker {gpus} GPUs and {cpus} CPUs. Lower gpus or cpus.")
        fitting_on_gpus = int(available.get("GPU", 0)) // gpus if gpus else 0
        total = min(max_workers, resources.workers or fitting_on_gpus or 1)
        if file.stem != self._stage:
            self._release(list(self._actors))
            self._stage = file.stem
        memory = {"memory": resources.memory_gb * 2**30} if resources.memory_gb else {}
        actor = ray.remote(Supervisor).options(num_gpus=gpus, num_cpus=cpus, **memory)
        # Ray shows every card to an actor that reserves none.
        environment = {} if gpus else {"CUDA_VISIBLE_DEVICES": ""}
        for number in set(range(total)) - self._actors.keys():
            self._actors[number] = actor.remote(environment, keeps_all_processes=not gpus)
        # An actor that holds its place could keep a waiting one from ever starting.
        all_fit = total * gpus <= available.get("GPU", 0) and total * cpus <= available.get("CPU", 0)
        may_stay = all_fit and StageTasks.model_validate_json(file.read_bytes()).stay
        calls = {self._actors[number].work.remote(file, number, total): number for number in range(total)}
        return self._wait_for_outcomes(calls, may_stay, tick)

    def close(self) -> None:
        """End the actors, and disconnect from Ray if this object connected."""
        if self._actors or self._has_connected:
            import ray

            self._release(list(self._actors))
            if self._has_connected:
                ray.shutdown()
                self._has_connected = False

    def _wait_for_outcomes(
        self, calls: dict[Any, int], may_stay: bool, tick: Callable[[], None]
    ) -> list[list[str] | None]:
        """Wait for each call, given with its worker's number, and return the outcomes in the workers' order.

        A finished actor is ended unless it `may_stay`, and even then once no call has finished for `IDLE_SECONDS`.
        """
        import ray

        outcomes: dict[int, list[str] | None] = {}
        last_finish = time.monotonic()
        while calls:
            for call in ray.wait(list(calls), timeout=1)[0]:
                number = calls.pop(call)
                outcomes[number], last_finish = _outcome_of(call), time.monotonic()
                if outcomes[number] is None or not may_stay:
                    self._release([number])
            if time.monotonic() - last_finish > IDLE_SECONDS:  # others may be using the cluster too
                self._release([number for number in outcomes if number in self._actors])
            tick()
        return [outcomes[number] for number in sorted(outcomes)]

    def _release(self, numbers: list[int]) -> None:
        """End these actors. Their worker processes end when the pipe from them closes."""
        import ray

        actors = [self._actors.pop(number) for number in numbers]
        if actors:  # an idle one first waits for its worker to free the GPU
            ray.wait([actor.close.remote() for actor in actors], num_returns=len(actors), timeout=CLOSING_SECONDS)
        for actor in actors:
            ray.kill(actor)


def _can_have_gpus() -> bool:
    """Whether the cluster has a GPU, or its autoscaler can start a node with one."""
    import ray

    # There is no public call for this.
    max_resources = ray._private.state.state.get_max_resources_from_cluster_config() or {}
    return bool(ray.cluster_resources().get("GPU") or max_resources.get("GPU"))


def _connect(address: str | None) -> None:
    """Connect to the Ray cluster at `address`, or start a local one if there is none."""
    import ray

    local_options = {} if address else {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    try:
        # Ray puts the current folder on its workers' import path, where a user's uuid.py would replace Python's.
        with contextlib.chdir(sys.prefix):
            ray.init(address or "local", log_to_driver=False, logging_level=logging.WARNING, **local_options)
    except ConnectionError as error:
        raise InputError(f"Cannot reach Ray at {address}: {error} Check ray_address, or `ray status`.") from None


def _outcome_of(call: Any) -> list[str] | None:
    """Return the problems that a finished call reports, or None if its actor was lost."""
    import ray

    try:
        return list(ray.get(call))
    except ray.exceptions.RayTaskError as error:
        return [f"A Ray worker could not start. Does every node see this folder? {error.cause}"]
    except ray.exceptions.RayError:
        return None
