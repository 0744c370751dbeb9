from pathlib import Path
from typing import Annotated

from typer import Option

import t2v_eval
from t2v_eval.cli.output import finish


def command(out: Annotated[Path, Option(help="The run folder.", metavar="RUN")] = Path("runs/demo")) -> None:
    """Draw a scene and score it against a right story and a wrong one, with no GPU and no key."""
    finish(t2v_eval.demo(out))
