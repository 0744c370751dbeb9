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


def assign_run_folders(requests: Sequence[RequestedRun], out: Path) -> list[Path]:
    """Return a folder in `out` for each requested run: the best-fitting existing run, or else a new folder.

    A request whose label belongs to a run of other videos gets that run, which then refuses it.
    """
    unclaimed = {file.parent: read_manifest(file.parent) for file in sorted(out.glob(f"*/{MANIFEST}"))}
    taken = set(unclaimed)
    folders: dict[int, Path] = {}
    for is_match in (_has_same_videos_and_names, _has_same_videos, _has_same_label):
        for number, requested in enumerate(requests):
            if number in folders:
                continue
            if folder := next((path for path, manifest in unclaimed.items() if is_match(requested, manifest)), None):
                folders[number] = folder
                del unclaimed[folder]
    for number, requested in enumerate(requests):
        if number not in folders:
            _refuse_if_bought_twice(requested, requests)
            folders[number] = _new_folder(requested, out, taken)
    return [folders[number] for number in range(len(requests))]


def _has_same_videos_and_names(requested: RequestedRun, manifest: Manifest) -> bool:
    return (
        _has_same_videos(requested, manifest)
        and manifest.suite == requested.suite.name
        and manifest.model == requested.label
    )


def _has_same_videos(requested: RequestedRun, manifest: Manifest) -> bool:
    """Whether an existing run has the requested suite, generator and settings, whatever its label."""
    suite, generator = requested.suite, requested.generator
    if not (manifest.generator and is_same_suite(manifest, suite.name, suite.content)):
        return False
    if isinstance(generator, StandIn):
        return generator.may_have_made(manifest.generator)
    return manifest.generator.name == generator.info.name and not changed_settings(manifest.generator, generator.info)


def _has_same_label(requested: RequestedRun, manifest: Manifest) -> bool:
    return manifest.model == requested.label and is_same_suite(manifest, requested.suite.name, requested.suite.content)


def _refuse_if_bought_twice(requested: RequestedRun, requests: Sequence[RequestedRun]) -> None:
    """Raise `InputError` if a paid model is in the sweep under two labels with the same settings."""
    for other in requests:
        if (
            requested.generator.paid
            and other.label != requested.label
            and other.generator.info == requested.generator.info
        ):
            raise InputError(
                f"The models {requested.label!r} and {other.label!r} differ in nothing that changes a video, so each "
                "video would be bought twice. Keep one. For more samples, add seeds."
            )


def _new_folder(requested: RequestedRun, out: Path, taken: set[Path]) -> Path:
    """Return a path for a new run, named after its label and suite, that is not among those `taken`."""
    name = f"{slug(requested.label)}_{slug(requested.suite.name)}_{digest(requested.label, requested.suite.name)[:6]}"
    folder, number = out / name, 1
    while folder in taken:  # by a run that once had this label
        number += 1
        folder = out / f"{name}-{number}"
    return folder
