"""A benchmark's files: fetched once from the publisher, checked against a pinned hash, and read with plain errors."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from t2v_eval.errors import InputError
from t2v_eval.utils import files, log
from t2v_eval.utils.cache import cache_folder
from t2v_eval.utils.text import read_text

BY_HAND = "Get the file another way and give its path, as in --suite NAME:PATH."


def fetch(url: str, sha256: str) -> Path:
    """Download `url` unless it is cached, and return the file.

    Nothing enters the cache, or is served from it, unless it has this hash.
    """
    path = cache_folder() / "sources" / sha256[:16] / Path(urlsplit(url).path).name
    if path.is_file() and files.sha256(path) == sha256:
        return path
    import httpx2

    log.info("Downloading %s", url)
    try:
        with files.replacing(path) as draft:
            with httpx2.stream("GET", url, follow_redirects=True, timeout=30) as reply, draft.open("wb") as file:
                if not reply.is_success:
                    raise InputError(f"Cannot download {url}: HTTP {reply.status_code}. {BY_HAND}")
                file.writelines(reply.iter_bytes())
            if (actual := files.sha256(draft)) != sha256:
                raise InputError(f"{url} has SHA-256 {actual}, not the pinned {sha256}, so it was not kept. {BY_HAND}")
    except httpx2.HTTPError as error:
        raise InputError(f"Cannot download {url}: {error or type(error).__name__}. {BY_HAND}") from error
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Set T2V_EVAL_CACHE to another folder.") from error
    return path


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Is the file complete?") from error


def user_files(source: str, path: Path | None, *suffixes: str) -> list[Path]:
    """Return the user's file, or the files with these suffixes in their folder.

    Raise `InputError` if there are none.
    """
    if path is None:
        raise InputError(f"{source!r} reads your own files. Give a file or a folder, as in --suite {source}:PATH.")
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.suffix.lower() in suffixes and not file.name.startswith("."))
    if not files:
        raise InputError(f"{path} holds no {' or '.join(suffixes)} file. Give the file's own path.")
    return files


def shape_error(path: Path, error: ValidationError, hint: str) -> InputError:
    """Return an `InputError` for a document's first validation error, with list items counted from 1."""
    problem = error.errors()[0]
    place = " ".join(f"item {step + 1}," if isinstance(step, int) else step for step in problem["loc"]).rstrip(",")
    plain_reasons = {"extra_forbidden": "there is no such key", "model_type": "keys and values are expected here"}
    reason = plain_reasons.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return InputError(f"{path}, at {place or 'the top level'}: {reason}. {hint}")
