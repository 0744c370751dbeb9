import json

import pytest

import t2v_eval
from t2v_eval.suites.given import story_of_events


def listed(*texts):
    return story_of_events(texts, "s", "events").events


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
        ("The beekeeper smiled", "the beekeeper", "happy"),
        ("The man frowns", "the man", "angry"),
        ("They laugh", None, "happy"),
    ],
)
def test_one_person_and_one_emotion_make_an_expression(text, actor, emotion):
    _, event = listed("A woman opens a box", text)
    assert (event.text, event.kind, event.actor, event.emotion) == (text, "expression", actor, emotion)


def test_a_pronoun_that_fits_two_people_names_neither():
    assert listed("A woman greets a girl", "She smiles")[1].actor == "she"


@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("She opens the box and smiles", [("She opens the box", None, None), ("She smiles", "happy", None)]),
        ("He looks terrified and sweeps up", [("He looks terrified", "fear", None), ("He sweeps up", None, None)]),
        ("A girl waves, smiling", [("A girl waves", None, None), ("The girl is smiling", "happy", 0)]),
        ("He reads with a sad face", [("He reads", None, None), ("He has a sad face", "sad", 0)]),
    ],
)
def test_an_act_and_a_face_become_two_events(text, events):
    assert [(event.text, event.emotion, event.during) for event in listed(text)] == events


@pytest.mark.parametrize(
    "text",
    [
        "She does not smile",
        "He stops smiling",
        "Nobody laughs",
        "The dog looks sad",
        "The sea looks angry",
        "The sun beams",
        "A smiling woman opens a box",
        "A man looks happily at the box",
        "A man greets a woman with a sad face",
        "A man opens a box and takes a ball",
    ],
)
def test_anything_else_stays_as_it_was_typed(text):
    assert [(event.text, event.kind) for event in listed(text)] == [(text, "action")]


SUITES = {
    "s.jsonl": json.dumps({"id": "s1", "prompt": "A tale.", "events": ["A woman sits down", "she looks sad"]}),
    "s.csv": "id,prompt,event 1,event 2\ns1,A tale.,A woman sits down,she looks sad\n",
    "s.yaml": "- id: s1\n  prompt: A tale.\n  events: [A woman sits down, she looks sad]\n",
    "s.txt": "A woman sits down, then she looks sad.\n",
    "storyeval:s.json": json.dumps({"s1.mp4": {"prompt": "A tale.", "event_list": ["A woman sits", "she looks sad"]}}),
}


@pytest.mark.parametrize("spec", SUITES)
def test_every_reader_finds_the_expression(spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / spec.rpartition(":")[2]).write_text(SUITES[spec])
    (prompt,) = t2v_eval.prompts(spec)
    assert [(event.emotion, event.actor) for event in prompt.events] == [(None, None), ("sad", "the woman")]


def test_a_stated_kind_holds_and_references_follow_a_split(tmp_path):
    events = ["A man sits down and smiles", {"text": "she looks sad", "kind": "action"}, "A cat wakes"]
    events.append({"text": "he gasps", "emotion": "fear", "cause": 2})
    shots = [{"text": "One.", "events": [0, 1]}, {"text": "Two.", "events": [2, 3]}]
    (tmp_path / "s.jsonl").write_text(json.dumps({"prompt": "A tale.", "events": events, "shots": shots}))
    (prompt,) = t2v_eval.prompts(tmp_path / "s.jsonl")
    assert [event.emotion for event in prompt.events] == [None, "happy", None, None, "fear"]
    assert prompt.events[prompt.events[4].cause].text == "A cat wakes"
    assert [shot.events for shot in prompt.shots] == [(0, 1, 2), (3, 4)]
