"""Folders as real tools save them. Those in `folders/` imitate each tool's naming rule."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.suites.load import load_suite
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import pictures

CASES = Path(__file__).parent / "folders"
THREE = {("cat", "scored"), ("dog", "scored"), ("hen", "scored")}


@pytest.fixture
def score(bench, caplog):
    def scored(case, **options):
        caplog.set_level("INFO", "t2v_eval")
        (suite,) = (CASES / case).glob("suite.*")
        return bench.score(CASES / case / "videos", **{"suite": suite, "out": bench.out} | options).report.runs

    return scored


def held(run):
    return [(video.prompt.id, video.status) for video in run.videos]


@pytest.mark.parametrize(
    ("case", "options", "files"),
    [
        ("index-folder-per-prompt", {"match": "index"}, ["0_A_cat", "1_A_dog", "2_A_hen"]),
        ("index-folder-per-prompt", {}, ["0_A_cat", "1_A_dog", "2_A_hen"]),
        ("index-sample-prefix", {"match": "index"}, ["0000", "0001", "0002"]),
        ("audio-twins", {"match": "index"}, ["00001.mp4", "00002.mp4", "00003.mp4"]),
        ("counter-with-underscore", {}, ["cat_", "dog_", "hen_"]),
        ("prompt-inside-name", {}, ["A_cat", "A_dog", "A_hen"]),
        ("category-folders", {"model": "m"}, ["Pets/cat", "Pets/dog", "Farm/hen"]),
        ("suite-keyed-by-path", {}, ["a.mp4", "b.mp4", "c.mp4"]),
    ],
)
def test_one_model_with_three_stories(score, caplog, case, options, files):
    (run,) = score(case, **options)
    assert [(video.prompt.text[2:5], video.status) for video in run.videos] == sorted(THREE)
    assert all(part in str(video.file) for part, video in zip(files, run.videos, strict=True))
    assert "3 matched, 0 missing, 0 extra" in caplog.text and ": read by " in caplog.text


@pytest.mark.parametrize("case", ["flat-frames", "animated-png"])
def test_six_frames_are_one_video(score, bench, case):
    (run,) = score(case)
    assert [video.status for video in run.videos if video.prompt.id == "cat"] == ["scored"]
    assert Video(run.videos[0].file).info.frames == 6
    assert 6 in {len(pictures(request)) for request in bench.judge.requests}


@pytest.mark.parametrize("match", ["index", "index0"])
def test_a_repeat_after_the_index_is_a_seed(score, match):
    (run,) = score("index-with-repeat", match=match, limit=3)
    assert [(video.prompt.id, video.seed) for video in run.videos if video.scored] == [("cat", 0), ("cat", 1)]


def test_a_cut_prompt_matches_unless_two_prompts_start_so(score, bench):
    assert held(score("prompt-cut-in-name")[0]) == [("baker", "scored")]
    row = json.loads((CASES / "prompt-cut-in-name/suite.jsonl").read_text())
    bench.suite.write_text(json.dumps(row) + "\n" + json.dumps(row | {"id": "other", "prompt": row["prompt"][:-9]}))
    with pytest.raises(InputError, match="could belong to"):
        score("prompt-cut-in-name", suite=bench.suite, out="other")


def test_an_exact_name_wins(score):
    videos = score("prompts-differ-by-sign")[0].videos
    assert [video.file and video.file.name for video in videos] == [
        *(f"{video.prompt.text}-0.mp4" for video in videos[:3]),
        None,
    ]


def test_folders_that_share_no_story_are_pointed_out(score, caplog):
    assert [run.model for run in score("category-folders")] == ["Farm", "Pets"]
    assert "share no story" in caplog.text and "--model" in caplog.text


def test_a_long_prompt_gets_an_id_that_can_name_a_file_and_a_run_keeps_its_own(bench, cli):
    suite = CASES / "long-chinese-id/suite.txt"
    cli("prompts", "--suite", suite, "-o", "out.jsonl")
    row = json.loads(Path("out.jsonl").read_text())
    assert len(row["id"].encode()) < 64
    write_video(Path("mine", f"{row['id']}.mp4"), [np.full((32, 32, 3), shade, np.uint8) for shade in (0, 200)], 4)
    assert bench.score("mine", suite=suite, out="new").report.runs[0].counts["scored"] == 1

    bench.suite.write_text(json.dumps(row | {"id": (long := row["prompt"].replace("，", "").replace("。", ""))}))
    bench.generate()
    bench.generate(suite=suite)
    assert ([video.prompt.id for video in bench.result().videos], len(bench.lines())) == ([long], 1)


def test_a_still_scene_is_judged_and_a_still_action_is_explained(score, bench):
    (run,) = score("still-prompt")
    assert len(bench.judge.requests) == 2 and "Nothing moves" not in " ".join(run.notes)
    (still,) = (CASES / "still-prompt/videos").iterdir()
    outcome = bench.score(still, events=["A cat jumps off a table"], out="action")
    assert outcome.report.runs[0].metrics["completion"].value == 0
    assert "Nothing moves in 1 of the videos" in outcome.report.render()


def test_a_prompt_that_calls_itself_still_is_judged_whatever_its_verbs(bench):
    Path("s.txt").write_text("In a still frame, amidst the streets, an old lamppost stood tall\n")
    Path("v").mkdir()
    shutil.copy(next((CASES / "still-prompt/videos").iterdir()), f"v/{load_suite('s.txt').prompts[0].id}.mp4")
    t2v_eval.score("v", suite="s.txt", judge="openai:fake", base_url=bench.judge.url)
    assert len(bench.judge.requests) == 2  # one reads the prose, and one judges


def test_hdr_reaches_the_judge_in_its_own_colours():
    frame = Video(CASES / "hdr/videos/cat.mp4").sample(Sampling(2))[0]
    assert np.abs(np.array(frame.image.getpixel((2, 2))) - (200, 30, 30)).max() < 8
