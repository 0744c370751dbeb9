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
    """Return the total and the available main memory in bytes, within any cgroup limit."""
    import psutil

    host = psutil.virtual_memory()
    total, available = host.total, host.available
    for folder in _cgroup_folders("memory"):
        limit = _read_words(folder / "memory.max") or _read_words(folder / "memory.limit_in_bytes")
        if limit and limit[0].isdigit():
            counts = _read_words(folder / "memory.stat")
            stats = dict(zip(counts[::2], counts[1::2], strict=False))
            in_use = int(stats.get("anon") or stats.get("total_rss") or 0)  # cached files give way
            total, available = min(total, int(limit[0])), min(available, int(limit[0]) - in_use)
    return Memory(total, available)


def cores() -> int:
    """Return the number of CPU cores that this process may use, within its affinity and any cgroup quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder in _cgroup_folders("cpu"):
        quota = _read_words(folder / "cpu.max") or _read_words(folder / "cpu.cfs_quota_us") + _read_words(
            folder / "cpu.cfs_period_us"
        )
        if len(quota) == 2 and quota[0].isdigit():
            count = min(count, math.ceil(int(quota[0]) / int(quota[1])))
    return count


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's control group and of those above it, for cgroups v1 and v2."""
    for line in _read_words(OWN_CGROUPS):
        _, _, rest = line.partition(":")
        controllers, _, path = rest.partition(":")
        if not controllers or controller in controllers.split(","):
            innermost = Path(path.lstrip("/"))
            yield from (CGROUPS / controllers / group for group in (innermost, *innermost.parents))


def _read_words(file: Path) -> list[str]:
    """Return the file's text split at white space, or [] if it cannot be read."""
    try:
        return file.read_text().split()
    except OSError:
        return []
