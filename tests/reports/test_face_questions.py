"""That no question about a face, to a person or to a judge, gives its answer away."""

import re
from pathlib import Path

import pytest

from t2v_eval.core import Event
from t2v_eval.english.naming import neutral_name
from t2v_eval.reporting.labelling.questions import questions_on
from t2v_eval.suites.load import load_suite

# Model-written. What stands in braces hints at the feeling.
SENTENCES = Path(__file__).with_name("feelings.txt").read_text().splitlines()
HINT = re.compile(
    r"happ|sad|ang(r|er)|fear|afraid|disgust|surpris|neutral|smil|grin|laugh|cr(y|ies)|tear|frown|scowl|gasp|shock"
)


def face(text, **more):
    return Event(text=text, kind="expression", emotion="sad", **more)


def test_no_word_of_feeling_reaches_a_question():
    assert len(set(SENTENCES)) == 200
    for line in SENTENCES:
        (question,) = questions_on([face(re.sub("[{}]", "", line))])
        name = re.fullmatch(r"In this video, what does the face of (.+) show\?", question.text)[1]
        assert set(re.findall("{(.+?)}", line.lower())).isdisjoint(name.lower().split()), (line, name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("The sobbing bride hides her face", "the bride"),
        ("Horrified, he steps back", "the man or boy"),
        ("Tears fill his eyes", "the man or boy"),
        ("A smile spreads across the old pilot's face", "the old pilot"),
        ("Afraid of the dog, the postman stops at the gate", "the postman"),
        ("The announcement leaves Carlos thunderstruck", "Carlos"),
        ("Anger flashes in Maria's eyes", "Maria"),
        ("The pouting girl in the yellow dress stamps", "the girl in the yellow dress"),
    ],
)
def test_the_person_can_still_be_found(text, name):
    assert f"the face of {name} show" in questions_on([face(text)])[0].text


@pytest.mark.parametrize(
    "actor", ["the young woman with dark skin and curly hair", "the police officer on the left", "Dr. Lee", "a boy"]
)
def test_a_plain_description_reaches_the_judge_unchanged(actor):
    assert neutral_name(actor) == actor


@pytest.mark.parametrize(
    ("actor", "name"),
    [
        ("the cook in the tear-stained apron", "the cook in the apron"),
        ("the boy on the pale blue bicycle", "the boy on the blue bicycle"),
        ("the nervous girl in pigtails", "the girl in pigtails"),
        ("the man with the worried face", "the man"),
        ("the man in a furious state", "the man"),
    ],
)
def test_what_tells_a_person_apart_outlasts_a_hint_beside_it(actor, name):
    assert neutral_name(actor) == name


def test_two_people_never_share_a_name_and_a_telling_act_marks_no_moment():
    events = [
        Event(text="Tears fill his eyes"),
        face("He looks away", actor="the nervous boy"),
        face("He looks up", actor="the furious boy"),
        face("The widow weeps"),
        face("The winner grins"),
    ]
    questions = [question.text for question in questions_on(events)[1:]]
    assert len({re.search("face of (.+) show", text)[1] for text in questions}) == 4
    assert not re.search("Tears|nervous|furious|widow|winner", " ".join(questions))


@pytest.mark.parametrize("suite", ["social", "social-short"])
def test_built_in_stories_have_blind_and_distinct_questions(suite):
    for prompt in load_suite(suite).prompts:
        questions = [question.text for question in questions_on(prompt.events)]
        assert len(set(questions)) == len(questions), prompt.id
        for event, text in zip(prompt.events, questions, strict=True):
            if event.emotion:
                assert f"the face of {event.actor} show" in text and neutral_name(event.actor) == event.actor
                assert not any(HINT.match(word) for word in text.lower().split()), text
