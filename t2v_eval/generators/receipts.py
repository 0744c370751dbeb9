"""A file for each paid request that was accepted, which outlives the job and its video."""

from pathlib import Path

from t2v_eval.core import Record
from t2v_eval.utils.files import write_text


class Receipt(Record):
    cost: float | None = None  # None where the price is unknown


def receipt_file(folder: Path, token: str) -> Path:
    return folder / f"{token}.receipt"


def write_receipt(folder: Path, token: str, cost: float | None) -> None:
    if not receipt_file(folder, token).exists():
        write_text(receipt_file(folder, token), Receipt(cost=cost).model_dump_json())


def receipts_in(folder: Path) -> list[Path]:
    return list(folder.rglob("[!.]*.receipt"))
