from pathlib import Path
from typing import Annotated, Any

from typer import Option

import t2v_eval
from t2v_eval.cli import options


@options.takes("suite mode limit checkpoint settings base_url")
def command(
    model: Annotated[str | None, Option(help="Fit the text to this model's token limit.")] = None,
    llm: Annotated[str | None, Option(help="Have this language model polish the prompts.", metavar="MODEL")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl, .csv or .txt file.")] = None,
    **shared: Any,
) -> None:
    """Show or export a suite's prompts and events."""
    from t2v_eval.suites.export import write_prompts

    write_prompts(t2v_eval.prompts(model=model, llm=llm, **shared), output)
