from typing import Any

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import finish


@options.takes(options.GENERATING, "shard", options.PAYING)
def command(**shared: Any) -> None:
    """Make a video for each prompt and seed."""
    finish(t2v_eval.generate(**shared))
