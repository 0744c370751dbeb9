"""Each check is its own unit of work, storage and failure. These use the public interface alone."""

import csv
import io
import json
import random
import re
import shutil

import numpy as np
import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import FakeJudge, completion, error, make_videos, question, verdicts

FACES = {"face_detector": "cascade", "face_blur_test": False}
EMOTIONS = ("happy", "sad", "angry", "fear", "disgust", "surprise", "neutral")
WHERE = {"text": "Where is it?", "answer": "here", "options": ["here", "there"]}


def write_suite(path, count, *more_events, name="Story", **fields):
    path.parent.mkdir(exist_ok=True)
    rows = (
        {"id": f"s{n}", "prompt": f"{name} {n}.", "events": [f"{name} {n}: a ball rolls", *more_events], **fields}
        for n in range(count)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def feeling(emotion):
    return {"text": f"She looks {emotion}", "kind": "expression", "emotion": emotion}


def all_shown(request):
    if count := len(re.findall(r"^\d+\. ", question(request), re.MULTILINE)):
        return completion(json.dumps({f"event_{n + 1}": {"shown": True} for n in range(count)}))
    return verdicts(request)


@pytest.fixture
def study(tmp_path):
    class Study:
        videos, suite, out = tmp_path / "model", make_videos(tmp_path / "model", 4), tmp_path / "run"

        def score(self, server=None, settings=None, **options):
            options = {"suite": self.suite, "out": self.out, "judge": "openai:m"} | options
            url = (server or self.server).url
            return t2v_eval.score(self.videos, base_url=url, judge_settings=FACES | (settings or {}), **options)

        def rows(self, **options):
            return t2v_eval.report(self.out, **options).to_dict()["runs"]

    with FakeJudge(answer=all_shown) as Study.server:
        yield Study()


def test_more_votes_on_a_few_videos_leave_the_others_as_they_were(study):
    study.score()
    (before,) = study.rows()
    study.score(votes=3, limit=1)
    for rule in ("unanimous", "majority"):
        (after,) = study.rows(vote=rule)
        assert (after["counts"], after["metrics"]) == (before["counts"], before["metrics"])
    assert "different numbers of votes (3 with 1, 1 with 3)" in after["notes"][-1]
    assert [(row.done, row.left) for row in t2v_eval.status(study.out)] == [(4, 0)]


def test_asking_for_fewer_votes_throws_none_away(study):
    study.score(votes=3)
    study.score(limit=1)
    assert {event["votes"] for video in study.rows()[0]["videos"] for event in video["events"]} == {3}


def test_a_panel_counts_only_videos_that_each_judge_has_seen(study):
    study.server.answer = verdicts
    study.score()
    study.score(judge="openai:second", limit=1)
    (panel,) = study.rows(panel=True)
    assert [video["status"] for video in panel["videos"]] == ["scored", "missing", "missing", "missing"]


@pytest.mark.parametrize("fps", [1, 3])
def test_a_reader_that_guesses_is_right_one_time_in_seven(tmp_path, monkeypatch, fps):
    """Every video is asked for each of the seven emotions, and the reader's guesses do not depend on which."""

    def guess(request):
        if not (blocks := question(request).split("Question ")[1:]):
            return all_shown(request)
        rng = random.Random(request.body)
        letters = [rng.choice("ABCDEFGHIJ") for _ in blocks]
        return completion(json.dumps({f"q{n}": letter for n, letter in enumerate(letters, 1)}), usage=(20_000, 100))

    monkeypatch.setattr("t2v_eval.checks.faces.tracker._FRAMES_PER_SECOND", fps)
    rng, rows = np.random.default_rng(0), []
    for clip in range(2):
        frames = rng.integers(0, 255, (48, 4, 4, 1), dtype=np.uint8).repeat(6, 1).repeat(6, 2).repeat(3, 3)
        write_video(tmp_path / "clip.mp4", frames, 3)
        (tmp_path / "videos").mkdir(exist_ok=True)
        for emotion in EMOTIONS:
            shutil.copy(tmp_path / "clip.mp4", tmp_path / f"videos/{emotion}{clip}.mp4")
            rows.append({"id": f"{emotion}{clip}", "prompt": f"{emotion} {clip}", "events": [feeling(emotion)]})
    (tmp_path / "suite.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with FakeJudge(answer=guess) as server:
        options = {"judge": "openai:m", "base_url": server.url, "judge_settings": FACES}
        outcome = t2v_eval.score(tmp_path / "videos", suite=tmp_path / "suite.jsonl", out=tmp_path / "run", **options)
    assert max(question(request).count("what does it do") for request in server.requests) > 4
    metrics = outcome.report.runs[0].metrics
    assert [metrics[name].value for name in ("right_emotion", "expression", "completion")] == pytest.approx([1 / 7] * 3)


def refuses(words):
    return lambda request: completion(None, refusal="No.") if words in question(request) else all_shown(request)


def test_a_refused_face_question_keeps_the_findings_on_actions(study, tmp_path):
    write_suite(study.suite, 4, feeling("happy"), "It stops")
    study.server.answer = refuses("what does it do")
    assert study.score().failed == 0
    (row,) = study.rows()
    assert [[(event["position"], event["done"]) for event in video["events"]] for video in row["videos"]] == [
        [(1, True), (3, True)]
    ] * 4
    assert row["videos"][0]["checks"] == {"events": "scored", "expressions": "judge_refused"}
    assert (row["counts"]["judge_refused"], row["metrics"]["completion"]["n"]) == (4, 0)
    assert (row["metrics"]["action"]["value"], row["metrics"]["action"]["n"]) == (1, 8)
    assert "expression" not in row["metrics"]
    report, asked = t2v_eval.report(study.out), len(study.server.requests)
    assert [line["done"] for line in csv.DictReader(io.StringIO(report.render("csv")))][:3] == ["True", "", "True"]
    assert "Actions shown" in report.render()
    assert all(report.render(format) for format in ("html", "latex", "storyeval"))
    assert study.rows(unscored="zero")[0]["metrics"]["completion"]["value"] == 0
    study.score()
    assert len(study.server.requests) == asked


def test_an_optional_check_fails_alone_and_is_all_that_is_tried_again(study):
    write_suite(study.suite, 4, questions=[WHERE])
    study.server.answer = lambda request: error(400) if "Where is" in question(request) else all_shown(request)
    assert study.score(checks=["beliefs"]).failed == 4
    (row,) = study.rows()
    assert (row["counts"]["scored"], row["metrics"]["completion"]["value"]) == (4, 1)
    assert "The beliefs check has no result for 4 of the scored videos (failed)." in row["notes"]
    assert [(stage.done, stage.failed) for stage in t2v_eval.status(study.out)] == [(4, 0), (0, 4)]
    study.server.answer, study.server.requests[:] = all_shown, []
    assert study.score(checks=["beliefs"]).failed == 0
    assert not any("event_1" in question(request) for request in study.server.requests)


def test_adding_a_check_sends_only_its_requests_and_keeps_one_row(study):
    write_suite(study.suite, 4, feeling("happy"), questions=[WHERE])
    study.score()
    (before,) = study.rows()
    shutil.rmtree(study.out / "replies")  # so that kept replies cannot hide a check that is run again
    study.server.requests.clear()
    (plan,) = study.score(checks=["beliefs"], dry_run=True).plans
    assert plan.usage.requests == 4 * 4
    study.score(checks=["beliefs"])
    assert all(re.search("Where is it|Describe what", question(request)) for request in study.server.requests)
    for options in ({}, {"panel": True}):
        (after,) = study.rows(**options)
        assert after["metrics"].items() > before["metrics"].items()
        assert {event["votes"] for video in after["videos"] for event in video["events"]} == {1}
    assert "belief_direct" in study.score().report.runs[0].metrics


def test_a_changed_setting_runs_only_its_check_again_and_gives_no_second_vote(study):
    write_suite(study.suite, 4, feeling("happy"))
    study.score()
    (before,) = study.rows()
    shutil.rmtree(study.out / "replies")
    study.server.requests.clear()
    study.score(settings={"face_blur_test": True}, limit=1)
    assert ["event_1" in question(request) for request in study.server.requests] == [False, False]  # blur, then face
    assert sorted(row["counts"]["scored"] for row in study.rows()) == [1, 4]
    assert study.rows(panel=True)[0]["videos"] == before["videos"]


def test_runs_with_and_without_a_check_share_a_leaderboard(study, tmp_path):
    write_suite(study.suite, 4, questions=[WHERE])
    study.score()
    study.score(out=tmp_path / "other", model="other", checks=["beliefs"])
    assert len(t2v_eval.report(study.out, tmp_path / "other").to_dict()["leaderboards"]) == 1


def test_the_same_weights_in_another_folder_score_the_same(study, tmp_path):
    from tests.localjudge import tiny

    shutil.copytree(tiny.save("smolvlm", tmp_path / "SmolVLM2-500M-Video-Instruct"), tmp_path / "weights")
    for name in ("SmolVLM2-500M-Video-Instruct", "weights"):
        t2v_eval.score(study.videos, suite=study.suite, out=study.out, judge=f"hf:{tmp_path / name}", limit=1)
    first, second = study.rows()
    assert (first["instrument"]["settings"], first["videos"]) == (second["instrument"]["settings"], second["videos"])


def test_another_suite_of_the_same_name_cannot_replace_a_run_s(study, tmp_path):
    study.score()
    before = study.rows()
    write_suite(other := tmp_path / "elsewhere" / study.suite.name, 4, name="Tale")
    with pytest.raises(InputError, match="another suite called 'model'"):
        study.score(suite=other)
    assert study.rows() == before


def test_another_suite_of_the_same_name_cannot_replace_generated_videos(bench):
    bench.generate()
    write_suite(other := bench.folder / "elsewhere" / bench.suite.name, 3, name="Tale")
    with pytest.raises(InputError, match="lacks or changes 3 of its 3 stories"):
        bench.generate(suite=other, limit=1)
    bench.suite.write_text(bench.suite.read_text().replace('"s', '"other').replace("Story", "Tale"))
    with pytest.raises(InputError, match="another suite"):
        bench.generate()
    assert len(bench.lines()) == 3


def test_a_suite_can_move_and_then_be_edited(study, tmp_path, caplog):
    study.score()
    (tmp_path / "elsewhere").mkdir()
    moved = study.suite.rename(tmp_path / "elsewhere" / study.suite.name)
    study.score(suite=moved)
    moved.write_text(moved.read_text().replace("Story 1: step 0", "Story 1: a start"))
    study.score(suite=moved)
    assert (len(study.server.requests), study.rows()[0]["counts"]["scored"]) == (5, 4)
    assert "1 of the 4 stories" in caplog.text


def test_two_servers_with_one_model_name_are_two_judges(study, caplog):
    study.score()
    with FakeJudge() as other:
        study.score(other)
    assert len(other.requests) == 4
    rows = study.rows()
    assert len({row["metrics"]["completion"]["value"] for row in rows}) == 2
    assert [row["spent"]["judging"]["requests"] for row in rows] == [5, 5]  # with its proof
    assert len(t2v_eval.report(study.out).to_dict()["leaderboards"]) == 2
    advice = re.search(r"--judge-set same_server=(\S+)", caplog.text)[1]
    with FakeJudge() as moved:
        study.score(moved, {"same_server": advice})
    assert (moved.requests, study.rows()) == ([], rows)


def test_a_named_revision_follows_its_server(study):
    study.score(settings={"revision": "a"})
    with FakeJudge() as moved:
        study.score(moved, {"revision": "a"})
    assert (moved.requests, len(study.rows())) == ([], 1)
