"""How often `stop: decided` errs, and how many videos it takes, on simulated studies and on StoryEval's results.

python -m scripts.benchmark_stopping [FOLDER_OF_RESULT_FILES] [--studies 2000]
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import t2v_eval
from t2v_eval.metrics.intervals import estimate
from t2v_eval.metrics.paired import StoryScores, corrected, story_scores
from t2v_eval.metrics.sequential import looks_for, repeated_interval
from t2v_eval.sweeps.stopping import going_on, standings

STORIES = 423
Scores = NDArray[np.float64]  # by model, cluster and story of the cluster


class Outcome(NamedTuple):
    """The result of one study."""

    videos: float  # the share that was made
    has_winner: bool  # in the report, for any pair
    wrong_winner: bool
    covered: float  # the share of the differences' intervals that hold the truth
    scores_covered: float  # the same for each model's own score


def study(scores: Scores, truth: Sequence[float], margin: float | None = None) -> Outcome:
    """Apply the sweep's stopping rule to these scores, and compare its conclusions with the models' true means.

    The clusters must be in their random order already.
    """
    models, clusters, size = scores.shape
    looks, done = looks_for(clusters), [1] * models
    stories: list[StoryScores] = [{} for _ in range(models)]
    while True:
        for model in range(models):
            for cluster in range(len(stories[model]) // size, looks[done[model] - 1]):
                stories[model] |= {
                    (cluster, index): (cluster, score) for index, score in enumerate(scores[model, cluster])
                }
        comparisons = standings(stories, done, looks, margin=margin)
        if not (continuing := going_on(comparisons, done)):
            break
        for model in continuing:
            done[model] += 1
    tests = corrected([standing.difference for standing in comparisons if standing.difference])
    gaps = [truth[test.first] - truth[test.second] for test in tests]
    intervals = [repeated_interval(estimate(model_scores.values()), looks) for model_scores in stories]
    return Outcome(
        sum(map(len, stories)) / scores.size,
        any(test.winner is not None for test in tests),
        any(test.winner is not None and test.value * gap <= 0 for test, gap in zip(tests, gaps, strict=True)),
        fmean(test.low <= gap <= test.high for test, gap in zip(tests, gaps, strict=True)),
        fmean(
            (interval.low or 0) <= mean <= (interval.high or 1) for interval, mean in zip(intervals, truth, strict=True)
        ),
    )


def simulated(random: np.random.Generator, means: Sequence[float], size: int = 1, events: int = 3) -> Scores:
    """Draw scores for models with these means, in clusters of `size` stories with `events` events each.

    Clusters vary in difficulty, and each model has its own strengths among them.
    """
    from scipy.special import ndtr, ndtri

    clusters, spread = STORIES // size, 0.6
    difficulty, strength = (
        random.normal(0, spread, (1, clusters, 1)),
        random.normal(0, spread, (len(means), clusters, 1)),
    )
    level = ndtri(np.array(means))[:, None, None] * np.sqrt(1 + 2 * spread**2)
    chances = np.broadcast_to(ndtr(level + difficulty + strength), (len(means), clusters, size))
    return random.binomial(events, chances) / events


def published_scores(folder: Path) -> dict[str, dict[object, float]]:
    """Return each story's completion score in each of StoryEval's result files, by the file's name."""
    scores: dict[str, dict[object, float]] = {}
    for file in sorted(folder.glob("*.json")):
        with TemporaryDirectory() as scratch:
            t2v_eval.import_results(file, out=Path(scratch, "run"))
            (run,) = t2v_eval.report(Path(scratch, "run"), unscored="zero").runs
            scores[file.stem] = {story: score for story, (_, score) in story_scores(run, "completion").items()}
    return scores


Case = tuple[str, Callable[[], Scores], Sequence[float], float | None]


def cases(random: np.random.Generator, folder: Path | None) -> Iterator[Case]:
    """Yield each case's name, a function that draws its scores, the models' true means, and the margin."""
    for name, means, size, events, margin in [
        ("equal", [0.35] * 2, 1, 3, None),
        ("equal, in clusters of 3", [0.35] * 2, 3, 3, None),
        ("equal, pass or fail", [0.15] * 2, 1, 1, None),
        ("equal, margin 0.1", [0.35] * 2, 1, 3, 0.1),
        ("five equal", [0.35] * 5, 1, 3, None),
        ("10 points apart", [0.3, 0.4], 1, 3, None),
        ("10 points apart, in clusters of 3", [0.3, 0.4], 3, 3, None),
        ("25 points apart", [0.25, 0.5], 1, 3, None),
        ("five, 10 points apart each", [0.1, 0.2, 0.3, 0.4, 0.5], 1, 3, None),
    ]:
        yield name, partial(simulated, random, means, size, events), means, margin
    results = published_scores(folder) if folder else {}
    for first, second in combinations(results, 2):
        shared = [story for story in results[first] if story in results[second]]
        pair = np.array([[results[name][story] for story in shared] for name in (first, second)])[:, :, None]
        name = f"{first} and {second}".replace("_final", "")
        means = pair.mean(axis=(1, 2)).tolist()
        yield f"{name}, {100 * abs(means[0] - means[1]):.0f} apart", partial(_resampled, random, pair), means, None
        if first.split("_")[1] == second.split("_")[1] == "gpt4o":
            yield f"{name}, swapped at random", partial(_swapped, random, pair), [fmean(means)] * 2, None


def _resampled(random: np.random.Generator, pair: Scores) -> Scores:
    """Draw the stories with replacement, so that the published means are the truth."""
    return pair[:, random.integers(pair.shape[1], size=pair.shape[1])]


def _swapped(random: np.random.Generator, pair: Scores) -> Scores:
    """Resample, and swap the two models' scores on a random half of the stories, which makes the models equal."""
    drawn = _resampled(random, pair)
    return np.where(random.random((1, pair.shape[1], 1)) < 0.5, drawn, drawn[::-1])


def main() -> None:
    """Print a Markdown table with a row for each case."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path, nargs="?")
    parser.add_argument("--studies", type=int, default=2000)
    arguments = parser.parse_args()
    print("| Models | Videos made | A winner | A wrong winner | Differences covered | Scores covered |")
    print("|---|---|---|---|---|---|")
    for name, draw, truth, margin in cases(np.random.default_rng(0), arguments.results):
        outcomes = [study(draw(), truth, margin) for _ in range(arguments.studies)]
        print(
            f"| {name} | {' | '.join(f'{fmean(column):.1%}' for column in zip(*outcomes, strict=True))} |", flush=True
        )


if __name__ == "__main__":
    main()
