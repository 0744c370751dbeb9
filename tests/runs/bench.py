"""A scratch folder with a suite, the toy model and a loopback judge."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import t2v_eval

TOY = f"{Path(__file__).with_name('toy.py')}:paint"
COMMAND = [sys.executable, "-m", "t2v_eval"]
OFFLINE = {"face_detector": "cascade"}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return found


class Bench:
    def __init__(self, folder, judge):
        self.folder, self.judge = folder, judge
        self.suite, self.out, self.log = folder / "suite.jsonl", folder / "run", folder / "calls.log"
        self.log.touch()
        self.write_suite(3)

    def write_suite(self, count=0, *more):
        texts = [*(f"Story {number}" for number in range(count)), *more]
        rows = (
            {"id": f"s{n}", "prompt": text, "events": [f"A waves {n}", f"B nods {n}"]} for n, text in enumerate(texts)
        )
        self.suite.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def generate(self, **options):
        return t2v_eval.generate(TOY, **{"suite": self.suite, "out": self.out} | options)

    def score(self, target=None, judge="openai:fake", **options):
        options = {"base_url": self.judge.url, "judge_settings": OFFLINE} | options
        return t2v_eval.score(target or self.out, judge=judge, **options)

    def generate_command(self, *more):
        return [*COMMAND, "generate", "--model", TOY, "--suite", str(self.suite), "--out", str(self.out), *more]

    def judge_options(self):
        return ["--judge", "openai:fake", "--base-url", self.judge.url, "--judge-set", "face_detector=cascade"]

    def start(self, command, **options):
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def lines(self):
        return [line.split(" ", 2) for line in self.log.read_text().splitlines()]

    def calls(self):
        """How often each prompt and seed was asked for."""
        return Counter((prompt, int(seed)) for _, seed, prompt in self.lines())

    def result(self, folder=None):
        (result,) = t2v_eval.report(folder or self.out).runs
        return result

    def statuses(self):
        return [video.status for video in self.result().videos]
