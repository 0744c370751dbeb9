"""Dry runs on a machine that has no weights and no network."""

import pytest

import t2v_eval
from tests.openmodels.samples import SMALL

MINI = {"suite": "social-mini", "limit": 2, "dry_run": True}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def test_a_preset_and_a_judge_are_planned_without_their_files(cli, tmp_path):
    said = cli("run", "--model", "wan-2.1-1.3b", "--suite", "social-mini", "--limit", 2, "--dry-run").stdout
    assert all(words in said for words in ("GPU-hours", "wall time", "14 GB are weights", "H100", "auto: 2 videos"))
    assert not (tmp_path / "runs").exists()


def test_the_estimate_follows_the_work_and_needs_no_extra(monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)

    def hours(model="wan-2.1-1.3b", **settings):
        return t2v_eval.generate(model, settings=settings, seconds=5, **MINI).plans[0].forecast.gpu_hours

    assert hours(steps=100) == pytest.approx(2 * hours())
    assert hours("wan-2.1-14b") > 4 * hours() > 8 * hours(frames=41)
    with pytest.raises(t2v_eval.InputError, match="multiple of 4"):
        hours(frames=40)


def test_prompts_are_fitted_by_an_estimate_of_their_tokens(caplog):
    roomy, tight = (t2v_eval.prompts("social-mini", model="ltx-video", settings={"max_tokens": n}) for n in (999, 20))
    assert (len(roomy), "would refuse" in caplog.text, "tokens are estimated" in caplog.text) == (
        len(tight),
        True,
        True,
    )


def test_a_model_that_cannot_run_here_hides_no_other_plan(tmp_path):
    (tmp_path / "sweep.yaml").write_text(
        "models: [wan-2.1-14b, someone/their-model, animatic, kling-3.0]\nsuites: social-mini\nlimit: 2\n"
        "judges: [auto, 'openai:gpt-6-luna']\nexecutor: slurm\ngenerate: {workers: 2}\n"
    )
    outcome = t2v_eval.sweep("sweep.yaml", dry_run=True)
    assert [(plan.videos, bool(plan.problem)) for plan in outcome.plans[:4]] == [(2, True)] * 2 + [(2, False)] * 2
    assert [plan.usage.requests > 0 for plan in outcome.plans[4:]] == [False] * 4 + [True] * 4
    wan = outcome.plans[0].forecast
    assert wan.gpu_hours / 2 <= wan.wall_hours < wan.gpu_hours < outcome.total.forecast.gpu_hours


@pytest.mark.parametrize(
    ("judge", "billions"),
    [("hf:Qwen/Qwen3.5-9B", 9), ("hf:Qwen/Qwen3-VL-30B-A3B-Instruct", 30), ("auto", 27), ("hf:a/model-4bit", None)],
)
def test_a_judge_without_files_is_sized_by_its_name(judge, billions):
    expected = t2v_eval.run("animatic", judge=judge, **MINI).plans[1].forecast
    assert (bool(expected.gpu_hours), expected.disk_bytes) == (bool(billions), 2e9 * (billions or 0))


def test_a_small_judge_is_planned_for_the_cpu_but_auto_on_a_cluster_for_its_gpu(tmp_path):
    from t2v_eval.judges.local.machine import SMALL_MODEL
    from tests.localjudge import tiny

    (tmp_path / SMALL_MODEL).mkdir(parents=True)
    tiny.save("smolvlm", tmp_path / SMALL_MODEL)
    (tmp_path / "sweep.yaml").write_text(
        "models: animatic\nsuites: social-mini\nlimit: 2\njudges: {name: auto, set: {device: cpu}}\n"
    )
    here, there = (t2v_eval.sweep("sweep.yaml", executor=one, dry_run=True).plans[1] for one in ("local", "slurm"))
    assert (here.forecast.gpu_hours, "CPU" in here.forecast.basis, "27B" in there.forecast.basis) == (0, True, True)


def test_a_begun_run_is_planned_where_its_weights_are_absent(checkpoint):
    options = {"suite": "social-mini", "settings": SMALL}
    t2v_eval.generate("wan-2.1-1.3b", checkpoint=checkpoint("wan-2.1-1.3b"), limit=1, **options)
    assert t2v_eval.generate("wan-2.1-1.3b", limit=3, dry_run=True, **options).plans[0].videos == 2


def test_selftest_s_measurement_takes_the_place_of_the_estimate(checkpoint):
    def forecast(steps):
        settings = SMALL | {"steps": steps}
        return (
            t2v_eval.generate("ltx-video", checkpoint=checkpoint("ltx-video"), settings=settings, **MINI)
            .plans[0]
            .forecast
        )

    assert "H100" in forecast(2).basis
    assert t2v_eval.selftest(model="ltx-video", checkpoint=checkpoint("ltx-video"), settings=SMALL).passed
    assert ("selftest on" in forecast(2).basis, forecast(2).gpu_hours) == (True, 0)
    assert forecast(6).wall_hours == pytest.approx(3 * forecast(2).wall_hours)
