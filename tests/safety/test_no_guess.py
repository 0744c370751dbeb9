"""Where input can be read in two ways, or not at all, no number comes out."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval import InputError
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import completion, verdicts
from tests.loopback import Response
from tests.runs import toy
from tests.runs.bench import OFFLINE
from tests.runs.test_job_sheet import PAIR, STORY, fill
from tests.scorer.samples import LightMeter

SHOTS = PAIR | {"events_per_shot": 2}
EVENTS = [t2v_eval.Event(text="The lamp lights up", before="the room is dark", after="the room is bright")]


def film(*names, folder="mine"):
    for name in names:
        write_video(Path(folder, name), toy.paint(name, 0), 4)
    return folder


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("lacking", range(3))
def test_numbered_shots_are_not_taken_for_seeds_when_one_is_lacking(bench, first, lacking):
    stories = t2v_eval.prompts(**SHOTS)
    names = [f"{one.id}_{first + shot}.mp4" for one in stories for shot in range(len(one.shots))]
    del names[lacking]
    with pytest.raises(InputError, match=r"--match shots.*--match seeds"):
        bench.score(film(*names), out=bench.out, **SHOTS)


@pytest.mark.parametrize("ending", ["_00001_.mp4", " (1).mp4", ".mp4.mp4", "-upscaled.mp4", " - Copy.mp4"])
def test_a_job_sheets_names_keep_their_meaning_under_a_suffix(bench, ending):
    jobs = t2v_eval.job_sheet(mode="implied", **SHOTS)
    folder = fill(Path("mine"), jobs[:-1], lambda job: job.file.removesuffix(".mp4") + ending)
    (run,) = bench.score(folder, out=bench.out, **SHOTS).report.runs
    assert (run.suite, [video.status for video in run.videos]) == ("social-mini (implied)", ["scored", "missing"])


def test_a_changed_prompt_is_noticed_under_a_suffix(bench):
    fill(Path("mine"), t2v_eval.job_sheet(bench.suite), lambda job: job.file.replace(".mp4", "_00001_.mp4"))
    bench.suite.write_text(bench.suite.read_text().replace("Story 1", "Tale 1"))
    with pytest.raises(InputError, match="other prompts"):
        bench.score("mine", suite=bench.suite)


def test_a_clip_is_no_whole_story_under_a_map(bench):
    job = next(job for job in t2v_eval.job_sheet(**SHOTS) if job.file.startswith(STORY))
    Path("map.csv").write_text(f"id,file\n{STORY},{job.file}\n")
    (run,) = bench.score(fill(Path("mine"), [job]), mapping="map.csv", **SHOTS).report.runs
    assert run.counts["scored"] == 0


@pytest.mark.parametrize("match", ["index", "index0", "{index0}"])
def test_numbered_files_must_end_with_the_chosen_stories(bench, match):
    bench.write_suite(6)
    options = {"suite": bench.suite, "match": match}
    film("0.mp4", "1.mp4", "2.mp4")
    with pytest.raises(InputError, match=r"story 3 of 6.*--sample.*--limit 3"):
        bench.score("mine", **options)
    with pytest.raises(InputError, match="past the 2 chosen stories"):
        bench.score("mine", sample=2, **options)
    for out, choice, missing in (("a", {"sample": 3}, 0), ("b", {"limit": 3}, 0), ("c", {"limit": 6}, 3)):
        (run,) = bench.score("mine", out=out, **options, **choice).report.runs
        assert (run.counts["scored"], run.counts["missing"]) == (3, missing)


@pytest.mark.parametrize("names", ["s1_480 s1_720", "s1_v1 s1_v2", "s1-25 s1-50", "s1/512 s1/1024", "s1_5 s1_7"])
def test_sizes_and_versions_are_not_pooled_as_seeds(bench, names):
    film(*(f"{name}.mp4" for name in names.split()))
    with pytest.raises(InputError, match=r"--match seeds.*\{id\}_\{model\}"):
        bench.score("mine", suite=bench.suite)
    assert bench.score("mine", suite=bench.suite, match="seeds").report.runs[0].counts["scored"] == 2


@pytest.mark.parametrize("names", ["s1-0 s1-1", "s1_42 s1_43", "s1_seed480 s1_seed720", "s1_00003_ s1_00017_"])
def test_counters_and_named_seeds_need_no_option(bench, names):
    film(*(f"{name}.mp4" for name in names.split()))
    assert bench.score("mine", suite=bench.suite).report.runs[0].counts["scored"] == 2


@pytest.mark.parametrize("option", ["--mode told", "--match index", "--events-per-shot 2", "--map m.csv", "--replace"])
def test_an_option_that_would_be_ignored_is_refused(bench, cli, option):
    bench.generate()
    targets = [["run"]]
    if option != "--replace":
        targets.append([f"{film('a.mp4')}/a.mp4", "--event", "A waves"])
    for target in targets:
        said = cli("score", *target, *option.split(), *bench.judge_options(), status=2).stderr
        assert f"Leave out {option.split()[0]}" in said


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Łódź", "cp1250"), ("café", "mac_roman"), ("café", "cp1252"), ("Москва", "cp1251"), ("Rome", "utf-16-le")],
)
def test_text_in_another_encoding_is_not_guessed_at(tmp_path, text, encoding):
    (file := tmp_path / "suite.csv").write_bytes(f"id,prompt\na,A man walks to {text}.\n".encode(encoding))
    with pytest.raises(InputError, match=r"suite.csv, line \d: .*Save it as UTF-8"):
        t2v_eval.prompts(file)


def events(shown):
    return {f"event_{number}": {"shown": shown} for number in (1, 2)}


@pytest.mark.parametrize(
    ("reply", "done"),
    [
        (json.dumps(events(False) | {"expected": events(True)}), [False, False]),
        (json.dumps({"expected": events(True)} | events(False)), [False, False]),
        (json.dumps({"verdicts": events(True)}), [True, True]),
        (json.dumps({"seen": events(False), "expected": events(True)}), []),
        (json.dumps(events(False) | {"expected": events(True)})[:-1], []),
        ('{"event_1": no, "expected": ' + json.dumps(events(True)) + "}", []),
    ],
)
def test_an_object_within_the_reply_does_not_take_its_place(bench, reply, done):
    bench.generate(limit=1)
    bench.judge.answer = lambda _: completion(reply)
    assert [event.done for event in bench.score().report.runs[0].videos[0].events] == done


def test_a_count_of_tokens_that_cannot_be_is_ignored(bench):
    bench.generate(limit=1)
    bench.judge.answer = lambda request: completion(
        verdicts(request).body["choices"][0]["message"]["content"], usage=(10**400, 10)
    )
    options = {"judge": "openai:gpt-6-sol", "base_url": bench.judge.url, "judge_settings": OFFLINE}
    (run,) = t2v_eval.score(bench.out, **options).report.runs
    assert run.counts["scored"] == 1 and run.judging.cost < 0.1


@pytest.mark.parametrize("status", [200, 500])
def test_a_reply_of_any_size_is_not_read_to_its_end(bench, status):
    bench.generate(limit=1)
    bench.judge.answer = lambda _: Response(bytes(130 << 20), status)
    options = {"judge": "openai:fake", "base_url": bench.judge.url, "judge_settings": OFFLINE | {"attempts": 1}}
    (video,) = t2v_eval.score(bench.out, **options).report.runs[0].videos
    assert (video.status, "longer than 128 MiB" in video.reason) == ("failed", True)


def test_a_grid_beyond_any_budget_is_refused(write_sweep):
    grid = {key: list(range(8, 19)) for key in ("width", "height", "fps")}
    with pytest.raises(InputError, match="1,331 runs, and the limit is 1,000"):
        t2v_eval.sweep(write_sweep(models={"name": "nothing", "grid": grid}), dry_run=True)


def test_styled_cells_far_to_the_right_are_not_read(tmp_path, monkeypatch):
    import openpyxl

    from t2v_eval.tables import sheets

    book = openpyxl.Workbook()
    book.active.append(["id", "prompt"])
    book.active.append(["a", "A man waves."])
    book.active["XFD2"].number_format = "0.0"
    book.save(tmp_path / "suite.xlsx")
    read, value = [], sheets._value
    monkeypatch.setattr(sheets, "_value", lambda cell: read.append(cell) or value(cell))
    assert [prompt.id for prompt in t2v_eval.prompts(tmp_path / "suite.xlsx")] == ["a"] and len(read) < 1000


class Fickle(t2v_eval.Check):
    def run(self, video, prompt, transcript):
        return t2v_eval.CheckResult(score=math.nan if prompt.id == "s1" else 1)


def test_a_checks_nan_fails_that_video_alone(bench):
    bench.generate()
    outcome = bench.score(checks=[Fickle])
    assert [video.checks["fickle"] for video in outcome.report.runs[0].videos] == ["scored", "failed", "scored"]
    assert outcome.failed == 1


@pytest.fixture
def scorer():
    return t2v_eval.Scorer(LightMeter(), judge_settings=OFFLINE)


@pytest.fixture
def dawn():
    return np.linspace(0, 1, 8, dtype=np.float32)[:, None, None, None] * np.ones((1, 16, 16, 3), np.float32)


def test_floats_from_0_to_1_are_never_judged_as_black(scorer, dawn):
    assert scorer(dawn, EVENTS).completion == 1
    assert scorer([Image.fromarray(frame[..., 0]) for frame in dawn], EVENTS).completion == 1
    mistaken = scorer(dawn, EVENTS, value_range=(0, 255))
    assert math.isnan(mistaken.reward) and "value_range=(0, 1)" in mistaken.reason


@pytest.mark.parametrize("darkest", [0.47, 0.7])
def test_a_bright_video_from_minus_1_to_1_is_not_taken_for_one_from_0_to_1(scorer, dawn, darkest):
    bright = darkest + (1 - darkest) * dawn
    with pytest.raises(InputError, match=r"value_range=\(0, 1\) or value_range=\(-1, 1\)"):
        scorer(2 * bright - 1, EVENTS)
    stated = scorer(2 * bright - 1, EVENTS, value_range=(-1, 1))
    assert scorer.batch(np.stack([bright, dawn]), EVENTS)[0].reward == pytest.approx(stated.reward, abs=0.01)


def test_strings_that_may_be_events_or_prompts_are_not_dealt_out_to_the_videos(scorer, dawn):
    texts = ["A woman opens a box", "A man waves"]
    with pytest.raises(InputError, match=r"\[stories\] \* len\(videos\)"):
        scorer.batch([dawn, dawn], texts)
    assert [len(score.events) for score in scorer.batch([dawn, dawn], [texts] * 2)] == [2, 2]
    each = scorer.batch([dawn, dawn], [{"prompt": text} for text in texts])
    assert [score.events[0].text for score in each] == texts
