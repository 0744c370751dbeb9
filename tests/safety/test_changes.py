"""Random changes to a finished run or sweep: only what a change affects is done again."""

import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import pytest
import yaml

import t2v_eval
from t2v_eval.core import digest
from t2v_eval.suites import load
from t2v_eval.video.writer import write_video
from tests.hostedgen.fakes import Kling
from tests.hostedjudge.fake_judge import question
from tests.loopback import Response
from tests.runs import toy
from tests.runs.bench import OFFLINE


class Study:
    """What is asked for, and a count of its own of what that needs. `is_built_in` makes new wording a release's."""

    def __init__(self, bench, api, chance, is_built_in):
        self.bench, self.api, self.chance, self.is_built_in = bench, api, chance, is_built_in
        self.stories = [
            {"id": f"s{n}", "prompt": f"Story {n}.", "events": [{"text": f"A waves {n}"}]} for n in range(3)
        ]
        self.held = defaultdict(dict)  # by folder, the version of each story that counts
        self.models = [{"name": "kling-3.0", "set": {"seconds": 5, "poll_seconds": 0.001}}]
        self.judges = [{"name": "openai:fake", "base_url": bench.judge.url, "set": dict(OFFLINE)}]
        self.seeds, self.videos, self.verdicts = [0], set(), set()

    def relabel(self):
        self.chance.choice(self.models)["label"] = f"label {self.chance.random()}"

    def swap_labels(self):
        for model, label in zip(self.models, [one.get("label") for one in self.models][::-1], strict=True):
            model["label"] = label

    def tune_model(self):
        key, value = self.chance.choice([("concurrency", 2), ("timeout", 99), ("price", 0.01), ("attempts", 3)])
        self.chance.choice(self.models)["set"][key] = value

    def tune_judge(self):
        changes = [{"concurrency": 2}, {"max_output_tokens": 999}, {"price_in": 0.1, "price_out": 0.1}, {"attempts": 2}]
        self.chance.choice(self.judges)["set"] |= self.chance.choice(changes)

    def shuffle(self):
        for entries in (self.models, self.judges, self.stories, self.seeds):
            self.chance.shuffle(entries)
        for entry in (*self.models, *self.judges):
            entry["set"] = dict(reversed(entry["set"].items()))

    def tag(self):
        self.chance.choice(self.stories)["tags"] = [f"tag{self.chance.randrange(99)}"]

    def reword(self):
        self.chance.choice(self.stories)["prompt"] += " Slowly."

    def change_event(self):
        self.chance.choice(self.stories)["events"][0]["text"] += " again"

    def add_seed(self):
        self.seeds = sorted({*self.seeds, 1})

    def add_model(self):
        if len(self.models) == 1:
            self.models.append({"name": "kling-3.0", "set": {"seconds": 10, "poll_seconds": 0.001}})

    def add_judge(self):
        if len(self.judges) == 1:
            self.judges.append(self.judges[0] | {"set": OFFLINE | {"frames": 2}})

    def write_suite(self):
        file = Path("built-in/ours.jsonl" if self.is_built_in else "suite.jsonl")
        file.write_text("".join(json.dumps(story) + "\n" for story in self.stories))
        for held in (self.held[self.folder_of(model)] for model in self.models):
            for story in self.stories:
                if not (self.is_built_in and story["id"] in held):
                    held[story["id"]] = story["prompt"], story["events"][0]["text"]
        return "ours" if self.is_built_in else str(file)

    def sweep(self):
        self.folder_of = lambda model: "sweep"
        spec = {"models": self.models, "judges": self.judges, "suites": self.write_suite(), "seeds": self.seeds}
        Path("sweep.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        return t2v_eval.sweep("sweep.yaml").report.runs

    def run(self):
        self.folder_of = lambda model: f"run{model['set']['seconds']}"
        suite, results = self.write_suite(), []
        for model in self.models:
            options = {"suite": suite, "seeds": self.seeds, "out": self.folder_of(model)}
            for judge in self.judges:
                judging = {"judge": judge["name"], "base_url": judge["base_url"], "judge_settings": judge["set"]}
                results += t2v_eval.run(model["name"], settings=model["set"], **options, **judging).report.runs
        return results

    def check(self, results):
        for model in self.models:
            for prompt, event in self.held[self.folder_of(model)].values():
                videos = {(prompt, model["set"]["seconds"], seed) for seed in self.seeds}
                self.videos |= videos
                self.verdicts |= {(event, video, one["set"].get("frames")) for video in videos for one in self.judges}
        assert self.api.bill == Counter(prompt for prompt, *_ in self.videos)
        asked = Counter(question(one).partition("\n1. ")[2].splitlines()[0] for one in self.bench.judge.requests)
        assert asked == Counter(event for event, *_ in self.verdicts)
        assert [one.counts["scored"] for one in results] == [3 * len(self.seeds)] * len(self.models) * len(self.judges)


CHANGES = [Study.relabel, Study.swap_labels, Study.tune_model, Study.tune_judge, Study.shuffle, Study.tag]
CHANGES += [Study.reword, Study.change_event, Study.add_seed, Study.add_model, Study.add_judge]


@pytest.mark.parametrize("command", [Study.sweep, Study.run])
@pytest.mark.parametrize(
    "seed", [seed if seed in (0, 7) else pytest.param(seed, marks=pytest.mark.slow) for seed in range(20)]
)
def test_only_what_a_change_affects_is_done_again(bench, shop_of, monkeypatch, command, seed):
    api = shop_of(Kling).api
    give_each_job_its_own_video(api, bench.folder)
    Path("built-in").mkdir()
    monkeypatch.setattr(load, "_BUILT_IN", Path("built-in").absolute())
    study = Study(bench, api, chance := random.Random(seed), is_built_in=bool(seed % 2))
    study.check(command(study))
    for change in chance.sample(CHANGES, len(CHANGES)):
        change(study)
        study.check(command(study))


def give_each_job_its_own_video(api, folder):
    """Or the judge's reply about one video would rightly serve for the others."""

    def respond(request):
        file = folder / "made" / f"{digest(request.path, request.query)}.mp4"
        write_video(file, toy.paint(file.name, 0), 4)
        return Response(file.read_bytes())

    api.storage.respond = respond
