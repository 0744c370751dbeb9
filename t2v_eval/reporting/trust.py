"""What a report says of the judge's errors, and of what correcting them changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from t2v_eval.core import Calibration, RunResult
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.correction import RATES, unequal_errors
from t2v_eval.reporting import words


def corrected_headers(metric: str) -> list[str]:
    """Return the headers of the ranking as corrected by labels."""
    return ["Rank", "Model", f"Corrected {describe(metric).title.lower()}", "False yes", "False no"]


def corrected_row(rank: int | None, name: str, run: RunResult, metric: str) -> list[str]:
    """Return a run's row under `corrected_headers`."""
    scores = run.corrected.get(metric), *map(run.errors.get, RATES)
    return [str(rank or words.NONE), name, *map(words.with_interval, scores)]


def warnings(runs: Sequence[RunResult], names: Sequence[str], metric: str = "completion") -> list[str]:
    """Return what a reader must know before the judge's ranking of these runs, the gravest first."""
    unfit = dict.fromkeys(run.unfit for run in runs if run.unfit and len(runs) > 1)
    return [*map(no_winner, unfit), *_correction_warnings(runs, names, metric), *_unequal_error_warnings(runs, names)]


def no_winner(why: str) -> str:
    """Return the warning that a judge names no winner. `why` is a phrase such as "is small"."""
    return f"The judge {why}, so its scores name no winner. Only scores corrected by labels are ranked."


def _unequal_error_warnings(runs: Sequence[RunResult], names: Sequence[str]) -> Iterator[str]:
    """Yield a warning for each run on which the judge has a significantly higher error rate than on others."""
    by_rate_and_run = defaultdict(list)
    for test in unequal_errors(runs):
        by_rate_and_run[test.rate, test.higher].append(test)
    for (rate, higher), tests in by_rate_and_run.items():
        others = ", ".join(
            f"{words.percent(runs[test.lower].errors[rate].value)}% for {names[test.lower]}" for test in tests
        )
        effect = "flatter" if rate == "false_yes_rate" else "understate"
        yield (
            f"The judge errs unequally, so its scores {effect} {names[higher]}: its {words.figure_name(rate)} there is "
            f"{words.percent(runs[higher].errors[rate].value)}%, against {others} "
            f"(Holm-corrected p {words.p_value(max(test.p for test in tests))})."
        )


def unused_labels(runs: Sequence[RunResult], names: Sequence[str]) -> Iterator[str]:
    """Yield the reason why labels correct no score, for each run that has such labels."""
    for run, name in zip(runs, names, strict=True):
        if run.unused_labels:
            yield f"{name}: {run.unused_labels}" if len(runs) > 1 else run.unused_labels


def calibrations(runs: Sequence[RunResult], names: Sequence[str]) -> list[tuple[str, Calibration]]:
    """Return each stored measurement of the judge once, after the names of its runs unless it holds for them all."""
    by_content: dict[str, tuple[list[str], Calibration]] = {}
    for run, name in zip(runs, names, strict=True):
        if run.calibration and run.calibration.figures:
            run_names, _ = by_content.setdefault(run.calibration.model_dump_json(), ([], run.calibration))
            run_names.append(name)
    return [
        (words.names_unless_all(run_names, len(runs)), calibration) for run_names, calibration in by_content.values()
    ]


def _correction_warnings(runs: Sequence[RunResult], names: Sequence[str], metric: str) -> Iterator[str]:
    """Yield a warning if correcting by labels changes the runs' order, and one if only some runs can be corrected."""
    corrected = {index: run.corrected[metric].value or 0 for index, run in enumerate(runs) if metric in run.corrected}
    if not corrected:
        return
    # Each sort keeps the other's order among equals, so a tie is no change.
    corrected_order = sorted(corrected, key=lambda index: -corrected[index])
    judge_order = sorted(corrected_order, key=lambda index: -(runs[index].score(metric).value or 0))
    corrected_order = sorted(judge_order, key=lambda index: -corrected[index])
    if corrected_order != judge_order:
        after = ", ".join(names[index] for index in corrected_order)
        before = ", ".join(names[index] for index in judge_order)
        yield f"Corrected by labels, the order is {after}, and not the judge's {before}."
    unlabelled = [names[index] for index, run in enumerate(runs) if run.counts.get("scored") and index not in corrected]
    if unlabelled:
        yield f"There is no corrected ranking, for want of labels on {', '.join(unlabelled)}."
