"""The versions of installed libraries, as a run records them."""

import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version

_LIBRARIES = {
    "t2v_eval": "t2v-eval",
    "av": "av",
    "torch": "torch",
    "transformers": "transformers",
    "diffusers": "diffusers",
}


@cache
def installed(distribution: str) -> str | None:
    """Return the installed version of a distribution, or None if it is absent."""
    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def versions() -> dict[str, str | None]:
    """The versions of the recorded libraries that this process has imported."""
    return {name: installed(name) for module, name in _LIBRARIES.items() if module in sys.modules}
