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
    story: Story
    score: float | None
    finished: bool  # it has the whole shape, and is not only a step on the way


def a_star(cost: Cost, shape: PlotRequirements, seed: int = 0) -> Iterator[Trial]:
    """One trial per call of `cost`, never the same plot twice. The same seed and costs give the same trials."""
    search, sets = _Search(cost, shape, Random(seed)), load("sets", Set)
    barren = 0
    for tree in count():
        barren += 1
        for trial in search.grow(search.random.choice(sets), f"search-{seed}-{tree}"):
            barren = 0
            yield trial
        if barren >= _MAX_EMPTY_TREES:
            return


def at_random(cost: Cost, shape: PlotRequirements, seed: int = 0) -> Iterator[Trial]:
    """The baseline: distinct finished plots, drawn with no regard to their cost."""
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
    """What a model may be bad at: a kind of action, or one person's part in it."""
    return {trait for kind, actor, *_ in plot for trait in (kind, f"{actor} {kind.split()[-1]}")}


class _Search:
    def __init__(self, cost: Cost, shape: PlotRequirements, random: Random) -> None:
        self._cost, self._shape, self.random = cost, shape, random
        self._tried: set[Plot] = set()
        self._scores: list[float] = []
        self._scores_with: defaultdict[str, list[float]] = defaultdict(list)

    def grow(self, where: Set, group: str) -> Iterator[Trial]:
        """Expand the node with the lowest g + 0.1 h: g is its score, h the share of completions that miss the shape."""
        queue: list[tuple[float, float, Plot]] = [(1.0, 1.0, ())]
        trials = 0
        while queue:
            _, g, plot = heapq.heappop(queue)
            for _ in range(_CHILDREN_OF_A_LOW_SCORE if g < self._mean_score() else 1):
                if (child := self._child(plot)) is None:
                    break
                score: float | None = 1.0  # nothing has been moved yet, so there is nothing to film
                if moves_in(child):
                    story = story_of(child, where).model_copy(update={"group": group})
                    score = self._evaluate(child, story)
                    yield Trial(story, score, not self._shape.lacks(child))
                    if (trials := trials + 1) >= _TRIALS_PER_TREE:
                        return
                if score is not None and self._shape.lacks(child):
                    heapq.heappush(queue, (score + 0.1 * self._misses(child), score, child))

    def _evaluate(self, plot: Plot, story: Story) -> float | None:
        self._tried.add(plot)
        if (score := self._cost(story)) is not None:
            self._scores.append(score)
            for trait in _traits(plot):
                self._scores_with[trait].append(score)
        return score

    def _child(self, plot: Plot) -> Plot | None:
        shape, before = self._shape, self._shape.lacks(plot)
        risks = self._risks()
        weights: dict[Plot, float] = {}
        for _ in range(_CANDIDATES):
            child = plot
            for _ in range(self.random.randint(1, _LONGEST_EDGE)):
                if shape.lacks(child) and len(child) < shape.actions:
                    child = shape.extend(child, self.random)
            lacks = shape.lacks(child)
            if child not in self._tried and lacks < before and (not lacks or len(child) < shape.actions):
                risk = max(risks.get(trait, _UNTRIED) for trait in _traits(child))
                weights[child] = risk**_RISK_EXPONENT * (before - lacks if lacks else _FINISHED)
        return self.random.choices(list(weights), list(weights.values()))[0] if weights else None

    def _mean_score(self) -> float:
        """The mean score, with one perfect score counted in, so that a first failure is below it."""
        return (1 + sum(self._scores)) / (1 + len(self._scores))

    def _risks(self) -> dict[str, float]:
        """For each trait, the share of its stories that scored below the usual, shrunk towards a half."""
        usual = self._mean_score()
        return {
            trait: (2 * _UNTRIED + sum(score < usual for score in scores)) / (2 + len(scores))
            for trait, scores in self._scores_with.items()
        }

    def _misses(self, plot: Plot) -> float:
        return (
            sum(bool(self._shape.lacks(self._shape.complete(plot, self.random))) for _ in range(_ROLLOUTS)) / _ROLLOUTS
        )
