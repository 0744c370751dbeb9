import random
from dataclasses import replace

import pytest
from PIL import Image

from t2v_eval.checks.faces.timeline import SegmentReading, observe, observe_change, with_baselines
from t2v_eval.core.emotions import EMOTIONS
from t2v_eval.video.faces.detection import Detection, FaceBox
from t2v_eval.video.faces.tracking import Segment, Track
from t2v_eval.video.frame import Frame

PICTURE = Image.new("RGB", (100, 100))


def reading(second, shares):
    return SegmentReading(
        Segment(Detection(Frame(PICTURE, second + 0.25, second), FaceBox(50, 50, 20)), second, second + 0.5), shares
    )


def showing(words):
    """One reading a second. A word in capitals is plain, and any other leads with well under a half."""
    return [
        reading(second, {each: top if each == word.lower() else (1 - top) / 6 for each in EMOTIONS})
        for second, word in enumerate(words.split())
        for top in [0.94 if word.isupper() else 0.4]
    ]


def observed(words, *times):
    return " ".join(episode.emotion for episode in observe(showing(words), times))


def test_a_change_is_located_and_says_what_came_before():
    (found,) = observe(showing("neutral happy happy sad"), [3])
    assert (found.emotion, found.span, found.before) == ("happy", (1, 2.5), "neutral")


def test_a_face_that_was_always_so_has_not_changed():
    assert observe(showing("happy happy"), [1])[0].before == "happy"


@pytest.mark.parametrize(
    ("words", "times", "expected"),
    [
        ("neutral neutral angry neutral neutral", [4], "angry"),
        ("neutral neutral", [1], "neutral"),
        ("surprise surprise HAPPY neutral", [0], "happy"),
        ("happy neutral happy sad", [3], "happy"),  # a broken expression counts whole
        ("neutral sad neutral neutral fear neutral", [3], "neutral"),  # stray readings of a face at rest
        ("neutral sad neutral neutral FEAR neutral", [3], "fear"),
        ("neutral sad neutral happy", [1, 3], "sad happy"),
        ("neutral happy sad neutral", [1, 3], "happy sad"),
        ("neutral fear neutral neutral", [1, 3], "fear neutral"),
        ("neutral neutral neutral happy", [1, 3], "neutral happy"),  # a missed expression does not cost the next
        ("neutral angry angry angry", [1, 3], "angry angry"),
    ],
)
def test_what_the_face_did(words, times, expected):
    assert observed(words, *times) == expected


def test_a_faint_showing_does_not_time_a_plain_one():
    (found,) = observe(showing("sad neutral SAD"), [0])
    assert (found.span[0], found.before) == (2, "neutral")


@pytest.mark.parametrize("moments", [4, 12, 48])
@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize(("events", "by_change"), [(1, False), (2, False), (1, True), (2, True)])
def test_a_guess_is_right_one_time_in_seven_whichever_expression_is_wanted(moments, graded, events, by_change):
    rng, seen = random.Random(0), []

    def guess():
        weights = [rng.random() for _ in EMOTIONS]
        weights = weights if graded else [float(weight == max(weights)) for weight in weights]
        return {emotion: weight / sum(weights) for emotion, weight in zip(EMOTIONS, weights, strict=True)}

    for _ in range(800 if by_change else 1500):
        times = [moments * (number + 0.5) / events for number in range(events)]
        readings = [reading(second, guess()) for second in range(moments)]
        seen += [one.emotion for one in observe(with_baselines(readings, times) if by_change else readings, times)]
    rates = {emotion: seen.count(emotion) / len(seen) for emotion in EMOTIONS}
    assert rates.pop("neutral") < 1 / 7 + 0.05
    assert list(rates.values()) == pytest.approx([1 / 7] * 6, abs=0.05)


def face(emotion, *shares, start=0):
    """One reading a second, with so much of the emotion and the rest neutral."""
    blank = dict.fromkeys(EMOTIONS, 0.0)
    return [reading(at, blank | {emotion: share, "neutral": 1 - share}) for at, share in enumerate(shares, start)]


def changed(*faces, time=3):
    tracks = {
        Track([one.segment.detection for one in readings], readings[0].segment.start): readings for readings in faces
    }
    (episode,), _ = observe_change(tracks, [time])
    return episode.emotion, episode.is_expression


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        (face("happy", 0.02, 0.02, 0.6, 0.6), ("happy", True)),
        (face("happy", 0.02, 0.02, 0.4, 0.4), ("neutral", False)),  # speech or a turn of the head does as much
        (face("happy", 0.9, 0.95, 0.95, 0.9), ("happy", False)),  # held from the first frame
        (face("happy", 0.9, 0.9, 0.1, 0.1), ("neutral", False)),  # the same clip backwards
        (face("happy", 0.9, 0.1, 0.1, 0.9), ("happy", True)),  # a second smile
        (face("angry", 0.4, 0.45, 0.5, 0.45), ("neutral", False)),  # a stern face at rest
        (face("angry", 0.55, 0.55, 0.95, 0.95), ("angry", True)),
        (face("sad", 0.9, 0.9, start=2), ("sad", True)),  # first seen in the shot of the reaction
    ],
)
def test_an_expression_is_a_change_from_the_same_face(readings, expected):
    assert changed(readings) == expected


@pytest.mark.parametrize(
    ("emotion", "share", "start", "expected"),
    [
        ("happy", 0.3, 2, "happy"),
        ("happy", 0.1, 2, "neutral"),
        ("sad", 0.3, 2, "neutral"),
        ("happy", 0.3, 0, "neutral"),
    ],
)
def test_a_slight_smile_counts_by_level_only_where_nothing_came_before(emotion, share, start, expected):
    readings = [replace(one, slight_smile=0.25) for one in face(emotion, share, share, start=start)]
    assert changed(readings)[0] == expected


def test_one_person_is_no_baseline_for_another_beside_them():
    blank, smiling = face("happy", 0, 0, 0, 0), face("happy", 1, 1, 1, 1)
    assert not changed(blank, smiling)[1]
    assert changed(smiling, face("sad", 0, 0, 0.6, 0.6)) == ("sad", True)


def test_a_track_that_breaks_keeps_its_baseline():
    assert changed(face("happy", 1, 1), face("happy", 1, 1, start=2)) == ("happy", False)
