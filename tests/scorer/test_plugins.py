import functools
import importlib
import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.video.writer import write_video
from tests.cli.test_docs import ROOT, blocks
from tests.runs.bench import TOY
from tests.runs.toy import paint
from tests.scorer.samples import LIGHTS, LightMeter, clip, fade

((_, SOURCE),), ((_, ENTRY_POINTS),) = (blocks(ROOT / "docs/plugins.md", kind) for kind in ("py", "toml"))
SMALL = {"width": 32, "height": 32, "frames": 5, "steps": 1, "fps": 8}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The manual's plug-ins, as a package that pip has installed."""
    folder = tmp_path_factory.mktemp("package")
    files = {
        "METADATA": "Metadata-Version: 2.1\nName: my-lab\nVersion: 1.0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": ENTRY_POINTS.replace("project.entry-points.", "").replace('"', ""),
        "RECORD": "",
    }
    with zipfile.ZipFile(wheel := folder / "my_lab-1.0-py3-none-any.whl", "w") as archive:
        archive.writestr("my_lab.py", SOURCE)
        for name, text in files.items():
            archive.writestr(f"my_lab-1.0.dist-info/{name}", text)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--disable-pip-version-check"]
    subprocess.run([*pip, "--target", folder / "site", wheel], check=True)
    return folder / "site"


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """A folder with two videos and their suite, and no memory of `my_lab`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, frames in {"on": fade(), "off": fade()[::-1]}.items():
        write_video(tmp_path / "videos" / f"{name}.mp4", frames, 8)
    rows = ({"id": name, "prompt": name, "events": [LIGHTS[0].as_dict()]} for name in ("on", "off"))
    (tmp_path / "suite.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    yield
    sys.modules.pop("my_lab", None)


def score(judge, **options):
    return t2v_eval.score("videos", suite="suite.jsonl", out="run", judge=judge, **options).report.runs[0]


def test_an_installed_package_adds_a_judge_and_a_check(site, cli, monkeypatch):
    monkeypatch.syspath_prepend(site)
    assert "light-meter" in cli("list", "judges").stdout
    command = ["score", "videos", "--suite", "suite.jsonl", "--out", "run", "--judge", "light-meter"]
    table = cli(*command, "--judge-set", "gain=0.5", "--check", "sharpness", "--judge-set", "sharpness_frames=2")
    assert "Sharpness" in table.stdout
    (row,) = json.loads(cli("report", "run", "--format", "json").stdout)["runs"]
    assert (row["judge"], row["instrument"]["settings"]["judge"]) == ("light-meter", {"gain": 0.5})
    assert row["metrics"]["sharpness"]["value"] == pytest.approx(0.5 * 125 / 255, abs=0.01)
    assert t2v_eval.Scorer("light-meter", checks=["sharpness"])(fade(), LIGHTS).metrics["sharpness"] > 0.4


def test_a_sweep_takes_plug_ins_into_its_workers(site, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", f"{site}:{ROOT}")
    (tmp_path / "here.py").write_text(SOURCE.replace("Sharpness", "Focus").replace("sharpness", "focus"))
    judge = {
        "name": "light-meter",
        "set": {"gain": 0.5, "face_reader": "smiles"},
        "checks": ["sharpness", "here:Focus"],
    }
    (tmp_path / "sweep.yaml").write_text(json.dumps({"models": TOY, "suites": "suite.jsonl", "judges": [judge]}))
    (result,) = t2v_eval.sweep("sweep.yaml").report.runs
    assert (result.counts["scored"], result.metrics["sharpness"].n, result.metrics["focus"].n) == (2, 2, 2)
    assert result.instrument.settings["expressions"]["reader"].startswith("my_lab:SmileReader@")


def test_a_changed_judge_starts_afresh_and_an_unchanged_one_is_not_asked():
    first, same, other = LightMeter(), LightMeter(gain=1.0), LightMeter(0.01)
    assert [video.events[0].done for video in score(first).videos] == [True, False]
    assert score(same).instrument == score("tests.scorer.samples:LightMeter").instrument and same.asked == 0
    assert score(other).metrics["completion"].value == 0 and other.asked == first.asked > 0
    assert len(t2v_eval.report("run").runs) == 2


def test_a_judges_weights_are_part_of_its_identity():
    torch = pytest.importorskip("torch")

    class Learned(LightMeter):
        def __init__(self, network):
            super().__init__()

    network = torch.nn.Linear(4, 4)
    before = t2v_eval.Scorer(Learned(network)).instrument
    assert t2v_eval.Scorer(Learned(network)).instrument == before
    network.weight.data += 0.01
    assert t2v_eval.Scorer(Learned(network)).instrument != before


def test_an_edit_to_its_code_changes_the_key_and_a_comment_does_not(tmp_path):
    def instrument(source):
        (tmp_path / "my_lab.py").write_text(source)
        sys.modules.pop("my_lab", None)
        importlib.invalidate_caches()
        plugins = {"checks": ["my_lab.py:Sharpness"], "judge_settings": {"face_reader": "my_lab:SmileReader"}}
        found = t2v_eval.Scorer("my_lab.py:LightMeter", **plugins).instrument
        return found.revision, found.settings["sharpness"], found.settings["expressions"]

    first = instrument(SOURCE)
    assert instrument(f"{SOURCE}\n# a remark\n") == first
    assert all(old != new for old, new in zip(first, instrument(SOURCE.replace("255", "256.0")), strict=True))


class Brightness(t2v_eval.Check):
    def __init__(self, time=0):
        self.time = time

    def run(self, video, prompt, transcript):
        if self.time < 0:
            raise t2v_eval.ItemError("there is no such time")
        return t2v_eval.CheckResult(score=np.asarray(video.frames_at([self.time])[0].image).mean() / 255)


def test_a_check_may_be_an_object_and_fails_alone():
    values = [score(LightMeter, checks=[check]).videos[0].votes[0].scores for check in (Brightness, Brightness(1))]
    assert [one["brightness"] for one in values] == pytest.approx([20 / 255, 230 / 255], abs=0.01)
    result = t2v_eval.Scorer(LightMeter, checks=[Brightness(-1)])(fade(), LIGHTS)
    assert result.completion == 1 and np.isnan(result.metrics["brightness"]) and "no such time" in result.reason


def test_a_face_reader_decides_what_a_face_shows():
    from skimage import data

    class ByLight(t2v_eval.ExpressionReader):
        def __init__(self, emotion):
            self.emotion = emotion

        def read(self, face):
            return {self.emotion if np.asarray(face).mean() > 110 else "neutral": 1}

    face = data.astronaut()[:256, 100:356]
    frames = np.stack([face // 2] * 6 + [face] * 6)
    for emotion in ("sad", "happy"):
        scorer = t2v_eval.Scorer(LightMeter, judge_settings={"face_reader": ByLight(emotion)})
        (event,) = scorer(frames, ["Someone looks sad"], fps=4).events
        assert (event.observed, event.done) == (emotion, emotion == "sad")
    with pytest.raises(InputError, match="must return a dict of probabilities"):
        t2v_eval.Scorer(LightMeter, judge_settings={"face_reader": ByLight("smug")})(frames, ["Someone looks sad"])


@pytest.mark.parametrize("answer", [None, [0.5], [(1.0,)], [(2.0, -1.0)] * 3, [(3.2, 0.1)] * 3])
def test_answers_that_are_no_probabilities_stop_the_work(answer):
    judge = type("Odd", (t2v_eval.Judge,), {"choose": lambda *_: answer})
    with pytest.raises(InputError, match=r"The judge .*Odd"):
        t2v_eval.Scorer(judge)(fade(), LIGHTS)


def test_an_answer_of_nan_fails_its_video():
    judge = type("Odd", (t2v_eval.Judge,), {"choose": lambda _, frames, asked, __: [(np.nan, np.nan)] * len(asked)})
    assert "NaN" in t2v_eval.Scorer(judge).reward([fade()], LIGHTS).reasons[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": t2v_eval.Judge}, "needs the method choose"),
        ({"judge": "tests.scorer.samples:LightMeeter"}, "Did you mean 'LightMeter'"),
        ({"judge_settings": {"gian": 2}}, "Did you mean 'gain'"),
        ({"judge_settings": {"api_key": "x"}}, "environment"),
        ({"judge": LightMeter(), "judge_settings": {"gain": 2}}, "already built"),
        ({"judge": type("Paid", (LightMeter,), {"profile": t2v_eval.JudgeProfile(paid=True)}), "max_cost": 1}, "cap"),
        ({"checks": [LightMeter]}, "is not a check"),
        ({"checks": [Brightness(0), Brightness(1)]}, "which is taken"),
        ({"checks": [type("Completion", (Brightness,), {})]}, "as one of our metrics is"),
        ({"checks": [type("Bare", (t2v_eval.Check,), {"run": lambda *_: 0.5})]}, "must return a t2v_eval.CheckResult"),
    ],
)
def test_a_wrong_plug_in_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        score(**{"judge": LightMeter} | options)


def test_audit_builds_a_plug_in_again_and_gives_what_cheats_earn():
    true = score(LightMeter(gain=1.1)).videos[0].events[0].p
    (measured,) = t2v_eval.audit("run", probes=["frozen", "reversed", "shuffled", "wrong-story"]).measurements
    figures = {name: one.value for name, one in measured.figures.items()}
    assert figures["true_reward"] == true > 0.9
    for kind in ("frozen", "reversed", "wrong_story"):
        assert figures[f"{kind}_reward"] < 0.1 and figures[f"{kind}_earns_less"] == 1
    assert figures["shuffled_reward"] < true and measured.basis.startswith("4 altered")
    assert not any("reward" in name for name in t2v_eval.report("run").runs[0].calibration.figures)


def test_audit_imports_what_a_run_names_only_when_told_to(tmp_path):
    (tmp_path / "my_lab.py").write_text("from tests.scorer.samples import LightMeter")
    score("my_lab:LightMeter")
    del sys.modules["my_lab"]
    with pytest.raises(InputError, match="would run that code"):
        t2v_eval.audit("run", probes=["frozen"])
    assert "my_lab" not in sys.modules
    assert t2v_eval.audit("run", probes=["frozen"], yes=True).measurements[0].figures["frozen_reward"].value == 0


def made(outcome):
    return [video.sha256 for video in t2v_eval.report(outcome.folder).runs[0].videos]


def test_generate_takes_a_function_and_a_list_of_prompts():
    stories = t2v_eval.prompts("suite.jsonl")
    by_name = t2v_eval.generate("tests.runs.toy:paint", suite="suite.jsonl", out="a")
    assert made(t2v_eval.generate(paint, suite=stories, out="b")) == made(by_name)
    assert t2v_eval.run(paint, suite=stories, out="b", judge=LightMeter).report.runs[0].counts["scored"] == 2
    assert t2v_eval.score("videos", suite=stories, out="c", judge=LightMeter).report.runs[0].counts["scored"] == 2
    shorter = {"suite": stories[:1], "out": "b"}, "lacks or changes 1 of its 2"
    for wrong, message in (({"model": 3}, "The model 3 is not"), ({"suite": ["A cat"]}, "suite must be"), shorter):
        with pytest.raises(InputError, match=message):
            t2v_eval.generate(**{"model": paint, "suite": stories} | wrong)


def test_two_functions_of_one_name_cannot_share_a_run():
    def model(seed_of_clip):
        return lambda prompt, seed: clip(seed_of_clip)

    first = t2v_eval.generate(model(1), suite="suite.jsonl", out="run")
    assert made(t2v_eval.generate(model(1), suite="suite.jsonl", out="run")) == made(first)
    for other in (model(2), lambda prompt, seed: fade(), functools.partial(paint, size=48)):
        with pytest.raises(InputError, match="choose another --out"):
            t2v_eval.generate(other, suite="suite.jsonl", out="run")


class Fader(t2v_eval.Generator):
    def __init__(self, last=230):
        self.last = last

    def make(self, request, path):
        write_video(path, fade(last=self.last), 8)


def test_a_generator_may_be_an_object():
    assert t2v_eval.run(Fader(), suite="suite.jsonl", out="run", judge=LightMeter).report.runs[0].counts["scored"] == 2
    with pytest.raises(InputError, match="last"):
        t2v_eval.generate(Fader, settings={"last": 99}, suite="suite.jsonl", out="run")


def test_a_loaded_pipeline_is_left_as_it_is_and_known_by_its_weights(pipeline):
    import torch

    state, options = torch.get_rng_state(), {"suite": "suite.jsonl", "limit": 1, "settings": SMALL, "seeds": [0, 1]}
    videos = made(first := t2v_eval.generate(pipeline, **options))
    assert first.folder.name == "tiny-wan" and len(set(videos)) == 2
    assert torch.equal(state, torch.get_rng_state())
    assert made(t2v_eval.generate(pipeline, out="again", **options)) == videos
    with pytest.raises(InputError, match="dtype does not apply"):
        t2v_eval.generate(pipeline, settings={"dtype": "float16"})
    weight = next(pipeline.transformer.parameters())
    kept = weight.data.clone()
    weight.data += 1e-3
    try:
        with pytest.raises(InputError, match="weights"):
            t2v_eval.generate(pipeline, **options)
    finally:
        weight.data = kept
