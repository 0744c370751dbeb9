"""Kills, a full disk and rivals lose no finished item, and leave nothing half-written counted as done."""

import random
import shlex
import signal
import subprocess
import sys
import time

import pytest

from t2v_eval.utils.files import sha256
from tests.runs.bench import COMMAND, wait_until


def hashes(bench, folder=None):
    return {video.prompt.id: sha256(video.file) for video in bench.result(folder).videos if video.file}


def assert_as_if_undisturbed(bench):
    bench.generate(out=bench.folder / "calm")
    assert hashes(bench) == hashes(bench, bench.folder / "calm")


def finished(folder):
    return {file: file.stat().st_ino for file in folder.rglob("[!.]*") if file.is_file()}


def test_fifty_kills(bench, monkeypatch):
    bench.write_suite(160)
    chance = random.Random(0)

    def kill(times, command, started, folder):
        kept = {}
        for _ in range(times):
            count, process = started(), bench.start(command)
            wait_until(lambda count=count, process=process: started() > count or process.poll() is not None)
            time.sleep(chance.random() * 0.04)
            process.kill()
            assert process.wait() == -signal.SIGKILL
            before, kept = kept, finished(folder)
            assert before.items() <= kept.items()
        return kept

    with monkeypatch.context() as slowed:
        slowed.setenv("TOY_PAUSE", "0.02")
        videos = kill(38, bench.generate_command(), lambda: len(bench.lines()), bench.out / "videos")
    assert bench.generate().failed == 0
    assert videos.items() <= finished(bench.out / "videos").items()
    assert len(bench.lines()) <= 160 + 38

    bench.judge.latency = 0.01
    score = [*COMMAND, "score", bench.out, *bench.judge_options(), "--judge-set", "concurrency=1"]
    kill(12, score, lambda: len(bench.judge.requests), bench.out / "checks")
    metrics = bench.score().report.runs[0].metrics
    assert len(bench.judge.requests) <= 160 + 12
    assert_as_if_undisturbed(bench)
    assert bench.score(bench.folder / "calm").report.runs[0].metrics == metrics


def test_a_full_disk(bench):
    if subprocess.run(["sh", "-c", "unshare -rm mount -t tmpfs none ."], capture_output=True).returncode:
        pytest.skip("a small private file system cannot be mounted here")
    bench.write_suite(30)
    (bench.folder / "small").mkdir()
    generate = shlex.join(bench.generate_command("--out", "small/run"))
    script = f"mount -t tmpfs -o size=160k none small; {generate}; status=$?; cp -a small/run run; exit $status"
    full = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    assert (full.returncode, "Free some space" in full.stderr, "Traceback" in full.stderr) == (1, True, False)
    assert 0 < len(hashes(bench)) < 30
    bench.generate()
    assert len(bench.lines()) <= 31
    assert_as_if_undisturbed(bench)


def test_the_same_command_twice_at_once_does_each_item_once(bench, monkeypatch):
    bench.write_suite(0, "At the gate", *(f"Story {n}" for n in range(20)), "The last gate")
    monkeypatch.setenv("TOY_GATE", str(gate := bench.folder / "gate"))
    command = [*COMMAND, "run", *bench.generate_command()[4:], *bench.judge_options()]
    rivals = [bench.start(command), bench.start(command)]
    wait_until(lambda: len({pid for pid, _, _ in bench.lines()}) == 2)
    gate.touch()
    tables = [rival.communicate()[0] for rival in rivals]
    assert [rival.returncode for rival in rivals] == [0, 0]
    assert len(bench.lines()) == len(bench.judge.requests) == 22
    assert tables[0] == tables[1]


def test_ctrl_c_leaves_cleanly(bench):
    bench.write_suite(2, "It will hang")
    process = bench.start(bench.generate_command())
    wait_until(lambda: len(bench.lines()) == 3)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said, len(hashes(bench))) == (130, False, 2)


def test_what_killed_the_last_process_does_not_block_the_rest(bench):
    bench.write_suite(0, "It will crash", "Story", "Another")
    for _ in range(2):
        assert bench.start(bench.generate_command()).wait() == -signal.SIGKILL
    assert set(hashes(bench)) == {"s1", "s2"}


@pytest.mark.parametrize(
    "variables",
    [("RANK", "WORLD_SIZE"), ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"), None],
    ids=["torchrun", "srun", "shard"],
)
def test_shards_divide_the_work_and_an_empty_one_succeeds(bench, monkeypatch, variables):
    done = []
    for rank in range(5):
        for name, value in zip(variables or (), (rank, 5), strict=False):
            monkeypatch.setenv(name, str(value))
        shard = None if variables else f"{rank}/5"
        assert bench.generate(shard=shard).failed == bench.score(shard=shard).failed == 0
        done.append((len(bench.lines()), len(bench.judge.requests)))
    assert done == [(1, 1), (2, 2), (3, 3), (3, 3), (3, 3)]


def test_a_batch_script_without_srun_does_everything(bench, monkeypatch):
    monkeypatch.setenv("SLURM_PROCID", "0")
    monkeypatch.setenv("SLURM_NTASKS", "8")
    bench.generate()
    assert len(bench.lines()) == 3


def test_real_torchrun_splits_the_work(bench):
    pytest.importorskip("torch")
    bench.write_suite(4)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launcher += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launcher, *bench.generate_command()[1:]], check=True, capture_output=True)
    assert (len(bench.lines()), len({pid for pid, _, _ in bench.lines()})) == (4, 2)
