"""Picks between two clips: judges against people, and people against each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean

from t2v_eval.audits.measurement import Measurement
from t2v_eval.engine.preferences import Pick
from t2v_eval.metrics.intervals import estimate
from t2v_eval.runs.picks import PickBook
from t2v_eval.runs.store import read_record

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
