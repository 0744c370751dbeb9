"""Models from the Hugging Face hub or a folder: which weights they are, and what to do when they cannot be had."""

import errno
import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from t2v_eval.errors import InputError, Unavailable

_READ_WHOLE = 16 * 2**20
_BLOCK = 4096
_BLOCKS = 1024


@contextmanager
def fetching(model: str) -> Iterator[None]:
    """Turn a failure to fetch `model` into an InputError, also where transformers or diffusers wrapped it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause: BaseException | None = error
        advice = None
        while cause is not None:
            advice = _advice(model, cause) or advice  # the deepest cause is the most exact
            cause = cause.__cause__
        if advice is None:
            raise
        raise Unavailable(advice) from error


@contextmanager
def without_warnings(*libraries: str) -> Iterator[None]:
    """Let these libraries log only errors. Import them first, since transformers sets its level on import."""
    levels = {logger: logger.level for logger in map(logging.getLogger, libraries)}
    for logger in levels:
        logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _advice(model: str, error: BaseException) -> str | None:
    """Return what to tell the user about an error in fetching `model`, or None if it is not about fetching."""
    from huggingface_hub import errors

    page = f"https://huggingface.co/{model}"
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return f"{model} is gated. Accept its terms at {page}, then run `hf auth login` or set HF_TOKEN."
    if isinstance(error, errors.HFValidationError):
        return f"{model!r} is neither a folder nor a hub id of the form OWNER/NAME."
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{model} has no such revision. See {page}/commits/main."
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return (
            f"{model} has no {error.response.url.path.rsplit('/', 1)[-1]}: is it the right kind of model? See {page}."
        )
    if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 403, 404):
        return (
            f"{model} is not a folder here, and the Hugging Face hub does not have it or refuses access. "
            "Check the name. If it is private or gated, get access, then run `hf auth login` or set HF_TOKEN."
        )
    no_connection = type(error).__module__.startswith("httpx") and type(error).__name__.endswith(("Error", "Timeout"))
    if status or no_connection or isinstance(error, errors.LocalEntryNotFoundError | errors.OfflineModeIsEnabled):
        if type(error).__name__ == "HTTPStatusError":  # the hub's own error, above this one, knows more
            return None
        return (
            f"{model} is not fully downloaded and the Hugging Face hub cannot be reached. Connect (and unset "
            f"HF_HUB_OFFLINE), or run `hf download {model}` on a machine that can and shares this one's HF_HOME."
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"The disk is too full for {model}. Free some space, or set HF_HOME to a folder on a larger disk."
    return None


def revision(model: str | Path, marker: str = "config.json", ref: str | None = None) -> str:
    """What identifies the weights: a hash of a local folder or file, or the commit of a hub id at `ref`.

    A commit that is already cached wins, so the answer is the same offline and after the publisher pushes again.
    Otherwise the small file `marker` is fetched. Load with `revision=` this value; libraries ignore it for a folder.
    """
    path = Path(model).expanduser()
    if path.exists():
        return _fingerprint(path)
    if isinstance(model, Path):
        raise InputError(f"{model} does not exist.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with fetching(model):
        cached = try_to_load_from_cache(model, marker, revision=ref)
        file = cached if isinstance(cached, str) else hf_hub_download(model, marker, revision=ref)
    return str(Path(file).parents[marker.count("/")].name)


def _fingerprint(path: Path) -> str:
    """A hash of file names and contents, never locations or times. Large files (up to 100 GB) are sampled."""
    files = {"": path} if path.is_file() else {}
    for folder, subfolders, names in os.walk(path, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__"))]
        for file in (Path(folder, name) for name in names if not name.startswith(".") and not name.endswith(".md")):
            files[file.relative_to(path).as_posix()] = file
    hashed = hashlib.sha256()
    for name, file in sorted(files.items()):
        try:
            size = file.stat().st_size
            hashed.update(os.fsencode(f"{name}\0{size}\0"))
            with file.open("rb") as stream:
                for offset, length in _ranges_to_hash(stream, size, file.suffix):
                    stream.seek(offset)
                    hashed.update(stream.read(length))
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    return f"files-{hashed.hexdigest()[:24]}"


def _ranges_to_hash(stream: BinaryIO, size: int, suffix: str) -> list[tuple[int, int]]:
    """Return (offset, length) of the bytes to hash: all of a small file, or blocks spread over a large one."""
    if size <= _READ_WHOLE:
        return [(0, size)]
    offsets = list(range(0, size, size // _BLOCKS))
    header = int.from_bytes(stream.read(8), "little")
    if suffix == ".safetensors" and header < _READ_WHOLE:  # visit every tensor: tuning may have changed only a few
        try:
            tensors = json.loads(stream.read(header))
            offsets += [8 + header + entry["data_offsets"][0] for entry in tensors.values() if "data_offsets" in entry]
        except ValueError:
            pass  # the loader reports a damaged file better than a hash can
    return [(offset, _BLOCK) for offset in sorted(offsets)]
