"""Finds the run folder of each model and suite of a sweep: by what its videos are, and only then by its label."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from t2v_eval.core import Suite, digest
from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator
from t2v_eval.generators.stand_in import StandIn
from t2v_eval.runs.differences import changed_settings, is_same_suite
from t2v_eval.runs.folder import MANIFEST, read_manifest
from t2v_eval.runs.records import Manifest
from t2v_eval.utils.files import slug


class RequestedRun(NamedTuple):
    """One run that the sweep asks for."""

    label: str
    generator: Generator
    suite: Suite


def folders_of(cells: Sequence[RequestedRun], out: Path) -> list[Path]:
    """A folder for each cell. One whose label has a run of other videos gets that run, which then refuses it."""
    unclaimed = {file.parent: read_manifest(file.parent) for file in sorted(out.glob(f"*/{MANIFEST}"))}
    taken = set(unclaimed)
    found: dict[int, Path] = {}
    for fits in (_is_same_in_all, _has_same_videos, _has_same_label):
        for number, cell in enumerate(cells):
            if number in found:
                continue
            if folder := next((path for path, held in unclaimed.items() if fits(cell, held)), None):
                found[number] = folder
                del unclaimed[folder]
    for number, cell in enumerate(cells):
        if number not in found:
            _refuse_if_bought_twice(cell, cells)
            found[number] = _new_folder(cell, out, taken)
    return [found[number] for number in range(len(cells))]


def _is_same_in_all(cell: RequestedRun, held: Manifest) -> bool:
    return _has_same_videos(cell, held) and held.suite == cell.suite.name and held.model == cell.label


def _has_same_videos(cell: RequestedRun, held: Manifest) -> bool:
    suite, generator = cell.suite, cell.generator
    if not (held.generator and is_same_suite(held, suite.name, suite.content)):
        return False
    if isinstance(generator, StandIn):
        return generator.may_have_made(held.generator)
    return held.generator.name == generator.info.name and not changed_settings(held.generator, generator.info)


def _has_same_label(cell: RequestedRun, held: Manifest) -> bool:
    return held.model == cell.label and is_same_suite(held, cell.suite.name, cell.suite.content)


def _refuse_if_bought_twice(cell: RequestedRun, cells: Sequence[RequestedRun]) -> None:
    for other in cells:
        if cell.generator.paid and other.label != cell.label and other.generator.info == cell.generator.info:
            raise InputError(
                f"The models {cell.label!r} and {other.label!r} differ in nothing that changes a video, so each video "
                "would be bought twice. Keep one. For more samples, add seeds."
            )


def _new_folder(cell: RequestedRun, out: Path, taken: set[Path]) -> Path:
    name = f"{slug(cell.label)}_{slug(cell.suite.name)}_{digest(cell.label, cell.suite.name)[:6]}"
    folder, number = out / name, 1
    while folder in taken:  # by a run that once had this label
        number += 1
        folder = out / f"{name}-{number}"
    return folder
