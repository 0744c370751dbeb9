"""Whose face is whose, for a judge that favours the longest option of a list."""

import pytest
from PIL import Image

from t2v_eval.checks.asking import QuestionBatcher
from t2v_eval.checks.faces.matching import ActorMatcher
from t2v_eval.judges.base import YES_NO, Judge, Transcript
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.video.faces.detection import Detection, FaceBox
from t2v_eval.video.faces.tracking import Track
from t2v_eval.video.frame import Frame

CAST = {"red": "the man in red", "blue": "the tall bearded man in the blue raincoat"}
COLOURS = {(255, 0, 0): "red", (0, 0, 255): "blue", (0, 128, 0): "green"}


class Wordy(Judge):
    """Answers yes or no by the picture's colour, and picks from a list by length alone."""

    profile = PROFILES["smolvlm:507482304"]

    def choose(self, frames, choices, transcript):
        colour = COLOURS[frames[0].image.getpixel((0, 0))]
        answers = []
        for choice in choices:
            if choice.options == YES_NO:
                answers.append((0.9, 0.1) if f" {colour}" in choice.text else (0.1, 0.9))
            else:
                lengths = [len(option) for option in choice.options]
                answers.append(tuple(length / sum(lengths) for length in lengths))
        return answers


@pytest.mark.parametrize("colour", CAST)
def test_each_character_gets_their_own_shot_and_nobody_gets_a_stranger(colour):
    tracks = {
        name: Track([Detection(Frame(Image.new("RGB", (64, 64), name), shot, shot), FaceBox(32, 20, 24))])
        for shot, name in enumerate(COLOURS.values())
    }
    figures = {track: track.clearest.figure() for track in tracks.values()}
    matcher = ActorMatcher(CAST[colour], list(CAST.values()), figures, QuestionBatcher(Wordy(), Transcript()))
    assert list(matcher.matches(list(figures))) == [tracks[colour]]
