"""Every failure that is expected. Anything else is a bug and keeps its traceback."""

import difflib
import importlib.util
from collections.abc import Callable, Iterable

_MOST_CHOICES = 60


class InputError(ValueError):
    """Bad usage or input. The message names the file, the place and the fix. Exit status 2."""


class Unavailable(InputError):
    """The input is sound, but weights or an extra are not to be had here. A dry run can go on without them."""


class UnknownName(InputError):
    """A mistyped name or key, which is kept in `name`."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class Stopped(Exception):
    """Going on is pointless or unwanted: a bad key, an empty balance, the cost cap. Finished work is kept."""


class ItemError(Exception):
    """One video failed and the run goes on. The same command tries it again."""


class Unreadable(ItemError):
    """The video cannot be decoded."""


class Refused(ItemError):
    """A generator or judge declined on content grounds. It is not asked again."""


class NeedsResend(ItemError):
    """A request may already have been paid for, so it is sent again only with --resend."""


class Deferred(Exception):
    """The answer will come later, in a batch. The item is set aside, and done again after `settle` has returned."""

    def __init__(self, settle: Callable[[], None]) -> None:
        super().__init__()
        self.settle = settle


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a mistyped name, which suggests the nearest valid one."""
    names = sorted(known)
    near = difflib.get_close_matches(name, names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    choices = ", ".join(names[:_MOST_CHOICES]) or "none"
    if len(names) > _MOST_CHOICES:
        choices += f" and {len(names) - _MOST_CHOICES} more"
    return UnknownName(f"Unknown {what} {name!r}.{hint} Choose from: {choices}.", name)


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Fail with the install command if an optional dependency is absent. Imports nothing."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise Unavailable(f"{purpose} needs {', '.join(missing)}. Install with: pip install 't2v-eval[{extra}]'")
