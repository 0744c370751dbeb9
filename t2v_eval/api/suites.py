"""Opens the suite that a command names, staged for the clips that will be made from it."""

from collections import Counter
from collections.abc import Sequence
from math import isfinite
from os import PathLike
from pathlib import Path

from t2v_eval.core import Mode, Prompt, Suite
from t2v_eval.errors import InputError
from t2v_eval.generators.base import GeneratorInfo
from t2v_eval.generators.fitting import clip_seconds
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.runs.records import Manifest
from t2v_eval.staging.shots import can_be_cut
from t2v_eval.staging.timing import ONE_ACT
from t2v_eval.suites.given import stories_of
from t2v_eval.suites.load import DEFAULT_SUITE, is_built_in, load_suite, suite_of
from t2v_eval.suites.selection import Selection
from t2v_eval.utils import log

SuiteSpec = str | Path | Sequence[Prompt]


def length_to_stage_for(
    seconds: float | None, models: Sequence[GeneratorInfo], manifest: Manifest | None
) -> float | None:
    """Return the clip length to stage stories for: `seconds`, or else the existing run's, or else the shortest model's.

    Clips that cannot hold one act are a quick trial, for which nothing can be staged.
    """
    if seconds is not None:
        return seconds
    if manifest:
        return manifest.seconds
    lengths = [round(length, 2) for length in map(clip_seconds, models) if length and length >= ONE_ACT]
    return min(lengths, default=None)


def default_suite(manifest: Manifest | None) -> str:
    """Return the name of the existing run's suite if that is built in, or else the default suite's."""
    if manifest and is_built_in(name := manifest.suite_origin or manifest.suite_name):
        return name
    return DEFAULT_SUITE


def open_suite(
    spec: SuiteSpec,
    mode: Mode,
    selection: Selection | None = None,
    events_per_shot: int | None = None,
    seconds: float | None = None,
    run: Path | None = None,
) -> Suite:
    """Load a suite, check the selection against it, and say on what terms it comes and what is left out of it."""
    if events_per_shot is not None and events_per_shot < 1:
        raise InputError(f"--events-per-shot must be 1 or more, not {events_per_shot}.")
    if seconds is not None and not (isfinite(seconds) and seconds > 0):
        raise InputError(f"--seconds must be a length above 0, not {seconds}.")
    if isinstance(spec, str | PathLike):
        suite = load_suite(str(spec), mode, seconds)
    else:
        suite = suite_of(stories_of(spec, "suite"), mode)
    _log_left_out_stories(suite, mode, with_unfit=bool(selection and selection.all))
    if selection:
        check_selection(selection, suite.prompts, [run] if run else [])
    uncut = 0
    if events_per_shot:
        uncut = sum(not can_be_cut(prompt) and len(prompt.sequence) > events_per_shot for prompt in suite.prompts)
    if uncut:
        log.warning(
            "%d stories cannot be cut into shots, since they are plain text, implied, or rest on their opening "
            "picture. You can give your own stories `shots`.",
            uncut,
        )
    return suite.model_copy(update={"name": named_for(suite.name, mode), "events_per_shot": events_per_shot})


def check_selection(selection: Selection, prompts: Sequence[Prompt], folders: Sequence[Path]) -> None:
    """Raise `InputError` for a selected tag or id that neither `prompts` nor the runs in `folders` have.

    A run may hold its own version of the suite.
    """
    try:
        selection.check(prompts)
    except InputError:
        stored_prompts = [prompt for folder in folders if is_run(folder) for prompt in Run.open(folder).prompts]
        selection.check([*prompts, *stored_prompts])


def named_for(name: str, mode: Mode) -> str:
    """Return a suite's name in this mode, such as "social (implied)"."""
    return name if mode == "told" else f"{name} ({mode})"


def _log_left_out_stories(suite: Suite, mode: Mode, with_unfit: bool) -> None:
    """Log the suite's terms, and how many stories it leaves out and why. Raise `InputError` if none remains."""
    if suite.terms:
        log.info("%s: %s", suite.name, suite.terms)
    total = len(suite.prompts) + len(suite.dropped) + suite.too_long
    for reason, count in Counter(dropped.reason for dropped in suite.dropped).most_common():
        log_at_level = log.info if suite.staged_here else log.warning  # of the user's own stories, none should be lost
        log_at_level("%s: dropped %d of %d: %s", suite.name, count, total, reason)
    if suite.too_long:
        too_long = f"{suite.too_long} {mode} stories do not fit clips of {suite.seconds:g} s"
        hint = "Make longer clips with --set, or give --seconds to stage them for another length."
        if all(prompt.left_out for prompt in suite.prompts):
            raise InputError(f"{suite.name} has nothing to make: its {too_long}. {hint}")
        log.info("%s: %s, and are left out. %s", suite.name, too_long, hint)
    if not suite.prompts:
        raise InputError(f"{suite.origin or suite.name} has no story that can be filmed in {mode} mode.")
    reasons = Counter(filter(None, (prompt.left_out for prompt in suite.prompts)))
    if reasons and not with_unfit:
        why = ", ".join(f"{reason}: {count}" for reason, count in reasons.most_common())
        log.info("%s: %d of %d are left out as unfit (%s). --all adds them.", suite.name, reasons.total(), total, why)
