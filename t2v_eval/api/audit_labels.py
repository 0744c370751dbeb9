"""The label side of `audit`: adds a file's or a judge's labels to runs, and withdraws them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from t2v_eval.api.report import judge_meant
from t2v_eval.audits.importing import from_file, from_judge
from t2v_eval.core import RunResult
from t2v_eval.errors import InputError
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import (
    Import,
    add_import,
    all_labels,
    imports_named,
    origins,
    stand_in_labels,
    withdraw_records,
)
from t2v_eval.runs.labels import Label
from t2v_eval.runs.picks import PickBook
from t2v_eval.utils import log


def imports_for_runs(
    runs: Sequence[Run], unjudged_results: Sequence[RunResult], file: Path | None, stand_in: str | None
) -> list[tuple[Run, Import]]:
    """Read the labels that each run is to get from the file, and from the verdicts of the judge `stand_in`."""
    by_folder = from_file(unjudged_results, file) if file else {}
    imports = [(run, by_folder[run.path]) for run in runs if run.path in by_folder]
    if stand_in:
        judge = judge_meant(stand_in, {instrument.judge for run in runs for instrument in run.instruments.all()})
        imports += [(run, from_judge(run, result, judge)) for run, result in zip(runs, unjudged_results, strict=True)]
    return imports


def add_imported_labels(
    runs: Sequence[Run], imports: Sequence[tuple[Run, Import]], at_random: bool | None, dry_run: bool
) -> dict[Path, list[Label]]:
    """Add the imported labels to their runs, only in memory for a dry run. Return all labels, by run folder."""
    if not dry_run:
        for run, imported in imports:
            add_import(run.path, imported, at_random)
    labels = {run.path: all_labels(run) for run in runs}
    if dry_run:
        for run, imported in imports:
            labels[run.path] += stand_in_labels(run, imported.judge) if imported.judge else imported.labels
    return labels


def withdraw_labels(runs: Sequence[Run], name: str) -> None:
    """Take back the labels that the runs imported from the file or judge `name`."""
    records = [record for run in runs for record in imports_named(run.path, name)]
    if not records:
        present = {origin for run in runs for origin in origins(run.path)}
        raise InputError(
            f"These runs hold no labels from {name}. They hold those of: {', '.join(sorted(present)) or 'none'}."
        )
    withdraw_records(records)
    log.info("The labels from %s are withdrawn. Their records are kept in labels/withdrawn.", name)


def refuse_if_labels_are_unusable(labels: Mapping[Path, Sequence[Label]]) -> None:
    """Raise `InputError` if people have labelled or picked, but nothing could be measured from that.

    They expect figures from their work, and falling back on probes may cost money.
    """
    if any(label.unsure for run_labels in labels.values() for label in run_labels):
        raise InputError("Every label is unsure, so nothing can be measured. Label more, or give --probe all.")
    if any(PickBook(labels)):
        raise InputError(
            "These runs hold one person's picks, and none by a judge to set against them. Run `t2v-eval compare "
            "--pairwise` with a judge first, or give --probe all."
        )
