import json

import pytest

import t2v_eval
from t2v_eval.suites.expressions import as_expression, tells_of_a_face


@pytest.mark.parametrize(
    ("text", "actor", "emotion"),
    [
        ("she looks sad", "the woman", "sad"),
        ("Then he suddenly looks very surprised", "he", "surprise"),
        ("A man in a red hat is crying.", "the man in a red hat", "sad"),
        ("Her face turns angry", "the woman", "angry"),
        ("Anna grins at the camera", "Anna", "happy"),
        ("The boy bursts into tears", "the boy", "sad"),
        ("The nurse has a disgusted expression", "the nurse", "disgust"),
        ("They laugh", None, "happy"),
    ],
)
def test_one_person_and_one_emotion_make_an_expression(text, actor, emotion):
    event = as_expression(text, ["A woman opens a box"])
    assert (event.text, event.kind, event.actor, event.emotion) == (text, "expression", actor, emotion)


@pytest.mark.parametrize(
    "text",
    ["She opens the box and smiles", "She does not smile", "He stops smiling", "He frowns", "The dog looks sad"],
)
def test_a_face_beside_something_else_is_noticed_but_not_read(text):
    assert tells_of_a_face(text) and as_expression(text) is None


@pytest.mark.parametrize(
    "text", ["The sea looks calm", "The sun beams", "A smiling woman opens a box", "A man looks happily at the box"]
)
def test_an_act_or_a_scene_is_left_alone(text):
    assert not tells_of_a_face(text) and as_expression(text) is None


SUITES = {
    "s.jsonl": json.dumps({"id": "s1", "prompt": "A tale.", "events": ["A woman sits down", "she looks sad"]}),
    "s.csv": "id,prompt,event 1,event 2\ns1,A tale.,A woman sits down,she looks sad\n",
    "s.yaml": "- id: s1\n  prompt: A tale.\n  events: [A woman sits down, she looks sad]\n",
    "s.txt": "A woman sits down, then she looks sad.\n",
    "storyeval:s.json": json.dumps({"s1.mp4": {"prompt": "A tale.", "event_list": ["A woman sits", "she looks sad"]}}),
}


@pytest.mark.parametrize("spec", SUITES)
def test_every_reader_warns_and_keeps_the_event_as_it_was(spec, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    (tmp_path / spec.rpartition(":")[2]).write_text(SUITES[spec])
    (prompt,) = t2v_eval.prompts(spec)
    assert prompt.events[1].kind == "action"
    assert "with no face check, such as 'she looks sad'" in caplog.text.lower()


def test_a_stated_kind_or_emotion_needs_no_warning(tmp_path, caplog):
    events = [{"text": "she looks sad", "kind": "action"}, {"text": "he smiles", "emotion": "happy"}]
    (tmp_path / "s.jsonl").write_text(json.dumps({"id": "s1", "prompt": "A tale.", "events": events}))
    t2v_eval.prompts(tmp_path / "s.jsonl")
    assert "face check" not in caplog.text
