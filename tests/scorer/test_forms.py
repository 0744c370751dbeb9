"""A video in any form gets the verdicts that `score` gives its file."""

import math

import numpy as np
import pytest
from PIL import Image

import t2v_eval
from t2v_eval import Event, InputError
from t2v_eval.video.frame import Sampling
from t2v_eval.video.memory import FrameFormat, in_memory
from t2v_eval.video.reader import Video
from tests.scorer.samples import LIGHTS, STORY, LightMeter, clip, fade, forms, numbers, write_lossless

torch = pytest.importorskip("torch")


def assert_all_forms_agree(scorer, options, frames, story, folder):
    given = forms(frames, folder)
    (video,) = t2v_eval.score(given["file"][0], events=story, out=folder / "run", **options).report.runs[0].videos
    for name, (form, arguments) in given.items():
        result = scorer(form, story, fps=8, **arguments)
        assert numbers(result.events) == pytest.approx(numbers(video.events), abs=1e-6), name
    assert result.completion == np.mean([one.done for one in video.events])
    other = scorer(frames[::-1], story)
    assert abs(np.subtract([one.p for one in other.events], [one.p for one in result.events])).max() > 1e-5
    return result


def test_every_form_gives_what_score_gives(scorer, tiny, tmp_path):
    result = assert_all_forms_agree(scorer, tiny, clip(), [*STORY, "She dances", "she looks sad"], tmp_path)
    assert [one.kind for one in result.events] == ["action", "action", "action", "expression"]


@pytest.mark.slow
@pytest.mark.weights
def test_so_it_does_with_the_small_judge(shared_data, tmp_path):
    source = Video(shared_data / "clips/sit_stand/arid_013.mp4").sample(Sampling(13, squeeze=(640, 480)))
    frames, story = np.stack([frame.image for frame in source]), ["A person sits down", "A person waves"]
    with t2v_eval.Scorer() as scorer:
        result = assert_all_forms_agree(scorer, {}, frames, story, tmp_path)
        together = scorer.batch([frames, frames[::-1]], [story] * 2)
    assert numbers(together[0].events) == pytest.approx(numbers(result.events), abs=1e-3)
    print(result)


def test_large_frames_are_shrunk_to_the_same_pixels_in_every_form(tmp_path):
    frames = np.random.default_rng(0).integers(0, 256, (4, 30, 700, 3), np.uint8)
    seen = []
    for form, arguments in forms(frames, tmp_path).values():
        is_path = not isinstance(form, list) and not hasattr(form, "shape")
        video = Video(form) if is_path else in_memory(form, FrameFormat(**arguments), "video")
        seen.append((video.info, [(one.time, one.image.tobytes()) for one in video.sample(Sampling(2, max_side=512))]))
    assert all(one == seen[0] for one in seen)


@pytest.mark.parametrize("output_type", ["pil", "np", "pt"])
def test_what_a_pipeline_returns_is_taken_as_it_is(scorer, pipeline, output_type):
    def made(kind, count=1):
        size = {"height": 32, "width": 32, "num_frames": 9, "num_inference_steps": 1, "max_sequence_length": 8}
        return pipeline(["a woman"] * count, **size, generator=torch.Generator().manual_seed(0), output_type=kind)

    output, two = made(output_type), made(output_type, 2)
    expected = scorer.reward(made("np", 2).frames, [STORY] * 2)
    assert scorer.reward(two, [STORY] * 2) == scorer.reward(two.frames, [STORY] * 2) == expected
    assert scorer(output, STORY) == scorer(output.frames, STORY) == scorer(output.frames[0], STORY)
    assert expected[0] != expected[1]
    with pytest.raises(InputError, match="video holds 2 videos"):
        scorer(two.frames, STORY)


def test_times_follow_fps_but_a_file_keeps_its_own(tmp_path):
    scorer, frames = t2v_eval.Scorer(LightMeter()), fade()
    given = forms(frames, tmp_path)
    end = scorer(frames, LIGHTS).events[0].end
    assert scorer(frames, LIGHTS, fps=16).events[0].end == scorer(given["folder"][0], LIGHTS, fps=16).events[0].end
    assert scorer(frames, LIGHTS, fps=16).events[0].end == end / 2 > 0
    assert scorer(given["file"][0], LIGHTS, fps=16).events[0].end == end


def test_a_layout_that_the_shape_leaves_open_is_asked_for():
    scorer, frames = t2v_eval.Scorer(LightMeter()), fade()[[0, 4, 7]]
    with pytest.raises(InputError, match="layout='TCHW' or layout='CTHW'"):
        scorer(frames.transpose(0, 3, 1, 2), LIGHTS)
    for layout, order in {"TCHW": (0, 3, 1, 2), "CTHW": (3, 0, 1, 2)}.items():
        assert scorer(frames.transpose(order), LIGHTS, layout=layout) == scorer(frames, LIGHTS)


def test_every_form_of_a_story_is_judged_alike(scorer, tiny, tmp_path):
    (prompt,) = t2v_eval.prompts("social-mini", limit=1)
    assert prompt.expressions
    file = write_lossless(tmp_path / "clip.mkv", clip())
    stored = t2v_eval.score(file, events=prompt.events, out=tmp_path / "run", **tiny).report.runs[0].videos[0]
    assert stored.checks == {"events": "scored", "expressions": "scored"}
    for story in (prompt.events, [event.as_dict() for event in prompt.events]):
        assert numbers(scorer(clip(), story).events) == pytest.approx(numbers(stored.events), abs=1e-6)
    knowing = t2v_eval.Scorer(suite=[prompt], **tiny)
    assert knowing(clip(), prompt.text) == knowing(clip(), prompt.id) == scorer(clip(), prompt)
    assert scorer.batch([clip()], [prompt.as_dict()]) == [scorer(clip(), prompt)]
    with pytest.raises(InputError, match="story, 'A cat', is the text of no story of the suite"):
        knowing(clip(), "A cat")


def test_text_is_split_and_a_face_in_it_is_judged(scorer):
    result = scorer(clip(), "A woman opens a box, then she looks sad.")
    assert [(one.text, one.kind) for one in result.events] == [(STORY[0], "action"), ("She looks sad", "expression")]
    assert [one.kind for one in scorer(clip(), ["She waves and smiles"]).events] == ["action", "expression"]


def test_a_failure_is_nan_with_its_reason(tmp_path):
    scorer, overflown = t2v_eval.Scorer(LightMeter()), fade() / 255
    overflown[3, 0, 0, 0] = np.nan
    (tmp_path / "cut.mp4").write_bytes(b"no video")
    videos = [fade(), overflown, tmp_path / "cut.mp4", tmp_path / "absent.mp4", torch.tensor(overflown)]
    rewards, scores = scorer.reward(videos, LIGHTS), scorer.batch(videos, LIGHTS)
    assert rewards[0] > 0.9 and np.isnan(rewards[1:]).all()
    assert [one.status for one in scores] == ["scored", "unreadable", "unreadable", "missing", "unreadable"]
    assert all(math.isnan(one.completion) for one in scores[1:])
    assert list(rewards.reasons) == [1, 2, 3, 4] and "videos[1] holds NaN" in rewards.reasons[1]


FRAMES, IMAGE = fade(), Image.new("RGB", (32, 32))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"video": None}, "video must be a path"),
        ({"video": "absent.mp4"}, "video absent.mp4 does not exist"),
        ({"video": "A long prompt. " * 99}, "does not exist"),
        ({"video": IMAGE}, "video must be a path"),
        ({"video": []}, "video has no frames"),
        ({"video": FRAMES[:0]}, "video has no frames"),
        ({"video": ["a.png", "b.png"]}, "video is a list of str"),
        ({"video": [IMAGE, IMAGE.resize((16, 16))]}, "Frame 1 of video has the size"),
        ({"video": [FRAMES[0], FRAMES[1] / 255]}, "Frame 1 of video has the shape and type"),
        ({"video": [FRAMES[0], torch.tensor(FRAMES[1])]}, "Frame 1 of video"),
        ({"video": FRAMES[0]}, "video has the shape .* 4 axes"),
        ({"video": torch.zeros(1, 16, 5, 8, 8)}, "latents"),
        ({"video": FRAMES > 9}, "video holds bool"),
        ({"video": torch.zeros(4, 16, 16, 3).to_sparse()}, "video is a sparse tensor"),
        ({"video": FRAMES / 127.5 - 1}, r"value_range=\(-1, 1\)"),
        ({"video": FRAMES * 1.0}, r"value_range=\(0, 255\)"),
        ({"video": FRAMES.astype(int)}, r"value_range=\(0, 255\)"),
        ({"video": FRAMES * 1.0, "value_range": (0, 1)}, "far outside value_range"),
        ({"value_range": (1, 0)}, "value_range must be"),
        ({"value_range": "signed"}, "argument value_range"),
        ({"layout": "TCHW"}, "layout='THWC'"),
        ({"layout": "NHWC"}, "argument layout"),
        ({"fps": 0}, "argument fps"),
        ({"fps": "fast"}, "argument fps"),
        ({"fsp": 8}, "'fsp'"),
        ({"story": None}, "story must be a Prompt"),
        ({"story": FRAMES}, r"story\[0\] must be"),
        ({"story": " "}, "story is empty"),
        ({"story": []}, "story has no event"),
        ({"story": ["A man waves", ""]}, r"story\[1\]"),
        ({"story": ["A man waves", 3]}, r"story\[1\] must be"),
        ({"story": [{"text": "He grins", "emotion": "smug"}]}, r"story\[0\]: 'smug'"),
        ({"story": [{"text": "He grins", "kind": "mood"}]}, r"story\[0\], kind"),
        ({"story": [Event(text="He reacts", kind="expression")]}, r"story\[0\] is an expression"),
        ({"story": [Event(text="He waves", absent=True)]}, "story has no event that must happen"),
    ],
)
def test_a_wrong_argument_of_a_call_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        t2v_eval.Scorer(LightMeter())(**{"video": FRAMES, "story": LIGHTS} | arguments)


@pytest.mark.parametrize(
    ("videos", "stories", "message"),
    [
        (FRAMES, LIGHTS, "videos has the shape"),
        ("clip.mp4", LIGHTS, "videos must be a list"),
        (None, LIGHTS, "videos must be a list"),
        ([IMAGE, IMAGE], LIGHTS, "videos is a list of images"),
        ([FRAMES, 3], LIGHTS, r"videos\[1\] must be"),
        ([FRAMES] * 3, STORY, "stories has 2 entries, and videos has 3"),
        ([FRAMES] * 2, [STORY, None], r"stories\[1\] must be"),
        ([FRAMES], 7, "stories must be"),
    ],
)
def test_a_wrong_argument_of_a_batch_is_named_before_any_is_judged(videos, stories, message):
    judge = LightMeter()
    with pytest.raises(InputError, match=message):
        t2v_eval.Scorer(judge).reward(videos, stories)
    assert judge.asked == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": 3}, "option judge"),
        ({"judge": "gpt-4o"}, "Unknown judge 'gpt-4o'"),
        ({"judge": "opnai:gpt"}, "Unknown judge 'opnai:gpt'.*openai:MODEL"),
        ({"judge": lambda frames: 1}, "Cannot build the judge"),
        ({"judge": IMAGE}, "is not a judge"),
        ({"protocol": "best"}, "Unknown protocol"),
        ({"protocol": 1}, "option protocol"),
        ({"votes": "many"}, "option votes"),
        ({"votes": 0}, "votes must be"),
        ({"vote": "most"}, "option vote"),
        ({"vote": "mean", "early_stop": True}, "early_stop"),
        ({"checks": ["identty"]}, "Did you mean 'identity'"),
        ({"checks": 5}, "option checks"),
        ({"judge_settings": ["frames=3"]}, "judge_settings must be a dict"),
        ({"judge_settings": {"frames": "x"}}, "frames"),
        ({"judge_settings": {"face_reader": "traind"}}, "Did you mean 'trained'"),
        ({"judge_settings": {"face_reader": 1}}, "option face_reader"),
        ({"max_cost": "1 dollar"}, "option max_cost"),
        ({"base_url": "http://127.0.0.1:9"}, "base-url"),
        ({"suite": 3}, "suite must be"),
        ({"suite": "social", "mode": "shown"}, "Unknown mode"),
        ({"fps": 8}, "fps belongs to the video"),
        ({"device": "cpu"}, "judge_settings={'device'"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        t2v_eval.Scorer(**{"judge": LightMeter()} | options)
