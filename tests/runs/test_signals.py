"""SIGTERM and Ctrl-C wait for the replies that are paid for."""

import os
import signal
import threading
import time
from collections import Counter

import pytest

from tests.hostedjudge.fake_judge import make_videos, verdicts
from tests.runs.bench import COMMAND


@pytest.fixture
def command(bench):
    suite = make_videos(bench.folder / "videos", 45, frames=4)
    return ["score", "videos", "--suite", suite, "--out", bench.out, *bench.judge_options()]


def answer_after(signalling, judge, nth):
    """The nth request from now on brings the signal, and is answered a while after it."""
    count = iter(range(1, 1000))

    def answer(request):
        if next(count) == nth:
            signalling()
            time.sleep(0.15)
        return verdicts(request)

    judge.answer, judge.latency = answer, 0.03


@pytest.mark.parametrize("own_process", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_ten_sigterms_send_nothing_twice(bench, cli, command, own_process):
    for number in range(10):
        arguments = [*command, "--judge-set", f"concurrency={1 if number % 3 == 0 else 3}"]
        process = bench.start([*COMMAND, *map(str, arguments)], start_new_session=True) if own_process else None

        def terminate(process=process):
            for _ in range(2):  # a scheduler signals the whole job, and a launcher passes it on again
                os.killpg(process.pid, signal.SIGTERM) if process else os.kill(os.getpid(), signal.SIGTERM)
                time.sleep(0.02)

        answer_after(terminate, bench.judge, 1 + number % 2)
        said = process.communicate()[1] if process else cli(*arguments, status=143).stderr
        assert "Finished work is kept" in said and (not process or process.returncode == 143)
        assert bench.statuses().count("scored") == len(bench.judge.requests) < 45
    bench.judge.answer = verdicts
    cli(*command)
    assert Counter(Counter(request.body for request in bench.judge.requests).values()) == {1: 45}
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_ctrl_c_waits_until_it_is_pressed_again_and_says_what_is_given_up(bench, cli, command):
    left = threading.Event()

    def press_twice():
        for _ in range(2):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)
        left.wait(60)

    answer_after(press_twice, bench.judge, 1)
    said = cli(*command, "--judge-set", "concurrency=1", status=130).stderr
    left.set()
    assert "press Ctrl-C again" in said and "Gave up the requests in flight for 1 video" in said
