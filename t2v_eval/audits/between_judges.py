"""Two judges of the same videos against each other."""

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

Both = tuple[Hashable, VideoResult, VideoResult]  # a run, and one of its videos under each judge


def between_judges(judges: Sequence[tuple[str, Sequence[RunResult]]]) -> Iterator[Measurement]:
    """`judges` has each one's name, and its results for the runs that it has judged."""
    for (name, ours), (other, theirs) in combinations(judges, 2):
        by_run = {run.folder: run.videos for run in theirs}
        both = [
            (run.folder, one, two)
            for run in ours
            for one, two in zip(run.videos, by_run.get(run.folder, ()), strict=False)
            if one.scored and two.scored
        ]
        if both:
            figures = {key: one for key, one in (_by_event(both) | _by_rank(both)).items() if one.n}
            yield Measurement(name, f"the verdicts of {other} on {len(both):,} videos", figures)


def _by_event(both: Sequence[Both]) -> dict[str, Estimate]:
    rows = [
        Rated(one.prompt.cluster, ours.done, theirs.done, 0)
        for _, one, two in both
        for ours, theirs in zip(one.events, two.events, strict=True)
    ]
    return {"agreement": estimate((row.cluster, float(row.truth == row.said)) for row in rows), "kappa": kappa(rows)}


def _by_rank(both: Sequence[Both]) -> dict[str, Estimate]:
    scores = np.array([(completion(one), completion(two)) for _, one, two in both])
    clusters, runs = [one.prompt.cluster for _, one, _ in both], dict[Hashable, int]()
    models = [runs.setdefault(folder, len(runs)) for folder, _, _ in both]
    return {
        "tau_of_videos": rank_agreement(scores, clusters, range(len(both))),
        "tau_of_models": rank_agreement(scores, clusters, models),
    }


_READ_BY = {"trained": "the trained reader", "judge": "the judge"}


def subject(instrument: Instrument, others: Sequence[Instrument]) -> str:
    """The judge's name, with who read its faces if that is what tells it from others."""
    readers = {_reader(one) for one in others if one.judge == instrument.judge}
    if readers >= _READ_BY.keys() and (own := _reader(instrument)):
        return f"{instrument.judge} (faces read by {_READ_BY[own]})"
    return instrument.judge


def between_readers(results: Sequence[RunResult]) -> Iterator[Measurement]:
    """For each judge that has scored a run with both readers, how often they agree. That needs no labels."""
    by_reader = {(run.judge, run.folder, _reader(run.instrument)): run for run in results if run.instrument}
    samples: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for (judge, folder, reader), trained in by_reader.items():
        if judge and reader == "trained" and (asked := by_reader.get((judge, folder, "judge"))):
            for cluster, name, score in _compared(trained, asked):
                samples[judge][name].append((cluster, score))
    for judge, figures in samples.items():
        yield Measurement(
            f"The trained face reader against {judge}",
            f"{len(figures['same_emotion'])} expression events",
            {name: estimate(each) for name, each in figures.items()},
            note="Agreement does not say which is right. Labels do.",
        )


def _compared(trained: RunResult, asked: RunResult) -> Iterator[tuple[str, str, float]]:
    for ours, theirs in zip(trained.videos, asked.videos, strict=True):
        others = {one.index: one for one in theirs.events if one.face}
        for one in ours.events:
            if one.face and (other := others.get(one.index)):
                yield ours.prompt.cluster, "same_emotion", one.observed == other.observed
                yield ours.prompt.cluster, "same_verdict", one.done == other.done
                yield ours.prompt.cluster, "seen_by_trained_reader", one.done
                yield ours.prompt.cluster, "seen_by_judge", other.done


def _reader(instrument: Instrument) -> str | None:
    own = instrument.settings.get(EXPRESSIONS)
    return own.get("reader", "judge").rsplit("@", 1)[0] if own else None


Contest = tuple[str, str, str]  # the story, and the two clips' hashes in sorted order


def preference_agreement(folders: Sequence[Path]) -> Iterator[Measurement]:
    people: dict[str, dict[Contest, str]] = defaultdict(dict)
    names: dict[str, str] = {}
    for preferred in PickBook(folders):
        if preferred.better:
            name = names.setdefault(preferred.labeller.casefold(), preferred.labeller)
            people[name][preferred.id, min(preferred.clips), max(preferred.clips)] = preferred.better
    pairs = [(judge, person) for judge in _judges(folders).items() for person in people.items()]
    for (name, picks), (other, theirs) in [*pairs, *combinations(sorted(people.items()), 2)]:
        if same := [(contest[0], float(picks[contest] == theirs[contest])) for contest in picks if contest in theirs]:
            lacking = len(theirs) - len(same)
            note = (
                f"{name} has no pick in these runs for {lacking} of those {len(theirs)}. Name both runs of each pair."
            )
            yield Measurement(name, f"the picks of {other}", {"same_pick": estimate(same)}, note=note * bool(lacking))


def _judges(folders: Sequence[Path]) -> dict[str, dict[Contest, str]]:
    """Each judge's picks. A pick needs both orders, and a tie is none."""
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
