import json
import unicodedata

import pytest

from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.match import match_videos
from t2v_eval.suites.load import load_suite
from tests.video.clips import animation, numbered


def suite(texts):
    return [Prompt(id=name, text=text, events=(Event(text=text),)) for name, text in texts.items()]


PROMPTS = suite(
    {"s1": "A cat sits, then runs.", "café 2": "Zoë's ice-cream melts", "007": "A spy hides", "../up": "A hen"}
)


@pytest.fixture
def match(tmp_path):
    folder = tmp_path / "vendor"

    def matched(*names, prompts=PROMPTS, **options):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()
        return {
            matching.model: {key: path.relative_to(folder).as_posix() for key, path in matching.videos.items()}
            for matching in match_videos(folder, prompts, **options)
        }

    return matched


@pytest.mark.parametrize(
    ("name", "story", "seed"),
    [
        ("s1.mp4", "s1", 0),
        ("S1.MOV", "s1", 0),
        ("s1.mp4.mp4", "s1", 0),
        ("s1 (1).mp4", "s1", 0),
        ("s1_seed42.webm", "s1", 42),
        ("s1.s3.0a1b2c3d.mp4", "s1", 3),
        ("up.s0.0a1b2c3d.mp4", "../up", 0),
        ("7.gif", "007", 0),
        (unicodedata.normalize("NFD", "café 2.mp4"), "café 2", 0),
        ("A_cat_sits_then_runs.mp4", "s1", 0),
        ("Zoës_icecream_melts.mp4", "café 2", 0),
        ("A cat sits, then runs.-4.mp4", "s1", 4),
        (unicodedata.normalize("NFD", "Zoë's ice-cream melts-0.mp4"), "café 2", 0),
        ("seed_5/s1.mp4", "s1", 5),
        ("s1/video.mp4", "s1", 0),
        ("s1/2.mp4", "s1", 2),
    ],
)
def test_names(match, name, story, seed):
    assert match(name, "._s1.mp4", "__MACOSX/s1.mp4", "s1.jpg", "s1.txt") == {"vendor": {(story, seed): name}}


def test_missing_and_extra(match, tmp_path):
    match("s1.mp4", "s11.mp4", "old/intro.mp4")
    (matching,) = match_videos(tmp_path / "vendor", PROMPTS)
    assert matching.missing == ["café 2", "007", "../up"]
    assert [path.name for path in matching.extra] == ["intro.mp4", "s11.mp4"]


def test_a_folder_per_model_and_seed(match):
    assert match("a/seed0/s1.mp4", "a/seed1/s1.mp4", "b_seed2/s1.mp4", "1000/s1.mp4", "s1/s1.mp4", "s1/007.mp4x") == {
        "a": {("s1", 0): "a/seed0/s1.mp4", ("s1", 1): "a/seed1/s1.mp4"},
        "b": {("s1", 2): "b_seed2/s1.mp4"},
        "1000": {("s1", 0): "1000/s1.mp4"},
        "vendor": {("s1", 0): "s1/s1.mp4"},
    }


def test_a_model_may_share_a_storys_name(match):
    assert match("s1/s1.mp4", "s1/café 2.mp4") == {"s1": {("s1", 0): "s1/s1.mp4", ("café 2", 0): "s1/café 2.mp4"}}


def test_folders_of_frames_and_of_animations(match, tmp_path):
    match("frames/s1/1.png", "frames/s1/2.png")
    for folder in ("frames/007", "animated"):
        (tmp_path / "vendor" / folder).mkdir()
    numbered(0).save(tmp_path / "vendor/frames/007/7.webp")
    animation(tmp_path / "vendor/animated/7.webp", [100, 100])
    (tmp_path / "vendor/frames/loop").symlink_to(tmp_path / "vendor")
    assert match() == {
        "animated": {("007", 0): "animated/7.webp"},
        "frames": {("s1", 0): "frames/s1", ("007", 0): "frames/007"},
    }


def test_stills_count_where_there_are_no_videos(match):
    assert match("s1.png") == {"vendor": {("s1", 0): "s1.png"}}


@pytest.mark.parametrize("other", ["s1.webm", "s1 (1).mp4", "s1 - Copy.mp4", "A_cat_sits_then_runs.mp4", "s1/1.png"])
def test_two_candidates_are_never_chosen_between(match, other):
    with pytest.raises(InputError, match=r"Both .* are videos of 's1'"):
        match("s1.mp4", other)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("a-1.mp4", {"a": "x", "a_1": "y"}),
        ("A b.mp4", {"1": "a b!", "2": "a, b"}),
        ("1/2.mp4", {"1": "x", "2": "y"}),
        ("a-b.s0.0a1b2c3d.mp4", {"a b": "x", "a/b": "y"}),
    ],
)
def test_a_name_that_fits_two_stories(match, name, texts):
    with pytest.raises(InputError, match="could belong to"):
        match(name, prompts=suite(texts))


def test_an_exact_id_wins_and_equal_texts_share_a_video(match):
    assert match("a-1.mp4", "same-0.mp4", prompts=suite({"a": "x", "a-1": "y", "b": "same", "c": "same"})) == {
        "vendor": {("a-1", 0): "a-1.mp4", ("b", 0): "same-0.mp4", ("c", 0): "same-0.mp4"}
    }


def test_no_match_shows_an_expected_name(match):
    with pytest.raises(InputError, match=r"'0\.mp4'.*'s1\.mp4' or 'A_cat_sits_then_runs\.mp4'"):
        match("0.mp4")


@pytest.mark.parametrize(
    ("names", "by", "stories"),
    [
        (["0.mp4", "2.mp4"], "index", ["s1", "007"]),
        (["wan2.1_01.mp4", "wan2.1_04.mp4"], "index", ["s1", "../up"]),
        (["1_seed7.mp4", "2_seed8.mp4"], "index1", ["s1", "café 2"]),
        (["1.mp4", "2.mp4"], "index0", ["café 2", "007"]),
    ],
)
def test_by_index(match, names, by, stories):
    assert [(story, name) for (story, _), name in match(*names, by=by, limit=4)["vendor"].items()] == list(
        zip(stories, names, strict=True)
    )


@pytest.mark.parametrize(
    ("names", "told"), [(["1.mp4", "2.mp4"], "may be 0 or 1"), (["0_1.mp4", "1_0.mp4"], "several")]
)
def test_an_index_is_not_guessed(match, names, told):
    with pytest.raises(InputError, match=told):
        match(*names, by="index")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("map.csv", "File;ID;Seed\nm\\X9.mp4;007;\ngone.mp4;s1;1"),
        ("map.json", json.dumps({"007": "x9.mp4"})),
        ("map.json", json.dumps({"m/x9.mp4": "007"})),
    ],
)
def test_by_a_map(match, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert match("m/x9.mp4", "m/s1.mp4", mapping=tmp_path / name) == {"m": {("007", 0): "m/x9.mp4"}}


def test_a_map_with_an_unknown_story(match, tmp_path):
    (tmp_path / "map.csv").write_text("file,id\nx.mp4,s9")
    with pytest.raises(InputError, match="line 2: the suite has no story 's9'"):
        match("x.mp4", mapping=tmp_path / "map.csv")


def test_storyevals_real_videos(shared_data):
    prompts = load_suite(f"storyeval:{shared_data / 'storyeval'}").prompts
    found = match_videos(shared_data / "storyeval/videos", prompts)
    assert [(one.model, len(one.videos), len(one.missing)) for one in found] == [
        ("hailuo", 2, 421),
        ("pika1.5", 1, 422),
    ]
