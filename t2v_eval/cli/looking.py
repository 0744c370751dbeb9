"""The commands that show stories, what is on offer, and the state of this machine."""

import shutil
import sys
import textwrap
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import printable
from t2v_eval.errors import InputError
from t2v_eval.utils.files import refuse_overwriting


def listing(what: Annotated[Literal["suites", "models", "judges"], Argument()]) -> None:
    """List the suites, models or judges."""
    listings: list[Any] = getattr(t2v_eval, f"list_{what}")()
    width = min(shutil.get_terminal_size().columns, 120)
    for listing in listings:
        fields = asdict(listing)
        print(fields.pop("name"))
        for name, text in fields.items():
            if not text:
                continue
            line = text if name == "about" else f"{name.capitalize()}: {text}"
            print(textwrap.fill(line, width, initial_indent="    ", subsequent_indent="    "))


@options.takes(
    "suite mode limit checkpoint settings base_url events_per_shot seconds seeds max_cost yes", options.CHOOSING
)
def prompts(
    model: Annotated[str | None, Option(help="Fit the stories to this model's clips and token limit.")] = None,
    llm: Annotated[str | None, Option(help="Have this language model polish the prompts.", metavar="MODEL")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl, .csv or .txt file.")] = None,
    job_sheet: Annotated[bool, Option("--job-sheet", help="Write a row for each clip to be made elsewhere.")] = False,
    **shared: Any,
) -> None:
    """Show or export a suite's prompts and events."""
    from t2v_eval.suites.export import write_prompts, write_rows
    from t2v_eval.suites.load import DEFAULT_SUITE, suite_file

    if output:
        refuse_overwriting(output, [suite_file(shared.get("suite", DEFAULT_SUITE))])
    if not job_sheet:
        if list(shared.pop("seeds")) != [0]:
            raise InputError("--seeds goes with --job-sheet.")
        prompts = t2v_eval.prompts(model=model, llm=llm, **shared)
        if output is None and sys.stdout.isatty():
            from t2v_eval.reporting import stories

            print(stories.render(prompts), end="")
        else:
            write_prompts(prompts, output)
    elif llm or shared.pop("yes") or "base_url" in shared or "max_cost" in shared:
        raise InputError("Save the polished prompts first, with -o FILE.jsonl. Then write that suite's job sheet.")
    elif output and output.suffix.lower() == ".txt":
        raise InputError("A job sheet has several columns. End its name with .csv or .jsonl.")
    else:
        jobs = t2v_eval.job_sheet(model=model, **shared)
        write_rows(
            [{name: value for name, value in job._asdict().items() if value is not None} for job in jobs], output
        )


def doctor() -> None:
    """Show the extras, GPUs and codecs that are there, and which keys are set."""
    for topic, rows in groupby(t2v_eval.doctor(), lambda row: row.topic):
        print(topic)
        for row in rows:
            print(f"  {'yes' if row.ok else 'no':<4}{row.name:<22}{row.detail}")


@options.takes("checkpoint settings protocol base_url judge_settings max_cost")
def selftest(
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
