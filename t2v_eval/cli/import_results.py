from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import finish


@options.takes("out")
def command(
    files: Annotated[list[Path], Argument(help="Result files, named MODEL_JUDGE_final.json.")],
    model: Annotated[str | None, Option(help="What made the videos.  [default: from the file's name]")] = None,
    judge: Annotated[str | None, Option(help="What judged them.  [default: from the file's name]")] = None,
    **shared: Any,
) -> None:
    """Read StoryEval's result files as runs."""
    finish(t2v_eval.import_results(*files, model=model, judge=judge, **shared))
