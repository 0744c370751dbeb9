import json
from itertools import islice

import numpy as np
import pytest
from typer.testing import CliRunner

import t2v_eval
from t2v_eval.cli.main import app
from t2v_eval.errors import InputError, ItemError
from t2v_eval.judges.base import YES_NO, Judge
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.staging.lint import lint
from t2v_eval.staging.stage import stage
from t2v_eval.suites.load import load_suite
from t2v_eval.world.plots import PlotRequirements
from t2v_eval.world.search import a_star, at_random

MODEL = "tests.stories.test_search:dark_if_pointing"
FILMED = []
BROKEN = []


def cannot_point(story):
    return 0.8 if any(beat.action == "gesture" for beat in story.beats) else 1.0


def test_search_finds_twice_as_many_failures_as_random_sampling():
    searched, sampled = (
        sum(
            t.finished and t.score < 1
            for seed in range(5)
            for t in islice(strategy(cannot_point, PlotRequirements(), seed), 50)
        )
        for strategy in (a_star, at_random)
    )
    assert searched >= 2 * sampled > 0


@pytest.mark.parametrize("shape", [PlotRequirements(), PlotRequirements(people=4, moves=3, actions=8)])
def test_trials_are_distinct_and_can_be_filmed(shape):
    trials = list(islice(a_star(cannot_point, shape), 25))
    assert len({trial.story.id for trial in trials}) == 25
    for story, _, finished in trials:
        assert not lint(stage(story, "implied"))
        if finished:
            assert (len(story.cast), sum(beat.action == "move" for beat in story.beats)) == (shape.people, shape.moves)


@pytest.mark.parametrize("strategy", [a_star, at_random])
def test_a_small_space_runs_out(strategy):
    assert 0 < len(list(strategy(cannot_point, PlotRequirements(people=2, moves=1, actions=2)))) < 60


def dark_if_pointing(prompt, seed):
    """A generator with a planted weakness."""
    if BROKEN:
        raise ItemError(BROKEN.pop())
    FILMED.append(prompt)
    frames = np.full((4, 32, 32, 3), 0 if " points " in prompt else 255, np.uint8)
    frames[2:, :8, :8] = 128  # a still video would fail whatever its prompt
    return list(frames)


class LightMeter(Judge):
    """Says yes unless a frame is dark, or the video is frozen."""

    name, revision, profile, settings = "light-meter", "1", PROFILES["small"], {}

    def choose(self, frames, choices, transcript):
        is_frozen = len(frames) > 1 and len({frame.image.tobytes() for frame in frames}) == 1
        lit = float(not is_frozen and all(np.asarray(frame.image).mean() > 128 for frame in frames))
        return [(lit, 1 - lit) if c.options == YES_NO else (1 / len(c.options),) * len(c.options) for c in choices]

    def write(self, *args, **options):
        raise AssertionError("only choices are expected")


@pytest.fixture
def search(tmp_path, monkeypatch):
    monkeypatch.setattr("t2v_eval.checks.scorer.create_judge", lambda *_: LightMeter())
    monkeypatch.setattr("t2v_eval.checks.events.states_of", lambda event: None)
    FILMED.clear()
    common = {"below": 0.5, "seed": 1}
    return lambda budget, out="run": t2v_eval.search(MODEL, budget=budget, out=tmp_path / out, **common)


def test_search_writes_a_suite_and_resumes(search):
    search(3)
    found = search(8)
    assert found.tried == len(list(found.folder.glob("videos/*.mp4"))) == 8
    prompts = load_suite(str(found.suite)).prompts
    assert [prompt.id for prompt in prompts] == list(found.scores)
    assert prompts and all(" points " in prompt.text for prompt in prompts)
    FILMED.clear()
    assert search(8) == found and not FILMED


def test_a_retry_stays_within_the_budget(search):
    BROKEN.append("out of memory")
    assert search(4).failed == 1
    found = search(4)
    assert (found.failed, len(list(found.folder.glob("videos/*.mp4")))) == (0, 4)


def test_the_command_leaves_a_run_that_can_be_reported(search, tmp_path):
    out = str(tmp_path / "run")
    result = CliRunner().invoke(app, ["search", "--model", MODEL, "--budget", "2", "--out", out])
    assert result.exit_code == 0 and "of 2 tried" in result.stdout
    report = CliRunner().invoke(app, ["report", out, "--format", "json"])
    assert json.loads(report.stdout)["runs"][0]["counts"]["scored"] == 2


@pytest.mark.parametrize("options", [{"budget": 0}, {"below": 50}, {"people": 1}, {"moves": 0}, {"actions": 2}])
def test_bad_options_are_refused_before_any_work(tmp_path, options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        t2v_eval.search(MODEL, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()
