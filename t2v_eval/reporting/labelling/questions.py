"""The questions put to a person. They never name a wanted emotion, or say which events must not happen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from t2v_eval.core import EMOTIONS, Event
from t2v_eval.english.naming import distinct_names, hints_at_feeling, whose_face

UNSURE = {"u": "unsure"}
ACTION_KEYS = {"y": "yes", "n": "no", **UNSURE}
FACE_KEYS = {**{str(number): emotion for number, emotion in enumerate(EMOTIONS, 1)}, "0": "no face", **UNSURE}
PAIR_KEYS = {"a": "A", "b": "B", **UNSURE}


@dataclass(frozen=True)
class LabelQuestion:
    """A question for a labeller, with its possible answers."""

    text: str
    keys: dict[str, str]  # the answer that each key gives


def questions_on(events: Sequence[Event]) -> list[LabelQuestion]:
    """Return a question for each event. Questions that would have the same words are numbered."""
    face_indices = [index for index, event in enumerate(events) if event.emotion]
    descriptions = [events[index].actor or whose_face(events[index].text) for index in face_indices]
    names = dict(zip(face_indices, distinct_names(descriptions), strict=True))
    texts = [
        _face_question(events, index, names[index]) if event.emotion else event.text
        for index, event in enumerate(events)
    ]
    totals, seen, questions = Counter(texts), Counter[str](), []
    for event, text in zip(events, texts, strict=True):
        seen[text] += 1
        if totals[text] > 1:
            noun = "Expression" if event.emotion else "Time"
            order = "from the strongest down" if event.emotion and event.absent else "in the order shown"
            text += f" ({noun} {seen[text]} of {totals[text]}, {order}.)"
        questions.append(LabelQuestion(text, FACE_KEYS if event.emotion else ACTION_KEYS))
    return questions


def _face_question(events: Sequence[Event], index: int, name: str) -> str:
    """Return the question on an expression event, placed in time by the action before it or else after it."""
    if events[index].absent:
        return f"In the whole video, what does the face of {name} show most strongly?"
    before = [event for event in events[:index] if _marks_a_moment(event)]
    after = [event for event in events[index:] if _marks_a_moment(event)]
    if before:
        when = f"After \u201c{before[-1].text.rstrip('.')}\u201d"
    elif after:
        when = f"Before \u201c{after[0].text.rstrip('.')}\u201d"
    else:
        when = "In this video"
    return f"{when}, what does the face of {name} show?"


def _marks_a_moment(event: Event) -> bool:
    """Return whether an event can place a question in time: it is an action of its own that hints at no feeling."""
    return not (event.emotion or event.absent or event.during is not None or hints_at_feeling(event.text))
