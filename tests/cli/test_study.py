"""The manual's study, command by command. The judge, the other tool and the labeller are stood in for."""

import csv
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np

import t2v_eval
from t2v_eval.reporting.labelling.server import LabelServer
from t2v_eval.video.writer import write_video
from tests.cli.test_docs import ROOT, blocks
from tests.hostedjudge.fake_judge import FakeJudge
from tests.reports.latex import compiled


def make_clips(sheet, folder):
    folder.mkdir()
    with sheet.open(encoding="utf-8-sig") as rows:
        for number, row in enumerate(csv.DictReader(rows)):
            frames = np.random.default_rng(number).integers(0, 255, (10, 36, 64, 3), dtype=np.uint8)
            write_video(folder / row["file"], frames, 2)


def label_all(server):
    for (task,) in server.tasks.values():
        for number, question in enumerate(task.asks):
            task.save("Ana", number, list(question.keys.values())[int(task.key[number], 16) % 2])


def test_the_study_runs_from_stories_to_tables(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(LabelServer, "serve_forever", label_all)
    with FakeJudge() as judge:
        monkeypatch.setenv("OPENAI_BASE_URL", judge.url)
        for line in "".join(body for _, body in blocks(ROOT / "docs" / "study.md", "sh")).splitlines():
            _, *arguments = shlex.split(line)
            cli(*arguments, *["--port", "0"] * (arguments[0] == "label"))
            if "--job-sheet" in arguments:
                make_clips(Path("jobs.csv"), Path("rival"))
    runs = t2v_eval.report("study").runs
    assert [(run.counts["scored"], bool(run.corrected)) for run in runs] == [(8, True), (8, False), (8, True)]
    files = [Path(f"{name}.tex").read_text(encoding="ascii") for name in ("main", "belief", "mode", "methods")]
    for text, part in zip(files, ("{tab:main-corrected}", "Gap", "Implied", "labels on 12 videos"), strict=True):
        assert part in text
    assert "made outside t2v-eval, and last 5 s at 64x36 and 2 fps" in files[-1]
    assert sum(name.endswith(".mp4") for name in zipfile.ZipFile("report.zip").namelist()) >= 16
    if shutil.which("pdflatex") and shutil.which("pdftotext"):
        assert "Rival" in compiled(files, tmp_path)
