"""The main memory and cores that this process may really use, which a container or a Slurm job may limit."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


class Memory(NamedTuple):
    total: int
    available: int


def main_memory() -> Memory:
    """In bytes."""
    import psutil

    host = psutil.virtual_memory()
    total, available = host.total, host.available
    for folder in _groups("memory"):
        limit = _words(folder / "memory.max") or _words(folder / "memory.limit_in_bytes")
        if limit and limit[0].isdigit():
            counts = _words(folder / "memory.stat")
            by_name = dict(zip(counts[::2], counts[1::2], strict=False))
            in_use = int(by_name.get("anon") or by_name.get("total_rss") or 0)  # cached files give way
            total, available = min(total, int(limit[0])), min(available, int(limit[0]) - in_use)
    return Memory(total, available)


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder in _groups("cpu"):
        quota = _words(folder / "cpu.max") or _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0].isdigit():
            count = min(count, math.ceil(int(quota[0]) / int(quota[1])))
    return count


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, in either version of cgroups."""
    for line in _words(OWN_CGROUPS):
        _, _, rest = line.partition(":")
        controllers, _, path = rest.partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / group for group in (own, *own.parents))


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []
