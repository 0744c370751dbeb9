"""Keeps a judge and the training code that calls it from changing each other's global state."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

import numpy as np


@contextmanager
def left_as_found() -> Iterator[None]:
    """Put back the global random generators and torch's thread count, which a plug-in or a loader may touch.

    Not on a side thread: the main one may be sampling meanwhile, and would be made to draw the same noise again.
    """
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())
            if torch := sys.modules.get("torch"):
                cards = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
                stack.enter_context(torch.random.fork_rng(cards))
                stack.callback(_set_threads, torch.get_num_threads())
        yield


def torch_settings() -> Callable[[], AbstractContextManager[None]]:
    """What a judge runs under, on any thread: no gradients, no autocast, and the GPU that is current now."""
    loaded = sys.modules.get("torch")
    card = loaded.cuda.current_device() if loaded and loaded.cuda.is_initialized() else None

    @contextmanager
    def settings() -> Iterator[None]:
        with ExitStack() as stack:
            if torch := sys.modules.get("torch"):
                stack.enter_context(torch.no_grad())
                for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps")):
                    stack.enter_context(torch.autocast(kind, enabled=False))
                if torch.get_default_device().type != "cpu":
                    stack.enter_context(torch.device("cpu"))
                if card is not None:
                    stack.enter_context(torch.cuda.device(card))
            yield

    return settings


def _set_threads(count: int) -> None:
    if (torch := sys.modules["torch"]).get_num_threads() != count:
        torch.set_num_threads(count)
