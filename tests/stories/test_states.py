import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import t2v_eval
from t2v_eval import InputError
from t2v_eval.english.statives import is_static
from t2v_eval.staging.states import derive_states, states_of
from t2v_eval.suites.load import load_suite


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        (
            "An elderly woman slowly sits down on a bench.",
            "the elderly woman is standing",
            "the elderly woman is sitting",
        ),
        (
            "The man in the red coat stands up",
            "the man in the red coat is sitting",
            "the man in the red coat is standing",
        ),
        ("Two children stand up", "two children are sitting", "two children are standing"),
        ("She closed the curtains", "the curtains are open", "the curtains are closed"),
        ("Then a door opens", "the door is closed", "the door is open"),
        ("A cat enters the room", "the cat is not in the picture", "the cat is in the picture"),
        ("A dog leaves the kitchen", "the dog is in the picture", "the dog is not in the picture"),
        ("A boy picks a ball up", "the boy is not holding the ball", "the boy is holding the ball"),
        ("A cook puts an egg into a bowl", "the egg is not in the bowl", "the egg is in the bowl"),
        ("A man hands a key to a woman", "the man is holding the key", "the woman is holding the key"),
        ("A man moves a key from the box to the shelf", "the key is in the box", "the key is on the shelf"),
        ("A man gets to his feet", "the man is sitting", "the man is standing"),
        ("A girl puts a hat on", "the girl is not wearing the hat", "the girl is wearing the hat"),
        ("A vase falls off the shelf", "the vase is on the shelf", "the vase is not on the shelf"),
    ],
)
def test_states_from_plain_text(text, before, after):
    assert derive_states(text) == (before, after)


@pytest.mark.parametrize(
    "text",
    [
        "A man waves",
        "A man watches a woman open the door",
        "A woman does not open the box",
        "A woman pretends to open the box",
        "A boy leaves a note on the table",
        "She opens it",
        "It lies down",
        "A judge opens the hearing",
        "A runner picks up speed",
        "An actor puts on a show",
        "A man nearly sits down",
        "A heron takes off, gliding over the reeds",
        "A guard in a grey cap is sitting",
        "Rain drops slide down a window",
        "A tired farmer falls into a doze",
        "A cook pours milk into a jug, humming a tune",
        "Two sisters fold a blanket together",
        "Abruptly, the waiter sits down",
        "A woman lifts a cup and puts it on a tray",
        "A man slips on the tiles",
        "A cat sits on a mat",
        "一只猫坐下",
    ],
)
def test_no_states_are_better_than_wrong_ones(text):
    assert derive_states(text) is None


@pytest.mark.parametrize(
    ("text", "static"),
    [
        *((text, True) for text in ("a still lake", "A frozen moment: a red bench beside a pond", "The lake is calm")),
        *((text, True) for text in ("In a still frame, a stop sign", "A cat sits on a mat", "A dog wears a suit")),
        *((text, False) for text in ("A man sits down", "a dog running", "The fish swim away", "A car speds past")),
        *((text, False) for text in ("A glass is spilled", "She hangs it up", "Story 1: step 2", "一只猫坐下")),
    ],
)
def test_only_a_plain_state_is_spared_the_test_for_motion(text, static):
    assert is_static(text) == static


@given(
    st.lists(
        st.text("ab {}[]().,-")
        | st.sampled_from(["A", "man", "it", "opens", "puts", "in", "the", "and", "up", "then", "is"])
    )
)
def test_any_text_is_read_without_a_fault(words):
    states = derive_states(text := " ".join(words))
    assert states is None or (states[0] != states[1] and not is_static(text))


def test_prompts_keep_the_user_s_states_and_add_none_that_would_pass_for_theirs(tmp_path):
    own = {"text": "A man paints a wall", "before": "the wall is white", "after": "the wall is blue"}
    (suite := tmp_path / "s.jsonl").write_text(json.dumps({"prompt": "x", "events": [own, "The man sits down"]}))
    (prompt,) = t2v_eval.prompts(suite)
    assert [event.after for event in prompt.events] == ["the wall is blue", None]


def test_states_in_a_spreadsheet(tmp_path):
    (suite := tmp_path / "s.csv").write_text(
        "prompt;Event 1;Before 1;After 1\nx;It snows;the path is bare;it is white\n"
    )
    assert states_of(load_suite(str(suite)).prompts[0].events[0]) == ("the path is bare", "it is white")
    suite.write_text("prompt,event,after\nx,It snows,the path is white\n")
    with pytest.raises(InputError, match=r"line 2.*two different states"):
        load_suite(str(suite))
