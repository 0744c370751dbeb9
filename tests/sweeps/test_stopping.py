import json
import os
import random
import signal
import time
from pathlib import Path

import pytest

import t2v_eval
from t2v_eval.errors import InputError
from t2v_eval.runs.folder import Run
from tests.runs.bench import COMMAND, wait_until
from tests.sweeps.graded import by_brightness

FILM = f"{Path(__file__).with_name('graded.py')}:film"
STORIES = 40  # looked at after 20, 28 and 40


def model(label, quality, name=""):
    return {"name": FILM, "label": label, "set": {"quality": quality, "name": name}}


GOOD, ALIKE, POOR = model("good", 0.9), model("alike", 0.9, "b"), model("poor", 0.1)


@pytest.fixture
def study(bench, write_sweep):
    bench.write_suite(STORIES)
    bench.judge.answer = by_brightness
    return lambda *models, **fields: write_sweep(**{"models": list(models), "stop": "decided"} | fields)


def sizes(outcome):
    return {run.model: len(run.videos) for run in outcome.report.runs}


def test_a_model_stops_when_its_comparisons_are_settled_and_can_go_on_later(study, bench, cli):
    file = study(GOOD, ALIKE, POOR)
    plan = cli("sweep", file, "--dry-run", "--yes").stdout
    assert "120" in plan and "the most that the sweep may cost" in plan
    stopped = t2v_eval.sweep(file)
    assert sizes(stopped) == {"good": 40, "alike": 40, "poor": 20}
    assert len({pid for pid, _, _ in bench.lines()}) == 3  # each model was loaded once for all the rounds
    status = cli("status", file).stdout
    assert "good against poor on suite: good is better" in status and "no winner, and no story is left" in status
    assert "after 20, 28 and 40 clusters" in stopped.report.render("methods")
    assert "different stories" not in stopped.report.render()
    early = t2v_eval.compare(bench.out).to_dict()["pairs"]
    assert sorted(str(pair["winner"]) for pair in early) == ["None", "alike", "good"]

    full = t2v_eval.sweep(study(GOOD, ALIKE, POOR, stop=None))
    assert (set(sizes(full).values()), set(bench.calls().values())) == ({40}, {1})
    assert "rounds" not in full.report.render() and "against" not in cli("status", file).stdout
    sequential, fixed = (outcome.report.runs[0].metrics["completion"] for outcome in (stopped, full))
    assert sequential.value == fixed.value and sequential.low < fixed.low
    tie, fixed_tie = (
        next(one for one in pairs if one["tie"]) for pairs in (early, t2v_eval.compare(bench.out).to_dict()["pairs"])
    )
    assert tie["low"] < fixed_tie["low"] and tie["p"] >= fixed_tie["p"]


def test_a_margin_settles_a_small_difference(study, cli):
    file = study(GOOD, model("twin", 0.901), margin=0.2)
    assert set(sizes(t2v_eval.sweep(file)).values()) == {20}
    (comparison,) = json.loads(cli("status", file, "--format", "json").stdout)["comparisons"]
    assert comparison["state"] == "within margin"


def test_with_a_baseline_only_its_comparisons_count(study):
    assert set(sizes(t2v_eval.sweep(study(GOOD, ALIKE, POOR, baseline="poor"))).values()) == {20}


def test_the_nightly_check_makes_only_the_new_videos(study, bench, cli):
    t2v_eval.generate(FILM, suite=bench.suite, out="last", settings=GOOD["set"])
    outcome = t2v_eval.sweep(study(POOR, baseline="last"))
    assert (sorted(sizes(outcome).values()), bench.calls().total()) == ([20, 40], 60)
    new = next(run.folder for run in outcome.report.runs if run.model == "poor")
    worse = cli("compare", "last", new, "--fail-if-worse", status=1)
    assert "Worse than the baseline: poor" in worse.stderr and "stories that changed most" in worse.stdout
    cli("compare", new, "last", "--fail-if-worse")
    changes = t2v_eval.compare("last", new).to_dict()["changed_most"]
    assert [(change["first_score"], change["second_score"]) for change in changes] == [(1, 0)] * 5
    flat = t2v_eval.report(new).to_flat_dict("story/")
    assert flat["story/completion_low"] <= flat["story/completion"] and flat["story/videos_scored"] == 20
    assert "poor/completion" in outcome.report.to_flat_dict()


def test_a_namesake_of_an_outside_baseline_is_not_taken_for_it(study, bench, cli):
    (last,) = t2v_eval.sweep(study(GOOD, stop=None, out="release")).report.runs
    file = study(model("good", 0.1), model("lora", 0.1, "b"), baseline=str(last.folder))
    t2v_eval.sweep(file)
    assert "good (baseline) is better" in cli("status", file).stdout
    assert "needs one baseline" in cli("compare", bench.out, "--fail-if-worse", status=2).stderr
    cli("compare", bench.out, last.folder, "--fail-if-worse", status=1)


def test_a_baseline_in_the_sweeps_folder_needs_no_weights(study, bench, cli):
    t2v_eval.sweep(study(GOOD, stop=None))
    assert sizes(t2v_eval.sweep(study(POOR, baseline="good"))) == {"poor": 20, "good": 40}
    cli("compare", bench.out, "--fail-if-worse", status=1)


@pytest.mark.parametrize(
    ("models", "fields", "message"),
    [
        ([GOOD], {}, "compares models"),
        ([GOOD, POOR], {"baseline": "god"}, "Did you mean 'good'"),
        ([GOOD, POOR], {"margin": 5}, "write 0.05"),
        ([GOOD, POOR], {"judges": []}, "needs a judge"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(study, bench, models, fields, message):
    with pytest.raises(InputError, match=message):
        t2v_eval.sweep(study(*models, **fields))
    assert not bench.lines()


def test_ten_kills_make_no_video_twice_and_change_no_decision(study, bench):
    models = GOOD, model("middling", 0.55), POOR
    calm = t2v_eval.sweep(study(*models, out="calm"))
    assert max(sizes(calm).values()) > 20  # so there are several rounds to be killed in
    total, draw = bench.calls().total(), random.Random(0)
    bench.log.write_text("")
    file, made = study(*models), {}
    for kill in range(1, 11):
        with bench.start([*COMMAND, "sweep", str(file)], start_new_session=True) as sweep:
            wait_until(lambda kill=kill: len(bench.lines()) >= total * kill // 11 or sweep.poll() is not None)
            time.sleep(draw.random() / 2)
            os.killpg(sweep.pid, signal.SIGKILL)
        for video in bench.out.glob("*/videos/[!.]*.mp4"):
            assert made.setdefault(video, video.stat().st_mtime_ns) == video.stat().st_mtime_ns
    killed = t2v_eval.sweep(file)
    assert sizes(killed) == sizes(calm)
    assert (bench.out / "comparisons.json").read_text() == Path("calm/comparisons.json").read_text()
    assert all(video.stat().st_mtime_ns == written for video, written in made.items())
    assert bench.calls().total() <= total + 10  # only a clip that a kill cut short is begun again


@pytest.mark.parametrize("executor", ["slurm", "ray"])
def test_rounds_on_a_cluster(executor, study, bench, request):
    request.getfixturevalue("ray_cluster" if executor == "ray" else "slurm")
    outcome = t2v_eval.sweep(study(GOOD, ALIKE, executor=executor))
    assert (set(sizes(outcome).values()), set(bench.calls().values())) == ({40}, {1})
    assert executor == "slurm" or len({pid for pid, _, _ in bench.lines()}) == 2
    assert all(len(Run.open(run.folder).prompts) == 40 for run in outcome.report.runs)
