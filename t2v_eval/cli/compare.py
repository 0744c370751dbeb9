import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import printable
from t2v_eval.errors import Stopped
from t2v_eval.reporting.formats import format_of
from t2v_eval.utils.outputs import refuse_overwriting


@options.takes("vote unscored panel base_url judge_settings limit dry_run max_cost yes", options.CHOOSING)
def command(
    runs: options.Runs,
    metric: Annotated[str | None, Option(help="Any metric of the JSON report.  [default: the one that ranks]")] = None,
    judge: Annotated[
        str | None, Option(help="Keep only this judge's scores. With --pairwise: who picks; a judge, or `people`.")
    ] = None,
    pairwise: Annotated[bool, Option("--pairwise", help="Have a judge pick the better of two clips.")] = False,
    reference: Annotated[Path | None, Option(help="A run or folder of videos that every run is set against.")] = None,
    fail_if_worse: Annotated[
        bool,
        Option("--fail-if-worse", help="Exit with status 1 if a run is worse than the first, or a sweep's baseline."),
    ] = False,
    format: Annotated[
        Literal["table", "json", "csv", "latex"] | None, Option(help="[default: by the name after -o, else table]")
    ] = None,
    output: options.Output = None,
    **shared: Any,
) -> None:
    """Test which model is better on the stories that runs share."""
    if output:
        format_of(output, format, ("table", "json", "csv", "latex"))  # before any pick is paid for
        refuse_overwriting(output)
    comparison = t2v_eval.compare(
        *runs, metric=metric, judge=judge, pairwise=pairwise, reference=reference, fail_if_worse=fail_if_worse, **shared
    )
    print(comparison.save(output, format) if output else comparison.render(format or "table").rstrip("\r\n"))
    if comparison.failed:
        raise Stopped(f"{comparison.failed} of the pairs failed. The same command tries those again.")
    if comparison.worse:
        print(printable(f"Worse than the baseline: {', '.join(comparison.worse)}."), file=sys.stderr)
        raise Exit(1)
