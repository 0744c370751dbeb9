import json
from dataclasses import asdict
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import t2v_eval
from t2v_eval.cli.output import printable


def command(
    target: Annotated[Path, Argument(help="A run, a folder of runs, or a sweep file.")] = Path("runs"),
    format: Annotated[Literal["table", "json"], Option()] = "table",
) -> None:
    """Show what is done, failed and left, also while work goes on."""
    from t2v_eval.api.status import comparisons_of

    rows, comparisons = t2v_eval.status(target), comparisons_of(target)
    if format == "json":
        found = {"stages": [asdict(row) for row in rows]}
        if comparisons:
            found["comparisons"] = [comparison.model_dump() for comparison in comparisons]
        print(json.dumps(found, indent=2, default=str))
        return
    print(f"{'done':>8} {'failed':>7} {'left':>8} {'time left':>10}  stage")
    for title, stages in groupby(rows, lambda row: f"{row.model} on {row.suite} ({row.folder})"):
        print(printable(title))
        for row in stages:
            left = "-" if row.seconds_left is None else str(timedelta(seconds=round(row.seconds_left)))
            print(f"{row.done:>8} {row.failed:>7} {row.left:>8} {left:>10}  {printable(row.stage)}")
    for comparison in comparisons:
        print(printable(str(comparison)))
