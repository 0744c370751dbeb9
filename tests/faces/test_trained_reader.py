"""The shipped weights, with the real detector."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

import t2v_eval
from scripts.ferplus import COLUMNS, read_ferplus
from scripts.measure_faces import SECONDS_A_POSE, asking_for, write_scene
from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.faces.trained import read_track
from t2v_eval.core import EMOTIONS
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.face_reader.network import WEIGHTS, FaceNetwork
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.video.faces.detection import Detection, FaceBox
from t2v_eval.video.faces.tracking import Track
from t2v_eval.video.frame import Frame
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video
from tests.faces.fake_viewer import Viewer, asked, is_about_a_face
from tests.faces.footage import WOMAN, coffee, needs_yuface, portrait, wanting, wide_shot

pytestmark = needs_yuface
TRAINED = {"face_reader": "trained"}


@pytest.fixture
def server():
    """A judge that takes everyone for a sad woman."""
    with Viewer(lambda text, *_: "sad" if is_about_a_face(text) else "the woman") as server:
        yield server


@pytest.fixture(scope="module")
def enters_smiling(tmp_path_factory):
    square = portrait().crop((0, 0, 250, 250))
    return write_scene(tmp_path_factory.mktemp("videos") / "s.mp4", [coffee(), square])


@pytest.fixture
def find(hosted, server):
    check = ExpressionCheck(hosted(server), TRAINED)

    def run(clip, prompt=None):
        (found,) = check.run(Video(clip), prompt or asking_for("happy"), Transcript()).findings.values()
        return found

    return run


def test_the_weights_are_small_and_their_classes_are_in_the_order_of_the_emotions():
    assert WEIGHTS.stat().st_size < 10_000_000
    assert list(COLUMNS) == list(EMOTIONS)


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("100000001", "000000000"),
        ("001110000", "000000000"),
        ("000001111", "000001111"),
        ("111101111", "111111111"),
        ("01", "01"),
    ],
)
def test_what_lasts_under_a_second_is_no_expression_even_at_either_end(raw, expected):
    answers = iter(np.eye(7)[[1 if one == "1" else 6 for one in raw]])
    track = Track([Detection(Frame(portrait(), at / 3, at), FaceBox(125, 120, 95)) for at in range(len(raw))])
    readings = read_track(SimpleNamespace(read=lambda face: next(answers)), track)
    assert "".join(str(round(shares["sad"])) for _, shares in readings) == expected


def test_it_reads_without_torch():
    code = (
        "import sys; sys.modules['torch'] = None\n"
        "from t2v_eval.judges.face_reader.network import FaceNetwork\n"
        "from PIL import Image; from skimage import data\n"
        "print(FaceNetwork().read(Image.fromarray(data.astronaut()).crop((170, 65, 276, 171))).argmax())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(
        list(EMOTIONS).index("happy")
    )


def test_held_out_faces_are_read_as_the_crowd_reads_them(shared_data):
    faces, network = read_ferplus(shared_data / "ferplus", "held-out").clear(), FaceNetwork()
    seen = [network.read(Image.fromarray(image)).argmax() for image in faces.images[:150]]
    assert np.mean(seen == faces.votes[:150].argmax(axis=1)) > 0.8


def test_a_photographed_smile_has_an_onset_a_peak_and_a_strength(shared_data, find, server, tmp_path):
    folder = shared_data / "clips/faces"
    rows = [row for row in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()) if "actor" in row]
    poses = {row["emotion"]: Image.open(folder / row["file"]) for row in rows if row["actor"] == "london-001"}
    found = find(write_scene(tmp_path / "smile.mp4", [poses["neutral"], poses["happy"]]))
    face = found.face
    assert (found.p > 0.5, face.observed, face.before, face.held) == (True, "happy", "neutral", False)
    assert face.baseline.time < SECONDS_A_POSE <= face.onset <= min(face.time, SECONDS_A_POSE + 0.4)
    assert face.strength > 0.3
    assert face.timeline[0].probabilities["neutral"] > 0.5 > face.timeline[-1].probabilities.get("neutral", 0)
    assert find(write_scene(tmp_path / "fade.mp4", [poses["happy"], poses["neutral"]]), wanting("the person")).p < 0.5
    assert not server.requests


def test_a_smile_held_from_the_first_frame_is_a_state_and_no_reaction(find, tmp_path):
    square = portrait().crop((0, 0, 250, 250))
    held = find(write_scene(tmp_path / "held.mp4", [square, square], sways=True), wanting("the person"))
    assert (held.p < 0.5, held.face.observed, held.face.held, held.face.onset) == (True, "happy", True, None)
    assert find(tmp_path / "held.mp4").p > 0.5  # it follows no event, so it is a state
    square.save(tmp_path / "still.png")
    assert find(tmp_path / "still.png").p > 0.5


def test_a_hosted_judge_is_asked_only_whose_face_it_is(find, server, enters_smiling):
    hers, his = (find(enters_smiling, asking_for("happy", actor)) for actor in ("the woman", "the man"))
    assert his.p < 0.5 < hers.p
    assert (hers.face.right_person, his.face.right_person) == (True, False)
    assert {text.split(". ")[-1] for request in server.requests for text, _ in asked(request)} == {"Who is this?"}


@pytest.mark.parametrize("may_blur", [False, True])
def test_a_drawing_is_left_to_a_judge_that_sees_faces(hosted, woman_smiles, may_blur):
    told, video, _ = woman_smiles
    with Viewer() as server:
        judge = hosted(server)
        judge.profile = judge.profile.model_copy(update={"may_blur_faces": may_blur})
        found = ExpressionCheck(judge, TRAINED).run(video, wanting(WOMAN, told=told), Transcript()).findings[1]
    assert any(is_about_a_face(asked(request)[0][0]) for request in server.requests) != may_blur
    assert "often misreads" in found.reason if may_blur else found.p > 0.5


def test_without_a_face_a_hosted_judge_costs_nothing(hosted, server, find, tmp_path):
    clip = write_scene(tmp_path / "cup.mp4", [coffee()])
    assert find(clip).face.observed is None
    assert not server.requests
    assert ExpressionCheck(hosted(server), TRAINED).estimate(Video(clip), asking_for("happy")).requests == 0


def test_it_is_the_small_judge_s_default(hosted, server):
    judge = hosted(server)
    assert "reader" not in ExpressionCheck(judge, {}).settings
    judge.profile = PROFILES["smolvlm:507482304"]
    assert ExpressionCheck(judge, {}).settings["reader"].startswith("trained@")


def test_audit_compares_the_two_readers(server, enters_smiling, tmp_path):
    event = {"text": "She smiles", "kind": "expression", "emotion": "happy"}
    (suite := tmp_path / "suite.jsonl").write_text(json.dumps({"id": "s", "prompt": "She smiles.", "events": [event]}))
    (labels := tmp_path / "labels.csv").write_text("id,event,emotion\ns,1,happy\n")
    options = {"suite": suite, "judge": "openai:viewer", "base_url": server.url, "protocol": "choices"}
    for settings in ({"face_blur_test": False}, TRAINED):
        t2v_eval.score(enters_smiling.parent, out=tmp_path / "run", judge_settings=settings, **options)
    found = t2v_eval.audit(tmp_path / "run", labels=labels).measurements
    assert {one.subject: one.figures["same_emotion"].value for one in found if "same_emotion" in one.figures} == {
        "openai:viewer (faces read by the trained reader)": 1,
        "openai:viewer (faces read by the judge)": 0,
        "The trained face reader against openai:viewer": 0,
    }


FLAWS = {
    "blurred": lambda image: image.filter(ImageFilter.GaussianBlur(5)),
    "bright": lambda image: ImageEnhance.Brightness(image).enhance(2.5),
    "dark": lambda image: ImageEnhance.Brightness(image).enhance(0.05),
    "black": lambda image: Image.new("RGB", image.size),
}


@pytest.mark.parametrize("gradual", [False, True])
@pytest.mark.parametrize("flaw", FLAWS)
def test_a_smile_after_a_flawed_opening_is_a_state_and_no_reaction(find, tmp_path, flaw, gradual):
    sound = wide_shot(500).crop((320, 360, 960, 720))
    opening = [Image.blend(FLAWS[flaw](sound), sound, step / 16 if gradual else 0) for step in range(16)]
    write_video(clip := tmp_path / "clip.mp4", opening + [sound] * 16, 8)
    reaction = find(clip, wanting("the person"))
    assert (reaction.p < 0.5, reaction.face.observed, reaction.face.held) == (True, "happy", True)
    assert find(clip).p > 0.5


def test_after_a_cut_a_face_in_the_same_place_is_another_person(shared_data, hosted, tmp_path):
    folder = shared_data / "clips/faces"
    rows = [row for row in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()) if "actor" in row]
    files = {(row["actor"], row.get("emotion")): folder / row["file"] for row in rows}
    her, him = Image.open(files["london-001", "neutral"]), Image.open(files["london-130", "happy"])
    clip, figures = write_scene(tmp_path / "cut.mp4", [her, him]), []

    def first_is_the_woman(text, options, images):
        figures.append(len(images))
        return "the woman" if "Picture 1 " in text else "the man"

    with Viewer(first_is_the_woman) as server:
        check = ExpressionCheck(hosted(server), TRAINED)
        tracks = check._tracker.tracks(video := Video(clip))
        tracks.sort(key=lambda track: track.detections[0].frame.time)
        found = check.run(video, asking_for("happy", "the woman"), Transcript()).findings[0]
    assert set(figures) == {2}
    assert (found.p < 0.5, found.face.observed, found.face.right_person) == (True, "neutral", False)
