import csv

import pytest

from t2v_eval.errors import InputError
from t2v_eval.sources import fountain, singlescenes
from t2v_eval.sources.prose.acts import beats_of
from t2v_eval.sources.prose.people import People
from tests.sources.staged import outline, staged

SCRIPT = """Title: Soup

INT. NORA'S KITCHEN - NIGHT #1#

Nora stirs a large, dented pot. She thinks about her day. [[Nora juggles.]] An old man enters.

/* Nora drops the pot. */

OLD MAN
(angrily)
That is my pot.

NORA ^
(not surprised)
I know.

RADIO (V.O.)
(cheerfully)
Rain again.

Nora hands him her spoon and leaves.

CUT TO:

I./E. CAR - DAY

NORA
Well.

EXT. NORA'S HOUSE - DAY

Nora smiles.

INT. BATHROOM - DAY

Nora stands naked at the sink.
"""


def test_a_fountain_script_becomes_visible_beats(tmp_path):
    (tmp_path / "soup.fountain").write_text(SCRIPT)
    prompts, reasons = staged(fountain.read(tmp_path))
    assert reasons == {"soup-1": "it is all talk", "soup-3": "it has nudity or sex"}
    story = prompts["soup-0"].story
    assert outline(story) == [
        "{Nora} stirs a large dented pot",
        "Old Man enter",
        "Old Man angry",
        "Old Man talk",
        "{Nora} hands {Old Man} {Nora:their} spoon",
        "Nora leave",
    ]
    assert (story.setting, story.present) == ("kitchen", ("Nora",))
    assert [(person.name, person.gender) for person in story.cast] == [("Nora", "woman"), ("Old Man", "man")]
    assert story.cast[1].look.age == "elderly"
    assert [beat.derived for beat in story.beats if beat.emotion] == [True]
    assert prompts["soup-2"].story.setting == "street by a house"


def test_singlescenes_reads_wrapped_parentheticals_and_skips_voices(tmp_path):
    script = (
        "INT. SHOP - DAY\r\n\r\nNora counts the\r\ncoins.\r\n\r\n"
        "\t\tNORA (CONT'D)\r\n\t\t(closing the\r\n\t\t till)\r\n"
        "\tDone.\r\n\r\n\t\tABE'S VOICE\r\n\t\t(laughing)\r\n\tGood."
    )
    with (tmp_path / "film.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("scene_script", "summary"), (script, "Nora weeps.")])
    (story,) = singlescenes.read(tmp_path / "film.csv")
    assert outline(story) == ["{Nora} counts the coins", "{Nora} closes the till", "Nora talk"]
    assert (story.source.id, story.beats[-1].words) == ("0", "Done.")


SPEECH = "\n\n\t\tNORA\n\t" + "So it goes, " * 8 + "\n\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Nora, 70, counts the coins. She closes the till.", [None]),
        (f"Nora counts the coins. She closes the till.{SPEECH}Nora locks the door.", ["needs-dialogue", None]),
        ("Nora counts the coins.", ["too-little-happens"]),
        ("Nora counts the coins. She smiles.", ["face-without-cause"]),
        ("Nora counts the coins. She climbs in.", ["unclear-wording"]),
        ("Nora counts the coins. She checks the machines.", ["absent-prop"]),
        ("Nora counts the coins. She dances in a long gown.", ["looks-clash"]),
        ("Nora counts the coins. She starts the car.", ["places-clash"]),
    ],
)
def test_singlescenes_keeps_what_stands_without_dialogue(tmp_path, body, expected):
    with (tmp_path / "film.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("scene_script",), (f"INT. SHOP - DAY\n\n{body}",), (f"INT. BAR{SPEECH}",)])
    prompts = list(staged(singlescenes.read(tmp_path))[0].values())
    assert [prompt.left_out for prompt in prompts] == expected
    assert "70" not in body or prompts[0].story.cast[0].age == "elderly"
    if prompts[1:]:
        assert (prompts[1].id, len(prompts[1].events)) == ("singlescenes-0-passage1", 2)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Nora opens the box, hoping for a gift", ["{Nora} opens the box"]),
        ("Nora sits as Abe pours the tea", ["{Nora} sits", "{Abe} pours the tea"]),
        ("Nora and Abe carry the table", ["{Nora} and {Abe} carry the table"]),
        ("Nora follows Abe and taps him", ["{Nora} follows {Abe}", "{Nora} taps {Abe}"]),
        ("Nora lifts a small box and shakes it", ["{Nora} lifts a small box", "{Nora} shakes the small box"]),
        ("Nora smiles sadly", ["sad"]),
        ("Nora looks terrified", ["fear"]),
        ("Nora is not happy", []),
        ("Nora looks tired", []),
        ("Nora turns it on", []),
        ("Nora remembers the key", []),
        ("Nora does not open the door", []),
        ("We follow Nora", []),
    ],
)
def test_only_what_is_visible_becomes_a_beat(sentence, expected):
    assert [beat.text or beat.emotion for beat in beats_of(People(["Nora", "Abe"], "").mark(sentence))] == expected


def test_bad_input_says_what_to_give(tmp_path):
    with pytest.raises(InputError, match="fountain:PATH"):
        list(fountain.read(None))
    with pytest.raises(InputError, match=r"holds no \.fountain"):
        list(fountain.read(tmp_path))
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="scene_script"):
        list(singlescenes.read(tmp_path))


def test_the_real_files(shared_data):
    prompts, reasons = staged(singlescenes.read(shared_data / "singlescenes"))
    assert len([name for name in (*prompts, *reasons) if "passage" not in name]) == 122
    assert sum(not prompt.left_out for prompt in prompts.values()) >= 30
    prompts, reasons = staged(fountain.read(shared_data / "fountain"))
    assert "Adam fear" in outline(prompts["Dialogue-0"].story)
    assert sum(name.startswith("SceneHeaders") for name in reasons) == 16
