import json
import tarfile

import pytest

from t2v_eval.errors import InputError
from t2v_eval.sources import fantom
from t2v_eval.sources.fantom_stories import presence, turns_of
from t2v_eval.staging.lint import lint_suite
from t2v_eval.staging.shots import with_even_twins
from tests.sources.staged import assert_twins_exclude_each_other, outline, staged

TALK = """Ann: Sorry, I have to go and move my car.
Bob & Cy: See you later, Ann!
Bob: I bought a canoe last week.
Cy: Which colour is it?
Bob: Green, with a yellow stripe.
Cy: That sounds smart.
Ann: Hi again, I'm back.
Cy: We were on the subject of weekends.
Ann: Mine was quiet."""


def record(set_id="0-0-0", knowers=("Bob", "Cy")):
    return {
        "set_id": set_id,
        "part_id": "0-0",
        "conv_id": 0,
        "short_context": TALK,
        "joining_speaker": "Ann",
        "factQA": {"question": "Who bought a canoe for camping?", "correct_answer": "Bob"},
        "answerabilityQA_list": {"question": "List who can answer.", "correct_answer": knowers},
        "infoAccessibilityQA_list": {"question": "List who knows.", "correct_answer": knowers},
        "answerabilityQAs_binary": [
            {"question": "Can Ann answer?", "correct_answer": "no"},
            {"question": "Can Zed answer?", "correct_answer": "no:long"},
        ],
    }


def test_presence_follows_farewells_and_greetings():
    assert ["Ann" in here for here in presence(turns_of(TALK), "Ann")] == [True] * 2 + [False] * 4 + [True] * 3


def test_a_set_shows_who_is_there_when_the_fact_is_shared(tmp_path):
    file = tmp_path / "fantom_v1.json"
    file.write_text(json.dumps([record(), record("0-0-1"), record("0-0-2", ("Ann", "Bob"))]))
    with tarfile.open(tmp_path / "fantom.tar.gz", "w:gz") as archive:
        archive.add(file, "fantom_v1.json")
    assert list(fantom.read(tmp_path / "fantom.tar.gz")) == list(fantom.read(file))
    prompts, reasons = staged(fantom.read(file))
    assert "same as" in reasons["fantom-0-0-1"]
    assert "no turn" in reasons["fantom-0-0-2"]
    story, twin = (prompts[f"fantom-0-0-0{suffix}"].story for suffix in ("", "-twin"))
    assert [beat.action for beat in story.beats] == ["leave", "handle", "handle", "enter", "act", "gesture", "gesture"]
    assert [beat.action for beat in twin.beats][:4] == ["leave", "talk", "enter", "watch"]
    assert "a mountain trail" in story.beats[1].text
    assert outline(story)[-2:] == ["{Ann} shrugs blankly", "not {Ann} nods knowingly"]
    assert outline(twin)[-2:] == ["{Ann} nods knowingly", "not {Ann} shrugs blankly"]
    assert [[q.answer for q in one.questions if q.options] for one in (story, twin)] == [["no", "no"], ["yes", "yes"]]
    kept = [question.text for question in story.questions if not question.options]
    assert "Can Ann answer?" in kept
    assert "Can Zed answer?" not in kept


def test_a_missing_key_is_named(tmp_path):
    (tmp_path / "f.json").write_text(json.dumps([record(), {"set_id": "1"}]))
    with pytest.raises(InputError, match="item 2, conv_id"):
        list(fantom.read(tmp_path / "f.json"))


def test_the_real_file_and_its_published_perceivers(shared_data):
    file = shared_data / "fantom" / "fantom_v1.reassembled.json"
    prompts, reasons = staged(fantom.read(file))
    assert len({name.removesuffix("-twin") for name in (*prompts, *reasons)}) == 232
    kept = [prompt for prompt in prompts.values() if not prompt.left_out]
    assert assert_twins_exclude_each_other(kept) * 2 == len(kept) > 180
    answers = [question.answer for prompt in kept for question in prompt.questions if question.options]
    assert answers.count("yes") == answers.count("no") and not lint_suite(with_even_twins(kept))
    parts = {entry["part_id"]: entry for entry in json.loads(file.read_text())}
    right = [
        set(ours) == set(theirs)
        for part, hearers in json.loads((shared_data / "fantom" / "perceivers.json").read_text()).items()
        for ours, theirs in zip(
            presence(turns_of(parts[part]["short_context"]), parts[part]["joining_speaker"]), hearers, strict=True
        )
    ]
    assert sum(right) / len(right) >= 0.97
