"""What a report says of the judge's errors, and of what correcting them changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from t2v_eval.core import Calibration, RunResult
from t2v_eval.metrics.catalog import describe
from t2v_eval.metrics.correction import RATES, unequal_errors
from t2v_eval.reporting import words


def headers(metric: str) -> list[str]:
    return ["Rank", "Model", f"Corrected {describe(metric).title.lower()}", "False yes", "False no"]


def row(rank: int | None, name: str, run: RunResult, metric: str) -> list[str]:
    scores = run.corrected.get(metric), *map(run.errors.get, RATES)
    return [str(rank or words.NONE), name, *map(words.with_interval, scores)]


def warnings(runs: Sequence[RunResult], names: Sequence[str], metric: str = "completion") -> list[str]:
    """What a reader must know before the judge's ranking of these runs, the gravest first."""
    unfit = dict.fromkeys(run.unfit for run in runs if run.unfit and len(runs) > 1)
    return [*map(no_winner, unfit), *_changed_order(runs, names, metric), *unequal_error_warnings(runs, names)]


def no_winner(why: str) -> str:
    return f"The judge {why}, so its scores name no winner. Only scores corrected by labels are ranked."


def unequal_error_warnings(runs: Sequence[RunResult], names: Sequence[str]) -> Iterator[str]:
    against = defaultdict(list)
    for one in unequal_errors(runs):
        against[one.rate, one.higher].append(one)
    for (rate, higher), tests in against.items():
        others = ", ".join(
            f"{words.percent(runs[one.lower].errors[rate].value)}% for {names[one.lower]}" for one in tests
        )
        effect = "flatter" if rate == "false_yes_rate" else "understate"
        yield (
            f"The judge errs unequally, so its scores {effect} {names[higher]}: its {words.figure_name(rate)} there is "
            f"{words.percent(runs[higher].errors[rate].value)}%, against {others} "
            f"(Holm-corrected p {words.p_value(max(one.p for one in tests))})."
        )


def unused_labels(runs: Sequence[RunResult], names: Sequence[str]) -> Iterator[str]:
    for run, name in zip(runs, names, strict=True):
        if run.unused_labels:
            yield f"{name}: {run.unused_labels}" if len(runs) > 1 else run.unused_labels


def calibrations(runs: Sequence[RunResult], names: Sequence[str]) -> list[tuple[str, Calibration]]:
    """Each stored measurement of the judge once, with the names of its runs unless it holds for them all."""
    holders = defaultdict(list)
    for run, name in zip(runs, names, strict=True):
        if run.calibration and run.calibration.figures:
            holders[run.calibration.model_dump_json()].append((name, run.calibration))
    return [(", ".join(name for name, _ in own) * (len(own) < len(runs)), own[0][1]) for own in holders.values()]


def _changed_order(runs: Sequence[RunResult], names: Sequence[str], metric: str) -> Iterator[str]:
    known = [at for at, run in enumerate(runs) if metric in run.corrected]
    # Each sort keeps the other's order among equals, so a tie is no change.
    ours = sorted(known, key=lambda at: -(runs[at].corrected[metric].value or 0))
    judges = sorted(ours, key=lambda at: -(runs[at].score(metric).value or 0))
    ours = sorted(judges, key=lambda at: -(runs[at].corrected[metric].value or 0))
    if ours != judges:
        now, before = (", ".join(names[at] for at in order) for order in (ours, judges))
        yield f"Corrected by labels, the order is {now}, and not the judge's {before}."
    if known and (
        lacking := [
            name
            for run, name in zip(runs, names, strict=True)
            if run.counts.get("scored") and metric not in run.corrected
        ]
    ):
        yield f"There is no corrected ranking, for want of labels on {', '.join(lacking)}."
