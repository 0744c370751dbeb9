"""The people in one video: who they are, what their faces do, and whether that is what an event asks for."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from t2v_eval.checks.faces.matching import ActorMatcher, characters, lead
from t2v_eval.checks.faces.reading import FaceReader, Readings
from t2v_eval.checks.faces.timeline import Episode, SegmentReading, observe_change
from t2v_eval.checks.faces.trained import read_track
from t2v_eval.core import EMOTIONS, Emotion, Event, Face, FaceReading, Finding, Prompt
from t2v_eval.english.naming import neutral_name
from t2v_eval.errors import Deferred
from t2v_eval.judges.face_reader.network import FaceNetwork
from t2v_eval.judges.face_reader.plugin import PluggedReader
from t2v_eval.video.faces.tracking import Track

_SURE = 0.5


def describe(episode: Episode, readings: Sequence[SegmentReading], cropped: bool) -> Face:
    peak = episode.peak
    detection = peak.segment.detection
    changed = episode.is_expression and not peak.is_held and peak.baseline
    return Face(
        observed=episode.emotion,
        probabilities={emotion: round(share, 4) for emotion, share in peak.emotions.items()},
        before=episode.before,
        time=detection.frame.time,
        box=detection.box if cropped else None,
        onset=episode.span[0] if changed else None,
        strength=round(peak.rise, 4) if peak.rise is not None and episode.emotion != "neutral" else None,
        baseline=_record(changed, cropped) if changed else None,
        held=peak.is_held,
        unsure=max(peak.emotions.values()) < _SURE,
        timeline=tuple(_record(reading, False) for reading in readings),
    )


def remarks(face: Face, is_reaction: bool) -> list[str]:
    said = []
    if face.held:
        said.append(
            "It looks so from the start, which is no reaction." if is_reaction else "It looks so from the start."
        )
    if face.unsure:
        said.append("The reader is unsure.")
    return said


def _record(reading: SegmentReading, boxed: bool) -> FaceReading:
    detection = reading.segment.detection
    shares = {emotion: round(share, 2) for emotion, share in reading.emotions.items() if share >= 0.005}
    return FaceReading(time=detection.frame.time or 0.0, probabilities=shares, box=detection.box if boxed else None)


_TRACKS_A_CHARACTER, _BYSTANDERS = 3, 2  # a character has a track in each shot


class FaceScene:
    """Building it queues every question, and `look` asks them. None depends on which twin or emotion is wanted."""

    def __init__(
        self,
        prompt: Prompt,
        reader: FaceReader,
        tracks: list[Track],
        is_cropped: bool,
        network: FaceNetwork | PluggedReader | None = None,
    ) -> None:
        cast = characters(prompt)
        expressions = [event for event in (*prompt.events, *prompt.twin_events) if event.is_face]
        actors = sorted({event.actor for event in expressions}, key=str)
        self._tracks = tracks[: max(_TRACKS_A_CHARACTER, len(prompt.shots)) * max(len(cast), 1) + _BYSTANDERS]
        self._is_cropped, self._is_trained = is_cropped, isinstance(network, FaceNetwork)
        # A whole frame may hold several characters, so the question about it names the one that is meant.
        self._by_name = not is_cropped and len(cast) > 1
        figures = {} if self._by_name else {track: track.clearest.figure() for track in self._tracks}
        self._matchers = {actor: ActorMatcher(actor, cast, figures, reader.batcher) for actor in actors}
        self._readings: dict[tuple[Track, str | None], Callable[[], Readings]] = {}
        for track in self._tracks:
            for whose in actors if self._by_name else [None]:
                if network:
                    self._readings[track, whose] = cache(partial(read_track, network, track))
                else:
                    name = whose and neutral_name(whose)
                    self._readings[track, whose] = reader.later(track, len(expressions), name, is_cropped)

    def look(self) -> bool:
        """Ask everything, and keep the tracks in which a face can be read. False if there are none."""
        deferred = None
        questions: list[Callable[[], object]] = [partial(one.matches, self._tracks) for one in self._matchers.values()]
        for question in (*questions, *self._readings.values()):
            try:
                question()
            except Deferred as later:  # the other questions go into the same batch
                deferred = later
        if deferred:
            raise deferred
        readable = {track for (track, _), read in self._readings.items() if read()}
        self._tracks = [track for track in self._tracks if track in readable]
        return bool(self._tracks)

    def find_any(self, event: Event, times: list[float], is_reaction: bool) -> Finding:
        """Whether one of the actor's strongest expressions is this event. Neutral is seen only if there is none."""
        found = [self.find(event, times, number, is_reaction) for number in range(len(times))]
        marked = [one for one in found if one.face and one.face.observed not in (None, "neutral")]
        return max(marked or found, key=lambda one: one.p)

    def find(self, event: Event, times: list[float], number: int, is_reaction: bool) -> Finding:
        """Compare the event with what the face did. It has this `number` among its actor's, which are near `times`."""
        actor, wanted, matcher = event.actor, event.emotions, self._matchers[event.actor]
        matches = matcher.matches(self._tracks)
        p, face, span = 0.0, Face(), None
        notes = [f"No face of {actor} is visible." if self._tracks else "No face is visible."]
        episodes, readings = self._observe(matches, actor, times, is_reaction)
        if readings:
            episode = episodes[number]
            peak, span = episode.peak, episode.span
            p = min(max(lead(peak.odds, emotion) for emotion in wanted), peak.ceiling)
            face = describe(episode, readings, self._is_cropped)
            if p > 0.5 and matcher.is_checked and self._is_cropped:
                face = face.model_copy(update={"right_person": True})
            notes = [_looks("The face", episode.emotion), *remarks(face, is_reaction)]
        if p > 0.5 and len(self._tracks) > 1 and not matcher.is_checked:
            notes.append("Nothing in the description tells whose face is meant, so any counts.")
        if p <= 0.5 and "neutral" not in wanted:
            strangers = {track: 1.0 for track in self._tracks if track not in matches}
            others, _ = self._observe(strangers, actor, times, is_reaction)
            if others and others[number].is_expression and (theirs := others[number].emotion) in wanted:
                face = face.model_copy(update={"right_person": False})
                notes.append(_looks("Someone else", theirs))
        if readings and self._is_trained and self._tracks[0].is_drawn:
            notes.append("This is a drawing, which the trained reader often misreads.")
        if readings and not self._is_cropped:
            notes.append("The detector found no face, so whole frames were read.")
        start, end = span if span and p > 0.5 else (None, None)
        return Finding(p=p, start=start, end=end, reason=" ".join(notes), face=face)

    def _observe(
        self, matches: dict[Track, float], actor: str | None, times: list[float], is_reaction: bool
    ) -> tuple[list[Episode], list[SegmentReading]]:
        """An episode for each of the times, and the readings that they come from. Both are empty without a face."""
        reading = partial(SegmentReading, as_state=not is_reaction)
        if self._is_trained:  # it spreads its doubt about a resting face over the emotions
            is_photograph = all(len(track.detections) == 1 for track in matches)
            reading = partial(reading, least_rest=0, slight_smile=FaceNetwork.slight_smile if is_photograph else 1)
        tracks = {}
        for track, confidence in matches.items():
            if found := self._readings[track, actor if self._by_name else None]():
                tracks[track] = [reading(segment, emotions, confidence) for segment, emotions in found]
        return observe_change(tracks, times) if tracks else ([], [])


def _looks(who: str, emotion: Emotion) -> str:
    return f"{who} looks {EMOTIONS[emotion].adjective}."
