"""Decides what a face did from its readings over time. Nothing here knows which emotion is wanted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from t2v_eval.checks.faces.reading import Emotions
from t2v_eval.core import Emotion
from t2v_eval.video.faces.tracking import Segment, Track

LEAST_RISE = 0.25  # in an emotion's probability, that counts as a change of expression
_LEAST_HELD = 0.5  # a face that has not changed may be at rest unless an emotion has more than this
_OPENING = 0.5  # seconds


@dataclass(frozen=True)
class SegmentReading:
    segment: Segment
    emotions: Emotions
    confidence: float = 1.0  # that this is the character
    baseline: "SegmentReading | None" = (
        None  # the same face when it showed least of `marked`; None to go by level alone
    )
    slight_smile: float = 1.0  # by level alone, happy wins with this share of neutral's probability
    least_rest: float = 0.3  # neutral needs this on a face at rest, or a reader that guesses would favour it
    as_state: bool = False  # an emotion counts although the face has had it all along

    @cached_property
    def marked(self) -> Emotion:
        """The likeliest emotion other than neutral."""
        return max((one for one in self.emotions if one != "neutral"), key=self.emotions.__getitem__)

    @property
    def rise(self) -> float | None:
        return self.emotions[self.marked] - self.baseline.emotions[self.marked] if self.baseline else None

    @cached_property
    def odds(self) -> Emotions:
        """The probabilities, weighed so that a slight smile on a blank face wins, and a stern resting face does not."""
        if self.rise is None:
            weight = self.slight_smile if self.marked == "happy" else 1
            return self.emotions | {"neutral": self.emotions["neutral"] * weight}
        top, neutral = self.emotions[self.marked], self.emotions["neutral"]
        if self.rise > LEAST_RISE:
            return self.emotions | {"neutral": min(neutral, top - self.rise + LEAST_RISE)}
        if neutral >= self.least_rest and top <= _LEAST_HELD:
            return {one: min(p, self.rise) for one, p in self.emotions.items()} | {"neutral": max(neutral, top)}
        return self.emotions

    @cached_property
    def seen(self) -> Emotion:
        return max(self.odds, key=self.odds.__getitem__)

    @property
    def is_held(self) -> bool:
        """Whether it shows an emotion that the face has had all along."""
        return self.seen != "neutral" and self.rise is not None and self.rise <= LEAST_RISE

    @property
    def is_expression(self) -> bool:
        return self.seen != "neutral" and (self.as_state or not self.is_held)

    @property
    def ceiling(self) -> float:
        """The most that an event can get from it: no more than a half for a held expression that should be a change."""
        rise = self.rise or 0.0
        return min(self.confidence, rise / (rise + LEAST_RISE) if self.is_held and not self.as_state else 1)


@dataclass
class Episode:
    """Readings in a row that show one emotion."""

    emotion: Emotion
    readings: list[SegmentReading]
    before: Emotion | None  # the same face, earlier

    @property
    def is_expression(self) -> bool:
        return self.readings[0].is_expression

    @property
    def peak(self) -> SegmentReading:
        return max(self.readings, key=lambda reading: reading.emotions[self.emotion])

    @property
    def span(self) -> tuple[float, float]:
        return self.readings[0].segment.start, max(reading.segment.end for reading in self.readings)

    @property
    def weight(self) -> float:
        """How far its emotion leads neutral, summed over its frames."""
        return sum(one.segment.frames * (one.odds[self.emotion] - one.odds["neutral"]) for one in self.readings)


def observe_change(
    tracks: Mapping[Track, list[SegmentReading]], times: Sequence[float]
) -> tuple[list[Episode], list[SegmentReading]]:
    """As `observe`, with each face set against itself. Of several, the one that changes most; also its readings."""
    people: list[list[Track]] = []  # tracks that never share a frame may be one person, lost and found again
    for track in tracks:
        if same := next((own for own in people if not any(map(track.beside, own))), None):
            same.append(track)
        else:
            people.append([track])
    faces = []
    for own in people:
        readings = in_order([tracks[track] for track in own])
        faces.append(with_baselines(readings, times, min(track.absent_for for track in own)))
    found = [(observe(readings, times), readings) for readings in faces]
    return max(found, key=lambda pair: sum(one.weight for one in pair[0] if one.is_expression))


def in_order(tracks: Sequence[Sequence[SegmentReading]]) -> list[SegmentReading]:
    return sorted((reading for readings in tracks for reading in readings), key=lambda one: one.segment.start)


def with_baselines(
    readings: Sequence[SegmentReading], times: Sequence[float], absent_for: float = 0.0
) -> list[SegmentReading]:
    """Give each reading its baseline. A photograph has none, nor has a face that first appears when it is to react."""
    if absent_for > max(times[0] / 2, _OPENING) or readings[-1].segment.end == readings[0].segment.start:
        return list(readings)
    return [
        replace(reading, baseline=min(readings[: at + 1], key=lambda one: one.emotions[reading.marked]))
        for at, reading in enumerate(readings)
    ]


def observe(readings: Sequence[SegmentReading], times: Sequence[float]) -> list[Episode]:
    """One episode for each of a character's expression events, which the story's order places near `times`.

    The strongest expressions go to the events in order. An event left over gets what the face shows nearest its time.
    """
    from scipy.optimize import linear_sum_assignment

    episodes: list[Episode] = []
    for (emotion, _), group in groupby(readings, lambda reading: (reading.seen, reading.is_expression)):
        own = list(group)
        lasts = own[-1].segment.end > own[0].segment.start
        episodes.append(Episode(emotion, own, episodes[-1].emotion if episodes else emotion if lasts else None))
    marked = _strongest(episodes, len(times))
    candidates = marked + [one for one in episodes if not one.is_expression]
    found = [min(candidates, key=lambda one: max(one.span[0] - time, time - one.span[1])) for time in times]
    if marked:
        gaps = [[(sum(one.span) / 2 - time) ** 2 for time in times] for one in marked]
        for episode, event in zip(marked, sorted(linear_sum_assignment(gaps)[1]), strict=True):
            found[event] = episode
    return found


def _strongest(episodes: Sequence[Episode], most: int) -> list[Episode]:
    """Up to `most` episodes that are expressions, in order. A broken one counts whole, timed by its best part."""
    kept, stray = [(one.weight, one) for one in episodes if one.is_expression], 0.0
    while len(kept) > most:
        at = next((at for at, (one, other) in enumerate(pairwise(kept)) if one[1].emotion == other[1].emotion), None)
        if at is None:
            stray += kept.pop(min(range(len(kept)), key=lambda at: kept[at][0]))[0]
        else:
            parts = [one for _, one in kept[at : at + 2]]
            kept[at : at + 2] = [(kept[at][0] + kept[at + 1][0], max(parts, key=lambda one: one.weight))]
    frames = dict.fromkeys(episodes[0].peak.emotions, 0)
    for one in episodes:
        frames[one.emotion] += sum(each.segment.frames for each in one.readings)
    # Any long look at a resting face collects a few misreadings. An expression has to outweigh them.
    rests = frames.pop("neutral") > max(frames.values())
    return [one for weight, one in kept if not rests or weight > stray]
