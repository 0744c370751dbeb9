from typing import Any

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import finish
from t2v_eval.reporting.formats import check_output


@options.takes(options.GENERATING, options.JUDGING, "vote unscored shard", options.PAYING)
def command(format: options.Format = None, output: options.Output = None, **shared: Any) -> None:
    """Generate, score and report."""
    from t2v_eval.suites.load import suite_file

    check_output(output, format, [suite_file(shared["suite"]) if "suite" in shared else None])
    finish(t2v_eval.run(**shared), format, output)
