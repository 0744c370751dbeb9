"""Loads the suite that `--suite` names. It imports little at the top, so that `list` starts quickly."""

import difflib
import os
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from t2v_eval.core import LEFT_OUT, Dropped, Mode, Prompt, Story, Suite, digest
from t2v_eval.errors import InputError, unknown
from t2v_eval.sources.catalog import BENCHMARKS
from t2v_eval.suites.first_frames import with_first_frame
from t2v_eval.utils.files import readable, sha256

# A wheel carries the built-in suites beside this file; a checkout keeps them at its root.
_PACKAGED = Path(__file__).parent / "prompts"
_BUILT_IN = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "prompts"
DEFAULT_SUITE = "social-short"


@dataclass(frozen=True)
class SuiteListing:
    """A suite as `list` shows it: its name, a description, and its licence terms."""

    name: str
    about: str
    terms: str


def list_suites() -> list[SuiteListing]:
    """List the built-in suites and then the benchmarks."""
    built_in = [SuiteListing(name, _describe_built_in(name, path), "") for name, path in _built_in_files().items()]
    return built_in + [SuiteListing(name, benchmark.about, benchmark.terms) for name, benchmark in BENCHMARKS.items()]


def _describe_built_in(name: str, path: Path) -> str:
    count = len(path.read_bytes().splitlines())
    length = ", for clips of 5 s" if name.endswith("short") else ""
    return f"{count} stories of our own{length}, built in"


def is_built_in(name: str) -> bool:
    return name in _built_in_files()


def suite_file(spec: str) -> Path | None:
    """Return the file or folder that `spec` names, or None for a benchmark that is downloaded."""
    name, colon, location = spec.partition(":")
    if name.lower() in BENCHMARKS:
        return Path(location).expanduser() if colon else None
    return _built_in_files().get(spec.lower()) or Path(spec).expanduser()


def load_suite(spec: str, mode: Mode = "told", seconds: float | None = None) -> Suite:
    """Load a suite. `spec` is a built-in name, a benchmark, `BENCHMARK:PATH`, or the path of the user's own file.

    The stories that we word are staged for clips of `seconds`. Published prompts and the user's own stay as they are.
    """
    if path := _built_in_files().get(spec.lower()):
        stored = map(Prompt.model_validate_json, path.read_bytes().splitlines())
        return _staged_suite(path.stem, path.stem, stored, mode, seconds)
    name, _, location = spec.partition(":")
    if benchmark := BENCHMARKS.get(name.lower()):
        name = name.lower()
        if (path := suite_file(spec)) is None:
            return _staged_suite(name, name, benchmark.read(None), mode, seconds, benchmark.terms)
        if not _exists(location):
            raise InputError(f"{location!r} does not exist. After '{name}:' give the benchmark's file or folder.")
        suite = _staged_suite(name, f"{name}:{path.resolve()}", benchmark.read(path), mode, seconds, benchmark.terms)
        return suite.model_copy(update={"content": _content_hash(path, mode)})
    from t2v_eval.suites.user_suite import read_suite

    path = _find_user_file(spec)
    suite = _staged_suite(path.stem, str(path.resolve()), read_suite(path), mode)
    pictures = [prompt.image_sha256 for prompt in suite.prompts if prompt.image]
    content = digest(_content_hash(path, mode), pictures) if pictures else _content_hash(path, mode)
    return suite.model_copy(update={"staged_here": False, "content": content})


def suite_of(prompts: Iterable[Prompt], mode: Mode) -> Suite:
    """Make a suite of a list of prompts. All are included, also those that their benchmark leaves out by default."""
    included = []
    for prompt in prompts:
        tags = tuple(tag for tag in prompt.tags if not tag.startswith(LEFT_OUT))
        included.append(with_first_frame(prompt.model_copy(update={"tags": tags, "prose": ""}), Path()))
    # Another list is no edit of this one, so a run refuses it unless it holds all of the run's stories.
    suite = _staged_suite("prompts", f"the list {digest(included)[:6]}", included, mode)
    return suite.model_copy(update={"staged_here": False, "content": digest(included, mode)})


def _content_hash(path: Path, mode: Mode) -> str:
    """Hash a file, or a folder's files, with the mode. A pipe cannot be read again, and so gets a random value."""
    return digest(sha256(path), mode) if path.is_file() or path.is_dir() else uuid.uuid4().hex


def _built_in_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN.glob("[!.]*.jsonl"), key=lambda path: path.stem)}


def _exists(name: str) -> bool:
    """Whether a path exists. Unlike `Path.exists`, this is False for an empty name and for one that is too long."""
    return os.path.exists(Path(name).expanduser()) if name else False  # noqa: PTH110


def _find_user_file(spec: str) -> Path:
    """Return the path of the user's suite, or raise an `InputError` that suggests what may have been meant."""
    path = Path(spec).expanduser()
    name, colon, _ = spec.partition(":")
    if _exists(spec):
        return path
    if colon and len(name) > 1 and name.isalnum():  # one letter is a Windows drive
        raise unknown("benchmark", name, BENCHMARKS)
    if not path.suffix and len(path.parts) <= 1:
        raise InputError(
            f"{unknown('suite', spec, [*_built_in_files(), *BENCHMARKS])} Or give the path of your own file."
        )
    similar = difflib.get_close_matches(path.name, [file.name for file in path.parent.glob("*")], n=1, cutoff=0.8)
    raise InputError(
        f"The suite {path} does not exist." + (f" Did you mean {path.parent / similar[0]}?" if similar else "")
    )


def _staged_suite(
    name: str,
    origin: str,
    entries: Iterable[Story | Prompt | Dropped],
    mode: Mode,
    seconds: float | None = None,
    terms: str = "",
) -> Suite:
    """Stage the entries for the mode and clip length, check that their ids are unique, and return the `Suite`."""
    from t2v_eval.suites.staged import stage_all

    staged, ids = stage_all(entries, mode, seconds), set()
    for prompt in staged.prompts:
        if prompt.id in ids:
            raise InputError(f"Two stories of {name} have the id {prompt.id!r}. Give each its own.")
        ids.add(prompt.id)
    staged_here = bool(staged.too_long) or any(prompt.story for prompt in staged.prompts)
    return Suite(
        name=readable(name),
        prompts=tuple(staged.prompts),
        dropped=tuple(staged.dropped),
        terms=terms,
        origin=readable(origin),
        staged_here=staged_here,
        seconds=seconds if staged_here else None,
        too_long=staged.too_long,
        told_only=tuple(staged.told_only),
    )
