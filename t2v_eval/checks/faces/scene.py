"""The people in one video: who they are, what their faces do, and whether that is what an event asks for."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from t2v_eval.checks.faces.matching import ActorMatcher, characters, share_against_best_rival
from t2v_eval.checks.faces.reading import FaceReader, Readings
from t2v_eval.checks.faces.timeline import Episode, SegmentReading, observe_change
from t2v_eval.checks.faces.trained import read_track
from t2v_eval.core import EMOTIONS, Emotion, Event, Face, FaceReading, Finding, Prompt
from t2v_eval.english.naming import neutral_name
from t2v_eval.errors import Deferred
from t2v_eval.judges.face_reader.plugin import PluggedReader
from t2v_eval.judges.face_reader.reader import TrainedReader
from t2v_eval.video.faces.tracking import Track

_SURE_PROBABILITY = 0.5
_TRACKS_PER_CHARACTER, _BYSTANDERS = 3, 2  # a character has a track in each shot


class FaceScene:
    """The tracked people of one video, matched to the story's characters and read for their emotions.

    Building it queues every question, and `read_faces` asks them. None depends on which twin or emotion is wanted.
    """

    def __init__(
        self,
        prompt: Prompt,
        reader: FaceReader,
        tracks: list[Track],
        is_cropped: bool,
        network: TrainedReader | PluggedReader | None = None,
    ) -> None:
        cast = characters(prompt)
        expressions = [event for event in (*prompt.events, *prompt.twin_events) if event.is_face]
        actors = sorted({event.actor for event in expressions}, key=str)
        self._tracks = tracks[: max(_TRACKS_PER_CHARACTER, len(prompt.shots)) * max(len(cast), 1) + _BYSTANDERS]
        self._is_cropped, self._is_trained = is_cropped, isinstance(network, TrainedReader)
        # A whole frame may hold several characters, so the question about it names the one that is meant.
        self._asks_by_name = not is_cropped and len(cast) > 1
        figures = {} if self._asks_by_name else {track: track.clearest.figure() for track in self._tracks}
        self._matchers = {actor: ActorMatcher(actor, cast, figures, reader.batcher) for actor in actors}
        self._readings: dict[tuple[Track, str | None], Callable[[], Readings]] = {}
        named_actors = actors if self._asks_by_name else [None]
        for track in self._tracks:
            for whose in named_actors:
                if network:
                    self._readings[track, whose] = cache(partial(read_track, network, track))
                else:
                    name = whose and neutral_name(whose)
                    self._readings[track, whose] = reader.enqueue(track, len(expressions), name, is_cropped)

    def read_faces(self) -> bool:
        """Ask every queued question, and keep the tracks with a readable face. Return whether there are any."""
        deferred = None
        questions: list[Callable[[], object]] = [
            partial(matcher.matches, self._tracks) for matcher in self._matchers.values()
        ]
        for question in (*questions, *self._readings.values()):
            try:
                question()
            except Deferred as error:  # the other questions go into the same batch
                deferred = error
        if deferred:
            raise deferred
        readable = {track for (track, _), read in self._readings.items() if read()}
        self._tracks = [track for track in self._tracks if track in readable]
        return bool(self._tracks)

    def find_any(self, event: Event, times: list[float], is_reaction: bool) -> Finding:
        """Return the best match between the event and any of the actor's strongest expressions, one for each time.

        A neutral face counts only if the actor shows no emotion at all.
        """
        findings = [self.find(event, times, number, is_reaction) for number in range(len(times))]
        emotional = [finding for finding in findings if finding.face and finding.face.observed not in (None, "neutral")]
        return max(emotional or findings, key=lambda finding: finding.p)

    def find(self, event: Event, times: list[float], number: int, is_reaction: bool) -> Finding:
        """Return how well the actor's face matches an expression event, with a reason.

        `times` are the expected times of all this actor's expressions, and `number` is this event's index among them.
        """
        actor, wanted, matcher = event.actor, event.emotions, self._matchers[event.actor]
        matches = matcher.matches(self._tracks)
        p, face, span = 0.0, Face(), None
        notes = [f"No face of {actor} is visible." if self._tracks else "No face is visible."]
        episodes, readings = self._observe(matches, actor, times, is_reaction)
        if readings:
            episode = episodes[number]
            peak, span = episode.peak, episode.span
            p = min(max(share_against_best_rival(peak.adjusted, emotion) for emotion in wanted), peak.ceiling)
            face = _face_record(episode, readings, self._is_cropped)
            if p > 0.5 and matcher.is_checked and self._is_cropped:
                face = face.model_copy(update={"right_person": True})
            notes = [_emotion_sentence("The face", episode.emotion), *_caveats(face, is_reaction)]
        if p > 0.5 and len(self._tracks) > 1 and not matcher.is_checked:
            notes.append("Nothing in the description tells whose face is meant, so any counts.")
        if p <= 0.5 and "neutral" not in wanted:  # does the wrong person show it?
            other_people = {track: 1.0 for track in self._tracks if track not in matches}
            other_episodes, _ = self._observe(other_people, actor, times, is_reaction)
            if other_episodes and other_episodes[number].is_expression and other_episodes[number].emotion in wanted:
                face = face.model_copy(update={"right_person": False})
                notes.append(_emotion_sentence("Someone else", other_episodes[number].emotion))
        if readings and self._is_trained and self._tracks[0].is_drawn:
            notes.append("This is a drawing, which the trained reader often misreads.")
        if readings and not self._is_cropped:
            notes.append("The detector found no face, so whole frames were read.")
        start, end = span if span and p > 0.5 else (None, None)
        return Finding(p=p, start=start, end=end, reason=" ".join(notes), face=face)

    def _observe(
        self, matches: dict[Track, float], actor: str | None, times: list[float], is_reaction: bool
    ) -> tuple[list[Episode], list[SegmentReading]]:
        """Return an episode for each of the times, and the readings behind them. Both are empty without a face."""
        is_photograph = all(len(track.detections) == 1 for track in matches)
        slight_smile = TrainedReader.slight_smile if self._is_trained and is_photograph else 1
        make_reading = partial(SegmentReading, slight_smile=slight_smile, as_state=not is_reaction)
        tracks = {}
        for track, confidence in matches.items():
            if moments := self._readings[track, actor if self._asks_by_name else None]():
                tracks[track] = [make_reading(segment, emotions, confidence) for segment, emotions in moments]
        return observe_change(tracks, times) if tracks else ([], [])


def _face_record(episode: Episode, readings: Sequence[SegmentReading], is_cropped: bool) -> Face:
    """Build the stored record of what a face showed: the episode's peak, its baseline, and the whole timeline."""
    peak = episode.peak
    detection = peak.segment.detection
    baseline = peak.baseline if episode.is_expression and not peak.is_held else None  # only for a change
    return Face(
        observed=episode.emotion,
        probabilities={emotion: round(share, 4) for emotion, share in peak.emotions.items()},
        before=episode.before,
        time=detection.frame.time,
        box=detection.box if is_cropped else None,
        onset=episode.span[0] if baseline else None,
        strength=round(peak.rise, 4) if peak.rise is not None and episode.emotion != "neutral" else None,
        baseline=_reading_record(baseline, is_cropped) if baseline else None,
        held=peak.is_held,
        unsure=max(peak.emotions.values()) < _SURE_PROBABILITY,
        timeline=tuple(_reading_record(reading, with_box=False) for reading in readings),
    )


def _reading_record(reading: SegmentReading, with_box: bool) -> FaceReading:
    """Build the stored record of one reading, with its probabilities rounded and the negligible ones left out."""
    detection = reading.segment.detection
    shares = {emotion: round(share, 2) for emotion, share in reading.emotions.items() if share >= 0.005}
    return FaceReading(time=detection.frame.time or 0.0, probabilities=shares, box=detection.box if with_box else None)


def _caveats(face: Face, is_reaction: bool) -> list[str]:
    """Return sentences for a finding's reason if the face never changed, or the reader was unsure."""
    caveats = []
    if face.held and is_reaction:
        caveats.append("It looks so from the start, which is no reaction.")
    elif face.held:
        caveats.append("It looks so from the start.")
    if face.unsure:
        caveats.append("The reader is unsure.")
    return caveats


def _emotion_sentence(who: str, emotion: Emotion) -> str:
    return f"{who} looks {EMOTIONS[emotion].adjective}."
