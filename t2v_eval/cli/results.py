"""The commands that read results, and measure or correct a judge."""

import logging
import re
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Argument, Exit, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import leave_if_failed, printable
from t2v_eval.errors import InputError, Stopped
from t2v_eval.reporting.formats import Split, check_output, format_of
from t2v_eval.utils.files import refuse_overwriting

_TableFormat = Literal["table", "json", "csv", "latex"]
_TableFormatOption = Annotated[_TableFormat | None, Option(help="[default: by the name after -o, else table]")]


@options.takes("vote unscored panel", options.CHOOSING)
def report(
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
    report = t2v_eval.report(*runs, judge=judge, names=dict(map(_parse_rename, names or ())), **shared)
    if not output and format in ("json", "csv"):
        sys.stdout.writelines(report._pieces(format))
    else:
        print(report.save(output, format) if output else report.render(format or "table").rstrip("\r\n"))


def _parse_rename(pair: str) -> tuple[str, str]:
    """Split OLD=NEW at the last equals sign outside brackets.

    A sweep's names hold settings with equals signs, as may a new name's brackets.
    """
    match = re.fullmatch(r"(.*)=(?![^(]*\))(.*)", pair, re.DOTALL)
    old, new = match.groups() if match else ("", "")
    if not old.strip():
        raise InputError(f"""--name {pair!r} must be OLD=NEW, such as --name "kling1.5=Kling 1.5".""")
    return old.strip(), new.strip()


@options.takes("vote unscored panel base_url judge_settings limit dry_run max_cost yes", options.CHOOSING)
def compare(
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
    format: _TableFormatOption = None,
    output: options.Output = None,
    **shared: Any,
) -> None:
    """Test which model is better on the stories that runs share."""
    if output:
        format_of(output, format, get_args(_TableFormat))  # before any pick is paid for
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


@options.takes("protocol judge_settings base_url dry_run max_cost yes")
def audit(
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
    format: _TableFormatOption = None,
    output: options.Output = None,
    **shared: Any,
) -> None:
    """Measure a judge against labels, on a benchmark, or on videos whose truth is known."""
    if output:
        format_of(output, format, get_args(_TableFormat))  # before any probe is paid for
        refuse_overwriting(output, [labels])
    shared |= {"at_random": at_random, "withdraw": withdraw, "stand_in": stand_in, "benchmark": benchmark}
    result = t2v_eval.audit(*(runs or ()), labels=labels, probes=probes, judge=judge, limit=limit, **shared)
    text = result.render(format or "table").rstrip("\r\n")
    if output:
        print(result.save(output, format))
    else:
        print(text if format == "csv" else printable(text))
    leave_if_failed(result.failed)


def label(
    runs: Annotated[list[Path], Argument(help="Runs, or a sweep's folder. Their videos are mixed.", metavar="RUN...")],
    name: Annotated[str, Option(help="The labeller's name.  [default: the page asks]", show_default=False)] = "",
    pairwise: Annotated[bool, Option("--pairwise", help="Pick the better of two videos of one story.")] = False,
    budget: Annotated[int | None, Option(help="Draw N videos at random, to correct the scores.", metavar="N")] = None,
    port: Annotated[int, Option(help="The port on 127.0.0.1; 0 takes any free one.")] = 8642,
    browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    sheet: Annotated[
        Path | None, Option("--output", "-o", help="Write the questions as a CSV sheet instead.", metavar="FILE")
    ] = None,
) -> None:
    """Label videos yourself, blind to the model and the judge."""
    if sheet:
        if pairwise:
            raise t2v_eval.InputError("A sheet holds questions on single videos. Leave out --pairwise or -o.")
        print(t2v_eval.label_sheet(*runs, path=sheet, budget=budget, name=name))
        logging.getLogger("t2v_eval").info("Fill in its answer column, and give it to `t2v-eval audit` as --labels.")
        return
    with (
        t2v_eval.label(*runs, name=name, pairwise=pairwise, port=port, budget=budget) as server,
        suppress(KeyboardInterrupt),
    ):
        print(server.url, flush=True)
        logging.getLogger("t2v_eval").info("Open that address. Each answer is saved at once; Ctrl-C stops the server.")
        if browser:
            webbrowser.open(server.opening_page().as_uri())
        server.serve_forever()
