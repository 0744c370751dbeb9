import json
import re

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval import InputError
from t2v_eval.audits import drawings
from t2v_eval.core.verdict import CheckResult, Finding, Instrument
from t2v_eval.runs.folder import Run
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.suites.load import load_suite
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video
from tests.hostedjudge.fake_judge import completion, images_of, question

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255), "white": (255,) * 3, "yellow": (255, 255, 0)}


def colour_judge(sees):
    """Answers "It turns <colour>" from the frames if it `sees`, and else says yes to everything."""

    def answer(request):
        shades = [np.array(image.getpixel((4, 4))) for image in images_of(request)]
        events = {}
        for number, name in re.findall(r"^(\d+)\. It turns (\w+)", question(request), re.MULTILINE):
            matches = [abs(shade - COLOURS[name]).max() < 40 for shade in shades]
            turn = next((n for n in range(1, len(shades)) if matches[n] and not matches[n - 1]), None)
            at = 3 * (turn or 0) / len(shades) if sees else int(number)
            events[f"event_{number}"] = {"reason": "", "shown": bool(turn) or not sees, "start": at, "end": at}
        return completion(json.dumps(events))

    return answer


@pytest.mark.parametrize("sees", [True, False])
def test_probes_tell_a_judge_that_looks_from_one_that_says_yes(bench, sees):
    stories = {"a": ("red", "green"), "b": ("blue", "yellow")}
    rows = ({"id": name, "prompt": name, "events": [f"It turns {c}" for c in pair]} for name, pair in stories.items())
    bench.suite.write_text("".join(json.dumps(row) + "\n" for row in rows))
    for name, pair in stories.items():
        frames = [Image.new("RGB", (32, 32), COLOURS[colour]) for colour in ("white", *pair) for _ in range(6)]
        for step, frame in enumerate(frames):  # so that the cut-short copy moves too
            frame.paste("black", (4 * (step % 7), 24, 4 * (step % 7) + 6, 32))
        write_video(bench.folder / "videos" / f"{name}.mp4", frames, 6)
    bench.judge.answer = colour_judge(sees)
    bench.score(bench.folder / "videos", suite=bench.suite, out=bench.out)
    options = {"probes": ["wrong-story", "frozen", "reversed", "cut-short"], "base_url": bench.judge.url}
    assert t2v_eval.audit(bench.out, dry_run=True, **options).plans[0].usage.requests == 8
    (measured,) = t2v_eval.audit(bench.out, **options).measurements
    figures = {name: figure.value for name, figure in measured.figures.items()}
    assert figures.pop("frozen_rejected") == 1  # the pixels decide that, whatever the judge says
    earned = {name: figures.pop(name) for name in list(figures) if name.endswith(("_reward", "_earns_less"))}
    assert list(figures.values()) == [float(sees)] * 3
    assert (earned["true_reward"], earned["frozen_reward"]) == (1, 0)
    assert (earned["wrong_story_reward"], earned["wrong_story_earns_less"]) == (not sees, sees)
    asked = len(bench.judge.requests)
    assert t2v_eval.audit(bench.out, yes=True, **options).measurements == (measured,)
    assert len(bench.judge.requests) == asked
    assert "frozen rejected" in " ".join(t2v_eval.report(bench.out).render().split())


def test_each_faulty_drawing_differs_from_the_intact_one(tmp_path):
    prompts = filter(drawings.is_drawn_literally, load_suite("social").prompts)
    prompt = next(one for one in prompts if len(one.story.present) > 1 and "false-belief" in one.tags)
    probes = list(drawings.drawings_of(prompt, drawings.KINDS, tmp_path))
    assert len({probe.video.read_bytes() for probe in probes}) == 5
    assert Video(probes[1].video).info.duration < Video(probes[0].video).info.duration


@pytest.fixture
def leaning(bench):
    """A run whose judge gives a shown event 0.9 and an absent one 0.7."""
    bench.write_suite(12)
    bench.generate()
    run, instrument = Run.open(bench.out), Instrument(judge="leaning", protocol="choices@1")
    run.add_instrument(instrument)
    for item in run.items:
        verdict = CheckResult(findings={0: Finding(p=0.9), 1: Finding(p=0.7)})
        VerdictStore(run, instrument).add(item, run.videos.get(item.key).sha256, "events", 0, verdict)
    return bench


def test_labels_give_a_threshold_that_reports_then_use(leaning):
    (labels := leaning.folder / "labels.csv").write_text("id,labels\n" + "".join(f's{n},"1,0"\n' for n in range(12)))
    assert leaning.result().metrics["completion"].value == 1
    (measured,) = t2v_eval.audit(leaning.out, labels=labels).measurements
    assert (measured.threshold, measured.figures["balanced_accuracy"].value) == (pytest.approx(0.8), 1)
    assert leaning.result().metrics["completion"].value == 0.5
    assert "fitted by audit" in " ".join(leaning.result().notes)


def test_labellers_are_set_against_the_judge_and_each_other(leaning):
    rows = [f's{n},one,"1,0"\n' for n in range(12)] + [f's{n},two,"1,{int(n < 6)}"\n' for n in range(12)]
    (labels := leaning.folder / "labels.csv").write_text("id,labeller,labels\n" + "".join(rows))
    found = {(one.subject, one.basis): one.figures for one in t2v_eval.audit(leaning.out, labels=labels).measurements}
    assert found["one", "the labels of two"]["agreement"].value == 0.75
    assert found["one", "the labels of two"]["kappa"].value == pytest.approx(0.5)
    assert [found["leaning", f"the labels of {name}"]["false_yes_rate"].n for name in ("one", "two")] == [12, 6]


def test_labels_for_other_videos_are_an_error(leaning):
    (labels := leaning.folder / "labels.csv").write_text('id,labels\nelse,"1,0"\n')
    with pytest.raises(InputError, match="such as id 's0'"):
        t2v_eval.audit(leaning.out, labels=labels)
