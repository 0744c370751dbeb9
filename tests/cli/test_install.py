"""The core alone, in an environment of its own, used from outside the checkout."""

import json
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.hostedjudge.fake_judge import FakeJudge

ROOT = Path(__file__).parents[2]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


@pytest.mark.parametrize(("machine", "wanted"), [("arm64", False), ("aarch64", False), ("x86_64", True)])
def test_decord_is_asked_for_only_where_it_has_a_wheel(machine, wanted):
    (line,) = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["decord"]
    marker = Requirement(line).marker
    assert (marker is None or marker.evaluate({"platform_machine": machine})) == wanted


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    venv.create(folder, symlinks=True)
    return folder / "bin"


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_core_runs_the_main_job_through_an_api(environment, tmp_path, way):
    if way == "wheel":
        pip("wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
    pip("--python", environment / "python", "uninstall", "--yes", "t2v-eval")
    pip("--python", environment / "python", "install", "--no-compile", package)
    assert subprocess.run([environment / "python", "-c", "import torch"], capture_output=True).returncode

    def command(*arguments):
        return subprocess.run([environment / "t2v-eval", *arguments], cwd=tmp_path, capture_output=True, text=True)

    with FakeJudge() as judge:
        options = ["--judge", "openai:fake", "--base-url", judge.url, "--judge-set", "face_detector=cascade"]
        ran = command("run", "--model", "animatic", "--limit", "1", "--format", "json", *options)
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout)["runs"][0]["counts"]["scored"] == 1
    assert command("report", "runs/animatic", "-o", "report.html").returncode == 0
    for extra, arguments in (("local", ["score", "runs/animatic"]), ("generate", ["generate", "--model", "mochi-1"])):
        refused = command(*arguments)
        assert refused.returncode == 2
        assert f"pip install 't2v-eval[{extra}]'" in refused.stderr
