"""The rule of `stop: decided`: which comparisons are settled, and which models go on to another round."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from t2v_eval.core import Prompt, digest
from t2v_eval.metrics.paired import ALPHA, Difference, StoryScores, difference, gaps_between, shares
from t2v_eval.metrics.sequential import Looks, looks_for

State = Literal["open", "winner", "within margin", "undecided"]  # the last: no story is left


class Rounds(NamedTuple):
    """The plan of a sweep's rounds. `looks` is how many clusters of stories have been asked for after each."""

    looks: Looks
    stories: list[frozenset[str]]  # the ids that have been asked for by the end of each round


class Standing(NamedTuple):
    """The state of the comparison between two models, which are given by their indices."""

    first: int
    second: int
    state: State
    difference: Difference | None  # None while the two share no scored story


def rounds_of(prompts: Sequence[Prompt], seed: int) -> Rounds:
    """Divide the stories into rounds, in a random order that is the same for every model.

    A cluster or a pair of twins is never divided.
    """
    clusters = defaultdict(list)
    cluster_of_pair: dict[str, str] = {}
    for prompt in prompts:
        cluster = cluster_of_pair.setdefault(prompt.twin.pair, prompt.cluster) if prompt.twin else prompt.cluster
        clusters[cluster].append(prompt.id)
    order = sorted(clusters, key=lambda cluster: digest("rounds", seed, cluster))
    looks = looks_for(len(order))
    return Rounds(looks, [frozenset(story for name in order[:look] for story in clusters[name]) for look in looks])


def standings(
    scores: Sequence[StoryScores],
    rounds_done: Sequence[int],
    looks: Looks,
    baseline: int | None = None,
    margin: float | None = None,
) -> list[Standing]:
    """Test each pair of models, or each model against the baseline, on all the stories that the two share.

    The level is divided by Bonferroni's rule, so that no comparison is opened again by what happens in another. Holm's,
    which reports use, is never stricter, and so names every winner that is named here.
    """
    pairs = list(combinations(range(len(scores)), 2))
    comparisons = []
    for (first, second), share in zip(pairs, shares(pairs, [] if baseline is None else [baseline]), strict=True):
        if baseline not in (None, first, second):
            continue
        gaps = gaps_between(scores[first], scores[second])
        test = difference(first, second, gaps, looks) if gaps else None
        state: State = "open" if min(rounds_done[first], rounds_done[second]) < len(looks) else "undecided"
        if test and test.p < ALPHA * share:
            state = "winner"
        elif test and margin and -margin < test.low and test.high < margin:
            state = "within margin"
        comparisons.append(Standing(first, second, state, test))
    return comparisons


def going_on(comparisons: Collection[Standing], rounds_done: Sequence[int]) -> set[int]:
    """Return the models that do another round: of those in an open comparison, the ones with the fewest rounds done.

    Those behind catch up first, so that an interruption changes no decision.
    """
    unsettled = {
        model for standing in comparisons if standing.state == "open" for model in (standing.first, standing.second)
    }
    fewest = min((rounds_done[model] for model in unsettled), default=0)
    return {model for model in unsettled if rounds_done[model] == fewest}
