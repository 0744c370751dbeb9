from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import leave_if_failed, printable


def command(
    runs: options.Runs,
    labels: Annotated[Path | None, Option(help="A table of labels, beside any made with `label`.")] = None,
    probes: Annotated[
        list[str] | None, Option("--probe", help="all, or a probe's name. Repeatable.  [default: all, if no labels]")
    ] = None,
    judge: Annotated[str | None, Option(help="Audit only this judge. Part of its name will do.")] = None,
    base_url: options.BaseUrl = None,
    limit: Annotated[int, Option(help="How many of the videos to make probes from.", metavar="N")] = 8,
    format: Annotated[Literal["table", "json"], Option()] = "table",
    dry_run: options.DryRun = False,
    max_cost: options.MaxCost = None,
    yes: options.Yes = False,
) -> None:
    """Measure a judge against labels, or on videos whose truth is known."""
    result = t2v_eval.audit(*runs, **options.parsed(locals(), without=("runs", "format")))
    print(printable(result.render(format)))
    leave_if_failed(result.failed)
