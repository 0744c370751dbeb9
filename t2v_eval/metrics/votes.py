"""Combines several votes, by one judge or a panel, into one result per event."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

from t2v_eval.core import Event, EventResult, Face, Finding, Prompt, Verdict, VoteRule

DEFAULT_THRESHOLD = (
    0.5  # the default threshold; an audit fits another only for actions, so expressions always use this one
)


def successful(votes: Iterable[Verdict]) -> list[Verdict]:
    return [vote for vote in votes if vote.status == "scored"]


def count_votes(
    prompt: Prompt, votes: Sequence[Verdict], rule: VoteRule, threshold: float = DEFAULT_THRESHOLD
) -> tuple[EventResult, ...]:
    """Combine the votes into a result for each event or, if no vote succeeded whole, for each that was decided.

    Doubt counts against the video: it makes a wanted event not shown, and a forbidden one seen.
    """
    by_vote = [dict(enumerate(vote.findings)) for vote in successful(votes)] or [vote.partial for vote in votes]
    rivals = [index for index, event in enumerate(prompt.events) if event.first]
    by_vote = [_earliest_only(findings, rivals, threshold) for findings in by_vote]
    results = []
    for index, event in enumerate(prompt.events):
        event_findings = [findings[index] for findings in by_vote if index in findings]
        if event_findings:
            event_threshold = threshold if event.kind == "action" else DEFAULT_THRESHOLD
            results.append(_count_event(index, event, event_findings, rule, event_threshold))
    return tuple(results)


def _earliest_only(findings: dict[int, Finding], rivals: Sequence[int], threshold: float) -> dict[int, Finding]:
    """Return one vote's findings, with p = 0 for each rival event that starts after another rival.

    Rivals are the events of which only the first counts. One without a time is left as it is.
    """
    starts = {}
    for index in rivals:
        if (finding := findings.get(index)) and finding.p > threshold and finding.start is not None:
            starts[index] = finding.start
    later = [index for index, start in starts.items() if start > min(starts.values())]
    return findings | {index: findings[index].model_copy(update={"p": 0.0}) for index in later}


def settled(prompt: Prompt, votes: Sequence[Verdict], threshold: float = DEFAULT_THRESHOLD) -> bool:
    """Return whether every event has a vote against the video, so that no more can change the unanimous result."""
    results = count_votes(prompt, successful(votes), "unanimous", threshold)
    return bool(results) and all(result.done == result.event.absent for result in results)


def _count_event(
    index: int, event: Event, findings: Sequence[Finding], rule: VoteRule, threshold: float
) -> EventResult:
    """Combine the findings of several votes on one event by the vote rule."""
    ballots = tuple(finding.p > threshold for finding in findings)
    share = sum(ballots) / len(ballots)
    if event.absent:
        done = any(ballots) if rule == "unanimous" else share >= 0.5
    else:
        done = all(ballots) if rule == "unanimous" else share > 0.5
    seen = [finding for finding in findings if finding.p > threshold]
    return EventResult(
        event=event,
        done=done,
        credit=share if rule == "mean" else float(done),
        p=sum(finding.p for finding in findings) / len(findings),
        start=_median_or_none([finding.start for finding in seen if finding.start is not None]),
        end=_median_or_none([finding.end for finding in seen if finding.end is not None]),
        face=_commonest_face(findings) if event.kind == "expression" else None,
        ballots=ballots,
        index=index,
        change=next(
            (finding.change for finding, yes in zip(findings, ballots, strict=True) if finding.change and yes == done),
            None,
        ),
    )


def _median_or_none(times: list[float]) -> float | None:
    return median(times) if times else None


def _commonest_face(findings: Sequence[Finding]) -> Face | None:
    """Return a face with the emotion that most votes observed, whichever emotion is wanted."""
    faces = [finding.face for finding in findings if finding.face]
    times_seen = Counter(face.observed for face in faces)
    return max(faces, key=lambda face: times_seen[face.observed], default=None)
