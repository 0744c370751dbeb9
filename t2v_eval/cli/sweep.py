from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import finish


@options.takes(options.PAYING)
def command(
    file: Annotated[Path, Argument(help="The sweep, in YAML.", metavar="SWEEP.yaml")],
    executor: Annotated[Literal["local", "slurm", "ray"] | None, Option(help="Overrides the file's.")] = None,
    out: Annotated[Path | None, Option(help="The folder of the sweep's runs. Overrides the file's.")] = None,
    **shared: Any,
) -> None:
    """Run suites x models x settings x seeds x judges, here or on a cluster."""
    finish(t2v_eval.sweep(file, executor=executor, out=out, **shared), plans_as_table=True)
