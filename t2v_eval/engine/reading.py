"""Before any video is judged, has the judge list the events of the stories that came as prose."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import partial

from filelock import FileLock

from t2v_eval.core import Prompt, Usage
from t2v_eval.judges.base import Judge
from t2v_eval.runs.folder import Run
from t2v_eval.runs.imported_labels import people_labels
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.staging.extraction import extract, request_for
from t2v_eval.staging.writer import Writer, can_write
from t2v_eval.utils import log

_STORIES_SHOWN = 3


def extract_and_store_events(runs: Sequence[Run], judge: Judge, to_judge: Iterable[Prompt]) -> None:
    """Give every run the same events for each story in `to_judge` that lists none, and store them there.

    Events that a model has listed before, or that some verdict, label or drawing rests on, are taken as they are.
    """
    wanted = {prompt.prose: prompt for prompt in to_judge if prompt.prose}
    if not wanted:
        return
    with ExitStack() as locks:  # other shards and workers wait, and then find the events in the runs
        for path in sorted({run.path for run in runs}):
            (path / "locks").mkdir(exist_ok=True)
            locks.enter_context(FileLock(path / "locks" / "reading"))
        settled: dict[str, Prompt] = {}
        in_use = []
        for run in runs:
            run.reload_stories()
            in_use.append(_stories_in_use(run))
            for prompt in run.prompts:
                if prompt.prose in wanted and (prompt.read_by or prompt.id in in_use[-1]):
                    settled.setdefault(prompt.prose, prompt)
        unread = [prompt for prose, prompt in wanted.items() if prose not in settled]
        if unread and can_write(judge):
            judge.check()
            log.info("%s is reading the events out of %d stories.", judge.name, len(unread))
            writer = Writer(judge)
            unread = writer.each(partial(extract, writer=writer), unread)
            settled |= {prompt.prose: prompt for prompt in unread}
        for run, fixed_ids in zip(runs, in_use, strict=True):
            changeable = [prompt for prompt in run.prompts if prompt.id not in fixed_ids and prompt.prose in settled]
            run.replace_stories([prompt.with_events_of(settled[prompt.prose]) for prompt in changeable])
    _log_extracted_events(unread, runs[0])


def estimate_reading(run: Run, judge: Judge, to_judge: Iterable[Prompt]) -> Usage:
    """Estimate the usage of having the judge list the events of the stories that came as prose."""
    unread = {prompt.prose: prompt for prompt in to_judge if prompt.prose and not prompt.read_by}
    if not (unread and can_write(judge)):
        return Usage()
    in_use, writer = _stories_in_use(run), Writer(judge)
    return Usage.total(writer.estimate(request_for(prompt)) for prompt in unread.values() if prompt.id not in in_use)


def _stories_in_use(run: Run) -> Collection[str]:
    """Return the ids of the stories whose events cannot change without losing a verdict, a label or a drawing."""
    generator = run.manifest.generator
    if generator and generator.kind != "model":  # its videos are drawn from the events
        return {prompt.id for prompt in run.prompts}
    ids = {label.id for label in people_labels(run.path)}
    stores = [VerdictStore(run, instrument, brief=True) for instrument in run.instruments.all()]
    if not stores:
        return ids
    for item in run.items:
        if item.prompt.prose and (record := run.videos.get(item.key)):
            checks = [votes for store in stores for votes in store.read(item, record.sha256).results.values()]
            if any(result.status == "scored" for votes in checks for result in votes.values()):
                ids.add(item.prompt.id)
    return ids


def _log_extracted_events(stories: Sequence[Prompt], run: Run) -> None:
    """Warn that a model or rules found these stories' events, with examples and the way to correct them."""
    by_model = [prompt for prompt in stories if prompt.read_by]
    by_rules = [prompt for prompt in stories if not prompt.read_by]
    review = f"To mend them, save them with `t2v-eval prompts --suite {run.path / 'suite.jsonl'} -o FILE.jsonl`."
    if by_model:
        log.warning(
            "%s found the events of %d stories:%s\n%s",
            by_model[0].read_by,
            len(by_model),
            _example_events(by_model),
            review,
        )
    if by_rules:
        log.warning(
            "Rules, which are rough, found the events of %d stories:%s\n%s",
            len(by_rules),
            _example_events(by_rules),
            review,
        )


def _example_events(stories: Sequence[Prompt]) -> str:
    """Return an indented line with the events of each of the first few stories."""
    return "".join(f"\n  {' | '.join(event.text for event in prompt.events)}" for prompt in stories[:_STORIES_SHOWN])
