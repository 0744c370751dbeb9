import re
import sys
from typing import Annotated, Any

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.errors import InputError
from t2v_eval.reporting.formats import Split, check_output


@options.takes("vote unscored panel", options.CHOOSING)
def command(
    runs: options.Runs,
    format: options.Format = None,
    judge: Annotated[str | None, Option(help="Keep one judge's results, by part of its name; or `people`.")] = None,
    output: options.Output = None,
    metrics: Annotated[list[str] | None, Option(help="A table's columns, or `all`.", metavar="NAME,NAME")] = None,
    by: Annotated[Split | None, Option(help="A column for each part, with paired differences.")] = None,
    only_shared: Annotated[bool, Option("--shared", help="Keep the stories that every run has scored.")] = False,
    names: Annotated[
        list[str] | None,
        Option("--name", help="Show a model, run, suite, judge or column as NEW. Repeatable.", metavar="OLD=NEW"),
    ] = None,
    label: Annotated[str, Option(help="The LaTeX table's label, such as tab:main.", show_default=False)] = "",
    **shared: Any,
) -> None:
    """Show scores as a table, a page with the videos, data, LaTeX, figures or a methods paragraph."""
    check_output(output, format)
    shared |= {"metrics": metrics or (), "by": by, "shared": only_shared, "label": label}
    report = t2v_eval.report(*runs, judge=judge, names=dict(map(_renaming, names or ())), **shared)
    if not output and format in ("json", "csv"):
        sys.stdout.writelines(report._pieces(format))
    else:
        print(report.save(output, format) if output else report.render(format or "table").rstrip("\r\n"))


def _renaming(pair: str) -> tuple[str, str]:
    """Split at the last equals sign outside brackets: a sweep's names hold settings, as may a new name's brackets."""
    found = re.fullmatch(r"(.*)=(?![^(]*\))(.*)", pair, re.DOTALL)
    old, new = found.groups() if found else ("", "")
    if not old.strip():
        raise InputError(f"""--name {pair!r} must be OLD=NEW, such as --name "kling1.5=Kling 1.5".""")
    return old.strip(), new.strip()
