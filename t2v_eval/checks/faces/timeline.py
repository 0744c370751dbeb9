"""Decides what a face did from its readings over time. Nothing here knows which emotion is wanted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby

from t2v_eval.checks.faces.reading import Emotions
from t2v_eval.core import Emotion
from t2v_eval.video.faces.tracking import Segment, Track

LEAST_RISE = 0.25  # in an emotion's probability, that counts as a change of expression
_LEAST_HELD = 0.5  # a face that has not changed may be at rest unless an emotion has more than this
_LEAST_NEUTRAL = 0.3  # neutral needs this on a face at rest, or a reader that guesses would favour it
_OPENING_SECONDS = 0.5  # seconds


@dataclass(frozen=True)
class SegmentReading:
    """The emotions read from one stretch of a face track, and what they mean beside the face's baseline."""

    segment: Segment
    emotions: Emotions
    confidence: float = 1.0  # that this is the character
    baseline: "SegmentReading | None" = None  # the same face, up to now, when it showed least of `top_emotion`
    slight_smile: float = 1.0  # without a baseline, happy wins with this share of neutral's probability
    as_state: bool = False  # an emotion counts although the face has had it all along

    @cached_property
    def top_emotion(self) -> Emotion:
        """The likeliest emotion other than neutral."""
        return max((emotion for emotion in self.emotions if emotion != "neutral"), key=self.emotions.__getitem__)

    @property
    def rise(self) -> float | None:
        """How far the probability of `top_emotion` has risen above the baseline's. None without a baseline."""
        return self.emotions[self.top_emotion] - self.baseline.emotions[self.top_emotion] if self.baseline else None

    @cached_property
    def adjusted(self) -> Emotions:
        """The probabilities, changed so that a stern resting face is neutral and a photograph's slight smile is not."""
        if self.rise is None:
            weight = self.slight_smile if self.top_emotion == "happy" else 1
            return self.emotions | {"neutral": self.emotions["neutral"] * weight}
        top, neutral = self.emotions[self.top_emotion], self.emotions["neutral"]
        if self.rise <= LEAST_RISE and neutral >= _LEAST_NEUTRAL and top <= _LEAST_HELD:
            return {emotion: min(p, self.rise) for emotion, p in self.emotions.items()} | {"neutral": max(neutral, top)}
        return self.emotions

    @cached_property
    def seen(self) -> Emotion:
        """The emotion that the face is taken to show: the likeliest after adjustment."""
        return max(self.adjusted, key=self.adjusted.__getitem__)

    @property
    def is_held(self) -> bool:
        """Whether it shows an emotion that the face has had all along."""
        return self.seen != "neutral" and self.rise is not None and self.rise <= LEAST_RISE

    @property
    def is_expression(self) -> bool:
        """Whether it counts as an expression: not neutral, and either a change or allowed to be a lasting state."""
        return self.seen != "neutral" and (self.as_state or not self.is_held)

    @property
    def ceiling(self) -> float:
        """The highest probability that an event can get from this reading.

        That is the confidence in the person, and at most 0.5 for an unchanged face that should have changed.
        """
        if self.is_held and not self.as_state:
            rise = self.rise or 0.0
            return min(self.confidence, rise / (rise + LEAST_RISE))
        return min(self.confidence, 1)


@dataclass
class Episode:
    """Consecutive readings of one face that show the same emotion."""

    emotion: Emotion
    readings: list[SegmentReading]
    before: Emotion | None  # what the same face showed earlier

    @property
    def is_expression(self) -> bool:
        return self.readings[0].is_expression

    @property
    def peak(self) -> SegmentReading:
        """The reading in which its emotion is likeliest."""
        return max(self.readings, key=lambda reading: reading.emotions[self.emotion])

    @property
    def span(self) -> tuple[float, float]:
        """Its start and end, in seconds."""
        return self.readings[0].segment.start, max(reading.segment.end for reading in self.readings)

    @property
    def weight(self) -> float:
        """How far its emotion leads neutral, summed over its frames."""
        return sum(
            reading.segment.frames * (reading.adjusted[self.emotion] - reading.adjusted["neutral"])
            for reading in self.readings
        )


def observe_change(
    tracks: Mapping[Track, list[SegmentReading]], times: Sequence[float]
) -> tuple[list[Episode], list[SegmentReading]]:
    """Return an episode for each of `times`, and all the readings, of the person whose expression changes most.

    Each face is measured against its own baseline.
    """
    candidates = []
    for person in _group_by_person(tracks):
        readings = chain.from_iterable(tracks[track] for track in person)
        in_order = sorted(readings, key=lambda reading: reading.segment.start)
        compared = with_baselines(in_order, times, min(track.absent_for for track in person))
        candidates.append((observe(compared, times), compared))
    return max(candidates, key=lambda pair: sum(episode.weight for episode in pair[0] if episode.is_expression))


def _group_by_person(tracks: Iterable[Track]) -> list[list[Track]]:
    """Group tracks that never appear together, since they may be one person who was lost and found again."""
    people: list[list[Track]] = []
    for track in tracks:
        for person in people:
            if not any(track.is_seen_with(other) for other in person):
                person.append(track)
                break
        else:
            people.append([track])
    return people


def with_baselines(
    readings: Sequence[SegmentReading], times: Sequence[float], absent_for: float = 0.0
) -> list[SegmentReading]:
    """Give each reading its baseline. A photograph has none, nor has a face that first appears when it is to react."""
    if absent_for > max(times[0] / 2, _OPENING_SECONDS) or readings[-1].segment.end == readings[0].segment.start:
        return list(readings)
    return [
        replace(reading, baseline=min(readings[: index + 1], key=lambda earlier: earlier.emotions[reading.top_emotion]))
        for index, reading in enumerate(readings)
    ]


def observe(readings: Sequence[SegmentReading], times: Sequence[float]) -> list[Episode]:
    """Return one episode for each of a character's expression events, which are expected near `times`.

    The strongest expressions go to the events in order. An event left over gets what the face shows nearest its time.
    """
    from scipy.optimize import linear_sum_assignment

    episodes = _split_into_episodes(readings)
    expressions = _strongest_expressions(episodes, len(times))
    candidates = expressions + [episode for episode in episodes if not episode.is_expression]
    assigned = [_nearest_episode(candidates, time) for time in times]
    if expressions:
        costs = [[(sum(episode.span) / 2 - time) ** 2 for time in times] for episode in expressions]
        _, event_indices = linear_sum_assignment(costs)
        for episode, event_index in zip(expressions, sorted(event_indices), strict=True):
            assigned[event_index] = episode
    return assigned


def _split_into_episodes(readings: Sequence[SegmentReading]) -> list[Episode]:
    """Group consecutive readings that show the same emotion."""
    episodes: list[Episode] = []
    for (emotion, _), group in groupby(readings, lambda reading: (reading.seen, reading.is_expression)):
        members = list(group)
        before: Emotion | None = None  # a photograph has no earlier moment
        if episodes:
            before = episodes[-1].emotion
        elif members[-1].segment.end > members[0].segment.start:
            before = emotion
        episodes.append(Episode(emotion, members, before))
    return episodes


def _nearest_episode(episodes: Sequence[Episode], time: float) -> Episode:
    return min(episodes, key=lambda episode: max(episode.span[0] - time, time - episode.span[1]))


def _strongest_expressions(episodes: Sequence[Episode], limit: int) -> list[Episode]:
    """Return up to `limit` episodes that are expressions, in order of time.

    While there are too many, neighbours of one emotion are merged, with their weights added and the stronger one
    standing for both. If there are no such neighbours, the weakest is dropped.
    """
    kept = [episode for episode in episodes if episode.is_expression]
    weights = [episode.weight for episode in kept]
    dropped_weight = 0.0
    while len(kept) > limit:
        mergeable = [index for index in range(len(kept) - 1) if kept[index].emotion == kept[index + 1].emotion]
        if mergeable:
            pair = slice(mergeable[0], mergeable[0] + 2)
            kept[pair] = [max(kept[pair], key=lambda episode: episode.weight)]
            weights[pair] = [sum(weights[pair])]
        else:
            weakest = weights.index(min(weights))
            dropped_weight += weights.pop(weakest)
            del kept[weakest]
    if not _is_mostly_neutral(episodes):
        return kept
    # Any long look at a resting face collects a few misreadings. An expression has to outweigh them.
    return [episode for episode, weight in zip(kept, weights, strict=True) if weight > dropped_weight]


def _is_mostly_neutral(episodes: Sequence[Episode]) -> bool:
    """Whether the face is neutral in more frames than it shows any single emotion."""
    frame_counts = dict.fromkeys(episodes[0].peak.emotions, 0)
    for episode in episodes:
        frame_counts[episode.emotion] += sum(reading.segment.frames for reading in episode.readings)
    return frame_counts.pop("neutral") > max(frame_counts.values())
