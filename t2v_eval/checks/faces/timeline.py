"""Decides what a face did from its readings over time. Nothing here knows which emotion is wanted."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from t2v_eval.checks.faces.reading import Emotions
from t2v_eval.core import Emotion
from t2v_eval.video.faces.tracking import Segment


class Reading(NamedTuple):
    segment: Segment
    emotions: Emotions
    confidence: float = 1.0  # that this is the character

    @property
    def seen(self) -> Emotion:
        return max(self.emotions, key=self.emotions.__getitem__)


@dataclass
class Episode:
    """Readings in a row that show one emotion."""

    emotion: Emotion
    readings: list[Reading]
    before: Emotion | None  # the same face, earlier

    @property
    def peak(self) -> Reading:
        return max(self.readings, key=lambda reading: reading.emotions[self.emotion])

    @property
    def span(self) -> tuple[float, float]:
        return self.readings[0].segment.start, max(reading.segment.end for reading in self.readings)

    @property
    def strength(self) -> float:
        """How far its emotion leads neutral, summed over its frames."""
        return sum(one.segment.frames * (one.emotions[self.emotion] - one.emotions["neutral"]) for one in self.readings)


def observe(readings: Sequence[Reading], times: Sequence[float]) -> list[Episode]:
    """One episode for each of a character's expression events, which the story's order places near `times`.

    The strongest expressions go to the events in order. An event left over gets what the face shows nearest its time.
    """
    from scipy.optimize import linear_sum_assignment

    episodes: list[Episode] = []
    for emotion, group in groupby(readings, lambda reading: reading.seen):
        own = list(group)
        lasts = own[-1].segment.end > own[0].segment.start
        episodes.append(Episode(emotion, own, episodes[-1].emotion if episodes else emotion if lasts else None))
    marked = _strongest(episodes, len(times))
    candidates = marked + [one for one in episodes if one.emotion == "neutral"]
    found = [min(candidates, key=lambda one: max(one.span[0] - time, time - one.span[1])) for time in times]
    if marked:
        gaps = [[(sum(one.span) / 2 - time) ** 2 for time in times] for one in marked]
        for episode, event in zip(marked, sorted(linear_sum_assignment(gaps)[1]), strict=True):
            found[event] = episode
    return found


def _strongest(episodes: Sequence[Episode], most: int) -> list[Episode]:
    """Up to `most` episodes that are not neutral, in order. A broken one counts whole, timed by its best part."""
    kept, stray = [(one.strength, one) for one in episodes if one.emotion != "neutral"], 0.0
    while len(kept) > most:
        at = next((at for at, (one, other) in enumerate(pairwise(kept)) if one[1].emotion == other[1].emotion), None)
        if at is None:
            stray += kept.pop(min(range(len(kept)), key=lambda at: kept[at][0]))[0]
        else:
            parts = [one for _, one in kept[at : at + 2]]
            kept[at : at + 2] = [(kept[at][0] + kept[at + 1][0], max(parts, key=lambda one: one.strength))]
    frames = dict.fromkeys(episodes[0].peak.emotions, 0)
    for one in episodes:
        frames[one.emotion] += sum(reading.segment.frames for reading in one.readings)
    # Any long look at a resting face collects a few misreadings. An expression has to outweigh them.
    rests = frames.pop("neutral") > max(frames.values())
    return [one for strength, one in kept if not rests or strength > stray]
