"""Videos made elsewhere from a job sheet, and from prompts other than the suite's present ones."""

import csv
import shutil
from pathlib import Path

import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.video.writer import write_video
from tests.runs import toy

PAIR = {"suite": "social-mini", "ids": "false-belief-001"}
STORY = "false-belief-001-false"


def fill(folder, jobs, name=lambda job: job.file):
    folder.mkdir(exist_ok=True)
    for job in jobs:
        write_video(folder / name(job), toy.paint(job.prompt, job.seed), 4)
    return folder


def outcomes(result):
    return [(one.prompt, one.seed, one.status, one.sha256, one.events) for one in result.videos], result.metrics


@pytest.mark.parametrize("mode", ["told", "implied"])
def test_a_filled_sheet_scores_as_generate_does(bench, mode):
    options = PAIR | {"mode": mode, "seeds": (0, 3), "events_per_shot": 2}
    bench.generate(**options)
    jobs = t2v_eval.job_sheet(**options)
    assert len(jobs) == {"told": 12, "implied": 4}[mode] and {(job.prompt, job.seed) for job in jobs} == set(
        bench.calls()
    )
    made_here = bench.score().report.runs[0]
    folder = fill(bench.folder / "mine", jobs)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    elsewhere = bench.score(folder, out="scored", **PAIR).report.runs[0]  # the names give the mode
    assert elsewhere.counts["scored"] == 4
    assert outcomes(elsewhere)[1] == outcomes(made_here)[1]
    assert [row[1:] for row in outcomes(elsewhere)[0]] == [row[1:] for row in outcomes(made_here)[0]]
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    shutil.move("scored", "moved")
    assert all(video.scored and video.file.exists() for video in bench.result("moved").videos)


def test_a_sheet_filled_with_animatics_scores_as_generate_does(bench, cli):
    small = {"width": 64, "height": 36, "fps": 2}
    t2v_eval.generate("animatic", suite="social-short", limit=3, settings=small, out=bench.out)
    cli("prompts", "--suite", "social-short", "--limit", 3, "--job-sheet", "-o", "jobs.csv")
    rows = list(csv.DictReader(Path("jobs.csv").read_text().splitlines()))
    assert [list(row) for row in rows] == [["file", "prompt", "seed", "seconds"]] * 3
    drawn = {video.prompt.text: video.file for video in bench.result().videos}
    Path("mine").mkdir()
    for row in rows:
        shutil.copy(drawn[row["prompt"]], Path("mine", row["file"]))
    elsewhere = bench.score("mine", suite="social-short", out="scored").report.runs[0]
    assert elsewhere.counts["scored"] == 3
    assert elsewhere.metrics == bench.score().report.runs[0].metrics


def test_a_missing_or_broken_clip_costs_only_its_story(bench, caplog):
    jobs = t2v_eval.job_sheet(**PAIR, seeds=(0, 1), events_per_shot=2)
    folder = fill(bench.folder / "mine", jobs[1:])
    (folder / jobs[4].file).write_text("not a video")
    videos = bench.score(folder, out="scored", **PAIR).report.runs[0].videos
    assert [video.status for video in videos] == ["missing", "unreadable", "scored", "scored"]
    assert f"{STORY} lacks clip 1 of 3" in caplog.text
    assert bench.score(fill(folder, jobs), out="scored", **PAIR).report.runs[0].counts["scored"] == 4


def test_numbered_shots_are_not_taken_for_seeds(bench):
    options = {"suite": "social-mini", "ids": STORY, "events_per_shot": 2}
    jobs = t2v_eval.job_sheet(**options)
    bare = fill(bench.folder / "bare", jobs, lambda job: f"{STORY}-{jobs.index(job) + 1}.mp4")
    named = fill(bench.folder / "named", jobs, lambda job: f"{STORY}_shot{jobs.index(job)}.mp4")
    with pytest.raises(InputError, match=r"has 3 shots.*--match shots"):
        bench.score(bare, out="a", **options)
    assert bench.score(bare, out="b", match="seeds", **options).report.runs[0].counts["scored"] == 3
    (joined,) = bench.score(bare, out="c", match="shots", **options).report.runs[0].videos
    (alike,) = bench.score(named, out="d", **options).report.runs[0].videos
    assert joined.scored and joined.sha256 == alike.sha256
    with pytest.raises(InputError, match="--events-per-shot"):
        bench.score(named, out="e", suite="social-mini")


def test_clips_of_an_edited_prompt_or_of_both_modes_are_refused(bench):
    folder = fill(bench.folder / "mine", t2v_eval.job_sheet(bench.suite))
    bench.suite.write_text(bench.suite.read_text().replace("Story 1", "Another story"))
    with pytest.raises(InputError, match=r"1 of the videos, such as .*s1\.s0.*other prompts"):
        bench.score(folder, suite=bench.suite, out="a")
    both = [job for mode in ("told", "implied") for job in t2v_eval.job_sheet(**PAIR, mode=mode)]
    with pytest.raises(InputError, match="--mode implied, and others were not"):
        bench.score(fill(bench.folder / "both", both), out="b", **PAIR)
    assert not bench.judge.requests


def test_videos_named_by_id_are_not_silently_taken_for_these_prompts(bench, caplog):
    folder = fill(bench.folder / "mine", t2v_eval.job_sheet("social-mini", limit=1), lambda job: "comfort-001.mp4")
    bench.score(folder, suite="social-mini", out="scored", dry_run=True)
    assert "do not say which prompts" in caplog.text


def test_versions_of_a_story_are_named_where_runs_meet(bench):
    bench.generate(out="old")
    bench.suite.write_text(bench.suite.read_text().replace("waves 1", "sits"))
    bench.generate(out="new")
    assert "1 of the stories have other events in some runs" in " ".join(t2v_eval.report("old", "new").render().split())
