"""Finds out, from their names, which prompts videos made elsewhere were made from."""

from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from t2v_eval.core import Mode, Suite
from t2v_eval.errors import InputError
from t2v_eval.runs.records import video_key
from t2v_eval.suites.job_sheet import StampedName, read_stamped, stamp_of
from t2v_eval.utils import log
from t2v_eval.utils.files import slug
from t2v_eval.video.kinds import without_suffix
from t2v_eval.world import one_clip

SuiteLoader = Callable[[Mode, float | None], Suite]
StampedNames = dict[Path, StampedName]


def suite_used(videos: Sequence[Path], suite: Suite, mode: Mode, seconds: float | None, load: SuiteLoader) -> Suite:
    """Return the version of the suite that the videos were made from, going by the prompt hashes in their names.

    That is `suite`, which was loaded for `mode` and `seconds`, unless the names fit another mode or clip length.
    """
    stamped = {video: name for video in videos if (name := read_stamped(without_suffix(video.name)))}
    if len(stamped) < len(videos) and suite.staged_here:
        log.warning(
            "These names do not say which prompts the videos were made from. They are taken to be the %s ones of %s "
            "as it is now. For implied ones add --mode implied, for ones staged for a length add --seconds, and for "
            "any others give the file of those prompts. A job sheet's names settle this.",
            mode,
            suite.name,
        )
    mismatched = _videos_of_other_prompts(stamped, suite)
    if not mismatched:
        return suite
    other_mode: Mode = "implied" if mode == "told" else "told"
    variants = [(other_mode, seconds)]
    if seconds is None and suite.staged_here:
        variants += [(mode, one_clip.SECONDS), (other_mode, one_clip.SECONDS)]
    mixed = ""
    for variant_mode, variant_seconds in variants:
        other = _load_if_possible(load, variant_mode, variant_seconds)
        if not other:
            continue
        made_from_other = _videos_made_from(stamped, other)
        explained = mismatched.keys() & made_from_other
        if not explained:
            continue
        options = f"--mode {variant_mode}" + (f" --seconds {variant_seconds:g}" if variant_seconds else "")
        if _videos_made_from(stamped, suite) <= made_from_other and not _videos_of_other_prompts(stamped, other):
            log.warning("The names say that these videos were made with %s, so they are scored as that.", options)
            return other
        mixed = mixed or f"{min(explained)} was made with {options}, and others were not."
    if mixed:
        raise InputError(f"{mixed} Score each kind on its own, or give the --seconds that they were staged for.")
    count, example = len(mismatched), min(mismatched)
    problem = f"{count} of the videos, such as {example}, were made from other prompts than {suite.name} has"
    if any(name.clip for name in mismatched.values()):
        raise InputError(f"{problem}. Give the suite as it was when their job sheet was written, or make them again.")
    log.warning("%s, or cut into other shots. They are judged against its events as they are now.", problem)
    return suite


def _load_if_possible(load: SuiteLoader, mode: Mode, seconds: float | None) -> Suite | None:
    """Load the suite in this mode and for this clip length, or return None if it has no story there."""
    try:
        return load(mode, seconds)
    except InputError:
        return None


def _videos_made_from(stamped: StampedNames, suite: Suite) -> set[Path]:
    """Return the videos whose name holds the hash of one of the suite's prompts, as a job sheet or a run writes it."""
    seeds = {name.seed for name in stamped.values() if not name.clip}
    stamps = {stamp_of(prompt) for prompt in suite.prompts}
    for prompt, seed, kind in product(suite.prompts, seeds, ("model", "drawing")):
        stamps.add(video_key(prompt, seed, kind)[:8])
    return {video for video, name in stamped.items() if name.stamp in stamps}


def _videos_of_other_prompts(stamped: StampedNames, suite: Suite) -> StampedNames:
    """Return the videos that are named after one of the suite's stories, but with the hash of another prompt."""
    matching = _videos_made_from(stamped, suite)
    slugs = {slug(story.id) for story in suite.prompts} | {slug(story.id) for story in suite.dropped}
    return {video: name for video, name in stamped.items() if name.slug in slugs and video not in matching}
