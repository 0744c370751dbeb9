from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import printable


@options.takes("checkpoint settings protocol base_url judge_settings max_cost")
def command(
    sweep: Annotated[Path | None, Argument(help="Test this sweep's models and judges.", metavar="[SWEEP.yaml]")] = None,
    model: Annotated[str | None, Option(help="A model, as for `generate`.")] = None,
    judge: Annotated[str | None, Option(help="A judge, as for `score`.  [default: auto, if nothing is named]")] = None,
    full: Annotated[bool, Option("--full", help="Make the clip at its full length.")] = False,
    out: Annotated[Path | None, Option(help="The folder for the clips.  [default: in the cache]")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Also test what costs money.")] = False,
    **shared: Any,
) -> None:
    """Try a model, a judge or a sweep on this machine, and measure time and memory."""
    result = t2v_eval.selftest(sweep, model=model, judge=judge, full=full, out=out, yes=yes, **shared)
    print(printable(str(result)))
    if not result.passed:
        raise Exit(1 if result.failures else 2)
