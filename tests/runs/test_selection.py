"""Choosing stories, and the warnings on time."""

import json
from collections import Counter

import pytest

import t2v_eval
from t2v_eval import InputError
from tests.runs.bench import TOY


def ids(prompts):
    return [prompt.id for prompt in prompts]


def held(report):
    return [[video.prompt.id for video in run.videos] for run in report.runs]


@pytest.fixture
def tagged(bench):
    tags = [["odd" if n % 2 else "even", *["left-out:unfit"] * (n == 5)] for n in range(6)]
    rows = (
        {"id": f"s{n}", "prompt": f"Story {n}", "events": list("ABC"[: 1 + n % 3]), "tags": tags[n]} for n in range(6)
    )
    bench.suite.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return bench


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({}, "01234"),
        ({"all": True}, "012345"),
        ({"tags": "ODD"}, "13"),
        ({"tags": ["odd,even"], "max_events": 1}, "03"),
        ({"tags": "left-out:unfit"}, "5"),
        ({"ids": ["s5, s0"]}, "05"),
        ({"tags": "even", "limit": 2}, "02"),
    ],
)
def test_choices(tagged, choice, expected):
    assert ids(t2v_eval.prompts(tagged.suite, **choice)) == [f"s{n}" for n in expected]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"tags": "od"}, "'od'.*odd"),
        ({"ids": "s0,s9"}, "'s9'"),
        ({"sample": 0}, "--sample 0"),
        ({"tags": "odd", "ids": "s0"}, "No story of suite is chosen by --tag odd --ids s0"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused_before_any_work(tagged, choice, message):
    with pytest.raises(InputError, match=message):
        tagged.generate(**choice)
    assert not tagged.out.exists()


def test_a_sample_is_seeded_and_keeps_twins_together():
    drawn = t2v_eval.prompts("social-mini", sample=11)
    assert len(drawn) == 11
    assert set(Counter(prompt.twin.pair for prompt in drawn if prompt.twin).values()) == {2}
    assert (
        drawn == t2v_eval.prompts("social-mini", sample=11) != t2v_eval.prompts("social-mini", sample=11, sample_seed=1)
    )
    assert len(t2v_eval.prompts("social-mini", ids="false-belief-001")) == 2


def test_a_run_grows_by_each_choice_and_pays_once(tagged):
    tagged.generate(tags="odd")
    tagged.generate(ids="s1,s0")
    assert tagged.calls() == {(f"Story {n}", 0): 1 for n in (0, 1, 3)}
    assert held(tagged.score(tags="even").report) == [["s0"]]
    assert (len(tagged.judge.requests), tagged.statuses()) == (1, ["scored", "missing", "missing"])
    tagged.score()
    report = t2v_eval.report(tagged.out, tags="odd")
    assert (held(report), len(tagged.judge.requests)) == ([["s1", "s3"]], 3)
    assert "Only 2 of the 3 stories count: --tag odd." in report.render()


def test_choosing_among_outside_videos_loses_none_scored_before(tagged):
    tagged.generate(all=True)
    (folder := tagged.folder / "mine").mkdir()
    for video in tagged.result().videos:
        (folder / f"{video.prompt.id}_seed{len(video.prompt.events)}.mp4").symlink_to(video.file)
    for choice in ({"ids": "s0"}, {"ids": "s1"}):
        tagged.score(folder, suite=tagged.suite, out="scored", **choice)
    assert [video.prompt.id for video in tagged.result("scored").videos if video.scored] == ["s0", "s1"]
    assert tagged.score(folder, suite=tagged.suite, out="scored").report.runs[0].counts["scored"] == 5


def test_compare_draws_one_sample_for_all_runs_and_names_unlike_videos(tagged, cli):
    tagged.generate(out="a")
    tagged.generate(out="b", limit=4, settings={"size": 64, "fps": 2})
    for run in "ab":
        tagged.score(run)
    first, second = held(t2v_eval.report("a", "b", sample=3))
    assert len(first) == 3 and second == [story for story in first if story != "s4"]
    assert (
        t2v_eval.report("b").to_dict()["runs"][0]["video_format"].items()
        >= {"seconds": 2, "width": 64, "fps": 2}.items()
    )
    assert "Videos of 1 s, 32x32 at 4 fps." in cli("report", "a").stdout
    assert "The videos differ in length and size and frame rate" in cli("compare", "a", "b", "--tag", "even").stderr


def test_a_sweep_makes_only_the_chosen_stories(tagged):
    tagged.generate(limit=1)
    sweep = {"models": TOY, "suites": str(tagged.suite), "judges": [], "tags": "even", "sample": 2}
    (file := tagged.folder / "sweep.yaml").write_text(json.dumps(sweep))
    assert held(t2v_eval.sweep(file).report) == [ids(t2v_eval.prompts(tagged.suite, tags="even", sample=2))]
    assert sum(tagged.calls().values()) == 3


@pytest.mark.parametrize("command", [["prompts"], ["generate", "--dry-run"]])
def test_a_short_model_is_warned_of_before_spending(cli, command):
    def said(*more):
        return cli(*command, "--model", "runway:gen4.5", "--set", "seconds=5", "--limit", 8, *more).stderr

    assert "makes clips of 5 s" in said("--suite", "social", "--seconds", 10)
    assert "warning" not in said() + said("--suite", "social")


def test_a_sweep_warns_of_short_clips_too(cli, tmp_path):
    (tmp_path / "s.yaml").write_text("models: {name: 'runway:gen4.5', set: {seconds: 5}}\njudges: []\nlimit: 8\n")
    assert "makes clips of" not in cli("sweep", "s.yaml", "--dry-run").stderr
    (tmp_path / "s.yaml").write_text((tmp_path / "s.yaml").read_text() + "suites: social\nseconds: 10\n")
    assert "makes clips of 5 s" in cli("sweep", "s.yaml", "--dry-run").stderr


def test_other_shots_do_not_replace_a_runs_videos(bench):
    bench.generate(suite="social-mini", ids="false-belief-001-true", events_per_shot=2)
    assert len(bench.calls()) == 3
    with pytest.raises(InputError, match="--events-per-shot 2"):
        bench.generate(suite="social-mini", ids="false-belief-001-true")
