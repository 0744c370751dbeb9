from typing import Annotated, Any

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.reporting.formats import check_output


@options.takes("vote unscored panel", options.CHOOSING)
def command(
    runs: options.Runs,
    format: options.Format = None,
    judge: Annotated[str | None, Option(help="Keep one judge's results, by part of its name; or `people`.")] = None,
    output: options.Output = None,
    **shared: Any,
) -> None:
    """Show scores as a table, a page with the videos, data, LaTeX or figures."""
    check_output(output, format)
    report = t2v_eval.report(*runs, judge=judge, **shared)
    print(report.save(output, format) if output else report.render(format or "table").rstrip("\r\n"))
