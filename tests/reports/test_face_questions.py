"""That no question about a face, to a person or to a judge, gives its answer away."""

import re
from itertools import product

import pytest

from t2v_eval.core import Event
from t2v_eval.english.naming import neutral_name
from t2v_eval.reporting.labelling.questions import questions_on
from t2v_eval.suites.load import load_suite

# Model-written. What stands in braces hints at the feeling.
SENTENCES = """
The {sobbing} bride hides her face
{Horrified}, he steps back
{Tears} fill his eyes
The {nervous} boy bites his lip
A {beaming} waiter brings the cake
The girl, {trembling} with {fear}, backs away
A {smile} spreads across the pilot's face
The {heartbroken} {widow} stares at the ring
An {irate} customer slams the bell
The man in {despair} drops his head
The woman with a {scowl} crosses her arms
{Anger} flashes in Maria's eyes
The {wide-eyed} toddler points at the dog
The {red-faced} coach throws his cap
The {grieving} father kneels
The child who is {crying} rubs her nose
A {visibly} {shaken} nurse sits down
The {overwhelmed} student covers his mouth
Her {jaw} drops
His face {crumples}
The {cheerful} old farmer waves
A look of {disgust} crosses her face
The {queasy} diner pushes the plate away
{Delighted}, the twins clap
The {teary} graduate hugs a teacher
The {fuming} driver honks
The boy {laughing} in the corner falls over
The {mortified} teenager looks down
A tall, {gloomy} man sighs
The {winner} lifts the cup
The {startled} cat owner jumps
With a {gasp}, the librarian turns
The woman in a {panic} searches her bag
The {pouting} girl in the yellow dress stamps
{Weeping}, Anna folds the letter
The {smug} lawyer leans back
The {exhausted} and {miserable} runner stops
The man with {tears} in his eyes nods
The {hysterical} fan screams
{Relief} washes over the young mother
The {spiteful} neighbour narrows her eyes
The {awestruck} tourist looks up
A {chuckling} grandfather shakes his head
The {grossed-out} kid drops the worm
The {devastated} goalkeeper lies on the grass
The chef, clearly {annoyed}, throws the towel
The {terrified} little girl hides
Mr. Lee {grins}
The bride {squeals}
The doctor {near} {tears} removes her mask
The {stony} guard does not move
The {antsy} passenger checks his watch
"""
LINES = SENTENCES.strip().splitlines()
FORMS = ["{}", "{}.", "Then {}", "In the kitchen, {}"]
HINT = re.compile(
    r"happ|sad|ang(r|er)|fear|afraid|disgust|surpris|neutral|smil|grin|laugh|cr(y|ies)|tear|frown|scowl|gasp|shock"
)


def face(text, **more):
    return Event(text=text, kind="expression", emotion="sad", **more)


def test_no_word_of_feeling_reaches_a_question():
    assert len(LINES) * len(FORMS) >= 200
    for line, form in product(LINES, FORMS):
        plain = re.sub("[{}]", "", line)
        text = form.format(plain if form[0] == "{" or plain.startswith("Mr") else plain[0].lower() + plain[1:])
        (question,) = questions_on([face(text)])
        name = re.fullmatch("In this video, what does the face of (.+) show\\?", question.text)[1]
        assert not [hint for hint in re.findall("{(.+?)}", line) if hint.lower() in name.lower()], (text, name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("The sobbing bride hides her face", "the bride"),
        ("Horrified, he steps back", "the man or boy"),
        ("Tears fill his eyes", "the man or boy"),
        ("A smile spreads across the old pilot's face", "the old pilot"),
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
