"""From what each face showed over time to a finding on one expression event."""

from collections.abc import Sequence
from typing import NamedTuple

from t2v_eval.checks.faces.matching import lead
from t2v_eval.checks.faces.reading import Emotions
from t2v_eval.core.emotions import EXPRESSIONS, Emotion
from t2v_eval.core.verdict import Face, Finding
from t2v_eval.video.faces.tracking import Segment


class Reading(NamedTuple):
    segment: Segment
    emotions: Emotions
    confidence: float = 1.0  # that this is the character

    @property
    def seen(self) -> Emotion:
        return max(self.emotions, key=self.emotions.__getitem__)


def find_expression(readings: Sequence[Reading], wanted: Emotion, since: float, is_last: bool) -> Finding:
    """`readings` are one character's, in order. A showing after `since` is preferred, but an earlier one counts.

    A face is neutral before anything has happened, so that counts as a character's last expression only if it lasts.
    """
    places = range(len(readings))
    if wanted == "neutral" and is_last:
        places = places[-1:]
    later = [place for place in places if readings[place].segment.end >= since] or places
    shown = [place for place in later if readings[place].seen == wanted]
    shown = shown or [place for place in places if readings[place].seen == wanted]
    # A passing guess must not set the time of an expression that is plain elsewhere.
    clearest = max((readings[place].emotions[wanted] for place in shown), default=0.0)
    shown = [place for place in shown if readings[place].emotions[wanted] >= clearest / 2]
    p = max(min(lead(readings[place].emotions, wanted), readings[place].confidence) for place in places)
    # Where the emotion is absent, what the face does instead is its most marked expression.
    first = last = shown[0] if shown else min(later, key=lambda place: readings[place].emotions["neutral"])
    seen = readings[first].seen
    while first > 0 and readings[first - 1].seen == seen:
        first -= 1
    while last + 1 < len(readings) and readings[last + 1].seen == seen:
        last += 1
    peak = max(readings[first : last + 1], key=lambda reading: reading.emotions[seen])
    start, end = readings[first].segment.start, readings[last].segment.end
    face = Face(
        observed=seen,
        probabilities={emotion: round(share, 4) for emotion, share in peak.emotions.items()},
        before=readings[first - 1].seen if first else seen if end > start else None,
        time=peak.segment.detection.frame.time,
        box=peak.segment.detection.box,
    )
    reason = f"The face looks {EXPRESSIONS[seen].adjective}."
    return Finding(p=p, start=start if shown else None, end=end if shown else None, reason=reason, face=face)
