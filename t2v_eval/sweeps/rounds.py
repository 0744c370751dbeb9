"""Runs a sweep in rounds of generating and judging, until its comparisons are settled."""

import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from t2v_eval.core import Record, RunResult, Stopping
from t2v_eval.engine.jobs import GenerateJob
from t2v_eval.errors import InputError
from t2v_eval.metrics.paired import may_have_help, story_scores
from t2v_eval.metrics.ranking import ranked_metric
from t2v_eval.runs.folder import Run, is_run
from t2v_eval.runs.results import results_of
from t2v_eval.runs.stopping import read_stopping, write_stopping
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.sweeps.coordinator import Coordinator
from t2v_eval.sweeps.spec import Sweep
from t2v_eval.sweeps.stopping import Standing, State, going_on, rounds_of, standings
from t2v_eval.utils import log

_FILE = "comparisons.json"
MAX_FAILED_SHARE = 0.5  # of a run's videos. With more, something is wrong, and the next round would go the same way


class ComparisonStatus(Record):
    """Where one comparison of a sweep stood after the last round."""

    suite: str
    first: str
    second: str
    state: State
    winner: str | None = None
    difference: float | None = None  # first less second
    stories: int = 0

    def __str__(self) -> str:
        outcome = {
            "open": "open",
            "winner": f"{self.winner} is better",
            "within margin": "they differ by less than the margin",
            "undecided": "no winner, and no story is left",
        }[self.state]
        points = "" if self.difference is None else f" ({100 * self.difference:+.1f} points on {self.stories} stories)"
        return f"{self.first} against {self.second} on {self.suite}: {outcome}{points}"


class _Comparisons(Record):
    comparisons: tuple[ComparisonStatus, ...]


def read_comparisons(folder: Path) -> tuple[ComparisonStatus, ...]:
    """Return the comparisons that a sweep stored after its last round, if any."""
    stored = read_record(folder / _FILE, _Comparisons)
    return stored.comparisons if stored else ()


def forget_stopping(folder: Path, runs: Sequence[Run]) -> None:
    """Remove the record of early stopping from runs that now hold the full study, and then the stored comparisons.

    The size of such a run no longer depends on its results, so the usual statistics apply.
    """
    stopped = [(run, stopping) for run in runs if (stopping := read_stopping(run.path))]
    for run, stopping in stopped:
        is_full = len({prompt.cluster for prompt in run.prompts}) >= stopping.looks[-1]
        if is_full and not any(result.counts["missing"] for result in results_of(run)):
            write_stopping(run.path, None)
    if not any(read_stopping(run.path) for run, _ in stopped):
        (folder / _FILE).unlink(missing_ok=True)


def studies_of(sweep: Sweep, coordinator: Coordinator) -> list["Study"]:
    """Return a study for each of the sweep's suites."""
    studies = []
    for suite in dict.fromkeys(job.run.manifest.suite for job in coordinator.jobs):
        jobs = [job for job in coordinator.jobs if job.run.manifest.suite == suite]
        baseline = next((run for run in coordinator.finished_runs if run.manifest.suite == suite), None)
        studies.append(Study(sweep, jobs, baseline))
    return studies


def run_rounds(studies: Sequence["Study"], coordinator: Coordinator, folder: Path) -> int:
    """Generate and judge round by round until no comparison is open, and return how many videos are unfinished.

    An incomplete round ends it early, and decides nothing.
    """
    if read_comparisons(folder) == ():
        _write_comparisons(folder, studies)
    while True:
        coordinator.jobs = [job for study in studies for job in study.begin_round()]
        unfinished = coordinator.generate() + coordinator.score()
        results_by_study = [[coordinator.result_of(run) for run in study.runs] for study in studies]
        made_here = {job.run.path for job in coordinator.jobs}
        if any(_is_incomplete(result, result.folder in made_here) for result in chain(*results_by_study)):
            log.warning(
                "Some of the round's videos are not made or judged yet, or over half of a model's have failed, so "
                "nothing is decided. Fix the cause and run the sweep again, or remove that model."
            )
            return max(unfinished, 1)
        goes_on = [study.decide(study_results) for study, study_results in zip(studies, results_by_study, strict=True)]
        _write_comparisons(folder, studies)
        comparisons = read_comparisons(folder)
        if not any(goes_on):
            for comparison in comparisons:
                log.info("%s", comparison)
            return unfinished
        still_open = sum(comparison.state == "open" for comparison in comparisons)
        log.info("%d of the %d comparisons are open. Starting another round.", still_open, len(comparisons))


def _write_comparisons(folder: Path, studies: Sequence["Study"]) -> None:
    comparisons = tuple(comparison for study in studies for comparison in study.comparisons())
    write_record(folder / _FILE, _Comparisons(comparisons=comparisons))


def _is_incomplete(result: RunResult, is_made_here: bool) -> bool:
    """Whether some video still waits to be made or judged, or so many have failed that the rest would mislead."""
    waiting = any(
        video.status == "missing" and (is_made_here or (video.file and video.file.exists())) for video in result.videos
    )
    return waiting or result.counts["failed"] > MAX_FAILED_SHARE * len(result.videos)


class Study:
    """The comparison of a sweep's models on one suite, in rounds. It resumes from the stories that their runs hold."""

    def __init__(self, sweep: Sweep, jobs: Sequence[GenerateJob], finished: Run | None) -> None:
        """`finished` is a baseline that is not among the sweep's models, and so makes no video."""
        self._jobs, self._finished_runs = list(jobs), [finished] if finished else []
        self.runs = [job.run for job in jobs] + self._finished_runs
        self._suite, prompts = self.runs[0].manifest.suite, jobs[0].stories
        self._rounds = rounds_of(prompts, sweep.sample_seed)
        labels = [job.label for job in jobs]
        self._names = list(labels)
        if finished:
            name = finished.manifest.model
            self._names.append(f"{name} (baseline)" if name in labels else name)
        self._baseline: int | None = None  # its index in `runs`
        if finished:
            self._baseline = len(jobs)
        elif sweep.baseline in labels:
            self._baseline = labels.index(sweep.baseline)
        self._check(sweep, finished)
        baseline = None
        if self._baseline is not None:
            baseline = os.path.relpath(self.runs[self._baseline].path.resolve(), self.runs[0].path.parent.resolve())
        self._stopping = Stopping(
            looks=self._rounds.looks, metric=ranked_metric(prompts), margin=sweep.margin, baseline=baseline
        )
        rounds_asked = [self._rounds_already_asked(job, sweep.seeds) for job in jobs]
        total_rounds = len(self._rounds.looks)
        # A run that was made in full without a stopping rule keeps the usual statistics.
        self._has_fixed_size = [
            count == total_rounds and not read_stopping(job.run.path)
            for job, count in zip(jobs, rounds_asked, strict=True)
        ]
        self._rounds_done = [max(count, 1) for count in rounds_asked] + [total_rounds for _ in self._finished_runs]
        self._standings = standings([{} for _ in self.runs], [0 for _ in self.runs], self._rounds.looks, self._baseline)

    def begin_round(self) -> list[GenerateJob]:
        """Save and return each model's job for the stories of all its rounds so far. Finished videos are not redone."""
        jobs = [
            job.only(self._rounds.stories[done - 1]) for job, done in zip(self._jobs, self._rounds_done, strict=False)
        ]
        for job, has_fixed_size in zip(jobs, self._has_fixed_size, strict=True):
            job.save()
            if not has_fixed_size:  # before any video is made, so that no report lacks it
                write_stopping(job.run.path, self._stopping)
        self.runs = [job.run for job in jobs] + self._finished_runs
        return jobs

    def decide(self, results: Sequence[RunResult]) -> bool:
        """Update the comparisons from the runs' results, and return whether any model does another round."""
        stopping = self._stopping
        scores = [{} if result.unfit else story_scores(result, stopping.metric) for result in results]
        if results[0].unfit and self._rounds_done[0] == 1:
            log.warning("The judge %s, so it names no winner, and every story will be made.", results[0].unfit)
        all_pairs = standings(scores, self._rounds_done, stopping.looks, self._baseline, stopping.margin)
        # A model whose prompt rewriter may have drawn the inferences is not compared with one that had no such help.
        may_be_helped = [may_have_help(result) for result in results]
        self._standings = [
            standing for standing in all_pairs if may_be_helped[standing.first] == may_be_helped[standing.second]
        ]
        models = going_on(self._standings, self._rounds_done)
        for model in models:
            self._rounds_done[model] += 1
        return bool(models)

    def comparisons(self) -> list[ComparisonStatus]:
        return [self._status(standing) for standing in self._standings]

    def _status(self, standing: Standing) -> ComparisonStatus:
        """Describe a comparison with the models' names, for storing and showing."""
        first, second, test = self._names[standing.first], self._names[standing.second], standing.difference
        status = ComparisonStatus(suite=self._suite, first=first, second=second, state=standing.state)
        if test is None:
            return status
        winner = (first if test.value > 0 else second) if standing.state == "winner" else None
        return status.model_copy(update={"winner": winner, "difference": test.value, "stories": test.n})

    def _rounds_already_asked(self, job: GenerateJob, seeds: Sequence[int]) -> int:
        """Count the rounds whose stories the job's run has already been asked for, with all these seeds."""
        asked = Run.open(job.run.path).manifest.asked if is_run(job.run.path) else {}
        with_all_seeds = {story for story, story_seeds in asked.items() if set(seeds) <= set(story_seeds)}
        return sum(stories <= with_all_seeds for stories in self._rounds.stories)

    def _check(self, sweep: Sweep, finished: Run | None) -> None:
        """Raise `InputError` unless there are two runs to compare, and any baseline has all the sweep's stories."""
        if sweep.baseline and self._baseline is None:
            raise InputError(f"The baseline {sweep.baseline!r} has no run of {self._suite}. Leave that suite out.")
        if len(self.runs) < 2:
            raise InputError("`stop: decided` compares models. Give two, or one and a finished run as `baseline`.")
        if finished:
            baseline_stories = {(prompt.id, prompt.text) for prompt in finished.prompts}
            sweep_stories = [(prompt.id, prompt.text) for prompt in self._jobs[0].stories]
            if lacking := sum(story not in baseline_stories for story in sweep_stories):
                raise InputError(
                    f"The baseline {finished.path} lacks {lacking} of the sweep's {len(sweep_stories)} stories, or has "
                    "other prompts for them. Choose the stories that it has, or list its model under `models`."
                )
