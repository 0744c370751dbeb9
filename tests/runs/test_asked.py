"""A run holds the videos that were asked for, and reports no number that it does not hold."""

import json
import logging
import os
import pickle
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

import t2v_eval
from t2v_eval import InputError
from t2v_eval.runs import results, stamps
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import completion
from tests.runs.bench import COMMAND
from tests.runs.toy import paint

SIX = [f"s{n}" for n in range(6)]


@pytest.fixture
def six(bench, monkeypatch):
    monkeypatch.delenv("TOY_LOG")
    bench.write_suite(6)
    return bench


def film(folder, names):
    for name in names:
        write_video(Path(folder, f"{name}.mp4"), paint(f"{folder} {name}", 0), 4)
    return Path(folder)


def counts(run):
    return {status: count for status, count in t2v_eval.report(run).runs[0].counts.items() if count}


def score(bench, folder, **options):
    return bench.score(folder, **{"suite": bench.suite, "out": bench.out} | options)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([f"s{n}_seed400{n}" for n in range(6)], {"scored": 6}),
        ([f"s{n}_seed400{n}" for n in range(4)], {"scored": 4, "missing": 2}),
        ([*SIX, "s0_seed1"], {"scored": 7}),
        ([f"s{n}-{seed}" for n in range(6) for seed in (0, 1)][1:], {"scored": 11, "missing": 1}),
    ],
)
def test_a_folder_lacks_only_what_most_of_its_stories_have(six, names, expected):
    score(six, film("v", names))
    assert counts(six.out) == expected


def test_twins_with_seeds_of_their_own_are_a_pair(six):
    folder = film("v", ["false-belief-001-true_seed4001", "false-belief-001-false_seed4002"])
    run = score(six, folder, suite="social-mini", limit=24).report.runs[0]
    assert (counts(six.out), run.metrics["twin_pairs"].n) == ({"scored": 2}, 1)


def test_a_further_seed_of_one_story_is_not_owed_by_the_others(six):
    six.generate(limit=3)
    six.generate(limit=1, seeds=[1])
    six.score()
    assert counts(six.out) == {"scored": 4}
    assert {row.left for row in t2v_eval.status(six.out)} == {0}


def test_batches_add_up(six):
    score(six, film("first", [f"s{n}_seed1{n}" for n in range(3)]), model="m")
    assert counts(six.out) == {"scored": 3, "missing": 3}
    second = film("second", [f"s{n}_seed2{n}" for n in range(3, 6)])
    score(six, second, model="m", limit=2)
    assert counts(six.out) == {"scored": 5, "missing": 1}
    for folder in (second, "first"):
        score(six, folder, model="m")
    assert (counts(six.out), len(six.judge.requests)) == ({"scored": 6}, 6)


@pytest.mark.parametrize("ending", ["", "_seed7"])
def test_a_second_folder_does_not_replace_the_first_unasked(six, cli, ending):
    command = ["--suite", six.suite, *six.judge_options()]
    cli("score", film("A/videos", SIX), *command)
    before = six.result("runs/videos")
    other = film("B/videos", [name + ending for name in SIX[:5]])
    assert "add --replace" in cli("score", other, *command, status=2).stderr
    assert six.result("runs/videos") == before
    cli("score", other, *command, "--replace")
    assert [video.file and video.file.parent.parent.name for video in six.result("runs/videos").videos] == [
        *"BBBBB",
        None,
    ]


def test_a_copy_of_a_folder_is_no_clash_and_another_clip_of_one_name_is(six):
    score(six, film("A/videos", SIX))
    score(six, shutil.copytree("A", "B") / Path("videos"))
    assert (counts(six.out), len(six.judge.requests)) == ({"scored": 6}, 6)
    six.score(film("x", ["clip"]) / "clip.mp4", events=["A waves"])
    with pytest.raises(InputError, match="--replace"):
        six.score(film("y", ["clip"]) / "clip.mp4", events=["A waves"])


def test_a_panel_counts_only_the_videos_that_all_its_judges_have_seen(six):
    score(six, film("v", SIX))
    six.score(judge="openai:second", limit=2)
    (panel,) = t2v_eval.report(six.out, panel=True).runs
    assert [video.prompt.id for video in panel.videos if video.events] == SIX[:2]
    assert panel.metrics == t2v_eval.report(six.out, ids=SIX[:2], judge="fake").runs[0].metrics


@pytest.mark.parametrize("change", ["votes", "labels", "video"])
def test_an_audit_is_left_out_once_what_it_was_measured_on_has_changed(six, change):
    score(six, film("v", SIX))
    Path("labels.csv").write_text("id,labels\n" + "".join(f"{name},1 0\n" for name in SIX))
    t2v_eval.audit(six.out, labels="labels.csv")
    six.score()
    assert six.result(shutil.copytree(six.out, "copy")).calibration == six.result().calibration is not None
    if change == "votes":
        six.score(votes=2)
    elif change == "labels":
        shutil.rmtree(six.out / "labels")
    else:
        shutil.copy("v/s0.mp4", "v/s1.mp4")
    assert six.result().calibration is None and "audit by labels is left out" in " ".join(six.result().notes)


def test_a_shared_threshold_goes_with_the_labels_of_any_run_that_it_was_fitted_on(six):
    for name in "ab":
        score(six, film(name, SIX), out=f"runs/{name}")
    Path("labels.csv").write_text("model,id,labels\n" + "".join(f"a,{name},1 0\n" for name in SIX))
    t2v_eval.audit("runs/a", "runs/b", labels="labels.csv")
    assert six.result("runs/b").calibration
    shutil.rmtree("runs/a/labels")
    assert six.result("runs/b").calibration is None


def test_probes_are_left_out_after_more_votes(six):
    score(six, film("v", SIX[:2]))
    t2v_eval.audit(six.out, probes=["wrong-story"], base_url=six.judge.url, yes=True)
    assert "wrong_story_rejected" in six.result().calibration.figures
    six.score(votes=2)
    assert six.result().calibration is None


@pytest.mark.parametrize("frames", ["v/s0/{}.png", "v/s0_000{}.png"])
def test_frames_whose_names_are_swapped_are_judged_again(six, frames):
    Path(frames).parent.mkdir(parents=True)
    for number, pixels in enumerate(paint("", 0)):
        Image.fromarray(pixels).save(frames.format(number))
    score(six, "v", limit=1)
    for old, new in ((0, 9), (3, 0), (9, 3)):
        Path(frames.format(old)).rename(frames.format(new))
    assert six.statuses() == ["missing"]
    six.score()
    assert (six.statuses(), len(six.judge.requests)) == (["scored"], 2)


def test_other_bytes_of_the_same_size_and_time_are_judged_again(six):
    score(six, film("v", SIX[:1]), limit=1)
    before, content = (file := Path("v/s0.mp4")).stat(), file.read_bytes()
    file.touch()
    assert six.statuses() == ["scored"]
    file.write_bytes(content.replace(b"isom", b"mp42"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert six.statuses() == ["missing"]
    assert six.score().report.runs[0].counts["scored"] == 1


@pytest.mark.parametrize("lines", [0, 4])
def test_a_cut_suite_is_damage(six, cli, lines):
    six.generate()
    file = six.out / "suite.jsonl"
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:lines]))
    for command in (["report"], ["status"], ["score", *six.judge_options()]):
        assert f"damaged: it holds {lines} of the run's 6" in cli(*command, six.out, status=2).stderr


@pytest.mark.parametrize("times", [(0.2, None), (0.2, 99), ("0.2", "0.3 s"), (None, None)])
def test_a_time_that_is_partly_usable_is_kept_and_none_is_not_disorder(six, times):
    six.suite.write_text(json.dumps({"id": "s0", "prompt": "x", "events": ["A", "B", "C"]}))
    spans = [(0, 0.1), times, (0.5, 0.7)]
    events = {f"event_{n}": {"shown": True, "start": a, "end": b} for n, (a, b) in enumerate(spans, 1)}
    six.judge.answer = lambda _: completion(json.dumps(events))
    run = score(six, film("v", SIX[:1])).report.runs[0]
    assert (run.metrics["in_order"].value, run.videos[0].events[1].start) == (1, times[0] and 0.2)
    assert ("no usable time for 1 shown" in " ".join(run.notes)) == (times[0] is None)


@pytest.mark.parametrize("scored_since", [False, True])
def test_a_generated_video_that_was_cut_short_is_made_again(six, scored_since):
    six.generate(limit=2)
    file, other = (video.file for video in six.result().videos)
    content = file.read_bytes()
    file.write_bytes(content[:-200])
    shutil.copy(film("v", ["mine"]) / "mine.mp4", other)
    if scored_since:
        six.score()
    six.generate(limit=2)
    assert (file.read_bytes(), other.read_bytes()) == (content, Path("v/mine.mp4").read_bytes())


def test_a_file_over_the_limit_is_refused_unread(six, monkeypatch):
    os.truncate(film("v", SIX[:1]) / "s0.mp4", 33 << 30)
    monkeypatch.setattr(stamps, "sha256", None)
    assert "the limit is 32 GiB" in score(six, "v").report.runs[0].videos[0].reason


def test_a_latin_1_name(six, cli, monkeypatch):
    monkeypatch.setattr(logging.getLogger("t2v_eval"), "propagate", False)  # xdist cannot pass on such a log line
    six.suite.write_text(json.dumps({"id": "café", "prompt": "x", "events": ["A waves"]}))
    folder = film("v", ["x"]).rename(os.fsdecode("vidéos".encode("latin-1")))
    (folder / "x.mp4").rename(folder / os.fsdecode("café.mp4".encode("latin-1")))
    suite = six.suite.rename(folder / os.fsdecode("été.jsonl".encode("latin-1")))
    cli("score", folder, "--suite", suite, "--out", folder / "run", *six.judge_options())
    (run,) = json.loads(cli("report", folder / "run", "--format", "json").stdout)["runs"]
    assert (run["model"], run["suite"], run["counts"]["scored"]) == ("vidéos", "été", 1)
    cli("report", folder / "run", "-o", "report.html")


def test_an_accent_in_an_ascii_locale(six):
    six.suite.write_text(json.dumps({"id": "café", "prompt": "x", "events": ["A waves"]}))
    command = [*COMMAND, "score", film("vidéos", ["café"]), "--suite", six.suite.rename("été.jsonl"), "--out", "é"]
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    done = subprocess.run([*command, *six.judge_options()], env=plain, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (six.result("é").model, six.result("é").videos[0].file.exists()) == ("vidéos", True)


def test_votes_that_stay_on_disk_give_the_same_report(six, monkeypatch):
    score(six, film("v", ["false-belief-001-true", "comfort-001"]), suite="social-mini", checks=["beliefs"], votes=2)
    whole = t2v_eval.report(six.out)
    monkeypatch.setattr(results, "VOTES_KEPT", 0)
    streamed = t2v_eval.report(six.out)
    assert not any(isinstance(video.votes, tuple) for video in streamed.runs[0].videos if video.scored)
    assert streamed.runs == whole.runs == pickle.loads(pickle.dumps(streamed.runs))
    assert streamed.to_dict() == whole.to_dict()
