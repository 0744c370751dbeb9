"""Finds out, from their names, which prompts videos made elsewhere were made from."""

from collections.abc import Callable
from pathlib import Path

from t2v_eval.core import Mode, Suite
from t2v_eval.errors import InputError
from t2v_eval.runs.records import video_key
from t2v_eval.suites.job_sheet import StampedName, read_stamped, stamp_of
from t2v_eval.suites.listing import videos_in
from t2v_eval.utils import log
from t2v_eval.utils.files import slug
from t2v_eval.video.kinds import without_suffix

Stamped = dict[Path, StampedName]


def suite_used(folder: Path, mode: Mode, load: Callable[[Mode], Suite]) -> Suite:
    """The suite in the mode that the videos were made from: the one given, unless the names say otherwise."""
    suite, videos = load(mode), list(videos_in(folder))
    stamped = {video: name for video in videos if (name := read_stamped(without_suffix(video.name)))}
    if len(stamped) < len(videos) and suite.staged_here:
        log.warning(
            "These names do not say which prompts the videos were made from. They are taken to be the %s ones of %s "
            "as it is now. For implied ones add --mode implied, and for any others give the file of those prompts. A "
            "job sheet's names settle this.",
            *(mode, suite.name),
        )
    if not (strangers := _made_otherwise(stamped, suite)):
        return suite
    other_mode: Mode = "implied" if mode == "told" else "told"
    other = _in_mode(load, other_mode)
    if other and (known := strangers.keys() & _made_from(stamped, other)):
        if _made_from(stamped, suite) or _made_otherwise(stamped, other):
            raise InputError(
                f"{min(known)} was made with --mode {other_mode}, and others were not. Score each kind on its own."
            )
        log.warning("The names say that these videos were made with --mode %s, so they are scored as that.", other_mode)
        return other
    problem = (
        f"{len(strangers)} of the videos, such as {min(strangers)}, were made from other prompts than {suite.name} has"
    )
    if any(name.clip for name in strangers.values()):
        raise InputError(f"{problem}. Give the suite as it was when their job sheet was written, or make them again.")
    log.warning("%s, or cut into other shots. They are judged against its events as they are now.", problem)
    return suite


def _in_mode(load: Callable[[Mode], Suite], mode: Mode) -> Suite | None:
    """The suite in this mode, or None if it has no story there."""
    try:
        return load(mode)
    except InputError:
        return None


def _made_from(stamped: Stamped, suite: Suite) -> set[Path]:
    """The videos whose stamp is that of one of the suite's prompts, on a job sheet or in a run."""
    seeds = {name.seed for name in stamped.values() if not name.clip}
    stamps = {stamp_of(prompt) for prompt in suite.prompts}
    stamps |= {
        video_key(one, seed, kind)[:8] for one in suite.prompts for seed in seeds for kind in ("model", "drawing")
    }
    return {video for video, name in stamped.items() if name.stamp in stamps}


def _made_otherwise(stamped: Stamped, suite: Suite) -> Stamped:
    """The videos of the suite's stories whose stamp is not theirs."""
    ours = _made_from(stamped, suite)
    slugs = {slug(one.id) for one in suite.prompts} | {slug(one.id) for one in suite.dropped}
    return {video: name for video, name in stamped.items() if name.slug in slugs and video not in ours}
