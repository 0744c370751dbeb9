import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from t2v_eval.checks.expressions import ExpressionCheck
from t2v_eval.checks.faces.matching import characters
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.errors import InputError, Stopped
from t2v_eval.judges.base import JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video
from tests.faces.fake_viewer import Viewer, asked, is_about_a_face, opinion
from tests.faces.footage import CASCADE, MAN, WOMAN, coffee, wanting
from tests.hostedjudge.fake_judge import pictures

UNTESTED = CASCADE | {"face_blur_test": False}


def find(check, video, prompt, vote=0):
    return check.run(video, prompt, Transcript(vote)).findings[1]


def test_the_smile_is_found_on_the_right_person_at_the_right_time(hosted, woman_smiles):
    told, video, (_, (start, end)) = woman_smiles
    with Viewer() as server:
        check = ExpressionCheck(hosted(server), UNTESTED)
        estimate = check.estimate(video, wanting(WOMAN, told=told))
        assert estimate.input_tokens > 0
        assert not server.requests
        found = find(check, video, wanting(WOMAN, told=told))
        assert find(check, video, wanting(WOMAN, told=told), vote=1) == found
    assert len(server.requests) == estimate.requests
    assert found.p > 0.5
    assert (found.face.observed, found.face.before, found.face.right_person) == ("happy", "neutral", True)
    assert start - 0.5 <= found.start <= found.face.time <= end + 0.5


def test_a_smile_on_the_wrong_person_is_not_credited(hosted, woman_smiles):
    told, video, _ = woman_smiles
    with Viewer() as server:
        found = find(ExpressionCheck(hosted(server), UNTESTED), video, wanting(MAN, told=told))
    assert found.p < 0.5
    assert (found.face.observed, found.face.right_person, found.start) == ("neutral", False, None)


def test_the_request_is_the_same_whichever_emotion_is_wanted(hosted, woman_smiles):
    told, video, _ = woman_smiles
    with Viewer() as server:
        check = ExpressionCheck(hosted(server), UNTESTED)
        sad = find(check, video, wanting(WOMAN, "sad", told))
        sent = len(server.requests)
        happy = find(check, video, wanting(WOMAN, "happy", told))
    assert len(server.requests) == sent
    assert sad.p < 0.5 < happy.p
    assert sad.face.observed == "happy"
    questions = [question for request in server.requests for question in asked(request)]
    orders = {tuple(options.values()) for text, options in questions if is_about_a_face(text)}
    assert len(orders) > 1


@pytest.mark.parametrize(
    ("actor", "credited", "right_person"),
    [
        ("the woman on the right", True, True),
        ("the person on the left", False, False),
        ("Maria", True, None),
        (None, True, None),
    ],
)
def test_actors_without_a_look(hosted, woman_smiles, actor, credited, right_person):
    def sees_women(text, options, images):
        words = opinion(text, options, images)
        return {"red": "the woman", "blue": "the man"}.get(words, words)

    with Viewer(sees_women) as server:
        found = find(ExpressionCheck(hosted(server), UNTESTED), woman_smiles[1], wanting(actor))
    assert (found.p > 0.5, found.face.right_person) == (credited, right_person)


def test_a_character_who_is_not_there_has_no_face(hosted, woman_smiles):
    with Viewer(lambda text, *rest: "the man" if "Who is" in text else opinion(text, *rest)) as server:
        found = find(ExpressionCheck(hosted(server), UNTESTED), woman_smiles[1], wanting("the woman"))
    assert (found.p, found.face.observed, found.face.right_person) == (0, None, False)


@pytest.mark.parametrize(
    ("answer", "observed"),
    [
        ("cannot tell", None),
        ("another person", None),
        ("only speaking", "neutral"),
        ("sad", "sad"),
    ],
)
def test_whole_frames_are_read_where_the_detector_finds_nobody(hosted, tmp_path, answer, observed):
    write_video(tmp_path / "dog.mp4", [coffee().resize((96, 64))] * 8, 8)
    with Viewer(lambda *_: answer) as server:
        found = find(ExpressionCheck(hosted(server), UNTESTED), Video(tmp_path / "dog.mp4"), wanting("the dog", "sad"))
    assert (found.face.observed, found.face.held, found.face.box) == (observed, observed == "sad", None)
    assert [len(pictures(request)) for request in server.requests] == [1]


def test_blurring_is_tested_once_in_a_run(hosted, woman_smiles, caplog):
    told, video, _ = woman_smiles
    caplog.set_level("INFO", "t2v_eval")
    with Viewer() as server, ThreadPoolExecutor(3) as pool:
        check = ExpressionCheck(hosted(server), CASCADE)
        check.prefetch(video, wanting(WOMAN))
        list(pool.map(lambda actor: find(check, video, wanting(actor, told=told)), [WOMAN, MAN, WOMAN]))
    assert sum("blurred" in asked(request)[0][0] for request in server.requests) == 1
    assert "sees faces" in caplog.text


def test_an_endpoint_that_blurs_faces_stops_the_run_before_any_is_read(hosted, woman_smiles):
    with Viewer(lambda *_: "blurred") as server, pytest.raises(Stopped, match="face_blur_test=false"):
        find(ExpressionCheck(hosted(server), CASCADE), woman_smiles[1], wanting(WOMAN))
    assert len(server.requests) == 1


def test_a_bad_setting_is_named(hosted):
    with Viewer() as server, pytest.raises(InputError, match="face_blur_test"):
        ExpressionCheck(hosted(server), CASCADE | {"face_blur_test": "maybe"})


def test_two_wordings_of_one_character_are_not_rivals():
    events = tuple(Event(text="x", actor=actor) for actor in ("A woman", "the woman in red", "the man", "The Man"))
    assert characters(Prompt(id="s", text="x", events=events)) == ["the man", "the woman in red"]


@pytest.mark.weights
@pytest.mark.slow
def test_the_small_judge_credits_a_smile_to_its_owner_only(woman_smiles):
    told, video, _ = woman_smiles
    check = ExpressionCheck(create_judge("hf:HuggingFaceTB/SmolVLM2-500M-Video-Instruct", JudgeOptions()), CASCADE)
    hers, his = (find(check, video, wanting(actor, told=told)) for actor in (WOMAN, MAN))
    assert his.p < 0.5 < hers.p
    assert (hers.face.right_person, his.face.right_person) == (True, False)


@pytest.mark.parametrize(
    ("actor", "emotions", "absent", "seen"),
    [
        (WOMAN, ("surprise", "happy"), False, True),
        (WOMAN, ("surprise", "sad"), False, False),
        (WOMAN, ("happy",), True, True),
        (WOMAN, ("neutral",), True, False),  # her face is at rest at first, as most are
        (MAN, ("happy",), True, False),
        (MAN, ("neutral",), True, True),
    ],
)
def test_sets_of_emotions_and_expressions_that_must_not_happen(hosted, woman_smiles, actor, emotions, absent, seen):
    told, video, _ = woman_smiles
    prompt = wanting(actor, emotions[0], told)
    event = prompt.events[1].model_copy(update={"also": emotions[1:], "absent": absent})
    prompt = prompt.model_copy(update={"events": (prompt.events[0], event)})
    with Viewer() as server:
        assert (find(ExpressionCheck(hosted(server), UNTESTED), video, prompt).p > 0.5) == seen


def test_one_request_holds_one_person_s_crops_in_order_with_their_times(hosted, woman_smiles):
    told, video, _ = woman_smiles
    with Viewer() as server:
        find(ExpressionCheck(hosted(server), UNTESTED), video, wanting(WOMAN, told=told))
    about_faces = [request for request in server.requests if is_about_a_face(asked(request)[0][0])]
    assert max(len(pictures(request)) for request in about_faces) > 1
    for request in about_faces:
        times = list(map(float, re.findall(r"at (\d+\.\d+) s", request.body.decode())))
        assert times == sorted(times) and len(times) == len(pictures(request))
