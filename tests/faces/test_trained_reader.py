"""The shipped weights, with the real detector."""

import importlib.util
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

import t2v_eval
from scripts.ferplus import COLUMNS, as_detection, read_ferplus
from scripts.measure_faces import SECONDS_A_POSE, asking_for, write_scene
from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.faces.trained import read_track
from t2v_eval.core import EMOTIONS
from t2v_eval.errors import Unavailable
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.face_reader import encoder
from t2v_eval.judges.face_reader.network import WEIGHTS
from t2v_eval.judges.face_reader.reader import TrainedReader
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.video.faces.detection import Detection, FaceBox
from t2v_eval.video.faces.detectors import YuFace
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
        ("000111000", "000000000"),
        ("000000111", "000000011"),
        ("0000101101100000", "0000001111000000"),
        ("000001111", "000001111"),
        ("111101111", "111111111"),
        ("01", "01"),
    ],
)
def test_an_expression_fills_a_second_with_breaks_unless_the_shot_ends_first(raw, expected):
    answers = np.eye(7)[[1 if one == "1" else 6 for one in raw]]
    track = Track([Detection(Frame(portrait(), at / 3, at), FaceBox(125, 120, 95)) for at in range(len(raw))])
    readings = read_track(SimpleNamespace(read=lambda faces: answers), track)
    assert "".join(str(int(shares["sad"] > 0.5)) for _, shares in readings) == expected


def test_a_face_that_shows_another_emotion_in_every_frame_keeps_them_all():
    answers = np.eye(7)[np.arange(14) % 7]
    track = Track([Detection(Frame(portrait(), at / 3, at), FaceBox(125, 120, 95)) for at in range(14)])
    for _, shares in read_track(SimpleNamespace(read=lambda faces: answers + 1e-6), track):
        assert list(shares.values()) == pytest.approx([1 / 7] * 7)


@pytest.mark.parametrize(("is_face", "times"), [("1", [0]), ("0", []), ("0100", []), ("0110", [1, 2])])
def test_only_faces_are_read_and_a_thing_that_passes_for_one_once_is_none(is_face, times):
    answers = [np.eye(7)[0] if one == "1" else None for one in is_face]
    track = Track([Detection(Frame(portrait(), at, at), FaceBox(125, 120, 95)) for at in range(len(is_face))])
    assert [segment.start for segment, _ in read_track(SimpleNamespace(read=lambda faces: answers), track)] == times


@pytest.mark.parametrize("emotion", ["happy", "neutral"])
def test_a_cup_that_the_detector_takes_for_a_face_shows_no_emotion(find, tmp_path, monkeypatch, emotion):
    monkeypatch.setattr(YuFace, "find", lambda self, image: [FaceBox(300, 150, 200)])
    write_video(clip := tmp_path / "cup.mp4", [coffee()] * 8, 4)
    found = find(clip, asking_for(emotion))
    assert (found.p, found.face.observed, found.reason) == (0, None, "No face is visible.")


def test_without_torch_it_is_refused_before_any_request(hosted, server, monkeypatch):
    judge, find_spec = hosted(server), importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "torch" else find_spec(name))
    with pytest.raises(Unavailable, match=r"face reader needs torch.*t2v-eval\[local\]"):
        ExpressionCheck(judge, TRAINED)
    assert "reader" not in ExpressionCheck(judge, {}).settings
    assert not server.requests


def test_offline_without_the_encoder_it_says_what_to_download(tmp_path):
    code = (
        "from PIL import Image\n"
        "from t2v_eval.judges.face_reader.encoder import ImageEncoder\n"
        "ImageEncoder().embed([Image.new('RGB', (8, 8))])"
    )
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    error = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True).stderr
    assert f"hf download {encoder.REPOSITORY}" in error.splitlines()[-1]


def test_closing_a_scorer_frees_the_encoder_and_it_loads_again(server, tmp_path):
    portrait().save(picture := tmp_path / "smile.png")
    options = {"base_url": server.url, "protocol": "choices", "judge_settings": TRAINED}
    with t2v_eval.Scorer("openai:viewer", **options) as scorer:
        assert scorer(picture, ["Someone smiles"]).events[0].observed == "happy"
        reader = scorer._scorer.checks["expressions"]._network
        assert reader._encoder._model is not None
    assert reader._encoder._model is None
    assert reader.read([Detection(Frame(portrait()), FaceBox(125, 120, 95))])[0].argmax() == list(EMOTIONS).index(
        "happy"
    )


def test_the_readers_of_several_runs_load_one_encoder(monkeypatch):
    loads, load = [], encoder._load
    monkeypatch.setattr(encoder, "_load", lambda device: loads.append(device) or load(device))
    TrainedReader().close()
    for _ in range(2):
        TrainedReader().read([Detection(Frame(portrait()), FaceBox(125, 120, 95))])
    assert loads == ["cpu"]


def test_held_out_faces_are_read_as_the_crowd_reads_them(shared_data):
    faces = read_ferplus(shared_data / "ferplus", "held-out").clear()
    shares = TrainedReader().read([as_detection(Image.fromarray(image)) for image in faces.images[:60]])
    assert np.mean(np.argmax(shares, axis=1) == faces.votes[:60].argmax(axis=1)) > 0.75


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
    methods = t2v_eval.report(tmp_path / "run").render("methods")
    assert "over features of SigLIP 2" in methods and "Tschannen" in methods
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


@pytest.mark.parametrize(("neutral", "observed"), [(0.4, "neutral"), (0.1, "sad")])
def test_a_held_emotion_under_a_half_counts_only_if_neutral_is_unlikely(find, monkeypatch, tmp_path, neutral, observed):
    others = (0.55 - neutral) / 5
    shares = [others, 0.45, others, others, others, others, neutral]
    monkeypatch.setattr(TrainedReader, "read", lambda self, faces: np.array([shares] * len(faces)))
    square = portrait().crop((0, 0, 250, 250))
    found = find(write_scene(tmp_path / "held.mp4", [square, square]), asking_for("sad"))
    assert (found.face.observed, found.face.unsure) == (observed, True)


def test_a_new_version_of_the_check_pays_for_no_reply_again(server, enters_smiling, tmp_path, monkeypatch):
    event = {"text": "The woman looks sad", "kind": "expression", "emotion": "sad", "actor": "the woman"}
    (suite := tmp_path / "suite.jsonl").write_text(json.dumps({"id": "s", "prompt": "She is sad.", "events": [event]}))
    options = {"suite": suite, "judge": "openai:viewer", "base_url": server.url, "protocol": "choices", "yes": True}
    options |= {"out": tmp_path / "run", "judge_settings": {"face_blur_test": False}}
    t2v_eval.score(enters_smiling.parent, **options)
    paid = len(server.requests)
    monkeypatch.setattr(ExpressionCheck, "version", ExpressionCheck.version + 1)
    rows = t2v_eval.score(enters_smiling.parent, **options).report.runs
    assert paid and len(server.requests) == paid
    assert rows[-1].instrument.settings["expressions"]["version"] == ExpressionCheck.version
