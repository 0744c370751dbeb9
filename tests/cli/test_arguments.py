"""Wrongly typed arguments of the public functions, and the loose forms that work."""

import inspect
from pathlib import PurePath

import numpy as np
import pytest

import t2v_eval
from t2v_eval import InputError
from tests.runs.bench import OFFLINE, TOY

FUNCTIONS = [one for name in t2v_eval.__all__ if inspect.isfunction(one := getattr(t2v_eval, name))]
NAMED = [
    pytest.param(function, parameter, id=f"{function.__name__}-{parameter.name}")
    for function in FUNCTIONS
    for parameter in inspect.signature(function).parameters.values()
    if parameter.kind is not parameter.VAR_KEYWORD
]


@pytest.mark.parametrize(("function", "parameter"), NAMED)
def test_a_wrong_type_is_named_before_anything_is_written(function, parameter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").touch()
    needed = {"model": TOY, "target": "clip.mp4", "events": ["A waves"], "file": "sweep.yaml", "path": "sheet.csv"}
    if function is t2v_eval.score and parameter.name == "suite":
        needed = {"target": "."}
    given = {name: value for name, value in needed.items() if name in inspect.signature(function).parameters}
    wrong = "perhaps" if parameter.annotation in (bool, bool | None) else 3j
    with pytest.raises(InputError, match=f"(?i){parameter.name}"):
        if parameter.kind is parameter.VAR_POSITIONAL:
            function(wrong, **({"path": "sheet.csv"} if function is t2v_eval.label_sheet else {}))
        else:
            function(**given | {parameter.name: wrong})
    assert [path.name for path in tmp_path.iterdir()] == ["clip.mp4"]


def test_a_list_of_runs_is_told_to_be_unpacked():
    with pytest.raises(InputError, match=r"Give a list as \*runs"):
        t2v_eval.report(["one", "two"])


def test_one_seed_is_not_taken_for_a_count_of_seeds(bench):
    with pytest.raises(InputError, match=r"seeds must be a list of whole numbers"):
        bench.generate(seeds=3)


def test_the_error_does_not_show_the_value(bench):
    with pytest.raises(InputError) as caught:
        bench.generate(settings="api_key=sk-private")
    assert "sk-private" not in str(caught.value)


@pytest.mark.parametrize(
    "loose",
    [
        {"seeds": range(1)},
        {"seeds": {0}},
        {"seeds": np.arange(1)},
        {"limit": np.int64(2)},
        {"limit": "2"},
        {"settings": None},
        {"settings": [("size", 32)]},
        {"max_cost": np.float32(1)},
        {"dry_run": None},
        {"dry_run": 0},
        {"dry_run": "no"},
        {"out": PurePath("run")},
    ],
    ids=str,
)
def test_loose_forms_mean_what_they_say(bench, loose):
    bench.generate(**{"limit": 2} | loose)
    assert bench.calls() == {("Story 0", 0): 1, ("Story 1", 0): 1}
    assert len(list(bench.out.rglob("*.mp4"))) == 2


def test_numbers_as_text_reach_the_judge(bench):
    bench.generate(limit=1)
    t2v_eval.score(
        bench.out, judge="openai:fake", base_url=bench.judge.url, judge_settings=OFFLINE, votes="2", events=None
    )
    assert bench.result().instrument.votes == 2


def test_an_unknown_keyword_is_still_a_type_error():
    with pytest.raises(TypeError, match="limt"):
        t2v_eval.prompts(limt=2)


@pytest.mark.parametrize(
    ("function", "given", "message"),
    [
        (t2v_eval.report, {"vote": "majorty"}, "Unknown vote rule 'majorty'. Did you mean 'majority'?"),
        (t2v_eval.prompts, {"mode": "implid"}, "Unknown mode 'implid'. Did you mean 'implied'?"),
        (t2v_eval.sweep, {"file": "sweep.yaml", "executor": "slrm"}, "Unknown executor 'slrm'. Did you mean 'slurm'?"),
    ],
)
def test_a_mistyped_choice_is_refused_with_the_nearest_one(function, given, message):
    with pytest.raises(InputError) as caught:
        function(**given)
    assert str(caught.value).startswith(message)
