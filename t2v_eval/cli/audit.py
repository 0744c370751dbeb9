from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import leave_if_failed, printable


@options.takes("base_url dry_run max_cost yes")
def command(
    runs: options.Runs,
    labels: Annotated[Path | None, Option(help="A table of labels, beside any made with `label`.")] = None,
    probes: Annotated[
        list[str] | None, Option("--probe", help="all, or a probe's name. Repeatable.  [default: all, if no labels]")
    ] = None,
    judge: Annotated[str | None, Option(help="Audit only this judge. Part of its name will do.")] = None,
    limit: Annotated[int, Option(help="How many of the videos to make probes from.", metavar="N")] = 8,
    format: Annotated[Literal["table", "json"], Option()] = "table",
    **shared: Any,
) -> None:
    """Measure a judge against labels, or on videos whose truth is known."""
    result = t2v_eval.audit(*runs, labels=labels, probes=probes, judge=judge, limit=limit, **shared)
    print(printable(result.render(format)))
    leave_if_failed(result.failed)
