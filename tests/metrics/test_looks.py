import pytest

from t2v_eval.core import Event
from t2v_eval.metrics.breakdowns import breakdowns, traits
from tests.faces import footage
from tests.metrics.results import story, video, vote


def test_events_are_broken_down_by_the_look_of_their_actor():
    events = [
        Event(text="He waves", actor=footage.MAN),
        Event(text="He smiles", kind="expression", actor=footage.MAN, emotion="happy"),
        Event(text="She smiles", kind="expression", actor=footage.WOMAN, emotion="happy"),
        Event(text="A door opens"),
    ]
    found = breakdowns([video(story(events, story=footage.story()), vote(1, 0, 1, 1))], "skip")
    assert {name: {part: one.value for part, one in found[name].items()} for name in ("skin", "age", "gender")} == {
        "skin": {"actions: dark": 1, "expressions: dark": 0, "expressions: light": 1},
        "age": {"actions: young": 1, "expressions: young": 0.5},
        "gender": {"actions: man": 1, "expressions: man": 0, "expressions: woman": 1},
    }


@pytest.mark.parametrize(
    ("actor", "expected"),
    [
        ("An elderly dark-skinned woman", {"skin": "dark", "age": "elderly", "gender": "woman"}),
        ("the young man with fair skin", {"skin": "light", "age": "young", "gender": "man"}),
        ("a young girl", {"age": "child", "gender": "woman"}),
        ("a 30-year-old man in a dark coat", {"gender": "man"}),
        ("the woman in the old brown jacket", {"gender": "woman"}),
        ("the man and the woman", {}),
        ("the old man's dog", {}),
        ("Maria", {}),
        (None, {}),
    ],
)
def test_only_what_a_description_says_is_counted(actor, expected):
    assert traits(story(), Event(text="x", actor=actor)) == expected
