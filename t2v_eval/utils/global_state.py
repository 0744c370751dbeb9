"""Keeps a judge and the training code that calls it from changing each other's global state."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import numpy as np


@contextmanager
def preserved_global_state() -> Iterator[None]:
    """Restore the global random generators and torch's thread count afterwards, as plug-ins may change them.

    Not on a side thread: the main one may be sampling meanwhile, and would be made to draw the same noise again.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            if torch := sys.modules.get("torch"):
                gpus = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
                stack.enter_context(torch.random.fork_rng(gpus))
                stack.callback(_set_threads, torch.get_num_threads())
        yield


def torch_settings() -> Callable[[], AbstractContextManager[None]]:
    """Return a context manager for judging on any thread: no gradients, no autocast, and the current GPU."""
    loaded = sys.modules.get("torch")
    gpu = loaded.cuda.current_device() if loaded and loaded.cuda.is_initialized() else None

    @contextmanager
    def settings() -> Iterator[None]:
        with ExitStack() as stack:
            if torch := sys.modules.get("torch"):
                stack.enter_context(torch.no_grad())
                for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
                    stack.enter_context(torch.autocast(kind, enabled=False))
                if torch.get_default_device().type != "cpu":
                    stack.enter_context(torch.device("cpu"))
                if gpu is not None:
                    stack.enter_context(torch.cuda.device(gpu))
            yield

    return settings


def _set_threads(count: int) -> None:
    if (torch := sys.modules["torch"]).get_num_threads() != count:
        torch.set_num_threads(count)
