import random
from typing import get_args

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw

from t2v_eval.core.emotions import EMOTIONS
from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.story import Action, Beat, Character, Gesture, Look, Place, Source, Story
from t2v_eval.errors import InputError, Refused
from t2v_eval.generators import animatic
from t2v_eval.generators.animatic import artwork
from t2v_eval.generators.animatic.camera import Camera
from t2v_eval.generators.animatic.director import direct
from t2v_eval.generators.animatic.pen import PALETTE, Pen
from t2v_eval.generators.base import ClipRequest, GeneratorOptions
from t2v_eval.sources import opentom
from t2v_eval.staging.stage import stage
from t2v_eval.suites.load import load_suite
from t2v_eval.video.reader import Video

BASKET, BOX = Place(name="basket"), Place(name="box")
ANN = Look(
    gender="woman", age="young", skin="brown", hair_colour="black", hair_style="long", garment="coat", colour="purple"
)
BOB = ANN.model_copy(update={"gender": "man", "hair_style": "short", "colour": "blue"})
SALLY_ANNE = (
    Beat(action="leave", actor="Ann"),
    Beat(action="move", actor="Bob", thing="apple", place=BOX),
    Beat(action="enter", actor="Ann"),
    Beat(action="search", actor="Ann", thing="apple", place=BASKET, found=False),
    Beat(action="express", actor="Ann", emotion="surprise"),
)


def story_of(*beats, look=ANN, **changes):
    cast = (Character(name="Ann", look=look), Character(name="Bob", look=BOB))
    fields = {"setting": "hall", "present": ("Ann", "Bob"), "props": {"apple": BASKET}} | changes
    return Story(id="s", source=Source(name="test", id="0"), cast=cast, beats=beats, **fields)


def pictures(story, beat, shares=(0.5,), size=(320, 180)):
    film = direct(story)
    camera, timing = Camera(story, film.sets, size, 0), film.timings[beat]
    return np.stack([camera.shoot(film.at(timing.start + (timing.end - timing.start) * share)) for share in shares])


def shows(picture, colour):
    return (picture == ImageColor.getrgb(PALETTE[colour])).all(axis=-1).sum() > 5


def make(story, path, seed=0):
    generator = animatic.create("animatic", GeneratorOptions(settings={"width": 160, "height": 90, "fps": 4}))
    prompt = stage(story)
    (text,) = generator.plan(prompt)
    return generator.make(ClipRequest(prompt, text, seed, path.parent), path)


def test_writes_a_video_whose_beats_are_where_the_clip_says(tmp_path):
    beats = make(story_of(*SALLY_ANNE), tmp_path / "a.mp4").details["beats"]
    video = Video(tmp_path / "a.mp4")
    assert [beat["action"] for beat in beats] == [beat.action for beat in SALLY_ANNE]
    assert [beat["start"] for beat in beats[1:]] == [beat["end"] for beat in beats[:-1]]
    assert video.info.duration == pytest.approx(beats[-1]["end"], abs=0.6)
    frames = video.frames_at([(beat["start"] + beat["end"]) / 2 for beat in beats])
    purple = ImageColor.getrgb(PALETTE["purple"])
    areas = [(np.abs(np.asarray(frame.image, int) - purple).sum(axis=-1) < 60).sum() for frame in frames]
    assert areas[1] == 0 < areas[0] < areas[4]  # Ann is there, then out, and at last in close-up


def test_a_seed_gives_the_same_bytes_and_another_seed_other_decor(tmp_path):
    paths = [tmp_path / f"{name}.mp4" for name in "abc"]
    clips = [make(story_of(*SALLY_ANNE[:1]), path, seed) for path, seed in zip(paths, (0, 0, 1), strict=True)]
    assert paths[0].read_bytes() == paths[1].read_bytes() != paths[2].read_bytes()
    assert clips[0].details == clips[2].details


def test_a_thing_is_seen_only_while_it_is_out_or_its_container_is_open():
    story = story_of(*SALLY_ANNE)
    apple = [shows(pictures(story, beat, (0.3, 0.5, 0.7)), "red") for beat in range(4)]
    assert apple == [False, True, False, False]
    finding = Beat(action="search", actor="Ann", thing="apple", place=BOX, found=True)
    assert shows(pictures(story_of(*SALLY_ANNE[:3], finding), 3, (0.75,)), "red")


def test_a_peeker_is_seen_through_the_next_beat_only():
    story = story_of(
        Beat(action="peek", actor="Ann"), SALLY_ANNE[1], Beat(action="talk", actor="Bob"), present=("Bob",)
    )
    timings = direct(story).timings
    assert timings[0].end == timings[1].end
    assert [shows(pictures(story, beat), "purple") for beat in (1, 2)] == [True, False]


def test_the_camera_follows_the_actor_to_another_room():
    story = story_of(Beat(action="leave", actor="Ann"), Beat(action="enter", actor="Ann", room="garden"), SALLY_ANNE[1])
    garden, hall = pictures(story, 1, (0.9,)), pictures(story, 2)
    assert (shows(garden, "purple"), shows(garden, "blue")) == (True, False)
    assert (shows(hall, "purple"), shows(hall, "blue")) == (False, True)


def test_every_action_gesture_and_emotion_looks_different():
    own = {"enter", "gesture", "express", "talk", "act"}
    beats = [
        *(
            Beat(action=action, actor="Ann", target="Bob", thing="apple", place=BOX)
            for action in set(get_args(Action)) - own
        ),
        *(Beat(action=action, actor="Ann") for action in ("enter", "act")),
        *(Beat(action="talk", actor="Ann", target="Bob", manner=manner) for manner in ("aloud", "whisper", "phone")),
        *(Beat(action="gesture", actor="Ann", target="Bob", manner=manner) for manner in get_args(Gesture)),
        *(Beat(action="express", actor="Ann", emotion=emotion) for emotion in EMOTIONS),
        *(Beat(action="express", actor="Ann", emotion="sad", manner=gaze) for gaze in ("down", "away")),
    ]
    assert len({pictures(story_of(beat), 0, (0.3, 0.7), (160, 90)).tobytes() for beat in beats}) == len(beats)


@pytest.mark.parametrize("trait", Look.model_fields)
def test_every_look_is_drawn_differently(trait):
    values = get_args(Look.model_fields[trait].annotation)
    stories = [story_of(SALLY_ANNE[-1], look=ANN.model_copy(update={trait: value})) for value in values]
    assert len({pictures(story, 0).tobytes() for story in stories}) == len(values)


@pytest.mark.parametrize(
    ("catalogue", "name", "same_as"),
    [
        ("things", "old photographs", "photo"),
        ("things", "cherries", "cherry"),
        ("things", "sweet_potato", "potato"),
        ("things", "jar of apples", "jar"),
        ("things", "slice of cake", "cake"),
        ("things", "astrolabe", "parcel"),
        ("furniture", "shoe box", "box"),
    ],
)
def test_a_noun_finds_its_drawing(catalogue, name, same_as):
    assert artwork.drawing(catalogue, name, "parcel").parts == artwork.find(catalogue, same_as).parts


@pytest.mark.parametrize("catalogue", ["things", "furniture", "rooms"])
def test_every_drawing_can_be_drawn(catalogue):
    for noun in artwork._catalogue(catalogue):
        image, drawing = Image.new("RGB", (60, 60)), artwork.find(catalogue, noun)
        for part in drawing.parts.keys() - {"top", "inside", "covers", "ground"}:
            drawing.draw(Pen(ImageDraw.Draw(image), 30, 55, 0.15), part)
        assert image.getbbox(), noun


def assert_drawable(stories):
    for story in stories:
        film = direct(story)
        shown = {index: beat for index, beat in enumerate(story.beats) if not beat.absent}
        assert [timing.beat for timing in film.timings] == list(shown)
        for timing, beat in zip(film.timings, shown.values(), strict=True):
            assert timing.end - timing.start >= 0.6
            scene = film.at(timing.start + 0.35)
            assert beat.actor in scene.people, (story.id, timing)
            if beat.emotion:
                assert {name: pose.emotion for name, pose in scene.people.items()} == {beat.actor: beat.emotion}


def assert_has_drawings(stories):
    things = {thing for story in stories for thing in (*story.props, *(beat.thing for beat in story.beats)) if thing}
    places = {place for story in stories for place in (*story.props.values(), *(beat.place for beat in story.beats))}
    assert [thing for thing in things if not artwork.find("things", thing)] == []
    assert [place for place in places if place and not artwork.find("furniture", place.name)] == []


def test_draws_the_social_suite():
    stories = [prompt.story for prompt in load_suite("social").prompts]
    assert_has_drawings(stories)
    assert_drawable(stories)


def test_draws_opentom(shared_data):
    stories = [stage(story).story for story in opentom.read(shared_data / "opentom" / "opentom_data")]
    assert_has_drawings(stories)
    assert_drawable(stories[::5])


def test_draws_stories_that_do_not_add_up():
    chance = random.Random(0)
    for prompt in load_suite("social-mini").prompts:
        story, names = prompt.story, [person.name for person in prompt.story.cast]
        beats = chance.sample(story.beats, len(story.beats) - 1)
        beats[0] = beats[0].model_copy(update={"actor": chance.choice(names)})
        altered = story.model_copy(update={"beats": tuple(beats)})
        assert_drawable([altered])
        assert pictures(altered, -1, size=(64, 36)).std() > 0


def test_refuses_a_prompt_that_is_only_text():
    generator = animatic.create("animatic", GeneratorOptions())
    assert generator.info.kind == "drawing"
    with pytest.raises(Refused, match="social"):
        generator.plan(Prompt(id="p", text="A dog runs.", events=(Event(text="A dog runs"),)))


@pytest.mark.parametrize(("settings", "said"), [({"fsp": 8}, "fps"), ({"width": 321}, "width"), ({"fps": 0}, "fps")])
def test_rejects_bad_settings(settings, said):
    with pytest.raises(InputError, match=said):
        animatic.create("animatic", GeneratorOptions(settings=settings))
