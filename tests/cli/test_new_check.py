"""The manual's example of a new check, added to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys

from tests.cli.test_docs import ROOT, blocks
from tests.hostedjudge.fake_judge import FakeJudge, make_videos, pictures, question


def test_a_new_check_is_one_file_and_one_line(tmp_path):
    (_, source), (_, line) = blocks(ROOT / "docs/architecture.md", "py")
    package = shutil.copytree(ROOT / "t2v_eval", tmp_path / "t2v_eval")
    (package / "checks/sharpness.py").write_text(source)
    registry = package / "checks/registry.py"
    registry.write_text(registry.read_text().replace("OPTIONAL_CHECKS = {", f"OPTIONAL_CHECKS = {{\n{line}"))
    suite = make_videos(tmp_path / "model", 2)

    def command(*arguments):
        program, environment = [sys.executable, "-m", "t2v_eval"], os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([*program, *arguments], cwd=tmp_path, env=environment, text=True)

    with FakeJudge() as server:
        judge = ["--judge", "openai:m", "--base-url", server.url, "--judge-set", "face_detector=cascade"]
        command("score", "model", "--suite", suite, "--out", "run", *judge)
        server.requests.clear()
        table = command("score", "run", *judge, "--check", "sharpness", "--judge-set", "sharpness_frames=3")
    assert [(question(one).splitlines()[0], len(pictures(one))) for one in server.requests] == [
        ("Is this video sharp?", 3)
    ] * 2
    assert "Sharpness" in table
    (row,) = json.loads(command("report", "run", "--format", "json"))["runs"]
    assert (row["metrics"]["sharpness"]["value"], row["metrics"]["sharpness"]["n"]) == (1, 2)
