"""Read StoryEval's result files as runs."""

from pathlib import Path

from t2v_eval.api.outcome import Outcome
from t2v_eval.api.report import report
from t2v_eval.errors import InputError
from t2v_eval.runs.storyeval_import import read_results
from t2v_eval.utils import log
from t2v_eval.utils.arguments import checks_arguments
from t2v_eval.utils.files import slug


@checks_arguments
def import_results(
    *files: str | Path, out: str | Path | None = None, model: str | None = None, judge: str | None = None
) -> Outcome:
    """Make a run of each model's votes: `out` itself for one model, and a folder inside it for each of several.

    `model` and `judge` default to those in a file name of the form `MODEL_JUDGE_final.json`.
    """
    if not files:
        raise InputError("Name at least one StoryEval result file.")
    results = [read_results(Path(file), model, judge) for file in files]
    if len({(slug(result.model), result.instrument.judge) for result in results}) < len(results):
        raise InputError("Two of the files are of the same model and judge. Import them one by one, each to its --out.")
    several = len({result.model for result in results}) > 1
    folder = Path(out or "runs")
    runs = [folder / slug(result.model) if several or not out else folder for result in results]
    for result, run in zip(results, runs, strict=True):
        result.check(run)
    for result, run in zip(results, runs, strict=True):
        result.check(run)  # an earlier file may have made this run
        result.save(run)
        log.info("%s, judged by %s: %d stories in %s", result.model, result.instrument.judge, len(result.prompts), run)
    return Outcome((folder if several else runs[0]).absolute(), report=report(*runs))
