"""Puts what a face did into the record that reports show."""

from collections.abc import Sequence

from t2v_eval.checks.faces.timeline import Episode, Reading
from t2v_eval.core import Face, FaceReading

_SURE = 0.5


def describe(episode: Episode, readings: Sequence[Reading], cropped: bool) -> Face:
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


def _record(reading: Reading, boxed: bool) -> FaceReading:
    detection = reading.segment.detection
    shares = {emotion: round(share, 2) for emotion, share in reading.emotions.items() if share >= 0.005}
    return FaceReading(time=detection.frame.time or 0.0, probabilities=shares, box=detection.box if boxed else None)
