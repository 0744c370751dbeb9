import pytest
from PIL import Image

from t2v_eval.checks.faces.timeline import Reading, find_expression
from t2v_eval.core.emotions import EXPRESSIONS
from t2v_eval.video.faces.detection import Detection, FaceBox
from t2v_eval.video.faces.tracking import Segment
from t2v_eval.video.frame import Frame


def showing(*emotions, confidence=1.0):
    """One reading a second, in which the emotion leads with a share well under a half."""
    readings = []
    for second, emotion in enumerate(emotions):
        detection = Detection(Frame(Image.new("RGB", (100, 100)), second + 0.25), FaceBox(50, 50, 20))
        shares = {each: 0.4 if each == emotion else 0.1 for each in EXPRESSIONS}
        readings.append(Reading(Segment(detection, second, second + 0.5), shares, confidence))
    return readings


def test_a_change_is_located_and_says_what_came_before():
    found = find_expression(showing("neutral", "happy", "happy", "sad"), "happy", 0, True)
    assert (found.p, found.start, found.end) == (0.8, 1, 2.5)
    assert (found.face.observed, found.face.before, found.face.time) == ("happy", "neutral", 1.25)
    assert found.face.box == (0.4, 0.4, 0.6, 0.6)


def test_a_face_that_was_always_so_has_not_changed():
    assert find_expression(showing("happy", "happy"), "happy", 1, True).face.before == "happy"


def test_a_wrong_emotion_is_reported_rather_than_the_neutral_face_around_it():
    found = find_expression(showing("neutral", "angry", "neutral"), "sad", 0, True)
    assert (found.p, found.start, found.face.observed) == (0.2, None, "angry")


@pytest.mark.parametrize(("since", "start"), [(0, 0), (1.2, 2), (3, 0)])
def test_a_showing_after_the_cause_is_preferred_and_an_earlier_one_keeps_its_time(since, start):
    found = find_expression(showing("sad", "neutral", "sad", "neutral"), "sad", since, True)
    assert found.p > 0.5
    assert found.start == start


def test_a_faint_showing_does_not_time_a_plain_one():
    faint, between, plain = showing("sad", "neutral", "sad")
    plain = plain._replace(emotions={each: 0.94 if each == "sad" else 0.01 for each in EXPRESSIONS})
    found = find_expression([faint, between, plain], "sad", 0, True)
    assert (found.start, found.face.time, found.face.before) == (2, 2.25, "neutral")


def test_neutral_must_last_unless_another_expression_follows():
    assert find_expression(showing("neutral", "happy"), "neutral", 0, True).p < 0.5
    assert find_expression(showing("neutral", "happy"), "neutral", 0, False).p > 0.5
    assert find_expression(showing("happy", "neutral"), "neutral", 0, True).p > 0.5


def test_doubt_about_the_person_caps_the_probability():
    assert find_expression(showing("happy", confidence=0.6), "happy", 0, True).p == 0.6
