"""Runs as each format stored them: animatics, an imitation judge, and made-up labels. Never rewrite them.

`format-1-rescored` is `format-1` after the release of format 2 had scored it again.
"""

import json
import shutil
from pathlib import Path

import pytest

import t2v_eval
from t2v_eval.runs.records import FORMAT

HERE = Path(__file__).parent


@pytest.fixture(params=[*range(1, FORMAT + 1), "1-rescored"])
def stored(request, tmp_path):
    return shutil.copytree(HERE / f"format-{request.param}", tmp_path / f"format-{request.param}")


def assert_holds(now, then):
    """A later release may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == pytest.approx(then)


def test_the_report_says_what_it_said(stored):
    report = t2v_eval.report(stored)
    now, then = json.loads(report.render("json")), json.loads((HERE / f"{stored.name}.json").read_text())
    for one in (now, then):  # rows of one judge and protocol come in the order of their keys
        one["runs"].sort(key=lambda row: -row["counts"]["scored"])
    assert_holds(now, then)
    assert all(video.file.is_file() for run in report.runs for video in run.videos)


def files_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_reading_changes_nothing_and_upgrading_changes_no_report(stored):
    files, before = files_of(stored), t2v_eval.report(stored).to_dict()
    t2v_eval.status(stored)
    t2v_eval.compare(stored)
    t2v_eval.audit(stored / "narrow", dry_run=True)
    t2v_eval.generate("animatic", **asked_for(stored / "narrow"), dry_run=True)
    assert files_of(stored) == files
    for run in stored.iterdir():
        t2v_eval.generate("animatic", **asked_for(run))
        assert json.loads((run / "manifest.json").read_text())["format"] == FORMAT
    assert t2v_eval.report(stored).to_dict() == before
    now = files_of(stored)
    assert all(now[file] == content for file, content in files.items() if "videos" in file.parts)
    assert len(list(stored.glob("*/videos/*"))) == 4
    assert {content for file, content in files.items() if file.name != "manifest.json"} <= set(now.values())


def asked_for(run):
    """The command that made the run."""
    manifest = json.loads((run / "manifest.json").read_text())
    settings = {key: manifest["generator"]["settings"][key] for key in ("width", "height", "fps")}
    return {"suite": "social-mini", "ids": "comfort-001,conflict-001", "settings": settings, "out": run}


def test_labels_and_picks_still_count(stored):
    measured = t2v_eval.audit(stored / "narrow").measurements[0]
    events, rate = (8, 3 / 5) if stored.name == "format-3" else (6, 1 / 3)
    assert (measured.basis, measured.figures["true_yes_rate"].value) == (f"{events} labelled events in 2 videos", rate)
    picks = t2v_eval.compare(stored / "narrow", stored / "wide", pairwise=True, judge="people")
    assert "1 judged" in picks.render()
