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
    """Return the folder for an unfinished video's clips and receipts."""
    return run.path / "work" / key


def clear_work(run: Run, key: str) -> None:
    """Remove a finished video's work folder, and keep its receipts."""
    for receipt in receipts_in(work_folder(run, key)):
        (run.path / "receipts").mkdir(exist_ok=True)
        receipt.replace(run.path / "receipts" / f"{uuid.uuid4().hex}{receipt.suffix}")
    shutil.rmtree(work_folder(run, key), ignore_errors=True)


def delete_record_keeping_cost(run: Run, key: str, record: VideoRecord) -> None:
    """Delete a video's record, after writing a receipt for each cost that only the record holds."""
    for number, cost in enumerate(unreceipted_costs(record)):
        write_receipt(run.path / "receipts", digest(key, number, record.sha256, record.stamp), cost)
    run.videos.put(key, None)


def unreceipted_costs(record: VideoRecord) -> list[float | None]:
    """Return the costs of the record's clips that have no receipts, such as a plug-in's. None is unknown."""
    return [clip.cost for clip in record.clips if clip.cost != 0 and not clip.details.get("receipts")]


def other_costs(run: Run, records: int) -> Usage:
    """Total the generation costs that are not in the current video records: receipts, and removed prompts' videos.

    `records` is the number of current records.
    """
    if not run.made_here:
        return Usage()
    files = (*receipts_in(run.path / "receipts"), *receipts_in(run.path / "work"))
    costs = [receipt.cost for file in files if (receipt := read_record(file, Receipt))]
    if run.videos.count() > records:  # some are of prompts that have been reworded or dropped
        for key in set(run.videos.all_keys()).difference(item.key for item in run.each_item()):
            if record := run.videos.get(key):
                costs += unreceipted_costs(record)
    return Usage.total(Usage(cost=cost) for cost in costs)
