"""Absent events, sets of emotions and seconds in users' files."""

import json

import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.suites.export import write_prompts

ROW = {"id": "s", "prompt": "She drops it."}
AFRAID = {"text": "She starts", "emotion": "fear", "also": ["surprise"]}


def read(tmp_path, name, content):
    (path := tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(ROW | content))
    (prompt,) = t2v_eval.prompts(path)
    return prompt


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", {"events": ["She waves", {"text": "He waves", "absent": True}]}),
        ("a.jsonl", {"events": [{"text": "She waves", "absent": "no"}], "absent": ["He waves"]}),
        ("a.csv", "id,prompt,events,Must not happen\ns,She drops it.,She waves,He waves\n"),
        ("a.csv", "id,prompt,event,absent\ns,She drops it.,She waves,\n,,He waves,TRUE\n"),
        ("a.csv", "id,prompt,event,absent\ns,She drops it.,She waves,He waves\n"),
        ("a.csv", "id;prompt;Event 1;Event 2;Absent 2\ns;She drops it.;She waves;He waves;yes\n"),
    ],
)
def test_ways_to_say_what_must_not_happen(tmp_path, name, content):
    events = read(tmp_path, name, content).events
    assert [(event.text, event.absent) for event in events] == [("She waves", False), ("He waves", True)]


@pytest.mark.parametrize("emotion", ["fear or surprise", "Afraid/Surprised", "fear, surprise", ["fear", "surprise"]])
def test_ways_to_give_several_emotions(tmp_path, emotion):
    (event,) = read(tmp_path, "a.jsonl", {"events": [{"text": "She starts", "emotion": emotion}]}).events
    assert (event.kind, event.emotions) == ("expression", ("fear", "surprise"))


@pytest.mark.parametrize(
    ("given", "seconds"), [(8, 8), ("7,5", 7.5), ("6 s", 6), ("4.5E+00", 4.5), ("1,25E+01", 12.5), ("", 3)]
)
def test_a_story_states_its_seconds_or_gets_an_estimate(tmp_path, given, seconds):
    assert read(tmp_path, "a.jsonl", {"events": ["She waves", "He nods"], "seconds": given}).seconds == seconds


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"events": [{"text": "He waves", "absent": True}]}, "add one that must happen"),
        ({"events": ["A", {"text": "He waves", "absent": "maybe"}]}, "'maybe' is not a value for 'absent'"),
        ({"events": ["She waves", "He waves"], "absent": True}, "does not say which event"),
        ({"events": [{"text": "She starts", "also": ["fear"]}]}, "needs an 'emotion'"),
        ({"events": ["She waves"], "seconds": 0}, "seconds must be a number above 0"),
    ],
)
def test_errors(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.jsonl.*{message}"):
        read(tmp_path, "a.jsonl", content)


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_they_survive_an_export(tmp_path, name):
    prompt = read(tmp_path, "a.jsonl", {"events": [AFRAID, {"text": "He waves", "absent": True}], "seconds": 4.5})
    write_prompts([prompt, *t2v_eval.prompts("social-short", limit=4)], tmp_path / name)
    assert t2v_eval.prompts(tmp_path / name) == [prompt, *t2v_eval.prompts("social-short", limit=4)]
