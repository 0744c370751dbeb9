"""Finds out, from their names, which prompts videos made elsewhere were made from."""

from collections.abc import Callable
from pathlib import Path

from t2v_eval.core import Mode, Suite
from t2v_eval.errors import InputError
from t2v_eval.matching.listing import videos_in
from t2v_eval.runs.records import video_key
from t2v_eval.suites.job_sheet import StampedName, read_stamped, stamp_of
from t2v_eval.utils import log
from t2v_eval.utils.files import slug
from t2v_eval.video.kinds import without_suffix
from t2v_eval.world import one_clip

Load = Callable[[Mode, float | None], Suite]
Stamped = dict[Path, StampedName]


def suite_used(folder: Path, mode: Mode, seconds: float | None, load: Load) -> Suite:
    """The suite in the mode and for the length that are given, unless the videos' names say otherwise."""
    suite, videos = load(mode, seconds), list(videos_in(folder))
    stamped = {video: name for video in videos if (name := read_stamped(without_suffix(video.name)))}
    if len(stamped) < len(videos) and suite.staged_here:
        log.warning(
            "These names do not say which prompts the videos were made from. They are taken to be the %s ones of %s "
            "as it is now. For implied ones add --mode implied, for ones staged for a length add --seconds, and for "
            "any others give the file of those prompts. A job sheet's names settle this.",
            *(mode, suite.name),
        )
    if not (strangers := _made_otherwise(stamped, suite)):
        return suite
    other_mode: Mode = "implied" if mode == "told" else "told"
    ways = [(other_mode, seconds)]
    if seconds is None and suite.staged_here:
        ways += [(mode, one_clip.SECONDS), (other_mode, one_clip.SECONDS)]
    mixed = ""
    for way in ways:
        other = _if_any(load, *way)
        if not other or not (known := strangers.keys() & _made_from(stamped, other)):
            continue
        options = f"--mode {way[0]}" + (f" --seconds {way[1]:g}" if way[1] else "")
        if _made_from(stamped, suite) <= _made_from(stamped, other) and not _made_otherwise(stamped, other):
            log.warning("The names say that these videos were made with %s, so they are scored as that.", options)
            return other
        mixed = mixed or f"{min(known)} was made with {options}, and others were not."
    if mixed:
        raise InputError(f"{mixed} Score each kind on its own, or give the --seconds that they were staged for.")
    problem = (
        f"{len(strangers)} of the videos, such as {min(strangers)}, were made from other prompts than {suite.name} has"
    )
    if any(name.clip for name in strangers.values()):
        raise InputError(f"{problem}. Give the suite as it was when their job sheet was written, or make them again.")
    log.warning("%s, or cut into other shots. They are judged against its events as they are now.", problem)
    return suite


def _if_any(load: Load, mode: Mode, seconds: float | None) -> Suite | None:
    """The suite in this mode and for this length, or None if it has no story there."""
    try:
        return load(mode, seconds)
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
