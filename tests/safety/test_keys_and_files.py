"""Keys stay with their hosts, inputs are never overwritten, and other people's files get no reach."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.judges.hosted.endpoint import Endpoint
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import completion
from tests.runs import toy
from tests.runs.bench import OFFLINE, TOY
from tests.sweeps.conftest import slurm  # noqa: F401

KEY = "sk-made-up-for-a-test"


def keys_sent(server):
    return {
        key for request in (*server.requests, *server.proofs) for key in re.findall(r"sk-[\w-]+", str(request.headers))
    }


@pytest.mark.parametrize(
    ("variable", "settings"),
    [
        ("OPENAI_API_KEY", {}),
        ("OPENAI_API_KEY", {"server": "openai"}),
        ("OPENAI_API_KEY", {"server": "plain"}),
        ("OPENAI_ORG_ID", {}),
        ("ANTHROPIC_API_KEY", {"server": "anthropic"}),
    ],
)
def test_another_server_gets_only_the_key_that_is_named_for_it(bench, monkeypatch, variable, settings):
    monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OWN_KEY", "sk-its-own")
    bench.generate()
    options = {"judge": "openai:fake", "base_url": bench.judge.url}
    t2v_eval.score(bench.out, limit=1, judge_settings=OFFLINE | settings, **options)
    assert bench.judge.requests and keys_sent(bench.judge) == set()
    t2v_eval.score(bench.out, judge_settings=OFFLINE | settings | {"key_env": "OWN_KEY"}, **options)
    assert "sk-its-own" in keys_sent(bench.judge)


def test_the_language_model_pass_keeps_the_key_for_the_address_beside_it(bench, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    bench.judge.answer = lambda _: completion("{}")
    t2v_eval.prompts("social-mini", limit=1, llm="first", base_url=bench.judge.url)
    assert bench.judge.requests and keys_sent(bench.judge) == set()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{bench.judge.url}/v1")
    t2v_eval.prompts("social-mini", limit=1, llm="second", base_url=bench.judge.url)
    assert keys_sent(bench.judge) == {KEY}


@pytest.mark.parametrize(
    ("address", "gets_it"),
    [
        (None, True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example.org/v1", False),
        ("https://api.openai.com@example.org/v1", False),
    ],
)
def test_which_addresses_are_openais(monkeypatch, address, gets_it):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert (Endpoint(False, address, 1).connect().api_key == KEY) == gets_it  # which sends nothing


@pytest.mark.parametrize(
    "command",
    [
        "audit run --labels labels.csv -o labels.csv",
        "prompts --suite suite.jsonl --job-sheet -o suite.jsonl",
        "prompts --suite suite.jsonl -o link.jsonl",
        "report run -o run/manifest.json",
        "report run --format json -o suite.jsonl",
        "report run --format json -o run/labels/sample.json",
        "report other -o run/manifest.json",
        "report other --format csv -o mine/s0.mp4",
        "compare run other -o other/manifest.json",
        "compare run other --format json -o suite.jsonl",
        "run --model {toy} --suite suite.jsonl --out run {judge} --format json -o suite.jsonl",
    ],
)
def test_no_output_overwrites_an_input(bench, cli, command):
    bench.generate()
    bench.score()
    write_video(Path("mine/s0.mp4"), toy.paint("mine", 0), 4)
    bench.score("mine", suite=bench.suite, out="other")
    Path("labels.csv").write_text("id,event,done\ns0,1,yes\ns0,2,no\n")
    Path("link.jsonl").symlink_to("suite.jsonl")
    target = Path(command.split()[-1])
    before = target.read_bytes() if target.exists() else None
    arguments = command.format(toy=TOY, judge=" ".join(bench.judge_options())).split()
    assert "Give -o another name" in cli(*arguments, status=2).stderr
    assert (target.read_bytes() if target.exists() else None) == before


def test_a_report_may_be_written_into_its_run_and_over_an_earlier_one(bench, cli):
    bench.generate()
    for _ in range(2):
        cli("report", "run", "-o", "run/report.json")
    assert len(json.loads(Path("run/report.json").read_text())["runs"][0]["videos"]) == 3


def test_no_report_holds_a_path_of_this_machine(bench, write_sweep):
    private = bench.folder / "my secrets"
    (private / "videos").mkdir(parents=True)
    Path("styled.py").write_text(
        "from tests.runs import toy\nfrom t2v_eval import ItemError\n"
        "def paint(prompt, seed, lora=None):\n"
        "    if '2' in prompt: raise ItemError(f'{lora} is too strong.')\n"
        "    return toy.paint(prompt, seed)\n"
    )
    model = f"{bench.folder / 'styled.py'}:paint"
    for step in (100, 200):
        lora = str(private / f"step-{step}" / "style.safetensors")
        t2v_eval.generate(model, suite=bench.suite, settings={"lora": lora}, out=private / f"run{step}")
    write_video(private / "videos/s0.mp4", toy.paint("mine", 0), 4)
    (private / "videos/s1.mp4").write_text("no video")
    runs = [private / "run100", private / "run200", bench.score(private / "videos", suite=bench.suite).folder]
    for run in runs[:2]:
        bench.score(run)
    runs.append(t2v_eval.sweep(write_sweep()).folder)  # whose model is named by its file's path
    report = t2v_eval.report(*runs)
    texts = {format: report.render(format) for format in ("table", "json", "csv", "latex", "html", "methods")}
    texts["compare"] = t2v_eval.compare(*runs).render("json")
    for format, text in texts.items():
        for folder in ("secrets", bench.folder.name, str(Path(TOY).parent)):
            assert folder not in text, format
    assert "style.safetensors" in texts["methods"] and "(setting 2)" in texts["methods"]


def point_at(file, name, **changes):
    record = json.loads(file.read_text())
    file.write_text(json.dumps(record | {"file": name} | changes))


@pytest.mark.parametrize("way", ["relative", "absolute", "never read", "own source", "link"])
def test_a_received_run_cannot_have_another_video_shown_or_judged(bench, way):
    write_video(Path("mine/s0.mp4"), toy.paint("mine", 0), 4)
    bench.score("mine", suite=bench.suite, out=bench.out)
    write_video(diary := bench.folder / "private/diary.mp4", toy.paint("diary", 0), 4)
    (record,) = bench.out.glob("records/*/*.json")
    if way == "link":
        (bench.out / "videos").mkdir()
        (bench.out / "videos/s0.mp4").symlink_to(diary)
    name = {"relative": "../private/diary.mp4", "link": "videos/s0.mp4"}.get(way, str(diary))
    changes = {"never read": {"sha256": None, "stamp": None}, "own source": {"source": str(diary.parent)}}
    point_at(record, name, **changes.get(way, {"stamp": []}))
    with zipfile.ZipFile(t2v_eval.report(bench.out).save("report.zip")) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".mp4")]
    bench.score()
    assert (len(bench.judge.requests), bench.statuses()[0]) == (1, "missing")
    with pytest.raises(InputError, match="no video to label"):
        t2v_eval.label(bench.out, port=0)


def test_ones_own_replaced_video_is_judged_again_and_a_copied_run_still_shows_its_videos(bench):
    write_video(Path("mine/s0.mp4"), toy.paint("mine", 0), 4)
    bench.score("mine", suite=bench.suite, out=bench.out)
    write_video(Path("mine/s0.mp4"), toy.paint("better", 0), 4)
    bench.score()
    assert (len(bench.judge.requests), bench.statuses()[0]) == (2, "scored")
    assert "data:video/mp4" in t2v_eval.report(shutil.copytree(bench.out, "copy")).render("html")


@pytest.mark.parametrize(
    "fields",
    [
        {"models": "theirs_a.py:f"},
        {"judges": "theirs_b.py:f"},
        {"judges": {"name": "openai:fake", "checks": "theirs_c:f"}},
        {"judges": {"name": "openai:fake", "set": {"face_reader": "theirs_d:f"}}},
    ],
)
def test_a_dry_run_imports_nothing_that_a_sweep_file_names_unasked(write_sweep, fields):
    module = re.search(r"theirs_\w", str(fields))[0]
    Path(f"{module}.py").write_text("open('ran', 'w').close()\nraise SystemExit\n")
    file = write_sweep(**{"models": "animatic", "suites": "social-mini", "limit": 2} | fields)
    plans = t2v_eval.sweep(file, dry_run=True).plans
    assert [plan.videos for plan in plans] == [2, 2] and any("--yes" in plan.problem for plan in plans)
    assert not Path("ran").exists()
    with pytest.raises(SystemExit):
        t2v_eval.sweep(file, dry_run=True, yes=True)


def test_a_received_sweeps_folder_cannot_name_code_as_its_judge(write_sweep):
    from t2v_eval.checks.config import JudgeConfig
    from t2v_eval.sweeps.tasks import pinned

    Path("auto-judge.json").write_text(json.dumps({"judge": "theirs.py:f"}))
    assert pinned(JudgeConfig(), Path()).judge == "auto"


@pytest.mark.parametrize("executor", ["local", "slurm", "ray"])
def test_a_script_in_the_current_folder_does_not_take_the_place_of_a_module(bench, write_sweep, request, executor):
    if executor == "slurm":
        request.getfixturevalue("slurm")
    for name in ("statistics", "pickle", "uuid"):
        Path(f"{name}.py").write_text("raise SystemExit('not the module')\n")
    command = [Path(sys.executable).with_name("t2v-eval"), "sweep", write_sweep(executor=executor, judges=[])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (done.returncode, len(bench.lines())) == (0, 3), done.stderr


@pytest.mark.parametrize(
    "resources",
    [{"sbatch": {"comment": "one\ntwo"}}, {"partition": "a\nb"}, {"sbatch": {"a\nb": 1}}, {"sbatch": {"a": {"b": 1}}}],
)
def test_a_slurm_option_cannot_add_a_line_to_the_script(write_sweep, resources):
    with pytest.raises(InputError, match=r"sweep.yaml, line \d+: .*option"):
        t2v_eval.sweep(write_sweep(generate=resources), dry_run=True)


def test_a_list_is_given_to_slurm_with_commas(bench, write_sweep, slurm):  # noqa: F811
    resources = {"gpus": 0, "sbatch": {"mail-type": ["FAIL", "REQUEUE"]}}
    assert not t2v_eval.sweep(write_sweep(executor="slurm", generate=resources, judges=[])).failed
    assert "#SBATCH --mail-type=FAIL,REQUEUE\n" in next(Path("swept").rglob("*submission.sh")).read_text()


def test_a_judge_whose_name_holds_a_path_can_still_be_renamed(bench):
    bench.generate()
    bench.score(judge="openai:/home/someone/weights")
    assert "someone" not in t2v_eval.report(bench.out).render("json")
    assert "Ours" in t2v_eval.report(bench.out, names={"openai:/home/someone/weights": "Ours"}).render("latex")
