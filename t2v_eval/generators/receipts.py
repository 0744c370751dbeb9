"""Receipts: a file for each paid request that was accepted, which outlives the job and its video."""

from pathlib import Path

from t2v_eval.core import Record
from t2v_eval.utils.files import write_text


class Receipt(Record):
    """The cost of one accepted request, in dollars."""

    cost: float | None = None  # None where the price is unknown


def receipt_file(folder: Path, token: str) -> Path:
    return folder / f"{token}.receipt"


def write_receipt(folder: Path, token: str, cost: float | None) -> None:
    """Write the receipt for the request identified by `token`, unless it exists already."""
    if not receipt_file(folder, token).exists():
        write_text(receipt_file(folder, token), Receipt(cost=cost).model_dump_json())


def receipts_in(folder: Path) -> list[Path]:
    """Return the receipt files at any depth in a folder, except hidden ones."""
    return list(folder.rglob("[!.]*.receipt"))
