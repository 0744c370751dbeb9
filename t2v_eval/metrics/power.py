"""What a number of stories, seeds or labels can show, worked out before there are any results."""

from math import sqrt

from scipy.special import stdtrit

from t2v_eval.metrics.paired import ALPHA

# The variance of one video's completion, about that of StoryEval's published results. Half of a difference between two
# models is taken to belong to the story, and half to the seed.
VIDEO_VARIANCE = 0.09
PASS_VARIANCE = 0.25  # the most that a score of pass or fail can have
POWER = 0.8
JUDGE_CORRELATION = 0.7  # between a fair judge's completion and people's
_FEWEST_CLUSTERS = 6  # fewer always give a tie


def detectable_difference(clusters: int, videos: int, metric: str = "completion") -> float | None:
    """Return the smallest difference that `compare` finds four times in five, or None with too few clusters."""
    if clusters < _FEWEST_CLUSTERS:
        return None
    error = sqrt((VIDEO_VARIANCE if metric == "completion" else PASS_VARIANCE) * (1 / clusters + 1 / videos))
    return float(stdtrit(clusters - 1, 1 - ALPHA / 2) + stdtrit(clusters - 1, POWER)) * error


def half_widths(labelled: float, clusters: float) -> tuple[float, float]:
    """Return the half-width of completion's interval from `labelled` clusters alone, and with a fair judge too."""
    alone = float(stdtrit(labelled - 1, 1 - ALPHA / 2)) * sqrt(VIDEO_VARIANCE / labelled)
    return alone, alone * sqrt(1 - JUDGE_CORRELATION**2 * (1 - labelled / clusters))
