"""The questions put to a person. They never name a wanted emotion, or say which events must not happen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from t2v_eval.core import EMOTIONS, Event
from t2v_eval.staging.lexicon import subject_of
from t2v_eval.suites.cells import emotions_in

UNSURE = {"u": "unsure"}
ACTION_KEYS = {"y": "yes", "n": "no", **UNSURE}
FACE_KEYS = {**{str(number): emotion for number, emotion in enumerate(EMOTIONS, 1)}, "0": "no face", **UNSURE}
PAIR_KEYS = {"a": "A", "b": "B", **UNSURE}


@dataclass(frozen=True)
class LabelQuestion:
    text: str
    keys: dict[str, str]  # the answer that each key gives


def questions_on(events: Sequence[Event]) -> list[LabelQuestion]:
    """One for each event, no two in the same words."""
    texts = [_wording(events, index) for index in range(len(events))]
    totals, seen, found = Counter(texts), Counter[str](), []
    for event, text in zip(events, texts, strict=True):
        seen[text] += 1
        is_face = bool(event.emotion) and not event.absent
        which = f" ({'Expression' if is_face else 'Time'} {seen[text]} of {totals[text]}, in the order shown.)"
        found.append(LabelQuestion(text + which * (totals[text] > 1), FACE_KEYS if is_face else ACTION_KEYS))
    return found


def _wording(events: Sequence[Event], index: int) -> str:
    event = events[index]
    if event.emotion is None:
        return event.text
    if event.absent:  # it is asked outright, so only its being unwanted is hidden
        looks = " or ".join(EMOTIONS[emotion].adjective for emotion in event.emotions)
        return f"Does {_who(event)} look {looks} {'throughout' if event.emotions == ('neutral',) else 'at any time'}?"
    acts = [
        (at, one.text.rstrip("."))
        for at, one in enumerate(events)
        if not (one.emotion or one.absent) and one.during is None
    ]
    before, after = ([text for at, text in acts if (at < index) == side] for side in (True, False))
    when = (
        f"After \u201c{before[-1]}\u201d" if before else f"Before \u201c{after[0]}\u201d" if after else "In this video"
    )
    return f"{when}, what does the face of {_who(event)} show?"


def _who(event: Event) -> str:
    subject = event.actor or subject_of(event.text) or "the person"
    if emotions_in(subject) & set(event.emotions):
        return "the person"
    return {"she": "the woman or girl", "he": "the man or boy", "they": "the people", "it": "the animal or thing"}.get(
        subject, subject
    )
