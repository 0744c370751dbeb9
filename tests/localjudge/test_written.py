"""A local model under the written protocol."""

import json

import pytest

from t2v_eval.checks.config import JudgeConfig
from t2v_eval.checks.scorer import VideoScorer
from t2v_eval.checks.written.findings import read_findings
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Transcript
from t2v_eval.judges.local.chat import ChatTurn
from t2v_eval.utils.budget import Budget


def reply(first, second):
    return json.dumps({"event_1": {"reason": "true", "shown": first}, "event_2": {"shown": second}})


def test_p_is_read_from_each_verdict_s_own_token(tiny_judge):
    """The tiny model is taught to say true of the first event 3 times in 4, and of the second 1 time in 4."""
    import torch

    judge = tiny_judge()
    network, chat = judge.model.network, judge.model.chat
    opening = chat.inputs([], ChatTurn("Does"))["input_ids"][0].tolist()
    answers = [reply(first, second) for first in (True, True, True, False) for second in (True, False, False, False)]
    end = [chat.tokenizer.eos_token_id]
    rows = torch.tensor([opening + chat.tokenizer.encode(text, add_special_tokens=False) + end for text in answers])
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(150):
        optimiser.zero_grad()
        network(input_ids=rows, labels=rows).loss.backward()
        optimiser.step()

    first, second = judge.write([], "Does", Transcript(), parse=lambda text: read_findings(text, 2, 1.0))
    assert (first.p, second.p) == pytest.approx((0.75, 0.25), abs=0.08)


def scorer_of(folder, **settings):
    return VideoScorer(JudgeConfig.of(judge=f"hf:{folder}", settings={"face_detector": "cascade"} | settings), Budget())


def test_the_default_protocol_goes_by_the_model_s_size(tiny_folder, monkeypatch):
    small = scorer_of(tiny_folder("smolvlm")).instrument
    assert (small.protocol, small.is_small) == ("choices@3", True)
    with pytest.raises(InputError, match="max_side is for --protocol written"):
        scorer_of(tiny_folder("smolvlm"), max_side=64)
    monkeypatch.setattr("t2v_eval.judges.local.judge._SMALL", 1000)
    capable = scorer_of(tiny_folder("smolvlm")).instrument
    assert (capable.protocol, capable.is_small) == ("default@3", False)


def test_a_removed_setting_says_what_to_do(tiny_folder):
    with pytest.raises(InputError, match=r"motion_reader.*Leave it out"):
        scorer_of(tiny_folder("smolvlm"), motion_reader=False)
