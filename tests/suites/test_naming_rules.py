"""Folders built from random stories, models, seeds and naming rules are matched rightly or refused, never misread."""

import random
import re
from collections import Counter

import pytest

from t2v_eval.core import Event, Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.match import match_videos

WHO = ["A cat", "A dog", "An old man", "The baker", "Zoë", "A red fox", "2 girls", "A cat in a hat", "一只小猫"]
ACTS = ["sits down", "runs away", "opens 3 boxes", "waves", "digs a hole at -20 degrees", "eats Bob's pie", "跳上桌子"]
IDS = {
    "word": lambda n: ["cat", "dog", "hen", "cat_big", "fox", "owl", "elk", "bee"][n],
    "letter": lambda n: f"s{n * 5 + 1}",
    "padded": lambda n: f"story-{n:03}",
    "nested": lambda n: "a" + "-1" * (n % 2) if n < 2 else f"b{n}",
    "from 0": str,
    "from 1": lambda n: str(n + 1),
}


def safe(text, length=None, space="_"):
    return text[:length].replace(" ", space)


def slugged(text):
    return re.sub(r"\W+", "-", text.lower()).strip("-")


# For each: the path, from the story, its position and the take; and the option that its tool's users would give.
RULES = {
    "id": lambda p, n, k: f"{p.id}-{k}.mp4",
    "id, seed": lambda p, n, k: f"{p.id}_seed{4000 + 10 * n + k}.mp4",
    "id, time": lambda p, n, k: f"{p.id}_2026-01-01_12-{n:02}-{k:02}.webm",
    "id, hash": lambda p, n, k: f"{p.id}_{random.Random(n * 9 + k).getrandbits(32) | 1 << 31:x}.mp4",
    "counter": lambda p, n, k: f"{p.id}_{k + 1:05}_.mp4",
    "prefix, id": lambda p, n, k: f"wan2.1_{p.id}_720p_take{k}.mp4",
    "id, title": lambda p, n, k: f"{p.id}_{safe(p.text, 25)}_seed{k}.mp4",
    "seed folder": lambda p, n, k: f"seed{k}/{p.id}.mp4",
    "story folder": lambda p, n, k: f"{p.id}/clip_{k:05}_.mp4",
    "deep folder": lambda p, n, k: f"{p.id}/{k}/video.mp4",
    "loose frames": lambda p, n, k: [f"{p.id}_seed{k}_{frame:05}_.png" for frame in range(1, 6)],
    "frame folder": lambda p, n, k: [f"{p.id}_seed{k}/frame{frame}.jpg" for frame in range(5)],
    "prompt": lambda p, n, k: f"{p.text}-{k}.mp4",
    "cut prompt": lambda p, n, k: f"{p.text[:40]}-{k}.mp4",
    "slug": lambda p, n, k: f"{slugged(p.text)[:45]}_{k}.mp4",
    "wan": lambda p, n, k: f"t2v-14B_1280*720_1_{safe(p.text, 50)}_20260101_12{n:02}{k:02}.mp4",
    "hunyuan": lambda p, n, k: f"2026-01-01-12:{n:02}:{k:02}_seed{k + 42}_{p.text[:100]}.mp4",
    "cogvideo": lambda p, n, k: f"{n}_{safe(p.text)[:40]}/{k}/000000.mp4",
    "index cogvideo": lambda p, n, k: f"{n}_{safe(p.text)[:20]}/0/{k:06}.mp4",
    "index repeat": lambda p, n, k: f"{n:04}-{k}.mp4",
    "index sample": lambda p, n, k: f"sample_{n:04}_{k}.mp4",
    "index bare": lambda p, n, k: f"{n}_{k}.mp4",
    "index folder": lambda p, n, k: f"prompt_{n:03}/{k}.mp4",
    "index sound": lambda p, n, k: [f"out{n + 1:03}_seed{k}{end}" for end in (".mp4", "_with_audio.mp4", ".png")],
}


def stories(chance):
    texts = set()
    while len(texts) < 8:
        texts.add(f"{chance.choice(WHO)} {chance.choice(ACTS)}, and then {' and '.join(chance.sample(ACTS, 2))}.")
    name, chosen = IDS[chance.choice(list(IDS))], chance.sample(sorted(texts), chance.randint(2, 8))
    return [Prompt(id=name(n), text=text, events=(Event(text=text),)) for n, text in enumerate(chosen)]


def outcome_of(number, folder):
    chance = random.Random(number)
    prompts, rule, takes = stories(chance), chance.choice(list(RULES)), chance.randint(1, 3)
    models, kept, truth = chance.choice([[""], [""], ["wan", "kling-2.1"]]), chance.choice([1, 1, 0.7]), {}
    for model in models:
        for n, prompt in enumerate(prompts):
            for take in (take for take in range(takes) if chance.random() < kept):
                names = RULES[rule](prompt, n, take)
                files = [folder / model / name for name in ([names] if isinstance(names, str) else names)]
                files[0].parent.mkdir(parents=True, exist_ok=True)
                for file in files:
                    file.touch()
                truth.setdefault(files[0].parent if rule == "frame folder" else files[0], []).append((model, prompt.id))
    told = [{story for own in truth.values() for maker, story in own if maker == model} for model in models]
    if not truth or (rule == "index bare" and 1 in map(len, told)):  # 1_0 and 1_1 are also a whole suite of two
        return "passed over"
    if chance.random() < 0.3:
        (folder / models[0] / "screen recording.mov").parent.mkdir(exist_ok=True)
        (folder / models[0] / "screen recording.mov").touch()
    try:
        found = match_videos(folder, prompts, by="index" if rule.startswith("index") else "auto", limit=len(prompts))
    except InputError as error:
        assert str(folder) in str(error) and re.search("--m|Remove", str(error)), error
        return "refused"
    read = {
        path: ("" if one.model == folder.name else one.model, story)
        for one in found
        for (story, _), path in one.videos.items()
    }
    for path, meaning in read.items():
        assert meaning in truth.get(path, ()), f"folder {number}, by the rule {rule!r}: {path} is read as {meaning}"
    return "right" if read.keys() == truth.keys() else "partly"


def test_random_folders_are_matched_rightly_or_refused(tmp_path):
    outcomes = Counter(outcome_of(number, tmp_path / f"videos{number}") for number in range(500))
    assert outcomes["partly"] == 0 and outcomes["right"] > 400, outcomes


def suite(*texts, ids=None):
    names = ids or [f"s{n}" for n in range(1, len(texts) + 1)]
    return [Prompt(id=name, text=text, events=(Event(text=text),)) for name, text in zip(names, texts, strict=True)]


PETS = suite("A cat sits down, then runs.", "A dog digs a hole.", "A hen pecks at corn.", ids=["cat", "dog", "hen"])
NUMBERS = suite("One thing", "Another", "A third", ids=["1", "2", "3"])


@pytest.fixture
def read(tmp_path):
    def matched(names, prompts=PETS, **options):
        for name in names.split("|"):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return {
            path.relative_to(tmp_path).as_posix(): (*[one.model] * one.in_subfolder, *key)
            for one in match_videos(tmp_path, prompts, limit=len(prompts), **options)
            for key, path in one.videos.items()
        }

    return matched


@pytest.mark.parametrize(
    ("names", "prompts", "options", "told"),
    [
        ("wan_cat.mp4|wan_dog.mp4|kling_cat.mp4|kling_dog.mp4", PETS, {}, 2),
        ("0.mp4|1.mp4|2.mp4", NUMBERS, {}, 2),
        ("1/2.mp4|2/1.mp4", NUMBERS, {}, 2),
        ("0_1.mp4|1_0.mp4", PETS, {"by": "index"}, 2),
        ("cat_1.png|cat_2.png", PETS, {}, 2),
        ("cat_cfg5.mp4|cat_cfg7.mp4|dog_cfg5.mp4", PETS, {}, 2),
        ("ComfyUI_00001_.mp4|ComfyUI_00002_.mp4", NUMBERS, {}, 1),
    ],
)
def test_where_two_readings_fit_each_option_shown_chooses_one(read, names, prompts, options, told):
    with pytest.raises(InputError) as refusal:
        read(names, prompts, **options)
    ways = [way.strip("'") for way in re.findall(r"--match ('[^']+'|\w+)", str(refusal.value))][:told]
    readings = [read(names, prompts, by=way) for way in ways]
    assert len(readings) == told and all(readings) and readings[0] not in readings[1:]


@pytest.mark.parametrize(
    ("names", "by", "expected"),
    [
        ("wan_cat.mp4|kling_cat.mp4", "{model}_{id}", [("kling", "cat", 0), ("wan", "cat", 0)]),
        ("cat/wan.mp4|cat/veo.mp4", "{id}/{model}.mp4", [("veo", "cat", 0), ("wan", "cat", 0)]),
        ("7-x-2.mp4", "{seed}_*_{index1}", [("dog", 7)]),
        ("cat/wan/a.mp4|cat/veo/a.mp4", "auto", [("veo", "cat", 0), ("wan", "cat", 0)]),
        ("cat.mp4|cat_old.mp4|dog.mp4|dog_old.mp4|hen_old.mp4", "auto", [("cat", 0), ("dog", 0)]),
        ("cat.mp4|dog_0001.png|dog_0002.png|dog_0003.png|dog_0004.png|hen_1.png", "auto", [("cat", 0), ("dog", 0)]),
        ("sdxl/cat.png|sdxl/dog.png", "auto", [("sdxl", "cat", 0), ("sdxl", "dog", 0)]),
        ("cat_42.png|cat_1234.png", "seeds", [("cat", 42), ("cat", 1234)]),
        ("0_00001_.mp4|1_00001_.mp4", "index", [("cat", 0), ("dog", 0)]),
    ],
)
def test_readings(read, names, by, expected):
    assert list(read(names, by=by).values()) == expected


def test_a_prompt_that_only_resembles_a_storys_is_not_that_story(read):
    prompts = suite("a bicycle", "a truck", "a person swimming in the ocean", "a bird flying over a snowy forest")
    others = "a bicycle and a car|a truck and a car|a red bicycle|a person|a_person_swimming_in_a_pool"
    names = "|".join(f"{name}-0.mp4" for name in (*others.split("|"), "a bird flying over a snowy forest"))
    assert list(read(names, prompts).values()) == [("s4", 0)]


def test_names_that_hold_other_prompts_than_their_positions_are_refused(read):
    with pytest.raises(InputError, match="other prompts than the stories at their positions"):
        read("0_A_hen_pecks_at.mp4|1_A_cat_sits_down.mp4|2_A_dog_digs_a.mp4", by="index")


def test_folders_of_two_models_are_not_merged_by_naming_one(read, tmp_path):
    read("a/cat.mp4|b/cat.mp4", model="m")  # the same bytes, as for a story in two categories
    (tmp_path / "b/cat.mp4").write_text("other")
    with pytest.raises(InputError, match="Leave out --model"):
        read("a/cat.mp4", model="m")


def test_a_map_never_gives_one_models_file_to_another(read, tmp_path):
    (table := tmp_path / "map.csv").write_text(
        "id,model,file\ncat,wan,1.mp4\ncat,kling,1.mp4\ndog,wan,2.mp4\ndog,kling,2.mp4"
    )
    assert read("wan/1.mp4|wan/2.mp4|Kling_out/1.mp4", mapping=table) == {
        "wan/1.mp4": ("wan", "cat", 0),
        "wan/2.mp4": ("wan", "dog", 0),
        "Kling_out/1.mp4": ("kling", "cat", 0),
    }
    table.write_text("id,model,file\ndog,a,2.mp4\ndog,b,2.mp4")
    with pytest.raises(InputError, match=r"line 3: .* both 'a' and 'b'"):
        read("wan/2.mp4", mapping=table)
