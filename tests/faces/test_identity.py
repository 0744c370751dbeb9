import numpy as np
import pytest

from t2v_eval.checks.identity import IdentityCheck, consistency
from t2v_eval.judges.base import Transcript
from tests.faces.fake_viewer import Viewer
from tests.faces.footage import CASCADE, WOMAN, wanting


def score(frames, cast):
    """Each word is a frame, and each letter a person's look."""
    looks, times = zip(*((look, time) for time, frame in enumerate(frames.split()) for look in frame), strict=True)
    return consistency(np.equal.outer(looks, looks).astype(float), list(times), cast)


@pytest.mark.parametrize(
    ("frames", "cast", "expected"),
    [
        ("ab ab a b", 2, 1),
        ("a a b b", 2, 1),  # the two never share a frame
        ("a a b b", 1, 1 / 3),  # the only character turns into someone else
        ("ab ab ac ac", 2, 2 / 3),
        ("ab aa aa", 2, 1 / 2),  # one character turns into the other
        ("a abc abc", 1, 1),  # passers-by
        ("a b", 2, None),
    ],
)
def test_consistency(frames, cast, expected):
    assert score(frames, cast) == pytest.approx(expected)


def test_a_hosted_judge_compares_the_figures_in_one_request(hosted, woman_smiles, recast):
    told, video, _ = woman_smiles
    with Viewer() as server:
        check = IdentityCheck(hosted(server), CASCADE | {"face_blur_test": False})
        kept, lost = (check.run(one, wanting(WOMAN, told=told), Transcript()) for one in (video, recast))
    assert len(server.requests) == 2
    assert kept.score == 1
    assert lost.score < 0.9
    assert check.settings["by"] == "judge"
