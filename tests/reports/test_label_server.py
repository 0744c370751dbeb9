import httpx2
import pytest

import t2v_eval
from scripts.synthetic_runs import twin_stories, write_run
from t2v_eval.core import Event
from t2v_eval.reporting.labelling.questions import questions_on
from t2v_eval.runs.labels import page_labels
from t2v_eval.utils.cache import cache_folder
from tests.reports.labelling import serving, three_stories


@pytest.fixture
def run(tmp_path, clips):
    return three_stories(tmp_path, clips)


@pytest.fixture
def client(run):
    with (
        serving(run) as server,
        httpx2.Client(base_url=server.url, params={"labeller": "Ana"}, trust_env=False) as client,
    ):
        client.key = client.get("/tasks").json()[0]["key"]
        client.origin = {"Origin": f"http://127.0.0.1:{server.server_port}"}
        client.answer = {"labeller": "Ana", "task": client.key, "ask": 0, "answer": "yes"}
        assert server.server_address[0] == "127.0.0.1"
        yield client


def test_nothing_sent_names_the_model_the_verdict_or_the_wanted_face(client):
    sent = "".join(client.get(path).text for path in ("/", "/tasks", f"/tasks/{client.key}"))
    assert "what does the face of the woman show?" in sent
    assert not [word for word in ("secret", "invented", "Vote", "looks happy") if word in sent]


def test_a_label_belongs_to_one_person_and_the_bytes_that_they_saw(client, run):
    assert client.post("/answers", json=client.answer, headers=client.origin).status_code == 200
    for name, answer in (("Ana", "yes"), ("Bo", None)):
        assert client.get(f"/tasks/{client.key}", params={"labeller": name}).json()["asks"][0]["answer"] == answer
    (label,) = page_labels(run)
    assert label.sha256 in {video.sha256 for video in t2v_eval.report(run).runs[0].videos}


def test_nothing_is_served_or_saved_without_the_token(client, run):
    root = client.origin["Origin"]
    for start in (root, f"{root}/{'0' * 32}"):
        for path in ("/", "/tasks", f"/media/{client.key}/0"):
            assert client.get(start + path).status_code == 403
        assert client.post(f"{start}/answers", json=client.answer, headers=client.origin).status_code == 403
    (kept,) = cache_folder().glob("label-token-*")
    assert kept.stat().st_mode & 0o077 == 0 and page_labels(run) == []


def test_only_the_runs_media_is_served_and_in_ranges(client, clips):
    whole = client.get(f"/media/{client.key}/0").content
    assert whole in [clip.read_bytes() for clip in clips]
    part = client.get(f"/media/{client.key}/0", headers={"Range": "bytes=10-19"})
    assert (part.status_code, part.content) == (206, whole[10:20])
    assert client.get(f"/media/{client.key}/0", headers={"Range": "bytes=999999-"}).status_code == 416
    for path in ("/manifest.json", "/media/..%2Fmanifest.json/0", f"/media/{client.key}/1", "/tasks/other"):
        assert client.get(path).status_code == 404


def test_other_origins_and_bad_answers_write_nothing(client, run):
    for headers in ({}, {"Origin": "null"}, {"Origin": "http://other.test"}, {"Origin": "http://127.0.0.1:1"}):
        assert client.post("/answers", json=client.answer, headers=headers).status_code == 403
    renamed = {"Host": "other.test", "Origin": "http://other.test"}
    assert client.post("/answers", json=client.answer, headers=renamed).status_code == 403
    assert client.get("/tasks", headers=renamed).status_code == 403
    assert client.get(f"/media/{client.key}/0", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    for wrong in ({"answer": "happy"}, {"ask": -1}, {"ask": 3}, {"task": "other"}, {"labeller": " "}):
        assert client.post("/answers", json=client.answer | wrong, headers=client.origin).status_code == 400
    assert page_labels(run) == []


def test_bad_usage_says_the_mend(cli, client, run):
    assert "Choose another with --port" in cli("label", run, "--port", client.base_url.port, status=2).stderr
    assert "Give two runs" in cli("label", run, "--pairwise", status=2).stderr


def answer_all(runs, name, answer, pairwise=False):
    """Give every question the answer that `answer(task, question)` picks."""
    with t2v_eval.label(*runs, port=0, pairwise=pairwise) as server:
        for task in (task for same in server.tasks.values() for task in same):
            for number, ask in enumerate(task.asks):
                task.save(name, number, answer(task, ask))


def test_each_face_question_names_its_moment_and_person():
    def face(text, emotion, **more):
        return Event(text=text, kind="expression", emotion=emotion, **more)

    events = [
        face("The boy frowns", "angry"),
        Event(text="A girl hands him a kite."),
        face("The boy gasps", "surprise"),
        face("The boy beams", "happy"),
        face("The girl cries", "sad", actor="the girl", absent=True),
        Event(text="He drops the kite", absent=True),
    ]
    after = "After \u201cA girl hands him a kite\u201d, what does the face of the boy show?"
    assert [question.text for question in questions_on(events)] == [
        "Before \u201cA girl hands him a kite\u201d, what does the face of the boy show?",
        "A girl hands him a kite.",
        f"{after} (Expression 1 of 2, in the order shown.)",
        f"{after} (Expression 2 of 2, in the order shown.)",
        "In the whole video, what does the face of the girl show most strongly?",
        "He drops the kite",
    ]


def test_labellers_who_see_different_wrong_emotions_disagree(run):
    for name, emotion in (("Ana", "fear"), ("Bo", "disgust")):
        answer_all([run], name, lambda task, ask, seen=emotion: seen if seen in ask.keys.values() else "yes")
    (figures,) = (one.figures for one in t2v_eval.audit(run).measurements if one.subject == "Ana")
    assert (figures["same_emotion"].value, figures["agreement"].value) == (0, pytest.approx(2 / 3))
    assert figures["kappa"].value < 0.6


def test_unsure_labels_start_no_probes(run):
    answer_all([run], "Ana", lambda task, ask: "unsure")
    with pytest.raises(t2v_eval.InputError, match="Every label is unsure"):
        t2v_eval.audit(run)


def test_an_audit_of_one_run_uses_all_its_picks(tmp_path, clips):
    runs = [
        write_run(tmp_path / f"m{n}", twin_stories(20)[::2], lambda item, n=n: clips[n], lambda item: []).path
        for n in (0, 1)
    ]
    for name in ("Ana", "Bo"):
        answer_all(runs, name, lambda task, ask: "A", pairwise=True)
    for run in runs:
        (measured,) = t2v_eval.audit(run).measurements
        assert [figure.n for figure in measured.figures.values()] == [10]


def test_picks_between_seeds_give_a_result(tmp_path, clips):
    run = write_run(tmp_path / "m", twin_stories(16)[::2], lambda item: clips[item.seed], lambda item: [], seeds=(0, 1))
    answer_all([run.path], "Ana", lambda task, ask: "A" if task.takes[0].seed == 1 else "B", pairwise=True)
    (pair,) = t2v_eval.compare(run.path, pairwise=True, judge="people").to_dict()["pairs"]
    assert pair["winner"] == "seed 1"


def test_one_answer_labels_the_same_clip_in_two_runs(tmp_path, clips):
    runs = [write_run(tmp_path / f"m{n}", twin_stories(1), lambda item: clips[0], lambda item: []).path for n in (0, 1)]
    with serving(*runs) as server, httpx2.Client(base_url=server.url, trust_env=False) as client:
        (task,) = client.get("/tasks", params={"labeller": "Ana"}).json()
        answer = {"labeller": "Ana", "task": task["key"], "ask": 0, "answer": "no"}
        client.post(
            "/answers", json=answer, headers={"Origin": f"http://127.0.0.1:{server.server_port}"}
        ).raise_for_status()
    assert [label.shown[0] for run in runs for label in page_labels(run)] == [False, False]


def test_unsure_and_identical_pairs_are_counted_apart_from_the_win_rate(tmp_path, clips):
    stories = twin_stories(32)[::2]
    same = {story.id for story in stories[:2]}
    runs = [
        write_run(
            tmp_path / f"m{n}", stories, lambda item, n=n: clips[0 if item.prompt.id in same else n], lambda item: []
        )
        for n in (0, 1)
    ]
    winners = iter(["m0"] * 7 + ["m1"] * 3 + [None] * 4)

    def pick(task, ask):
        sides = {take.run.manifest.model: side for take, side in zip(task.takes, "AB", strict=True)}
        return sides.get(next(winners), "unsure")

    answer_all([run.path for run in runs], "Ana", pick, pairwise=True)
    compared = t2v_eval.compare(tmp_path, pairwise=True, judge="people")
    assert [(pair["win_rate"], pair["n"]) for pair in compared.to_dict()["pairs"]] == [(0.7, 10)]
    assert "10 judged, 4 unsure, 2 identical" in compared.render()
    with pytest.raises(t2v_eval.InputError, match="one person's picks"):
        t2v_eval.audit(tmp_path)
