"""Which stories a command stages for its clips, and what it says of their length."""

import csv
import io
import json
import os
import pty
import subprocess

import pytest

import t2v_eval
from t2v_eval.runs.folder import Run
from t2v_eval.suites import staged
from tests.runs.bench import COMMAND, TOY
from tests.runs.test_job_sheet import fill

FIVE = "runway-gen4.5"


def test_the_default_command_plans_short_stories_and_warns_of_nothing(cli):
    said = cli("generate", "--model", FIVE, "--dry-run")
    assert "314 videos" in said.stdout and "social-short: with" in said.stdout and "warning" not in said.stderr


def test_a_run_keeps_its_suite_and_its_length(bench):
    bench.generate(suite="social", seconds=5, limit=2)
    calls = bench.calls()
    t2v_eval.generate(TOY, out=bench.out, limit=2)
    assert bench.calls() == calls
    t2v_eval.generate(TOY, out=bench.out, limit=3)
    run = Run.open(bench.out)
    assert (run.manifest.suite, run.manifest.seconds, len(run.prompts)) == ("social", 5, 3)
    with pytest.raises(t2v_eval.InputError, match=r"staged for clips of 5 s.*leave out --seconds"):
        bench.generate(suite="social", seconds=10)


def test_a_run_of_a_users_suite_goes_on_without_reading_the_file(bench):
    bench.generate()
    bench.suite.unlink()
    t2v_eval.generate(TOY, out=bench.out, seeds=[0, 1])
    assert sorted(bench.calls().values()) == [1] * 6
    with pytest.raises(t2v_eval.InputError, match="Give its --mode"):
        t2v_eval.generate(TOY, out=bench.out, mode="implied")


@pytest.mark.parametrize("choice", [{}, {"limit": 3}, {"sample": 3}])
def test_a_reworded_suite_adds_no_story_to_a_run_unasked(bench, monkeypatch, choice):
    def earlier_release(entries, *how):
        prompts = [one.model_copy(update={"text": f"Once, {one.text}"}) for one in entries if not one.twin]
        return stage_all(prompts[::-3], *how)

    stage_all = staged.stage_all
    with monkeypatch.context() as patch:
        patch.setattr(staged, "stage_all", earlier_release)
        bench.generate(suite="social-mini", **choice)
    calls, held = bench.calls(), len(Run.open(bench.out).prompts)
    bench.generate(suite="social-mini", **choice)
    assert bench.calls() == calls
    bench.generate(suite="social-mini", limit=held + 1)
    assert len(Run.open(bench.out).prompts) == held + 1


def test_a_run_still_answers_to_an_id_that_the_suite_has_lost(bench, monkeypatch):
    stage_all = staged.stage_all
    with monkeypatch.context() as patch:
        patch.setattr(
            staged, "stage_all", lambda old, *how: stage_all([next(old).model_copy(update={"id": "x"})], *how)
        )
        bench.generate(suite="social-mini", ids="x")
    assert not bench.generate(suite="social-mini", ids="x").failed and len(bench.lines()) == 1


def test_what_cannot_fit_is_left_out_and_counted_but_a_users_story_is_sent(bench, cli):
    said = cli("prompts", "--suite", "social", "--mode", "implied", "--model", FIVE)
    assert f"{514 - len(said.stdout.splitlines())} implied stories do not fit clips of 5 s" in said.stderr
    with pytest.raises(t2v_eval.InputError, match="nothing to make"):
        t2v_eval.prompts(seconds=1)
    assert len(t2v_eval.prompts(bench.suite, seconds=1)) == 3


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_a_length_must_be_one(seconds):
    with pytest.raises(t2v_eval.InputError, match="seconds"):
        t2v_eval.prompts(seconds=seconds)


def test_every_report_says_that_clips_were_too_short(bench):
    bench.generate(suite="social-mini", mode="implied", seconds=5, limit=2)
    report = bench.score().report
    for format in ("table", "latex", "methods", "html", "json"):
        text = " ".join(report.render(format).split())
        assert "2 of the videos are shorter than their stories need" in text, format
        assert "are left out, as too long for 5 s" in text, format
    for row in csv.DictReader(io.StringIO(report.render("csv"))):
        assert float(row["seconds"]) == 1 < float(row["seconds_needed"])


def test_clips_that_are_long_enough_get_no_such_note(bench):
    bench.generate(settings={"fps": 1})
    assert "shorter than" not in bench.score().report.render()


def test_a_job_sheets_names_give_the_length_that_it_was_staged_for(bench, shared_data):
    choice = {"suite": f"opentom:{shared_data / 'opentom/opentom.rebuilt-subset.json'}", "tags": "derived-twin"}
    jobs = t2v_eval.job_sheet(model=FIVE, mode="implied", **choice)
    (run,) = bench.score(fill(bench.folder / "mine", jobs), out="scored", **choice).report.runs
    assert {video.prompt.text for video in run.videos if video.scored} == {job.prompt for job in jobs}


@pytest.mark.parametrize("suite", ["social", "social-short"])
@pytest.mark.parametrize("choice", [{"sample": 25}, {"sample": 100, "sample_seed": 3}, {"limit": 9}])
def test_one_choice_draws_the_same_stories_in_both_modes(suite, choice):
    told, implied = (t2v_eval.prompts(suite, mode=mode, **choice) for mode in ("told", "implied"))
    assert [one.story_key for one in told] == [one.story_key for one in implied]


def test_a_draw_is_not_topped_up_where_stories_cannot_be_implied():
    told, implied = (t2v_eval.prompts("social", mode=mode, seconds=8, sample=60) for mode in ("told", "implied"))
    assert {one.story_key for one in implied} < {one.story_key for one in told}


def test_choosing_false_beliefs_alone_is_warned_of(cli):
    said = cli("prompts", "--tag", "false_belief", "--mode", "implied")
    assert {json.loads(line)["twin"]["belief"] for line in said.stdout.splitlines()} == {"false"}
    assert "102 stories are chosen without their twins" in said.stderr


def test_a_sweep_stages_for_its_shortest_model_and_plans_in_one_table(cli, tmp_path):
    models = [{"name": FIVE, "label": label, "set": {"seconds": n}} for label, n in (("long", 10), ("brief", 5))]
    sweep = {"models": models, "suites": ["social-mini", "social-short"], "modes": ["told", "implied"], "judges": []}
    (tmp_path / "s.yaml").write_text(json.dumps(sweep))
    plans = t2v_eval.sweep("s.yaml", dry_run=True).plans
    long, brief = (
        [(one.videos, one.usage.requests) for one in plans if one.model == label] for label in ("long", "brief")
    )
    assert long == brief and long[0][1] > long[0][0]  # told stories are cut into shots of 5 s for both
    said = cli("sweep", "s.yaml", "--dry-run").stdout
    subtotals = [line.split()[-1] for line in said.splitlines() if "Subtotal" in line]
    costs = [sum(one.usage.cost for one in plans if one.model == label) for label in ("long", "brief")]
    assert subtotals == [f"${cost:,.2f}" for cost in costs]
    assert "social-short (implied): with 102 independent pairs" in said and "points of twin_pairs" in said


def test_a_sweep_keeps_its_stories_when_a_shorter_model_joins(cli, tmp_path):
    def sweep(*lengths):
        models = [{"name": "timed.py:make", "label": f"{n} s", "set": {"seconds": n}} for n in lengths]
        file = {"models": models, "suites": "social-mini", "judges": [], "limit": 2, "out": "sweep"}
        (tmp_path / "s.yaml").write_text(json.dumps(file))
        t2v_eval.sweep("s.yaml")
        return [Run.open(manifest.parent) for manifest in tmp_path.glob("sweep/*/manifest.json")]

    code = "import numpy\n\ndef make(prompt, seed, seconds):\n    return numpy.zeros((2, 16, 16, 3), 'uint8')\n"
    (tmp_path / "timed.py").write_text(code)
    (first,) = sweep(10)
    assert first.manifest.seconds == 10
    assert [(run.manifest.seconds, run.prompts) for run in sweep(10, 3)] == [(10, first.prompts)] * 2


def test_a_terminal_gets_stories_to_read():
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, "prompts", "--mode", "implied", "--ids", "short-false-belief-001"], stdout=theirs, check=True
    )
    text = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert text.startswith("short-false-belief-001-false (implied, 4.5 s") and "{" not in text
    assert "Withheld: The" in text and "Must not happen: The" in text
