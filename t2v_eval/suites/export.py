"""Writes prompts for use elsewhere. JSON Lines and CSV read back as the same suite."""

import csv
import io
import json
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.tables.sheets import guard
from t2v_eval.utils.files import write_text

Rows = list[dict[str, Any]]


def write_prompts(prompts: Iterable[Prompt], path: Path | None) -> None:
    """Write prompts to a .jsonl, .csv or .txt file, or as JSON Lines to standard output if `path` is None."""
    write_rows([_prompt_as_row(prompt, number) for number, prompt in enumerate(prompts)], path)


def write_rows(rows: Rows, path: Path | None) -> None:
    """Write in the format that the extension names, or JSON Lines to standard output."""
    for row in rows:
        if path and row.get("image"):  # so that the file can move along with its pictures
            row["image"] = os.path.relpath(row["image"], path.parent)
    if path is None:
        is_utf8 = (sys.stdout.encoding or "").lower().startswith("utf")
        sys.stdout.write(_to_json_lines(rows) if is_utf8 else "".join(f"{json.dumps(row)}\n" for row in rows))
        return
    if (render := _FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot write prompts to {path}. End its name with one of: {', '.join(_FORMATS)}.")
    try:
        write_text(path, render(rows))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _prompt_as_row(prompt: Prompt, number: int) -> dict[str, Any]:
    """Return a prompt as a row of a suite file, in which its events count as listed and no longer as derived."""
    row = prompt.model_copy(update={"prose": "", "read_by": "", "image_sha256": ""}).as_dict()
    row["events"] = [{"text": event.text, "kind": event.kind, **event.as_dict()} for event in prompt.events]
    row.setdefault("source", {"name": "user", "id": str(number)})
    return row


def _to_json(value: Any) -> str:
    # Python's `splitlines` and some editors end a line at these three.
    return json.dumps(value, ensure_ascii=False).translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def _to_json_lines(rows: Rows) -> str:
    return "".join(f"{_to_json(row)}\n" for row in rows)


def _to_csv(rows: Rows) -> str:
    """Render rows as CSV, with JSON for the cells that are not text."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    for row in rows:
        writer.writerow({name: guard(cell) if isinstance(cell, str) else _to_json(cell) for name, cell in row.items()})
    # Excel reads UTF-8 only after a byte-order mark. Other readers trip on one, so plain ASCII goes without.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


def _to_prompt_lines(rows: Rows) -> str:
    """Render only the prompts' texts, one to a line."""
    return "".join(f"{' '.join(row['prompt'].split())}\n" for row in rows)


_FORMATS: dict[str, Callable[[Rows], str]] = {".jsonl": _to_json_lines, ".csv": _to_csv, ".txt": _to_prompt_lines}
