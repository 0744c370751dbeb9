import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.errors import InputError
from t2v_eval.utils.outputs import refuse_overwriting


@options.takes(
    "suite mode limit checkpoint settings base_url events_per_shot seconds seeds max_cost yes", options.CHOOSING
)
def command(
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
