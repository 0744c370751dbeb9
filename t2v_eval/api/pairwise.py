"""The pairwise side of `compare`: a judge, or people, pick the better of two clips."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple, get_args

from t2v_eval.api.consent import ask_to_spend
from t2v_eval.checks.preference import PreferenceCheck
from t2v_eval.core import Usage
from t2v_eval.core.verdict import is_small_judge
from t2v_eval.engine.jobs import Plan, check_limit
from t2v_eval.engine.preferences import Outcome, Pair, PairwiseStage
from t2v_eval.engine.worker import WorkerOptions, work
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Judge, JudgeOptions
from t2v_eval.judges.catalog import create_judge
from t2v_eval.matching.match import match_videos
from t2v_eval.metrics.preference import PairResult, bradley_terry, consistency, first_place_rate, win_rates
from t2v_eval.reporting import words
from t2v_eval.reporting.comparison import PairwiseComparison
from t2v_eval.reporting.leaderboards import numbered
from t2v_eval.reporting.privacy import without_paths
from t2v_eval.runs.calibration import benchmark_of
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.runs.picks import PickBook
from t2v_eval.runs.results import PEOPLE
from t2v_eval.runs.video_files import VideoFile, by_story, pair_up, video_files_of
from t2v_eval.utils.budget import Budget


class Matchup(NamedTuple):
    """Two videos of one story. `first` and `second` are the indices of their models in the comparison."""

    first: int
    second: int
    pair: Pair

    def result(self, *picks: float) -> PairResult:
        """Return this pair's result, from each pick's probability that the first video is the better one."""
        return PairResult(self.first, self.second, self.pair[0].prompt.cluster, picks)


def compare_pairwise(
    runs: Sequence[Run],
    reference: str | Path | None,
    judge: str,
    base_url: str | None,
    settings: dict[str, Any],
    limit: int | None,
    dry_run: bool,
    budget: Budget,
) -> PairwiseComparison:
    """Have a judge pick the better video of each pair, or read people's picks, and return win rates and a ranking."""
    check_limit(limit)
    if len(runs) + (reference is not None) < 2 and len(runs[0].manifest.seeds) < 2:
        raise InputError("--pairwise needs two runs, or a run and --reference, or a run with several seeds.")
    names, matchups = _pair_videos(runs, Path(reference) if reference else None, limit)
    suites = sorted({run.manifest.suite for run in runs})
    notes = []
    if len(suites) > 1:
        notes.append(f"The runs differ in suite ({', '.join(suites)}); only shared stories count.")
    notes += dict.fromkeys(run.manifest.generator.note for run in runs if run.manifest.generator)
    notes += dict.fromkeys(run.part for run in runs)
    if judge == PEOPLE:
        results, counts = _count_people_picks(matchups)
        warnings = list(filter(None, notes))
        return PairwiseComparison(
            names, warnings, judge, win_rates(results), bradley_terry(results), None, None, counts
        )

    frames, home = settings.pop("frames", None), runs[0].path
    picker = create_judge(judge, JudgeOptions(base_url, settings, budget, partial(runs[0].instruments.replies, judge)))
    try:
        check = PreferenceCheck(picker, frames)
        stage = PairwiseStage([matchup.pair for matchup in matchups], check, home / "locks" / "pairs")
        if (pending := stage.pending()) and dry_run:
            usage = stage.estimate(pending)
            cost = f", for about {words.usage(usage)}" if usage.requests else ""
            notes.append(f"Dry run: {words.plural(len(pending), 'pair')} to judge in both orders{cost}.")
        elif pending:
            picker.check()
            plan = Plan(stage.label, home, len(pending), stage.estimate(pending), unit="pair")
            ask_to_spend([plan], budget)
            work(stage, pending, WorkerOptions())
    finally:
        picker.close()
    result = _comparison_from_picks(
        names, list(filter(None, [*notes, picker.note])), without_paths(picker.name), matchups, stage
    )
    if why := _why_untrusted(picker, runs):
        wins = [replace(win, test=replace(win.test, may_decide=False)) for win in result.wins]
        warning = f"The judge {why}, so its picks name no winner."
        return replace(result, wins=wins, ranking={}, warnings=[*result.warnings, warning])
    return result


def _why_untrusted(judge: Judge, runs: Sequence[Run]) -> str:
    """Return why the judge's picks may not name a winner, or "" if they may.

    Picks are asked in a way of their own, so the benchmark speaks for them only through the runs' instruments.
    """
    if is_small_judge(judge.name, judge.note):
        return "is small"
    for run in runs:
        for instrument in run.instruments.all():
            result = benchmark_of(run, instrument) if judge.identity().items() <= dict(instrument).items() else None
            if result and result.fails(with_faces=False):
                return "has failed the people benchmark"
    return ""


def _pair_videos(runs: Sequence[Run], reference: Path | None, limit: int | None) -> tuple[list[str], list[Matchup]]:
    """Return the names of the sides, and their pairs of videos of one story, for up to `limit` stories.

    The sides are every two runs; or each run and the reference; or, for a lone run, every two of its seeds.
    """
    models = [run.manifest.model for run in runs]
    names = [
        f"{name} ({run.path.name})" if models.count(name) > 1 else name for name, run in zip(models, runs, strict=True)
    ]
    videos = [video_files_of(run) for run in runs]
    if len(runs) == 1 and not reference:
        names = [f"seed {seed}" for seed in runs[0].manifest.seeds]
        videos = [[video for video in videos[0] if video.seed == seed] for seed in runs[0].manifest.seeds]
    sides = list(combinations(range(len(videos)), 2))
    if reference:
        names.append("reference")
        videos.append(_reference_videos(reference, runs))
        sides = [(number, len(runs)) for number in range(len(runs))]
    matchups = []
    for first, second in sides:
        pairs = list(pair_up(videos[first], videos[second]))
        stories = list(by_story(pair[0] for pair in pairs).values())[:limit]
        kept = {id(video) for story in stories for video in story}
        matchups += [Matchup(first, second, pair) for pair in pairs if id(pair[0]) in kept]
    if not matchups:
        raise InputError("No story has a video on both sides. Use one suite, and runs that have their videos.")
    return numbered(map(without_paths, names)), matchups


def _reference_videos(folder: Path, runs: Sequence[Run]) -> list[VideoFile]:
    """Return the videos of --reference: a run, or a folder that is matched to the runs' stories."""
    if is_run(folder):
        return video_files_of(Run.open(folder))
    prompts = {prompt.id: prompt for run in runs for prompt in run.prompts}
    matching, *others = match_videos(folder, list(prompts.values()))
    if others:
        raise InputError(f"{folder} holds a folder per model. Give --reference one of them.")
    return [VideoFile(None, prompts[story], seed, file) for (story, seed), file in matching.videos.items()]


def _count_people_picks(matchups: Sequence[Matchup]) -> tuple[list[PairResult], dict[str, int]]:
    """Return the results of people's picks, and counts of the pairs. The clip that most of them picked wins."""
    book = PickBook({video.run.path for matchup in matchups for video in matchup.pair if video.run})
    if not any(book):
        raise InputError("No one has picked between these videos yet. Start with: t2v-eval label --pairwise RUN RUN")
    results, counts = [], dict.fromkeys(("judged", "unsure", "identical", "unlabelled"), 0)
    for matchup in matchups:
        first, second = matchup.pair
        picks = book.between(first, second).values()
        wins = [float(pick.better == first.sha256) for pick in picks if pick.better]
        if first.sha256 == second.sha256:
            counts["identical"] += 1
        elif wins:
            counts["judged"] += 1
            results.append(matchup.result(*wins))
        else:
            counts["unsure" if picks else "unlabelled"] += 1
    return results, counts


def _comparison_from_picks(
    names: list[str], warnings: list[str], judge: str, matchups: Sequence[Matchup], stage: PairwiseStage
) -> PairwiseComparison:
    """Build the comparison from the judge's stored picks. A pair counts only if both orders were answered."""
    results, usage = [], Usage()
    counts = dict.fromkeys(get_args(Outcome), 0)
    for matchup in matchups:
        picks = [pick for pick in stage.picks(matchup.pair) if pick]
        warnings += {pick.doubt for pick in picks if pick.doubt and pick.doubt not in warnings}
        usage = sum((pick.usage for pick in picks), usage)
        answers = [pick.first_wins for pick in picks if pick.first_wins is not None]
        if len(answers) == 2:
            results.append(matchup.result(answers[0], 1 - answers[1]))
            counts["judged"] += 1
        elif failures := [pick.status for pick in picks if pick.first_wins is None]:
            counts[min(failures, key=get_args(Outcome).index)] += 1
    ranking = bradley_terry(results)
    if results and not ranking:
        warnings.append("There is no ranking: some models are linked to the others by no shared story.")
    spent = f"These picks cost {words.usage(usage)}." if usage.cost != 0 else ""
    bias = first_place_rate(results)
    return PairwiseComparison(
        names, warnings, judge, win_rates(results), ranking, bias, consistency(results), counts, spent
    )
