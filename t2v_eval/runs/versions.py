"""Keeps a run to the version of its suite that it was begun with."""

from pathlib import Path

from t2v_eval.core import Suite
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.suites.load import earlier_versions
from t2v_eval.suites.user_suite import is_shortened
from t2v_eval.utils import log


def suite_to_continue(path: Path, suite: Suite) -> Suite:
    """`suite`, unless the run at `path` holds an earlier release's stories of it: then those."""
    if not is_run(path):
        return suite
    if not suite.staged_here:
        return _with_earlier_ids(path, suite)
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


def _with_earlier_ids(path: Path, suite: Suite) -> Suite:
    """Ids that were made from long prompts have been shortened. A run keeps its own, since its records go by them."""
    if not (shortened := {one.id for one in suite.prompts if is_shortened(one)}):
        return suite
    held = {prompt.text: prompt.id for prompt in reversed(Run.open(path).prompts)}
    prompts = (
        one.model_copy(update={"id": held.get(one.text, one.id)}) if one.id in shortened else one
        for one in suite.prompts
    )
    return suite.model_copy(update={"prompts": tuple(prompts)})
