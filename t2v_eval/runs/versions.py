"""Keeps a run to the version of its suite that it was begun with."""

from pathlib import Path

from t2v_eval.core import Suite
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.suites.load import earlier_versions
from t2v_eval.utils import log


def suite_to_continue(path: Path, suite: Suite) -> Suite:
    """`suite`, unless the run at `path` holds an earlier release's stories of it: then those."""
    if not (suite.staged_here and is_run(path)):
        return suite
    run = Run.open(path)
    name, origin = run.manifest.suite, run.manifest.suite_origin
    if name != suite.name.replace("@1", "") or (origin and "@" not in origin):
        return suite
    if not run.stories_lacking_in(suite):
        return suite.model_copy(update={"name": name})
    mode = run.prompts[0].mode
    whole = next((one for one in earlier_versions(suite.origin, mode) if not run.stories_lacking_in(one)), None)
    log.warning(
        "%s was begun with earlier stories of %s, and goes on with %s. For the current ones choose another --out.",
        *(path, name, whole.name if whole else f"the {len(run.prompts)} that it holds"),
    )
    return suite.model_copy(
        update={"name": name, "prompts": (whole or run).prompts, "origin": whole.origin if whole else ""}
    )
