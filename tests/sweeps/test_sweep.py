import signal

import psutil
import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.core.verdict import Calibration
from t2v_eval.runs.folder import Run, find_runs
from t2v_eval.sweeps import slurm
from t2v_eval.sweeps.coordinator import Coordinator
from t2v_eval.sweeps.reading import read_sweep
from tests.runs.bench import COMMAND, OFFLINE, TOY, wait_until


def test_adding_a_seed_setting_or_judge_does_only_the_new_work(bench, write_sweep):
    t2v_eval.sweep(write_sweep(models={"name": TOY, "label": "toy", "grid": {"size": 16}}))
    judges = [{"name": f"openai:{name}", "base_url": bench.judge.url, "set": OFFLINE} for name in ("fake", "other")]
    file = write_sweep(models={"name": TOY, "label": "toy", "grid": {"size": [16, 32]}}, seeds="0-1", judges=judges)
    plans = t2v_eval.sweep(file, dry_run=True).plans
    assert [plan.videos for plan in plans] == [3, 6, 3, 6, 6, 6]
    assert sum(plan.usage.requests for plan in plans) == 21
    runs = t2v_eval.sweep(file).report.runs
    assert [(run.model, run.counts["scored"]) for run in runs] == [("toy size=16", 6)] * 2 + [("toy size=32", 6)] * 2
    assert (len(bench.lines()), len(bench.judge.requests)) == (12, 24)


@pytest.mark.parametrize("protocol", ["default", "choices"])
def test_a_dry_run_prices_the_judging_of_videos_not_yet_made(bench, write_sweep, protocol):
    judge = {"name": "openai:fake", "base_url": bench.judge.url, "set": OFFLINE, "protocol": protocol}
    foreseen = t2v_eval.sweep(write_sweep(judges=judge), dry_run=True).total.usage.requests
    t2v_eval.sweep(write_sweep(judges=judge))
    assert foreseen == len(bench.judge.requests) > 0


def test_a_finished_sweep_notices_each_change(bench, write_sweep):
    def work_after(change):
        before = len(bench.lines()), len(bench.judge.requests)
        change()
        report = t2v_eval.sweep(write_sweep()).report
        assert report.render() == t2v_eval.report(bench.out).render()
        return len(bench.lines()) - before[0], len(bench.judge.requests) - before[1]

    def fit_threshold():
        run = Run.open(*find_runs(bench.out))
        run.instruments.set_calibration(run.instruments.all()[0], "labels", Calibration(threshold=1))

    assert work_after(lambda: None) == (3, 3)
    assert work_after(next(bench.out.glob("*/videos/*")).unlink) == (1, 0)
    assert work_after(lambda: bench.suite.write_text(bench.suite.read_text().replace("waves 1", "sits"))) == (0, 1)
    assert work_after(fit_threshold) == (0, 0)


def test_a_video_deleted_while_others_are_judged_is_made_again(bench, write_sweep, monkeypatch):
    def score_and_delete(coordinator, score=Coordinator.score):
        failed = score(coordinator)
        next(bench.out.glob("*/videos/*")).unlink()
        return failed

    with monkeypatch.context() as patch:
        patch.setattr(Coordinator, "score", score_and_delete)
        t2v_eval.sweep(write_sweep())
    t2v_eval.sweep(write_sweep())
    assert len(bench.lines()) == 4


def test_a_worker_loads_a_model_once_for_all_its_suites(bench, write_sweep):
    other = bench.folder / "other.jsonl"
    other.write_text(bench.suite.read_text().replace("Story", "Tale"))
    t2v_eval.sweep(write_sweep(suites=[str(bench.suite), str(other)]))
    assert (len(bench.lines()), len({pid for pid, _, _ in bench.lines()})) == (6, 1)


def test_an_item_that_kills_or_hangs_its_worker_is_set_aside_until_the_next_command(bench, write_sweep, monkeypatch):
    bench.write_suite(2, "It will crash", "It will hang", "It will fail")
    outcome = t2v_eval.sweep(write_sweep(generate={"workers": 2, "item_minutes": 0.05}))
    videos = outcome.report.runs[0].videos
    assert (outcome.failed, [video.status for video in videos]) == (3, ["scored"] * 2 + ["failed"] * 3)
    assert "Set aside" in videos[2].reason
    assert [bench.calls()[f"It will {what}", 0] for what in ("crash", "hang", "fail")] == [3, 3, 1]
    monkeypatch.setenv("TOY_MENDED", "1")
    assert t2v_eval.sweep(write_sweep()).failed == 0


def test_a_slow_worker_keeps_one_item_and_ctrl_c_stops_all(bench, write_sweep, monkeypatch):
    bench.write_suite(0, "At the gate", *(f"Story {n}" for n in range(7)))
    monkeypatch.setenv("TOY_GATE", str(gate := bench.folder / "gate"))
    file = write_sweep(2)
    process = bench.start([*COMMAND, "sweep", file])
    wait_until(lambda: len(bench.lines()) == 8 and t2v_eval.status(file)[0].done == 7)
    making, judging = t2v_eval.status(bench.out)
    assert (making.left, making.failed, judging.left) == (1, 0, 8)
    assert making.seconds_left > 0
    process.send_signal(signal.SIGINT)
    assert ("Traceback" in process.communicate()[1], process.returncode) == (False, 130)
    assert not any(psutil.pid_exists(int(pid)) for pid, _, _ in bench.lines())
    gate.touch()
    assert t2v_eval.sweep(file).failed == 0
    assert len(bench.lines()) == 9
    assert [(row.done, row.left) for row in t2v_eval.status(file)] == [(8, 0), (8, 0)]


def test_each_local_worker_gets_a_gpu_of_its_own(bench, write_sweep, monkeypatch):
    bench.write_suite(0, "One gate", "Two gate", "Three gate")
    monkeypatch.setenv("TOY_GATE", str(gate := bench.folder / "gate"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
    process = bench.start([*COMMAND, "sweep", write_sweep(generate={}, judges=[])])
    wait_until(lambda: len(bench.lines()) == 3)
    seen = {psutil.Process(int(pid)).environ()["CUDA_VISIBLE_DEVICES"] for pid, _, _ in bench.lines()}
    gate.touch()
    assert (process.wait(), seen) == (0, {"4", "5", "7"})


def test_a_bad_judge_is_found_before_any_video_is_made(bench, write_sweep):
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        t2v_eval.sweep(write_sweep(judges={"name": "openai:some-model", "set": OFFLINE}))
    assert not bench.out.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("models: [animatic]\nseed: [0]", "line 2: Unknown key 'seed'. Did you mean 'seeds'"),
        ("model: [animatic]", "line 1: Unknown key 'model'. Did you mean 'models'"),
        ("models:\n- name: a\n  chekpoint: b", "line 3: Unknown key 'chekpoint'. Did you mean 'checkpoint'"),
        ("models: a\ngenerate:\n  gpu: 1", "line 3: Unknown key 'gpu'. Did you mean 'gpus'"),
        ("models: a\nmodels: b", "line 2: 'models' is given twice"),
        ("models: a\nlimit: many", "line 2: limit: .* not 'many'"),
        ("models: a\nseeds: [x]", "line 2: The seeds"),
        ("models:\n\t- a", "line 2: .*spaces for tabs"),
        ("models: a\nsuites:", "line 2: suites has no value"),
        ("seeds: 0", "models is missing"),
        ("", "must hold keys and values"),
        ("models: &a [*a]", "nests too deep"),
    ],
)
def test_a_faulty_file_names_the_line_and_the_mend(tmp_path, text, message):
    (file := tmp_path / "sweep.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_sweep(file)


def test_yaml_is_read_as_it_is_meant(tmp_path):
    file = tmp_path / "sweep.yaml"
    sbatch = "{time: 12:00:00, requeue: false, exclusive: no, overcommit: true}"
    file.write_text(f"models: {{name: a, set: {{steps: 010, eta: 1e-3}}}}\ngenerate: {{sbatch: {sbatch}}}\n")
    sweep = read_sweep(file)
    assert sweep.models[0].set == {"steps": 10, "eta": 0.001}
    assert slurm._parameters(sweep.generate, 1)["additional_parameters"] == {
        "time": "12:00:00",
        "no-requeue": True,
        "overcommit": True,
    }
    for line in ("seeds: 1:3", "score: {minutes: 1:30}"):
        file.write_text(f"models: a\n{line}\n")
        with pytest.raises(InputError, match=r"line 2: .*'1:3"):
            read_sweep(file)


def test_the_total_counts_each_video_once(bench, write_sweep):
    assert t2v_eval.sweep(write_sweep(seeds="0-1"), dry_run=True).total.videos == 6
