"""The manual's commands and examples. `sh` blocks are run; commands in `text` blocks are only parsed."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import t2v_eval
from t2v_eval.cli.main import app
from tests.hostedjudge.fake_judge import FakeJudge

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("[!.]*/README.md"))]
NEEDS_WEIGHTS = "load_pipeline("
SET_UP = "bash scripts/"  # these install the project, which running the tests has done


def blocks(page, *kinds):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(kind, body) for kind, body in found if kind in kinds]


def runnable(page):
    if page.name == "study.md":  # it needs people, whom test_study.py stands in for
        return []
    return [block for block in blocks(page, "sh", "python") if NEEDS_WEIGHTS not in block[1]]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    """The runs and videos that the pages speak of, and a tiny model in the place of the one that `auto` names."""
    from t2v_eval.judges.local.machine import SMALL_MODEL
    from tests.localjudge import tiny

    folder = tmp_path_factory.mktemp("manual")
    (folder / SMALL_MODEL).mkdir(parents=True)
    tiny.save("smolvlm", folder / SMALL_MODEL)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for run, width in (("a", 160), ("b", 192), ("c", 224), ("mine", 256)):
            small = {"width": width, "height": 90, "fps": 2}
            t2v_eval.run("animatic", suite="social-mini", limit=2, settings=small, out=f"runs/{run}")
    (folder / "my-videos").mkdir()
    for video in t2v_eval.report(folder / "runs/a").runs[0].videos:
        shutil.copy(video.file, folder / "my-videos" / f"{video.prompt.id}.mp4")
        shutil.copy(video.file, folder / "clip.mp4")
    (folder / "real_clips").symlink_to("my-videos")
    for part in ("docs", "scripts", "tests"):
        (folder / part).symlink_to(ROOT / part)
    return folder


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=name)
def test_the_examples_run(page, material, cli, tmp_path, monkeypatch):
    shutil.copytree(material, tmp_path, symlinks=True, dirs_exist_ok=True)
    if "--out runs/mine" in page.read_text(encoding="utf-8"):
        shutil.rmtree("runs/mine")
    with FakeJudge() as judge:
        monkeypatch.setenv("OPENAI_BASE_URL", judge.url)
        for kind, body in runnable(page):
            if kind == "python":
                exec(body, {})
            for line in body.splitlines() if kind == "sh" else ():
                program, *arguments = shlex.split(line, comments=True)
                if program == "t2v-eval":
                    cli(*arguments)
                elif program == "python":
                    subprocess.run([sys.executable, *arguments], check=True)
                elif program == "export":
                    monkeypatch.setenv(*arguments[0].split("="))
                else:
                    assert line.startswith(SET_UP)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_command_parses_and_every_link_leads_somewhere(page):
    commands = typer.main.get_command(app).commands
    for _, body in blocks(page, "sh", "text"):
        for line in re.findall(r"\bt2v[-_]eval ([a-z].*)", body):
            command, *arguments = shlex.split(line, comments=True)
            commands[command].make_context(command, arguments)
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for script in re.findall(r"(?:scripts|tests)/[\w/.-]+\.(?:py|sh|yaml)", text):
        assert (ROOT / script).is_file()
