"""Going on with a run that format 1 stored."""

import json
import shutil
from pathlib import Path

import pytest

import t2v_eval
from tests.hostedjudge.fake_judge import FakeJudge, question

SETTINGS = {"face_detector": "cascade", "face_blur_test": False}


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1") / "narrow", tmp_path / "run")


def score(run, server, **options):
    return t2v_eval.score(run, judge="openai:imitation", base_url=server.url, judge_settings=SETTINGS, **options)


def stored_files(run):
    return {file: file.read_bytes() for part in ("verdicts", "replies") for file in (run / part).rglob("*.json")}


def edit_votes(run, change):
    for file in run.glob("verdicts/*/??/*.json"):
        file.write_text(json.dumps(change(json.loads(file.read_text()))))


def test_adding_a_check_pays_for_nothing_else_and_keeps_one_row(run):
    before, (old,) = stored_files(run), t2v_eval.report(run).runs
    with FakeJudge() as server:
        score(run, server, checks=["identity"])
    assert server.requests
    assert all("What do pictures" in question(request) for request in server.requests)
    (new,) = t2v_eval.report(run).runs
    assert "identity" in new.metrics
    assert all(new.metrics[name] == old.metrics[name] for name in ("completion", "belief_direct"))
    assert (new.calibration, new.instrument.settings["expressions"]["version"]) == (old.calibration, 3)
    assert stored_files(run).items() > before.items()
    assert json.loads((run / "manifest.json").read_text())["format"] == 2


def test_the_old_expressions_stand_with_a_warning_until_all_are_judged_again(run):
    def credited(vote):
        vote["findings"][1] = {"p": 0.9, "face": {"observed": "sad"}}
        return vote

    edit_votes(run, credited)
    (old,) = t2v_eval.report(run).runs
    assert "too high" in old.notes[-1]
    with FakeJudge() as server:
        score(run, server, limit=1)
        assert old.metrics in [result.metrics for result in t2v_eval.report(run).runs]
        assert t2v_eval.report(run, panel=True).runs[0].metrics == old.metrics
        score(run, server)
    (new,) = t2v_eval.report(run).runs
    assert (server.requests, new.metrics["expression"].value, len(new.notes)) == ([], 0, 1)


def test_only_the_first_server_inherits_the_verdicts(run):
    with FakeJudge() as first, FakeJudge() as second:
        for server in (first, second, first):
            score(run, server)
    assert (len(first.requests), sum("event_1" in question(request) for request in second.requests)) == (0, 2)
    assert [result.counts["scored"] for result in t2v_eval.report(run).runs] == [2, 2]


def test_findings_that_a_refusal_erased_come_back_from_the_kept_replies(run):
    edit_votes(run, lambda vote: {"status": "judge_refused", "reason": "No.", "frames": vote["frames"]})
    assert t2v_eval.report(run).runs[0].counts["judge_refused"] == 2
    with FakeJudge() as server:
        score(run, server)
    assert (server.requests, t2v_eval.report(run).runs[0].counts["scored"]) == ([], 2)


def test_a_judge_that_was_listed_twice_is_one_row(run):
    (folder,) = run.glob("verdicts/*")
    plain = shutil.copytree(folder, folder.with_name("0" * 16))
    instrument = json.loads((plain / "instrument.json").read_text())
    del instrument["settings"]["beliefs"]
    (plain / "instrument.json").write_text(json.dumps(instrument))
    (result,) = t2v_eval.report(run, panel=True).runs
    assert len(t2v_eval.report(run).runs) == 1
    assert [len(video.votes) for video in result.videos] == [1, 1]
    assert result.metrics["belief_direct"].n == 2
