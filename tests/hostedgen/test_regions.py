"""What differs by a vendor's address, and what a service says of its prompts and seeds. Only a fake is called."""

import pytest

from t2v_eval.core import Prompt
from t2v_eval.generators.base import GeneratorOptions
from t2v_eval.generators.catalog import create_generator
from t2v_eval.runs.folder import Run
from tests.hostedgen.fakes import DashScope

STORY = Prompt(id="s", text="A man waves. " * 200, events=())


def planned(name):
    return create_generator(name, GeneratorOptions())


def test_seedance_has_another_id_abroad_and_no_repeatable_seed(monkeypatch):
    assert planned("seedance-2.0").info.settings["model"] == "doubao-seedance-2-0-260128"
    monkeypatch.setenv("ARK_VIDEO_BASE_URL", "https://ark.ap-southeast.bytepluses.com")
    abroad = planned("seedance-2.0")
    assert (abroad.info.settings["model"], abroad.estimate(STORY).cost) == ("dreamina-seedance-2-0-260128", None)
    assert "each is a fresh sample" in abroad.info.note


def test_wan_takes_a_long_story_and_costs_more_abroad(monkeypatch):
    assert planned("wan-3.0").plan(STORY) == (STORY.text,)
    monkeypatch.setenv("DASHSCOPE_VIDEO_BASE_URL", "https://dashscope-intl.aliyuncs.com")
    assert planned("wan-3.0").estimate(STORY).cost == pytest.approx(0.5)


def test_a_rewritten_prompt_is_recorded(shop_of):
    shop = shop_of(DashScope)
    shop.generate()
    run = Run.open(shop.out)
    (clip,) = run.videos.get(run.items[0].key).clips
    assert (clip.sent, clip.rewritten, clip.may_be_rewritten) == ("Story 0.", "Longer.", True)
