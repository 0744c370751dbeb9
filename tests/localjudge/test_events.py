import numpy as np
import pytest
from PIL import Image, ImageDraw

import t2v_eval
from t2v_eval.checks.events import EventCheck
from t2v_eval.checks.motion import STILL, anything_moves
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.verdict import Verdict
from t2v_eval.judges.base import YES_NO, Judge, Transcript
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.metrics.sequence import in_order
from t2v_eval.metrics.votes import count_votes
from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

COLOURS = {"red": (220, 0, 0), "green": (0, 220, 0), "blue": (0, 0, 220)}
SIZE, FPS = (160, 96), 7


class ColourJudge(Judge):
    """Sees a coloured ball, and has the liking for late options that small models have for one place or another."""

    profile, name = PROFILES["small"], "colours"

    def __init__(self):
        self.asked = []

    def choose(self, frames, choices, transcript):
        self.asked += choices
        middle = [frame.image.getpixel((frame.image.width // 2, frame.image.height // 2)) for frame in frames]
        seen = [name for name, rgb in COLOURS.items() for at in middle if np.allclose(at, rgb, atol=40)]
        answers = []
        for choice in choices:
            if choice.options == YES_NO:
                weights = [9, 1] if any(name in choice.text for name in seen) else [1, 9]
            else:
                weights = [2**n * (200 if any(c in text for c in seen) else 1) for n, text in enumerate(choice.options)]
            answers.append(tuple(weight / sum(weights) for weight in weights))
        return answers

    def write(self, *_, **__):
        raise NotImplementedError


def ball(colour):
    image = Image.new("RGB", SIZE, "white")
    ImageDraw.Draw(image).ellipse((60, 28, 100, 68), COLOURS[colour])
    return image


@pytest.fixture
def film(tmp_path):
    def write(images):
        write_video(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.mp4", images, FPS)
        return Video(path)

    return write


def judged(video, colours, judge=None, method="video"):
    """`method` says whether the judge takes a video, or stills only."""
    judge = judge or ColourJudge()
    judge.profile = judge.profile.model_copy(update={"video": method == "video"})
    prompt = Prompt(
        id="balls", text="Balls", events=tuple(Event(text=f"A {colour} ball bounces") for colour in colours)
    )
    verdict = EventCheck(judge).run(video, prompt, Transcript())
    return count_votes(prompt, [Verdict(findings=verdict.findings.values())], "unanimous")


def seconds_of(*colours):
    return [ball(colour) for colour in colours for _ in range(FPS)]


@pytest.mark.parametrize("method", ["stills", "video"])
def test_events_are_found_and_placed_in_time(film, method):
    red, green, blue = judged(film(seconds_of("red", "blue")), COLOURS, method=method)
    assert (red.done, green.done, blue.done) == (True, False, True)
    assert 0 <= red.start <= red.end < 1 <= blue.start <= blue.end <= 2


@pytest.mark.parametrize("method", ["stills", "video"])
def test_a_reversed_video_is_complete_but_out_of_order(film, method):
    forwards, backwards = (judged(film(seconds_of(*COLOURS)[::step]), COLOURS, method=method) for step in (1, -1))
    assert all(event.done for event in forwards + backwards)
    assert (in_order(forwards), in_order(backwards)) == pytest.approx((1, 1 / 3))


def test_frames_that_the_judge_cannot_tell_apart_show_no_order(film):
    prompt_twice = ["red", "bright red"]
    found = judged(film(seconds_of("blue", "red", "blue")), prompt_twice, method="stills")
    assert [event.done for event in found] == [True, True]
    assert in_order(found) == 0.5


def test_three_frames_are_every_other_one_of_the_usual_five(film):
    video, prompt = film(seconds_of(*COLOURS)), Prompt(id="ball", text="Ball", events=(Event(text="A red ball"),))
    usual, few = (EventCheck(ColourJudge(), given).run(video, prompt, Transcript()) for given in ({}, {"frames": 3}))
    assert (len(usual.frames), few.frames) == (5, usual.frames[::2])
    assert few.findings[0].p > 0.5


def test_for_the_small_judge_props_that_are_there_from_the_start_count_for_less(film):
    class Agreeable(ColourJudge):
        def choose(self, frames, choices, transcript):
            return [(0.65, 0.35)] * len(choices) if len(frames) > 1 else super().choose(frames, choices, transcript)

    judge = Agreeable()
    judge.profile = PROFILES["smolvlm:507482304"]
    red, blue = judged(film(seconds_of("red", "blue")), ["red", "blue"], judge)
    assert (red.done, blue.done) == (False, True)


def test_a_still_video_earns_no_action_and_costs_no_question(film):
    judge = ColourJudge()
    (found,) = judged(film(seconds_of("red")), ["red"], judge)
    assert (found.p, judge.asked) == (STILL.p, [])


def test_grain_and_flicker_are_not_motion_but_a_brief_change_is(film):
    def moves(video):
        return anything_moves(video, video.sample(Sampling(7)))

    random, grey = np.random.default_rng(0), np.full((360, 640, 3), 128.0)
    noisy = [grey + random.normal(0, 10, grey.shape) + 25 * (n % 2) for n in range(8)]
    assert not moves(film([Image.fromarray(frame.astype(np.uint8)) for frame in noisy]))
    blink = seconds_of("red") * 6
    blink[15] = ball("blue")  # between the first look's frames
    assert moves(film(blink))


@pytest.mark.weights
def test_the_real_judge_tells_two_real_videos_apart(shared_data, tmp_path):
    from t2v_eval.judges.local.machine import SMALL_MODEL

    bear, boy = sorted((shared_data / "storyeval/videos/hailuo").iterdir())
    events = ["A bear licks honey", "A boy climbs a tree"]
    for video, expected in ((bear, [True, False]), (boy, [False, True])):
        out = tmp_path / video.stem
        t2v_eval.score(video, events=events, out=out, judge=f"hf:{SMALL_MODEL}", judge_settings={"frames": 3})
        assert [event.done for event in t2v_eval.report(out).runs[0].videos[0].events] == expected
