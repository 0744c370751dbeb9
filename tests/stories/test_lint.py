import json

import pytest

from t2v_eval.core import Event, Prompt, Question
from t2v_eval.staging.lint import lint, lint_suite
from t2v_eval.suites.load import load_suite

TWO = "A woman and a man are in a kitchen."
HAPPY = {"text": "The man smiles", "actor": "the man", "emotion": "happy"}
DISGUST = {"text": "The man grimaces at the fish", "actor": "the man", "emotion": "disgust"}
BINS, HIDES = "The woman drops the fish into the trash can", "The woman moves the key to the tin"

# The fault, then the opening and events of a story that has it, and the events once it is mended.
CASES = [
    ("no camera sees", TWO, ["The temperature of the oven drops"], ["The oven door falls off"]),
    ("breaks off", TWO, ["The man looks at the"], ["The man looks at the clock"]),
    ("only talk", TWO, ["The man talks", "The woman whispers to him"], ["The man talks", "The woman hugs him"]),
    ("what they believe", TWO, ["The man leaves", HIDES], ["The man leaves", HIDES, "The man opens the box"]),
    ("smile at a loss", TWO, [BINS, HAPPY], [DISGUST, BINS, HAPPY]),
    ("who has left", TWO, ["The man leaves", HIDES, HAPPY], ["The man leaves", HIDES, "The man returns", HAPPY]),
    (
        "not believed",
        TWO,
        ["A cat crushes the cake", "The man serves the perfect cake"],
        ["A cat crushes the cake", "The man serves the cake"],
    ),
    ("places clash", TWO, ["The man sits in the bathtub"], ["The man sits in the armchair"]),
    ("places clash", TWO, ["A downpour soaks the man"], ["A burst pipe soaks the man"]),
    ("split screen", TWO, ["The man waves in split screen"], ["The man waves"]),
    ("more than 15", TWO, [f"The man stacks plate {n}" for n in range(16)], ["The man stacks plate 1"]),
]


def faults(tmp_path, opening, events, text=None):
    told = [event if isinstance(event, str) else event["text"] for event in events]
    row = {"id": "s", "prompt": text or f"{opening} {'. '.join(told)} at once.", "events": events}
    (tmp_path / "mine.jsonl").write_text(json.dumps(row))
    return lint(load_suite(str(tmp_path / "mine.jsonl")).prompts[0])


@pytest.mark.parametrize(("said", "opening", "faulty", "mended"), CASES, ids=[case[0] for case in CASES])
def test_a_fault_in_a_users_suite_is_named_until_it_is_mended(tmp_path, said, opening, faulty, mended):
    (fault,) = faults(tmp_path, opening, faulty)
    assert said in fault
    assert faults(tmp_path, opening, mended) == []


@pytest.mark.parametrize(
    ("event", "said"),
    [
        ("The man in the blue coat opens the box", "not how the prompt dresses them"),
        ("The man in the red coat opens the suitcase", "'suitcase', which the prompt never mentions"),
        ("The man in the red coat opens the wooden box", None),
    ],
)
def test_events_are_held_against_the_prompt(tmp_path, event, said):
    found = faults(tmp_path, "", [event], "A man in a red coat opens a box.")
    assert [said in fault for fault in found] == [True] * bool(said)


def asking(number, deed, *answers):
    questions = tuple(Question(text=f"Q{n}?", answer=one, options=("yes", "no")) for n, one in enumerate(answers))
    who = f"The {('man', 'woman')[number % 2]} in the {('red', 'blue', 'green')[number % 3]} coat"
    return Prompt(id=str(number), text=f"{who} {deed}.", events=(Event(text=f"{who} {deed}"),), questions=questions)


def test_answers_that_can_be_guessed_and_stories_that_repeat():
    assert "every answer is yes" in lint(asking(0, "waves", *["yes"] * 4))[0]
    assert not lint(asking(0, "waves", "yes", "yes", "yes", "no"))
    same, guessable = lint_suite([asking(number, "waves", "yes") for number in range(20)])
    assert "20 prompts are 1 sequences" in same and "20 of its 20" in guessable
    assert not lint_suite([asking(number, f"waves {number} times", "yes", "no") for number in range(20)])


def test_storyeval_raises_few_alarms(shared_data):
    prompts = load_suite(f"storyeval:{shared_data / 'storyeval'}").prompts
    assert sum(bool(lint(prompt)) for prompt in prompts) <= 5 and not lint_suite(prompts)


def test_prompts_lints_a_users_own_suite(cli, tmp_path):
    rows = (
        f"s{n},A man realises that it is late and waves.,A man realises that it is late,He waves\n" for n in range(20)
    )
    (tmp_path / "mine.csv").write_text("id,prompt,event 1,event 2\n" + "".join(rows))
    warnings = cli("prompts", "--suite", "mine.csv").stderr
    assert "s0: event 1 has" in warnings and "mine: its 20 prompts are 1 sequences" in warnings
