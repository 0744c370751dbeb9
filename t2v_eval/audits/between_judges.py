"""Agreement between two judges, between two face readers, and between judges' and people's pairwise picks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from t2v_eval.audits.measurement import Measurement
from t2v_eval.core import EXPRESSIONS, Estimate, Instrument, RunResult, VideoResult
from t2v_eval.engine.preferences import Pick
from t2v_eval.metrics.agreement import Rated, kappa, rank_agreement
from t2v_eval.metrics.intervals import Sample, estimate
from t2v_eval.metrics.summary import completion
from t2v_eval.runs.picks import PickBook
from t2v_eval.runs.store import read_record

JudgedTwice = tuple[Hashable, VideoResult, VideoResult]  # a run, and one of its videos under each judge
Contest = tuple[str, str, str]  # the story, and the two clips' hashes in sorted order

_READ_BY = {"trained": "the trained reader", "judge": "the judge"}


def between_judges(judges: Sequence[tuple[str, Sequence[RunResult]]]) -> Iterator[Measurement]:
    """Yield how well every two judges agree on the videos that both scored. Each is given as (name, results)."""
    for (name, ours), (other, theirs) in combinations(judges, 2):
        by_run = {run.folder: run.videos for run in theirs}
        both = [
            (run.folder, first, second)
            for run in ours
            for first, second in zip(run.videos, by_run.get(run.folder, ()), strict=False)
            if first.scored and second.scored
        ]
        if both:
            figures = _event_agreement(both) | _rank_correlations(both)
            figures = {key: figure for key, figure in figures.items() if figure.n}
            yield Measurement(name, f"the verdicts of {other} on {len(both):,} videos", figures)


def _event_agreement(both: Sequence[JudgedTwice]) -> dict[str, Estimate]:
    """Estimate the share of events on which two judges agree, and their kappa."""
    rows = [
        Rated(first.prompt.cluster, ours.done, theirs.done, 0)
        for _, first, second in both
        for ours, theirs in zip(first.events, second.events, strict=True)
    ]
    return {"agreement": estimate((row.cluster, float(row.truth == row.said)) for row in rows), "kappa": kappa(rows)}


def _rank_correlations(both: Sequence[JudgedTwice]) -> dict[str, Estimate]:
    """Estimate Kendall's tau between two judges' completion, over videos and over models."""
    scores = np.array([(completion(first), completion(second)) for _, first, second in both])
    clusters, runs = [first.prompt.cluster for _, first, _ in both], dict[Hashable, int]()
    models = [runs.setdefault(folder, len(runs)) for folder, _, _ in both]
    return {
        "tau_of_videos": rank_agreement(scores, clusters, range(len(both))),
        "tau_of_models": rank_agreement(scores, clusters, models),
    }


def subject(instrument: Instrument, others: Sequence[Instrument]) -> str:
    """Return the judge's name, with its face reader if `others` have that judge with both readers."""
    readers = {_face_reader(other) for other in others if other.judge == instrument.judge}
    if readers >= _READ_BY.keys() and (reader := _face_reader(instrument)):
        return f"{instrument.judge} (faces read by {_READ_BY[reader]})"
    return instrument.judge


def between_readers(results: Sequence[RunResult]) -> Iterator[Measurement]:
    """Yield how often the trained face reader agrees with each judge's own reading. That needs no labels."""
    by_reader = {(run.judge, run.folder, _face_reader(run.instrument)): run for run in results if run.instrument}
    samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for (judge, folder, reader), trained in by_reader.items():
        if judge and reader == "trained" and (asked := by_reader.get((judge, folder, "judge"))):
            for cluster, name, score in _reader_samples(trained, asked):
                samples[judge][name].append((cluster, score))
    for judge, figures in samples.items():
        yield Measurement(
            f"The trained face reader against {judge}",
            f"{len(figures['same_emotion'])} expression events",
            {name: estimate(each) for name, each in figures.items()},
            note="Agreement does not say which is right. Labels do.",
        )


def _reader_samples(trained: RunResult, asked: RunResult) -> Iterator[tuple[str, str, float]]:
    """Yield (cluster, figure, score) for each expression that both face readers looked at."""
    for ours, theirs in zip(trained.videos, asked.videos, strict=True):
        others = {result.index: result for result in theirs.events if result.face}
        for result in ours.events:
            if result.face and (other := others.get(result.index)):
                yield ours.prompt.cluster, "same_emotion", result.observed == other.observed
                yield ours.prompt.cluster, "same_verdict", result.done == other.done
                yield ours.prompt.cluster, "seen_by_trained_reader", result.done
                yield ours.prompt.cluster, "seen_by_judge", other.done


def _face_reader(instrument: Instrument) -> str | None:
    """Return who reads the instrument's faces, such as "trained" or "judge". None if nobody does."""
    settings = instrument.settings.get(EXPRESSIONS)
    return settings.get("reader", "judge").rsplit("@", 1)[0] if settings else None


def preference_agreement(folders: Sequence[Path]) -> Iterator[Measurement]:
    """Yield how often each judge picks the same clip as each person, and each two people do."""
    people: dict[str, dict[Contest, str]] = defaultdict(dict)
    names: dict[str, str] = {}
    for preferred in PickBook(folders):
        if preferred.better:
            name = names.setdefault(preferred.labeller.casefold(), preferred.labeller)
            people[name][preferred.id, min(preferred.clips), max(preferred.clips)] = preferred.better
    pairs = [(judge, person) for judge in _judges_picks(folders).items() for person in people.items()]
    for (name, picks), (other, theirs) in [*pairs, *combinations(sorted(people.items()), 2)]:
        if same := [(contest[0], float(picks[contest] == theirs[contest])) for contest in picks if contest in theirs]:
            lacking = len(theirs) - len(same)
            note = ""
            if lacking:
                note = (
                    f"{name} has no pick in these runs for {lacking} of those {len(theirs)}. "
                    "Name both runs of each pair."
                )
            yield Measurement(name, f"the picks of {other}", {"same_pick": estimate(same)}, note=note)


def _judges_picks(folders: Sequence[Path]) -> dict[str, dict[Contest, str]]:
    """Return, by judge and contest, the hash of the clip that won. It needs both orders, and a tie is left out."""
    wins: dict[tuple[str, Contest], dict[str, float]] = defaultdict(dict)
    for file in (file for folder in folders for file in folder.glob("preferences/*/*/[!.]*.json")):
        if (pick := read_record(file, Pick)) and pick.first_wins is not None:
            lower = min(pick.clips)
            p = pick.first_wins if pick.clips[0] == lower else 1 - pick.first_wins
            wins[pick.instrument.judge, (pick.id, lower, max(pick.clips))][pick.clips[0]] = p
    judges: dict[str, dict[Contest, str]] = defaultdict(dict)
    for (judge, contest), orders in wins.items():
        if len(orders) == 2 and (p := fmean(orders.values())) != 0.5:
            judges[judge][contest] = contest[1] if p > 0.5 else contest[2]
    return judges
