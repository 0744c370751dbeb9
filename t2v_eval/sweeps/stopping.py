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
    looks: Looks
    stories: list[frozenset[str]]  # the ids that have been asked for by the end of each round


class Standing(NamedTuple):
    first: int
    second: int
    state: State
    difference: Difference | None  # None while the two share no scored story


def rounds_of(prompts: Sequence[Prompt], seed: int) -> Rounds:
    """The stories in one random order, which is the same for every model. A cluster is never divided."""
    clusters = defaultdict(list)
    of_pair: dict[str, str] = {}
    for prompt in prompts:
        clusters[of_pair.setdefault(prompt.twin.pair, prompt.cluster) if prompt.twin else prompt.cluster].append(
            prompt.id
        )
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
    """The comparisons that count, on all the stories that each two models share.

    The level is divided by Bonferroni's rule, so that no comparison is opened again by what happens in another. Holm's,
    which reports use, is never stricter, and so names every winner that is named here.
    """
    pairs = list(combinations(range(len(scores)), 2))
    found = []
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
        found.append(Standing(first, second, state, test))
    return found


def going_on(found: Collection[Standing], rounds_done: Sequence[int]) -> set[int]:
    """The models that do a further round. Those behind catch up first, so an interruption changes no decision."""
    in_doubt = {model for standing in found if standing.state == "open" for model in (standing.first, standing.second)}
    fewest = min((rounds_done[model] for model in in_doubt), default=0)
    return {model for model in in_doubt if rounds_done[model] == fewest}
