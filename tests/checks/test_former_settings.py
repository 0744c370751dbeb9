"""A removed or renamed --judge-set key says what to do, and a renamed one keeps its stored name."""

import pytest

from t2v_eval.checks.config import REMOVED_SETTINGS, JudgeConfig
from t2v_eval.errors import InputError
from t2v_eval.judges.base import JudgeOptions
from t2v_eval.judges.catalog import create_judge
from tests.localjudge.conftest import tiny_folder, tiny_judge  # noqa: F401


@pytest.mark.parametrize("key", REMOVED_SETTINGS)
def test_a_removed_key_says_what_to_do(key):
    with pytest.raises(InputError, match=f"{key}' is no longer a setting. Leave it out"):
        JudgeConfig(judge="openai:m", settings={key: 1}).check()


@pytest.mark.parametrize(
    ("judge", "old", "new"),
    [("openai:m", "batch", "questions_per_request"), ("hf:m", "max_tokens", "max_output_tokens")],
)
def test_a_renamed_key_names_its_successor(judge, old, new):
    with pytest.raises(InputError, match=f"{old}.*Write {new}"):
        JudgeConfig(judge=judge, settings={old: 1}).check()
    assert JudgeConfig(judge=judge, settings={old: 1, "tries": 2}).current_settings() == {new: 1}


@pytest.mark.parametrize(("judge", "settings"), [("hf:m", {"batch": 2}), ("mine:Judge", {"max_tokens": 9, "tries": 2})])
def test_other_judges_keep_keys_of_those_names(judge, settings):
    config = JudgeConfig(judge=judge, settings=settings)
    config.check()
    assert config.current_settings() == settings


def test_renamed_keys_are_stored_under_their_old_names(tiny_judge):  # noqa: F811
    assert create_judge("openai:m", JudgeOptions(settings={"questions_per_request": 1})).settings["batch"] == 1
    assert tiny_judge(max_output_tokens=9).settings["max_tokens"] == 9
