from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import leave_if_failed, printable
from t2v_eval.reporting.formats import format_of
from t2v_eval.utils.outputs import refuse_overwriting


@options.takes("protocol judge_settings base_url dry_run max_cost yes")
def command(
    runs: Annotated[list[Path] | None, Argument(help="Runs, or a sweep's folder of runs.", metavar="RUN...")] = None,
    benchmark: Annotated[
        str | None, Option(help="Measure --judge on labelled generated clips, with no run.", metavar="people[:PATH]")
    ] = None,
    labels: Annotated[Path | None, Option(help="A table of labels, beside any made with `label`.")] = None,
    probes: Annotated[
        list[str] | None, Option("--probe", help="all, or a probe's name. Repeatable.  [default: all, if no labels]")
    ] = None,
    judge: Annotated[str | None, Option(help="The judge to audit. For runs, part of its name will do.")] = None,
    limit: Annotated[int | None, Option(help="How many videos to use.  [default: 8 for probes]", metavar="N")] = None,
    at_random: Annotated[
        bool | None,
        Option("--random/--not-random", help="State that the labelled videos were drawn at random, or take that back."),
    ] = None,
    withdraw: Annotated[str | None, Option(help="Take back a file's or a judge's labels.", metavar="FILE")] = None,
    stand_in: Annotated[str | None, Option(help="Take this judge's verdicts as labels.", metavar="JUDGE")] = None,
    format: Annotated[
        Literal["table", "json", "csv", "latex"] | None, Option(help="[default: by the name after -o, else table]")
    ] = None,
    output: options.Output = None,
    **shared: Any,
) -> None:
    """Measure a judge against labels, on a benchmark, or on videos whose truth is known."""
    if output:
        format_of(output, format, ("table", "json", "csv", "latex"))  # before any probe is paid for
        refuse_overwriting(output, [labels])
    shared |= {"at_random": at_random, "withdraw": withdraw, "stand_in": stand_in, "benchmark": benchmark}
    result = t2v_eval.audit(*runs or (), labels=labels, probes=probes, judge=judge, limit=limit, **shared)
    text = result.render(format or "table").rstrip("\r\n")
    print(result.save(output, format) if output else text if format == "csv" else printable(text))
    leave_if_failed(result.failed)
