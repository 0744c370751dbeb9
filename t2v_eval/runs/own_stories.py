"""Keeps a run to the stories that it was begun with."""

from collections import defaultdict

from t2v_eval.core import Prompt, Suite, with_stored_events
from t2v_eval.runs.folder import Run
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log


def with_stored_stories(suite: Suite, run: Run | None, may_grow: bool = True) -> Suite:
    """Return `suite` with the run's stored version of each story, unless the user has edited the suite.

    So no change in this package's wording makes a finished video be made, or judged, again. Unless it `may_grow`, a
    run of another version of the suite takes no further stories.
    """
    if run is None:
        return suite
    is_unedited = _is_unedited(suite, run)
    if run.made_here and not is_unedited:
        suite = _with_stored_ids(suite, run)
    suite = suite.model_copy(update={"prompts": tuple(with_stored_events(suite.prompts, run.prompts))})
    if not is_unedited:
        return suite
    stored, offered = {prompt.id: prompt for prompt in run.prompts}, {prompt.id: prompt for prompt in suite.prompts}
    changed = [
        prompt for prompt in run.prompts if prompt.id not in offered or _wording(prompt) != _wording(offered[prompt.id])
    ]
    if not changed:
        return suite.model_copy(update={"prompts": tuple(stored.get(prompt.id, prompt) for prompt in suite.prompts)})
    log.warning(
        "%s goes on with its own version of %d stories of %s. For the current ones choose another --out.%s",
        run.path,
        len(changed),
        suite.name,
        "" if may_grow else " It takes further stories only by --ids, or by a --limit or --sample above its size.",
    )
    if not may_grow:
        return suite.model_copy(update={"prompts": run.prompts, "told_only": ()})
    pairs = {
        prompt.twin.pair for prompt in changed if prompt.twin
    }  # twins that are worded differently would be no pair
    further = [
        prompt
        for prompt in suite.prompts
        if prompt.id not in stored and not (prompt.twin and prompt.twin.pair in pairs)
    ]
    return suite.model_copy(update={"prompts": (*run.prompts, *further)})


def asks_for_more(run: Run | None, selection: Selection, limit: int | None) -> bool:
    """Whether the options name stories, or ask for more of them than the run holds. A sample may fall one short."""
    size = len(run.prompts) if run else 0
    return bool(selection.ids) or (limit or 0) > size or (selection.sample or 0) > size + 1


def _is_unedited(suite: Suite, run: Run) -> bool:
    """Return whether the user has left the suite as it was when the run was begun."""
    manifest = run.manifest
    if manifest.suite_content:
        return manifest.suite_content == suite.content
    is_ours = suite.staged_here or not suite.content
    return is_ours and manifest.suite == suite.name and manifest.suite_origin in ("", suite.origin)


def _with_stored_ids(suite: Suite, run: Run) -> Suite:
    """Give each story whose id alone has changed its id in the run, since videos and labels go by that."""
    stored_ids, offered_ids = {prompt.id for prompt in run.prompts}, {prompt.id for prompt in suite.prompts}
    former_ids = defaultdict(list)
    for prompt in run.prompts:
        if prompt.id not in offered_ids:
            former_ids[prompt.text].append(prompt.id)
    prompts, renamed = [], []
    for prompt in suite.prompts:
        if prompt.id not in stored_ids and former_ids.get(prompt.text):
            prompts.append(prompt.model_copy(update={"id": former_ids[prompt.text].pop(0)}))
            renamed.append((prompt.id, prompts[-1].id))
        else:
            prompts.append(prompt)
    if renamed:
        log.warning("%s keeps its own ids for %d stories: %r is its %r.", run.path, len(renamed), *renamed[0])
    return suite.model_copy(update={"prompts": tuple(prompts)})


def _wording(prompt: Prompt) -> tuple[object, ...]:
    return prompt.text, prompt.short, prompt.events
