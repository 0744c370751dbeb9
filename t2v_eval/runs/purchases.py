"""What a run's videos have cost, including those that were since deleted, reworded or never fetched."""

import shutil
import uuid
from pathlib import Path

from t2v_eval.core import Usage, digest
from t2v_eval.generators.receipts import Receipt, receipts_in, write_receipt
from t2v_eval.runs.folder import Run
from t2v_eval.runs.records import VideoRecord
from t2v_eval.runs.store import read_record


def work_folder(run: Run, key: str) -> Path:
    return run.path / "work" / key


def clear_work(run: Run, key: str) -> None:
    """Remove a finished video's work folder, and keep its receipts."""
    for receipt in receipts_in(work_folder(run, key)):
        (run.path / "receipts").mkdir(exist_ok=True)
        receipt.replace(run.path / "receipts" / f"{uuid.uuid4().hex}{receipt.suffix}")
    shutil.rmtree(work_folder(run, key), ignore_errors=True)


def keep_cost(run: Run, key: str, record: VideoRecord) -> None:
    """Before a finished video's record is replaced, write the receipts that it stood in for."""
    for number, cost in enumerate(unreceipted(record)):
        write_receipt(run.path / "receipts", digest(key, number, record.sha256, record.stamp), cost)
    run.videos.put(key, None)


def unreceipted(record: VideoRecord) -> list[float | None]:
    """The costs that only the record knows: those of clips without receipts, such as a plug-in's."""
    return [clip.cost for clip in record.clips if clip.cost != 0 and not clip.details.get("receipts")]


def other_costs(run: Run, records: int) -> Usage:
    """All but what the records of the run's items stand in for, of which there are this many."""
    if not run.made_here:
        return Usage()
    files = (*receipts_in(run.path / "receipts"), *receipts_in(run.path / "work"))
    costs = [receipt.cost for file in files if (receipt := read_record(file, Receipt))]
    if run.videos.count() > records:  # some are of prompts that have been reworded or dropped
        former = set(run.videos.all_keys()).difference(item.key for item in run.each_item())
        costs += [cost for key in former if (record := run.videos.get(key)) for cost in unreceipted(record)]
    return Usage.total(Usage(cost=cost) for cost in costs)
