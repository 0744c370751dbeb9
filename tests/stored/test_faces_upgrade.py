"""Going on with runs whose faces were read under earlier defaults."""

import shutil
from pathlib import Path

import pytest

import t2v_eval
from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.faces.settings import face_settings
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.runs.instruments import Instruments
from t2v_eval.utils.budget import Budget
from tests.faces.footage import needs_yuface
from tests.hostedjudge.fake_judge import FakeJudge

pytestmark = needs_yuface


@pytest.fixture(params=["format-1", "format-2"])
def run(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(request.param) / "narrow", tmp_path / "run")


@pytest.mark.parametrize(
    ("judge", "given", "expected"),
    [
        ("imitation", {}, "cascade judge level"),
        ("imitation", {"face_rule": "change"}, "cascade judge change"),
        ("imitation", {"face_reader": "trained"}, "yuface trained change"),
        ("another", {}, "yuface judge change"),
    ],
)
def test_a_judge_goes_on_reading_faces_as_it_began_unless_told_otherwise(run, judge, given, expected):
    with FakeJudge() as server:
        scorer = VideoScorer(JudgeConfig(judge=f"openai:{judge}", base_url=server.url, settings=given), Budget())
        scorer = scorer.continuing([entry.asked for entry in Instruments(run).entries()])
    assert " ".join(face_settings(scorer.instrument).values()) == expected


def test_scoring_again_under_new_defaults_pays_for_nothing_and_keeps_one_row(run):
    with FakeJudge() as server:
        moved = Instruments(run).entries()[0].asked.server
        options = {"face_blur_test": False} | ({"same_server": moved} if moved else {})
        t2v_eval.score(run, judge="openai:imitation", base_url=server.url, judge_settings=options)
    assert server.requests == []
    (result,) = t2v_eval.report(run).runs
    assert " ".join(face_settings(result.instrument).values()) == "cascade judge level"
