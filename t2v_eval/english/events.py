"""Turns prose into events by rules: an event for each act and each facial expression, and none for the scenery."""

import re
from collections.abc import Iterator, Sequence

from t2v_eval.core import Event
from t2v_eval.english.acts import acts_by_itself, is_about_the_film, is_act
from t2v_eval.english.clauses import clauses, named_again, sentences, tells_a_sequence, without_link
from t2v_eval.english.dictionary import classes, lemmas
from t2v_eval.english.faces import FaceClause, as_expression, split_off_expression
from t2v_eval.english.grammar import Clause, bare, head_of, is_name, parse, parse_caption, tokens_of
from t2v_eval.english.segments import PromptPart, segments
from t2v_eval.english.words import (
    DETERMINERS,
    GENDERS,
    PREPOSITIONS,
    PRONOUNS,
    is_animate,
    is_film_term,
    is_person,
    is_plural,
)

_LABEL = re.compile(r"[\[(]?([A-Za-z][A-Za-z /-]{1,24}):\s*")
_NOT_SEEN = re.compile(
    r"sfx|fx|bgm|vo|sounds?|audio|music|dialog|voice|narrat|camera|lens|light|style|mood|tone|colou?r|negative|setting"
    r"|background|location|characters?|cast|duration|aspect|resolution|ambien|title|caption|notes?",
    re.IGNORECASE,
)
_FRAMING = re.compile(
    r"(?:an? |the )?(?:[\w-]+,? ){0,4}?(?:shot|close-?up|view|footage|video|clip|portrait) (?:of|shows|showing) "
    r"|the (?:camera|video|scene|shot|clip) (?:\w+ly )?"
    r"(?:follows|shows|captures|tracks|features|depicts|opens (?:on|with)) ",
    re.IGNORECASE,
)
_STYLE = re.compile(
    r"\b(?:cinematic|(?:photo)?realistic|\d+(?:k|mm|fps|p)|hdr?|bokeh"
    r"|golden hour|slow.motion|detailed|depth of field)\b",
    re.IGNORECASE,
)
_SMALL_WORDS = DETERMINERS | PREPOSITIONS | PRONOUNS | {"and", "or"}
_GENDER_OF_PRONOUN = {"she": "woman", "he": "man"}


def events_of(prompt: str) -> list[Event]:
    """The events of a prompt: at least one."""
    return [event for events in events_by_segment(segments(prompt)) for event in events]


def events_by_segment(parts: Sequence[PromptPart]) -> list[list[Event]]:
    """Each part's events, with its times. If no part holds an act or a face, the first is one event as it stands."""
    words = [bare(word) for part in parts for word in part.text.split()]
    reader = _SentenceReader(has_people=any(is_person(word) for word in words))
    found = []
    for part in parts:
        before = len(reader.events)
        for sentence in sentences(part.text):
            reader.read(sentence, is_marked=part.is_shot or part.start is not None)
        times = {"start": part.start, "end": part.end}
        found.append([event.model_copy(update=times) for event in reader.events[before:]])
    if not reader.events:
        found[0] = [Event(text=reader.first_statement or " ".join(parts[0].text.split()) or "?", derived=True)]
    return found


def split_listed(text: str, earlier: Sequence[str]) -> list[Event]:
    """An event that a user has listed, as one or more: its facial expressions are events of their own.

    `earlier` holds the story's text before it, from which a pronoun is resolved. `during` counts within the result.
    """
    parts = clauses(text.rstrip(". "))
    events: list[Event] = []
    for clause in parts:
        seen = [*earlier, *(event.text for event in events)]
        if expression := as_expression(clause):
            events.append(_face(expression, seen))
            continue
        act, expression = split_off_expression(clause)
        events.append(Event(text=act.text))
        if expression:
            events.append(_face(expression, seen).model_copy(update={"during": len(events) - 1}))
    if not any(event.is_face for event in events):
        return [Event(text=text)]
    return events if events[1:] else [events[0].model_copy(update={"text": text})]


class _SentenceReader:
    def __init__(self, has_people: bool) -> None:
        self._has_people = has_people
        self.events: list[Event] = []
        self.first_statement = ""
        self._seen: list[str] = []  # the clauses so far, those that are no events included

    def read(self, sentence: str, is_marked: bool) -> None:
        if label := _LABEL.match(sentence):
            if _NOT_SEEN.search(label[1]):
                return
            if len(label[1].split()) <= 2:
                sentence = sentence[label.end() :]
        sentence = _without_notes(sentence)
        if not any(character.isalpha() for character in sentence):
            return
        found = list(_clauses_in(sentence))
        if not found and not _is_english(sentence):
            self.events.append(Event(text=sentence, derived=True))
        if not self.first_statement and not (found and is_about_the_film(found[0])):
            self.first_statement = found[0].text if len(found) == 1 else sentence[0].upper() + sentence[1:]
        for inner in () if found else _inner_clauses(sentence):
            self._add(inner, is_set_up=True)
        # What is told as a step of a sequence is an event, whatever its verb.
        is_sequence = bool(found) and tells_a_sequence(sentence) and not is_about_the_film(found[0])
        for clause in found:
            is_told = is_sequence and not is_about_the_film(clause)
            # A posture is the set-up, unless it is told as a step of the story.
            is_step = is_marked or (bool(self.events) and not re.match(r"an? ", clause.subject, re.IGNORECASE))
            self._add(clause, is_set_up=not is_step, is_told=is_told)
            self._seen.append(clause.text)

    def _add(self, clause: Clause, is_set_up: bool, is_told: bool = False) -> None:
        if expression := as_expression(clause):
            is_description = not acts_by_itself(clause) and clause.predicate.startswith(("is ", "remains "))
            self._add_face(expression, beside_last=is_description)
            return
        act, expression = split_off_expression(clause)
        if re.match(r"(?i)(?:as|throughout|during) the (?:video|scene|camera|shot|clip)\b", act.opening):
            act = act._replace(opening="")
        is_a_prop = any(act.head in map(bare, event.text.split()) for event in self.events) or act.head == "it"
        happens = is_told or is_act(act, is_set_up, is_background=self._has_people and not is_a_prop)
        if happens and not self._goes_on(act):
            self.events.append(Event(text=act.text, derived=True))
        if expression:
            self._add_face(expression, beside_last=happens or bool(self.events))
        if not happens:
            for inner in (*_inner_clauses(clause.opening.rstrip(",")), *_inner_clauses(clause.predicate)):
                self._add(inner, is_set_up=True)

    def _goes_on(self, clause: Clause) -> bool:
        """True for "she continues speaking" after an event in which she speaks."""
        going_on = re.match(r"(?:continues?|keeps?) (?:to )?(\w+)", clause.predicate)
        if not going_on:
            return False
        told = [lemmas(bare(word)) for event in self.events for word in event.text.split()]
        return any(forms & lemmas(going_on[1]) for forms in told)

    def _add_face(self, expression: FaceClause, beside_last: bool) -> None:
        event = _face(expression, self._seen).model_copy(update={"derived": True})
        faces = [earlier for earlier in self.events if earlier.is_face]
        if (
            beside_last
            and faces
            and faces[-1].emotion == event.emotion
            and event.actor in (faces[-1].actor, "she", "he")
        ):
            return  # the same face, described again
        steps = [index for index, earlier in enumerate(self.events) if earlier.during is None]
        self.events.append(event.model_copy(update={"during": steps[-1]}) if beside_last and steps else event)


def _without_notes(sentence: str) -> str:
    """Without the notes on style at either end: "Cinematic, 35mm, a dog runs, film grain, 4k"."""
    parts = sentence.split(", ")
    while len(parts) > 1 and _is_note(parts[0]):
        parts.pop(0)
    # In "the warm, soft lighting" the last part is no note.
    while len(parts) > 1 and _is_note(parts[-1]) and (_is_note(parts[-2]) or not _ends_in_an_adjective(parts[-2])):
        parts.pop()
    return ", ".join(parts)


def _ends_in_an_adjective(part: str) -> bool:
    words = [bare(word) for word in part.split()]
    return len(words) > 1 and words[-2] in DETERMINERS | PREPOSITIONS and "ADJ" in classes(words[-1])


def _is_note(part: str) -> bool:
    words = [bare(word) for word in part.split()]
    if not 0 < len(words) <= 4 or words[0] in DETERMINERS or words[0] in PRONOUNS or parse(part):
        return False
    ends_in_a_term = is_film_term(words[-1]) and words[0] not in PREPOSITIONS and not words[0].endswith("ing")
    return ends_in_a_term or bool(_STYLE.search(part))


def _clauses_in(sentence: str) -> Iterator[Clause]:
    """The sentence's clauses. "A close-up of a chef slicing a tomato" has one: "a chef is slicing a tomato"."""
    sentence = without_link(sentence)
    if framing := _FRAMING.match(sentence):
        shown = sentence[framing.end() :]
        if bare(shown.partition(" ")[0]) not in ("his", "her", "their", "its") and is_animate(head_of(shown)):
            sentence = shown
    found, caption = clauses(sentence), parse_caption(sentence)
    # In a caption, the seeming verb is that of a later clause, or a last noun: "a woman climbing on green bars".
    is_doubtful = not found or " as " in found[0].subject or (" " not in found[0].predicate and "," in found[0].subject)
    if caption and is_doubtful:
        found = clauses(caption.text)
    yield from found


def _inner_clauses(text: str) -> list[Clause]:
    """What people do within a description: "she writes" in "The camera moves in as she writes"."""
    inner = re.search(r"(?i)\b(?:as|while|when) (?=(?:he|she|they|the \w+|an? \w+) )(.*)", text)
    if not inner:
        return []
    about_people = re.split(r", (?:the|their|his|her|then (?:[a-z]+ly )?(?:pans|zooms|pulls back|cuts))\b", inner[1])[0]
    return [clause for clause in clauses(about_people) if acts_by_itself(clause)]


def _is_english(sentence: str) -> bool:
    """Rules know no other language, so each sentence of one is an event."""
    words = [bare(token) for token in tokens_of(sentence)]
    unknown = [word for word in words if word.isalpha() and not (classes(word) or word in _SMALL_WORDS)]
    if not sentence.isascii() and len(words) < 4:
        return any(map(classes, words))
    return len(words) < 4 or 2 * len(unknown) < len(words)


def _face(expression: FaceClause, earlier: Sequence[str]) -> Event:
    emotion, *also = expression.emotions
    actor = _actor(expression.who, earlier)
    return Event(text=expression.text, kind="expression", emotion=emotion, also=tuple(also), actor=actor)


def _actor(who: str, earlier: Sequence[str]) -> str | None:
    """Whose face it is. "She" is named only if one person alone can be meant."""
    pronoun = who.lower()
    if pronoun in _GENDER_OF_PRONOUN:
        gender = _GENDER_OF_PRONOUN[pronoun]
        people = _people_in(earlier)
        fitting = [person for person in people if GENDERS.get(head_of(person), gender) == gender]
        return fitting[0] if len(fitting) == 1 else pronoun
    if pronoun in PRONOUNS or (is_plural(head_of(who)) and not is_name(who)):
        return None
    return named_again(who)


def _people_in(texts: Sequence[str]) -> list[str]:
    """Each person whom these clauses mention, as they are first called."""
    people: dict[str, str] = {}
    for text in texts:
        clause = parse(text)
        if clause and " and " not in clause.subject and is_person(clause.head) and clause.head not in PRONOUNS:
            people.setdefault(clause.head, named_again(clause.subject))
        elif clause and is_name(clause.subject):
            people.setdefault(clause.subject, clause.subject)
        words = [bare(token).removesuffix("'s") for token in tokens_of(text)]
        for position, word in enumerate(words):
            if is_person(word) and word not in PRONOUNS and not is_plural(word):
                is_another = position > 0 and words[position - 1] in ("another", "other", "second")
                people.setdefault(f"other {word}" if is_another else word, f"the {word}")
    return list(people.values())
