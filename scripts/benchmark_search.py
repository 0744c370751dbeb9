"""Compare `search` with random sampling, on one budget, against simulated generators with a planted weakness."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from t2v_eval.core.story import Beat, Story
from t2v_eval.world.plots import PlotRequirements
from t2v_eval.world.search import Cost, Trial, a_star, at_random

WEAKNESSES: dict[str, Callable[[Beat], bool]] = {
    "cannot show peeking": lambda beat: beat.action == "peek",
    "cannot show looking away": lambda beat: beat.action == "turn_away",
    "cannot show pointing": lambda beat: beat.action == "gesture",
    "cannot show the third person moving a thing": lambda beat: (beat.action, beat.actor) == ("move", "C"),
}


def score(weakness: Callable[[Beat], bool], story: Story) -> float:
    return 1 - sum(map(weakness, story.beats)) / len(story.beats)


def failures(
    strategy: Callable[[Cost, PlotRequirements, int], Iterator[Trial]], cost: Cost, budget: int, seed: int
) -> int:
    return sum(
        trial.finished and trial.score != 1 for trial in islice(strategy(cost, PlotRequirements(), seed), budget)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    for name, weakness in WEAKNESSES.items():
        searched, sampled = (
            sum(failures(strategy, partial(score, weakness), options.budget, seed) for seed in range(options.seeds))
            / options.seeds
            for strategy in (a_star, at_random)
        )
        print(f"{name}: search {searched:.1f}, random {sampled:.1f}, ratio {searched / sampled:.1f}")


if __name__ == "__main__":
    main()
