"""The vote loop, which `score` and `Scorer` share."""

from collections.abc import Callable

from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.core import CheckResult
from t2v_eval.errors import Deferred
from t2v_eval.metrics.votes import DEFAULT_THRESHOLD, settled
from t2v_eval.runs.verdicts import VideoChecks
from t2v_eval.video.reader import Video


def cast_votes(
    scorer: VideoScorer,
    video: Video,
    checks: VideoChecks,
    threshold: float = DEFAULT_THRESHOLD,
    on_result: Callable[[str, int, CheckResult], None] | None = None,
) -> bool:
    """Run a video's pending checks and add their results to `checks`. Return False if the video is unreadable.

    `on_result` gets each check's name, vote number and result at once. Raises `Deferred` if some answers are to come
    later, in a batch.
    """
    deferred = None
    for vote, check in pending_votes(scorer, checks, threshold):
        if (vote, check) not in pending_votes(scorer, checks, threshold):  # voting has stopped early
            continue
        try:
            result = scorer.run(check, video, checks.prompt, vote)
        except Deferred as error:
            if scorer.config.early_stop:  # this vote may make the next one needless
                raise
            deferred = error  # the other votes and checks go into the same batch
            continue
        checks.add(check, vote, result)
        if on_result:
            on_result(check, vote, result)
        if result.status == "unreadable":
            return False
    if deferred:
        raise deferred
    return True


def pending_votes(
    scorer: VideoScorer, checks: VideoChecks, threshold: float = DEFAULT_THRESHOLD
) -> list[tuple[int, str]]:
    """Return the (vote number, check name) pairs still to run. After an early stop, each check needs only one vote."""
    if scorer.config.early_stop and settled(checks.prompt, checks.verdicts, threshold):
        return checks.pending(dict.fromkeys(scorer.votes, 1))
    return checks.pending(scorer.votes)
