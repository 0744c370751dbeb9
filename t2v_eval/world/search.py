"""A* over plots, after ExploreToM, for stories on which a cost is low.

An evaluation here is a whole video, so there are two additions: the search starts afresh on another set after a few
evaluations, which keeps its finds varied, and it leans towards the kinds of action that have scored badly so far.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from t2v_eval.core import Story
from t2v_eval.world.plots import Plot, PlotRequirements, moves_in, story_of
from t2v_eval.world.social.material import Set, load

# A model's score on a story, from 0 to 1, or None if it could not be scored.
Cost = Callable[[Story], float | None]

_TRIALS_PER_TREE = 8
_CHILDREN_OF_A_LOW_SCORE = 7
_ROLLOUTS = 10
_CANDIDATES = 40  # sampled for each child
_LONGEST_EDGE = 3
_UNTRIED = 0.5  # the risk of a trait that no story has had
_RISK_EXPONENT = 12
_FINISHED = 20  # only a finished plot can be a find, so it outweighs one that merely meets more goals
_MAX_EMPTY_TREES = 30  # this many in a row with nothing new means that the space is used up


class Trial(NamedTuple):
    """A story that the search tried, and its score."""

    story: Story
    score: float | None
    finished: bool  # it has the whole shape, and is not only a step on the way


def a_star(cost: Cost, shape: PlotRequirements, seed: int = 0) -> Iterator[Trial]:
    """Search for low-scoring stories, and yield a trial for each call of `cost`.

    No plot is tried twice, and the same seed and costs give the same trials.
    """
    search, sets = _Search(cost, shape, Random(seed)), load("sets", Set)
    empty_trees = 0
    for tree in count():
        empty_trees += 1
        for trial in search.grow(search.random.choice(sets), f"search-{seed}-{tree}"):
            empty_trees = 0
            yield trial
        if empty_trees >= _MAX_EMPTY_TREES:
            return


def at_random(cost: Cost, shape: PlotRequirements, seed: int = 0) -> Iterator[Trial]:
    """Yield trials of distinct finished plots, drawn at random. This is the baseline for `a_star`."""
    random, sets = Random(seed), load("sets", Set)
    seen: set[Plot] = set()
    misses = 0
    while misses < _MAX_EMPTY_TREES * _CANDIDATES:
        plot = shape.complete((), random)
        misses += 1
        if not shape.lacks(plot) and plot not in seen:
            seen.add(plot)
            misses = 0
            story = story_of(plot, random.choice(sets))
            yield Trial(story, cost(story), True)


def _traits(plot: Plot) -> set[str]:
    """Return the plot's features that a model may be bad at: each kind of action, and who does it."""
    return {trait for kind, actor, *_ in plot for trait in (kind, f"{actor} {kind.split()[-1]}")}


class _Search:
    """The state that lasts from one search tree to the next: the plots tried, and their scores."""

    def __init__(self, cost: Cost, shape: PlotRequirements, random: Random) -> None:
        self._cost, self._shape, self.random = cost, shape, random
        self._tried: set[Plot] = set()
        self._scores: list[float] = []
        self._scores_with: defaultdict[str, list[float]] = defaultdict(list)

    def grow(self, where: Set, group: str) -> Iterator[Trial]:
        """Grow one search tree on a set, and yield its trials.

        The node with the lowest g + 0.1 h is expanded first: g is its score, and h the share of its random completions
        that miss the requirements.
        """
        queue: list[tuple[float, float, Plot]] = [(1.0, 1.0, ())]
        trials = 0
        while queue:
            _, g, plot = heapq.heappop(queue)
            for _ in range(_CHILDREN_OF_A_LOW_SCORE if g < self._mean_score() else 1):
                if (child := self._sample_child(plot)) is None:
                    break
                score: float | None = 1.0  # nothing has been moved yet, so there is nothing to film
                if moves_in(child):
                    story = story_of(child, where).model_copy(update={"group": group})
                    score = self._evaluate(child, story)
                    yield Trial(story, score, not self._shape.lacks(child))
                    trials += 1
                    if trials >= _TRIALS_PER_TREE:
                        return
                if score is not None and self._shape.lacks(child):
                    heapq.heappush(queue, (score + 0.1 * self._miss_rate(child), score, child))

    def _evaluate(self, plot: Plot, story: Story) -> float | None:
        """Score a plot's story, and record the score under each of the plot's traits."""
        self._tried.add(plot)
        if (score := self._cost(story)) is not None:
            self._scores.append(score)
            for trait in _traits(plot):
                self._scores_with[trait].append(score)
        return score

    def _sample_child(self, plot: Plot) -> Plot | None:
        """Sample an untried extension of the plot that meets more goals, favouring traits that scored badly.

        None if no candidate does.
        """
        shape, lacked_before = self._shape, self._shape.lacks(plot)
        risks = self._risks()
        weights: dict[Plot, float] = {}
        for _ in range(_CANDIDATES):
            child = plot
            for _ in range(self.random.randint(1, _LONGEST_EDGE)):
                if shape.lacks(child) and len(child) < shape.actions:
                    child = shape.extend(child, self.random)
            lacks = shape.lacks(child)
            if child not in self._tried and lacks < lacked_before and (not lacks or len(child) < shape.actions):
                risk = max(risks.get(trait, _UNTRIED) for trait in _traits(child))
                weights[child] = risk**_RISK_EXPONENT * (lacked_before - lacks if lacks else _FINISHED)
        return self.random.choices(list(weights), list(weights.values()))[0] if weights else None

    def _mean_score(self) -> float:
        """Return the mean score, with one perfect score counted in, so that a first failure is below it."""
        return (1 + sum(self._scores)) / (1 + len(self._scores))

    def _risks(self) -> dict[str, float]:
        """Return, for each trait, the share of its stories that scored below the mean, shrunk towards a half."""
        usual = self._mean_score()
        return {
            trait: (2 * _UNTRIED + sum(score < usual for score in scores)) / (2 + len(scores))
            for trait, scores in self._scores_with.items()
        }

    def _miss_rate(self, plot: Plot) -> float:
        """Return the share of the plot's random completions that fail to meet the requirements."""
        rollouts = [self._shape.complete(plot, self.random) for _ in range(_ROLLOUTS)]
        return sum(bool(self._shape.lacks(rollout)) for rollout in rollouts) / _ROLLOUTS
