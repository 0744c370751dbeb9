"""Events with states, put to a judge that reads a door's colour: dark is closed, light is open."""

import random
import re

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval.checks.change import find_transition
from t2v_eval.checks.events import EventCheck
from t2v_eval.core import Event, Prompt
from t2v_eval.judges.base import YES_NO, Judge, Transcript
from t2v_eval.judges.profiles import PROFILES
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

SMALL = "smolvlm:507482304"
OPENS, CLOSES = "A man opens the door", "The man closes the door"


class DoorJudge(Judge):
    name = "doors"

    def __init__(self, profile):
        self.profile = PROFILES[profile]

    def choose(self, frames, choices, transcript):
        moves = len({frame.image.tobytes() for frame in frames}) > 1
        yes, no = ((0.9, 0.1), (0.7, 0.3)) if self.profile.leans else ((0.95, 0.05), (0.05, 0.95))

        def answer(choice):
            number = re.match(r"Picture (\d+) only", choice.text)
            is_open = frames[int(number[1]) - 1 if number else 0].image.getpixel((32, 40))[0] > 128
            if choice.options != YES_NO and "closed" in " ".join(choice.options):
                return (0.9, 0.1) if ("open" in choice.options[0]) == is_open else (0.1, 0.9)
            if choice.options != YES_NO:
                return (1 / len(choice.options),) * len(choice.options)
            if "video" in choice.text:
                return yes if moves or "lake" in choice.text else no
            return yes if ("open" in choice.text) == is_open else no

        return [answer(choice) for choice in choices]


def judged(tmp_path, doors, events, profile="small", **settings):
    """Each letter of `doors` is a second: c for closed, o for open."""
    frames = [Image.new("RGB", (64, 48), "teal") for door in doors for _ in range(8)]
    for number, frame in enumerate(frames):
        frame.paste("white" if doors[number // 8] == "o" else "black", (20, 12, 44, 48))
    write_video(tmp_path / "clip.mp4", frames, 8)
    prompt = Prompt(id="s", text="s", events=tuple(Event(text=text) for text in events))
    found = EventCheck(DoorJudge(profile), settings).run(Video(tmp_path / "clip.mp4"), prompt, Transcript()).findings
    return [found[index] for index in range(len(events))]


@pytest.mark.parametrize("profile", ["small", "clip", SMALL])
@pytest.mark.parametrize(
    ("doors", "events", "done"),
    [
        ("cco", [OPENS], [True]),
        ("occ", [OPENS], [False]),
        ("ooo", [OPENS], [False]),
        ("cco", [OPENS, CLOSES], [True, False]),
        ("occ", [OPENS, CLOSES], [False, True]),
        ("coc", [OPENS, CLOSES], [True, True]),
    ],
)
def test_an_event_is_done_where_one_state_gives_way_to_the_other(tmp_path, profile, doors, events, done):
    assert [finding.p > 0.5 for finding in judged(tmp_path, doors, events, profile)] == done


@pytest.mark.parametrize("frames", [7, 24])
def test_the_change_gives_the_time_and_the_two_frames(tmp_path, frames):
    opens, closes = judged(tmp_path, "coc", [OPENS, CLOSES], frames=frames)
    assert opens.start < 1 <= opens.end <= closes.start < 2 <= closes.end
    assert [(one.time, one.seen) for one in opens.change] == [
        (opens.start, "the door is open: 5%"),
        (opens.end, "the door is open: 95%"),
    ]


def test_a_reversed_change_is_named(tmp_path):
    assert judged(tmp_path, "oc", [OPENS])[0].reason == "The change runs the other way."


def test_without_states_an_act_must_move_and_a_state_need_not(tmp_path):
    assert judged(tmp_path, "co", ["A man waves"])[0].p > 0.5
    assert [finding.p > 0.5 for finding in judged(tmp_path, "oo", ["A man waves", "a still lake"])] == [False, True]


@pytest.mark.parametrize("crosses", [False, True])
def test_more_frames_do_not_let_noise_pass_more_often(crosses):
    rng, bounds = random.Random(0), {"from_start": False, "to_end": False, "crosses": crosses}

    def passes(frames):
        noise = (np.array([rng.gauss(0, 0.3) for _ in range(frames)]) for _ in range(200))
        return np.mean([find_transition(one, 7, **bounds).strength > 0.25 for one in noise])

    assert passes(7) >= passes(14) >= passes(56)


def test_a_judge_that_is_sure_throughout_sees_no_change():
    firmer = np.array([-4.0, -4, -4, -2, -2, -2, -2])
    assert find_transition(firmer, 7, from_start=True, to_end=True, crosses=True).strength < 0


@pytest.mark.weights
def test_the_real_judge_tells_sitting_down_from_standing_up(shared_data, tmp_path):
    events = ["A person sits down", "A person stands up"]
    outcome = t2v_eval.score(shared_data / "clips/sit_stand/arid_000.mp4", events=events, out=tmp_path)
    assert [event.done for event in outcome.report.runs[0].videos[0].events] == [True, False]


@pytest.mark.weights
def test_the_demo_tells_the_right_story_from_the_wrong_one(tmp_path):
    report = t2v_eval.demo(tmp_path).report
    right, wrong = report.runs[0].videos
    assert right.sha256 == wrong.sha256
    assert [[event.done for event in video.events] for video in (right, wrong)] == [[True, True], [False, False]]
    assert "in the picture" in report.render()
