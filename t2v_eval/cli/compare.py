from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.errors import Stopped


def command(
    runs: options.Runs,
    metric: Annotated[str, Option(help="Any metric of the JSON report, such as in_order.")] = "completion",
    vote: options.Vote = "unanimous",
    unscored: options.Unscored = "skip",
    panel: options.Panel = False,
    judge: Annotated[
        str | None, Option(help="Keep only this judge's scores. With --pairwise: who picks; a judge, or `people`.")
    ] = None,
    pairwise: Annotated[bool, Option("--pairwise", help="Have a judge pick the better of two clips.")] = False,
    reference: Annotated[Path | None, Option(help="A run or folder of videos that every run is set against.")] = None,
    base_url: options.BaseUrl = None,
    judge_settings: options.JudgeSettings = None,
    limit: options.Limit = None,
    dry_run: options.DryRun = False,
    max_cost: options.MaxCost = None,
    format: Annotated[
        Literal["table", "json", "csv", "latex"] | None, Option(help="[default: by the name after -o, else table]")
    ] = None,
    output: options.Output = None,
) -> None:
    """Test which model is better on the stories that runs share."""
    comparison = t2v_eval.compare(*runs, **options.parsed(locals(), without=("runs", "format", "output")))
    print(comparison.save(output, format) if output else comparison.render(format or "table").rstrip("\r\n"))
    if comparison.failed:
        raise Stopped(f"{comparison.failed} of the pairs failed. The same command tries those again.")
