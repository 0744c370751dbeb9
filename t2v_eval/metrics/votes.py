"""From several votes, by one judge or a panel, to one result per event."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import median

from t2v_eval.core import Event, EventResult, Face, Finding, Prompt, Verdict, VoteRule

EVEN = 0.5  # a threshold is fitted to actions, so expressions keep this one


def successful(votes: Iterable[Verdict]) -> list[Verdict]:
    return [vote for vote in votes if vote.status == "scored"]


def count_votes(
    prompt: Prompt, votes: Sequence[Verdict], rule: VoteRule, threshold: float = EVEN
) -> tuple[EventResult, ...]:
    """One result per event; if no vote succeeded whole, per event that was decided.

    Doubt counts against the video: it makes a wanted event not shown, and a forbidden one seen.
    """
    rivals = [index for index, event in enumerate(prompt.events) if event.first]
    if len(votes) == 1 and votes[0].status == "scored" and len(rivals) < 2:  # the usual case, in a third of the time
        pairs = enumerate(zip(prompt.events, votes[0].findings, strict=False))
        return tuple([_lone(index, event, one, threshold) for index, (event, one) in pairs])
    findings = [dict(enumerate(vote.findings)) for vote in successful(votes)] or [vote.partial for vote in votes]
    findings = [_earliest_only(one, rivals, threshold) for one in findings]
    return tuple(
        _count(index, event, found, rule, threshold if event.kind == "action" else EVEN)
        for index, event in enumerate(prompt.events)
        if (found := [one[index] for one in findings if index in one])
    )


def _earliest_only(findings: dict[int, Finding], rivals: Sequence[int], threshold: float) -> dict[int, Finding]:
    """One vote, in which a rival that starts after another is not seen as the first. Without times, both stand."""
    starts = {}
    for index in rivals:
        if (one := findings.get(index)) and one.p > threshold and one.start is not None:
            starts[index] = one.start
    later = [index for index, start in starts.items() if start > min(starts.values())]
    return findings | {index: findings[index].model_copy(update={"p": 0.0}) for index in later}


def settled(prompt: Prompt, votes: Sequence[Verdict], threshold: float = EVEN) -> bool:
    """Whether every event has had a vote against the video, so that no further one can change the unanimous result."""
    results = count_votes(prompt, successful(votes), "unanimous", threshold)
    return bool(results) and all(result.done == result.event.absent for result in results)


def _lone(index: int, event: Event, one: Finding, threshold: float) -> EventResult:
    face = one.face if event.kind == "expression" else None
    if one.p > (threshold if event.kind == "action" else EVEN):
        return EventResult(
            event, True, 1.0, one.p, _shared(one.start), _shared(one.end), face, (True,), index, one.change
        )
    return EventResult(event, False, 0.0, one.p, None, None, face, (False,), index, one.change)


@lru_cache(maxsize=4096)
def _shared(time: float | None) -> float | None:
    """Times are those of a few frames, so each is kept in memory once."""
    return time


def _count(index: int, event: Event, found: Sequence[Finding], rule: VoteRule, threshold: float) -> EventResult:
    ballots = tuple(one.p > threshold for one in found)
    share = sum(ballots) / len(ballots)
    if event.absent:
        done = any(ballots) if rule == "unanimous" else share >= 0.5
    else:
        done = all(ballots) if rule == "unanimous" else share > 0.5
    seen = [one for one in found if one.p > threshold]
    return EventResult(
        event=event,
        done=done,
        credit=share if rule == "mean" else float(done),
        p=sum(one.p for one in found) / len(found),
        start=_middle([one.start for one in seen if one.start is not None]),
        end=_middle([one.end for one in seen if one.end is not None]),
        face=_face(found) if event.kind == "expression" else None,
        ballots=ballots,
        index=index,
        change=next((one.change for one, yes in zip(found, ballots, strict=True) if one.change and yes == done), None),
    )


def _middle(times: list[float]) -> float | None:
    return median(times) if times else None


def _face(found: Sequence[Finding]) -> Face | None:
    """The commonest reading, chosen without regard to what is wanted."""
    faces = [one.face for one in found if one.face]
    times_seen = Counter(face.observed for face in faces)
    return max(faces, key=lambda face: times_seen[face.observed], default=None)
