"""The cap on a written reply does not part a local judge from its verdicts."""

import pytest

import t2v_eval
from tests.scorer.samples import STORY, TINY, clip, write_lossless


@pytest.mark.parametrize("at_first", [{}, {"max_output_tokens": 50}])
def test_a_changed_cap_judges_no_finished_video_again(tiny_folder, tmp_path, monkeypatch, at_first):
    from t2v_eval.judges.local.judge import LocalJudge

    video, out = write_lossless(tmp_path / "clip.mkv", clip()), tmp_path / "run"
    options = {"events": STORY, "out": out, "judge": f"hf:{tiny_folder('smolvlm')}"}
    t2v_eval.score(video, judge_settings=TINY | at_first, **options)
    monkeypatch.setattr(LocalJudge, "choose", lambda *_: pytest.fail("The judge was asked again."))
    t2v_eval.score(video, judge_settings=TINY | {"max_output_tokens": 120}, **options)
    assert [run.counts["scored"] for run in t2v_eval.report(out).runs] == [1]
