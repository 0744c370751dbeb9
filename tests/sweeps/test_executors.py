import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import t2v_eval
from t2v_eval.utils.files import sha256
from tests.runs.bench import OFFLINE, TOY, wait_until


@pytest.fixture(params=["local", "slurm", "ray"])
def executor(request, bench, monkeypatch):
    monkeypatch.setenv("TOY_GATE", str(bench.folder / "gate"))
    if request.param != "local":
        request.getfixturevalue({"slurm": "slurm", "ray": "ray_cluster"}[request.param])
    return request.param


@pytest.fixture(scope="module")
def tiny_vlm(tmp_path_factory):
    pytest.importorskip("transformers")
    from tests.localjudge import tiny

    return f"hf:{tiny.save('smolvlm', tmp_path_factory.mktemp('vlm'))}"


def essence(outcome):
    videos = outcome.report.runs[0].videos
    return [sha256(video.file) for video in videos], [event.p for video in videos for event in video.events]


@pytest.mark.parametrize(
    "workers", [pytest.param(1, marks=pytest.mark.slow), 2, pytest.param(5, marks=pytest.mark.slow)]
)
def test_any_number_of_workers_gives_the_videos_and_scores_of_one_plain_command(
    bench, write_sweep, executor, tiny_vlm, workers
):
    plain = t2v_eval.run(TOY, suite=bench.suite, seeds=[0, 1], out="plain", judge=tiny_vlm, judge_settings=OFFLINE)
    videos, probabilities = essence(plain)
    assert len(set(videos)) == 6
    file = write_sweep(workers, seeds=[0, 1], judges={"name": tiny_vlm, "set": OFFLINE})
    outcome = t2v_eval.sweep(file, executor=executor)
    assert outcome.failed == 0
    assert essence(outcome) == (videos, pytest.approx(probabilities, abs=1e-5))
    assert set(bench.calls().values()) == {2}


def test_a_killed_worker_and_a_lost_job_strand_nothing(bench, write_sweep, executor):
    bench.write_suite(4, "At the gate")

    def worker_at_gate(visit):
        pids = wait_until(lambda: [pid for pid, _, prompt in bench.lines() if "gate" in prompt][visit:])
        return psutil.Process(int(pids[0]))

    def disturb():
        try:
            worker_at_gate(0).kill()
            second = worker_at_gate(1)
            if executor == "slurm":
                job = second.environ()["SLURM_JOB_ID"]
                second.parent().send_signal(signal.SIGUSR2)  # what Slurm sends before it pre-empts a job
                show = ["scontrol", "show", "job", job]
                wait_until(lambda: "Restarts=1" in subprocess.run(show, capture_output=True, text=True).stdout)
                # A requeued job is otherwise held for two minutes.
                resume = ["scontrol", "update", f"JobId={job}", "StartTime=now"]
                wait_until(lambda: subprocess.run(resume, capture_output=True) and bench.calls()["At the gate", 0] > 2)
            elif executor == "ray":
                os.kill(second.ppid(), signal.SIGKILL)  # Ray's own worker process
            else:
                second.terminate()
            worker_at_gate(2)
        finally:
            (bench.folder / "gate").touch()

    with ThreadPoolExecutor() as pool:
        disturbed = pool.submit(disturb)
        outcome = t2v_eval.sweep(write_sweep(2), executor=executor)
        disturbed.result()
    assert (outcome.failed, outcome.report.runs[0].counts["scored"]) == (0, 5)
    assert sorted(bench.calls().values()) == [1, 1, 1, 1, 3]


def test_ray_cancels_no_task_that_has_finished(write_sweep, ray_cluster, monkeypatch):
    monkeypatch.setattr("ray.cancel", (cancelled := []).append)
    assert (t2v_eval.sweep(write_sweep(2), executor="ray").failed, cancelled) == (0, [])


def test_slurm_refusing_the_job_is_explained(write_sweep, slurm):
    with pytest.raises(t2v_eval.InputError, match=r"(?s)Slurm refused.*invalid partition"):
        t2v_eval.sweep(write_sweep(generate={"partition": "nowhere", "gpus": 0}), executor="slurm")


def test_real_srun_splits_a_plain_command(bench, slurm):
    subprocess.run(["srun", "--ntasks=4", *bench.generate_command()], check=True, capture_output=True)
    assert len(bench.lines()) == len({pid for pid, _, _ in bench.lines()}) == 3
