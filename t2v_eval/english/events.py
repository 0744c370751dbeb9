"""Turns prose into events by rules: an event for each act and each facial expression, and none for the scenery."""

import re
from collections.abc import Sequence

from t2v_eval.core import Event
from t2v_eval.english.acts import acts_by_itself, is_about_the_film, is_act
from t2v_eval.english.clauses import clauses, named_again, sentences, tells_a_sequence, without_conjunctions
from t2v_eval.english.dictionary import lemmas, parts_of_speech
from t2v_eval.english.faces import FaceClause, as_expression, split_off_expression
from t2v_eval.english.grammar import Clause, bare, capitalised, head_of, is_name, parse, parse_caption, tokens_of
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
    """Return the events of a prompt: at least one."""
    return [event for events in events_by_segment(segments(prompt)) for event in events]


def events_by_segment(parts: Sequence[PromptPart]) -> list[list[Event]]:
    """Return each part's events, with its times.

    If no part holds an act or a face, the first is one event as it stands.
    """
    words = [bare(word) for part in parts for word in part.text.split()]
    reader = _SentenceReader(has_people=any(is_person(word) for word in words))
    events_per_part = []
    for part in parts:
        count_before = len(reader.events)
        for sentence in sentences(part.text):
            reader.read(sentence, is_marked=part.is_shot or part.start is not None)
        times = {"start": part.start, "end": part.end}
        events_per_part.append([event.model_copy(update=times) for event in reader.events[count_before:]])
    if not reader.events:
        events_per_part[0] = [
            Event(text=reader.first_statement or " ".join(parts[0].text.split()) or "?", derived=True)
        ]
    return events_per_part


def split_listed(text: str, earlier: Sequence[str]) -> list[Event]:
    """Split an event that a user listed, so that each facial expression in it is an event of its own.

    `earlier` holds the story's text before it, from which a pronoun is resolved. `during` counts within the result.
    """
    parts = clauses(text.rstrip(". "))
    events: list[Event] = []
    for clause in parts:
        seen = [*earlier, *(event.text for event in events)]
        if expression := as_expression(clause):
            events.append(_expression_event(expression, seen))
            continue
        act, expression = split_off_expression(clause)
        events.append(Event(text=act.text))
        if expression:
            events.append(_expression_event(expression, seen).model_copy(update={"during": len(events) - 1}))
    if not any(event.is_face for event in events):
        return [Event(text=text)]
    return events if len(events) > 1 else [events[0].model_copy(update={"text": text})]


class _SentenceReader:
    """Collects the events of a prompt, one sentence at a time."""

    def __init__(self, has_people: bool) -> None:
        self._has_people = has_people
        self.events: list[Event] = []
        self.first_statement = ""
        self._seen: list[str] = []  # the clauses so far, those that are no events included

    def read(self, sentence: str, is_marked: bool) -> None:
        """Add a sentence's events. `is_marked` says that it stands under a time mark or a shot mark."""
        if label := _LABEL.match(sentence):
            if _NOT_SEEN.search(label[1]):
                return
            if len(label[1].split()) <= 2:
                sentence = sentence[label.end() :]
        sentence = _without_style_notes(sentence)
        if not any(character.isalpha() for character in sentence):
            return
        parsed = _clauses_in(sentence)
        if not parsed and not _is_english(sentence):
            self.events.append(Event(text=sentence, derived=True))
        if not self.first_statement and not (parsed and is_about_the_film(parsed[0])):
            self.first_statement = parsed[0].text if len(parsed) == 1 else capitalised(sentence)
        if not parsed:
            for inner in _inner_clauses(sentence):
                self._add_clause(inner, is_set_up=True)
        # What is told as a step of a sequence is an event, whatever its verb.
        is_sequence = bool(parsed) and tells_a_sequence(sentence) and not is_about_the_film(parsed[0])
        for clause in parsed:
            is_told = is_sequence and not is_about_the_film(clause)
            # A posture is the set-up, unless it is told as a step of the story.
            is_step = is_marked or (bool(self.events) and not re.match(r"an? ", clause.subject, re.IGNORECASE))
            self._add_clause(clause, is_set_up=not is_step, is_told=is_told)
            self._seen.append(clause.text)

    def _add_clause(self, clause: Clause, is_set_up: bool, is_told: bool = False) -> None:
        """Add the clause's action and facial expression, if it has them. `is_told` makes any verb an action."""
        if expression := as_expression(clause):
            is_description = not acts_by_itself(clause) and clause.predicate.startswith(("is ", "remains "))
            self._add_face(expression, beside_last=is_description)
            return
        act, expression = split_off_expression(clause)
        if re.match(r"(?i)(?:as|throughout|during) the (?:video|scene|camera|shot|clip)\b", act.opening):
            act = act._replace(opening="")
        is_a_prop = any(act.head in map(bare, event.text.split()) for event in self.events) or act.head == "it"
        happens = is_told or is_act(act, is_set_up, is_background=self._has_people and not is_a_prop)
        if happens and not self._continues_earlier_event(act):
            self.events.append(Event(text=act.text, derived=True))
        if expression:
            self._add_face(expression, beside_last=happens or bool(self.events))
        if not happens:
            for inner in (*_inner_clauses(clause.opening.rstrip(",")), *_inner_clauses(clause.predicate)):
                self._add_clause(inner, is_set_up=True)

    def _continues_earlier_event(self, clause: Clause) -> bool:
        """Return whether the clause only continues an event: "she continues speaking", after she speaks."""
        continued = re.match(r"(?:continues?|keeps?) (?:to )?(\w+)", clause.predicate)
        if not continued:
            return False
        earlier_words = [lemmas(bare(word)) for event in self.events for word in event.text.split()]
        return any(forms & lemmas(continued[1]) for forms in earlier_words)

    def _add_face(self, expression: FaceClause, beside_last: bool) -> None:
        """Add an expression event. With `beside_last`, it happens during the latest event and not after it."""
        event = _expression_event(expression, self._seen).model_copy(update={"derived": True})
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


def _without_style_notes(sentence: str) -> str:
    """Strip notes on style from both ends of a sentence: "Cinematic, 35mm, a dog runs, film grain, 4k"."""
    parts = sentence.split(", ")
    while len(parts) > 1 and _is_style_note(parts[0]):
        parts.pop(0)
    # In "the warm, soft lighting" the last part is no note.
    while (
        len(parts) > 1
        and _is_style_note(parts[-1])
        and (_is_style_note(parts[-2]) or not _ends_in_an_adjective(parts[-2]))
    ):
        parts.pop()
    return ", ".join(parts)


def _ends_in_an_adjective(part: str) -> bool:
    words = [bare(word) for word in part.split()]
    return len(words) > 1 and words[-2] in DETERMINERS | PREPOSITIONS and "ADJ" in parts_of_speech(words[-1])


def _is_style_note(part: str) -> bool:
    """Return whether a part between commas is a short note on style, such as "film grain"."""
    words = [bare(word) for word in part.split()]
    if not 0 < len(words) <= 4 or words[0] in DETERMINERS or words[0] in PRONOUNS or parse(part):
        return False
    ends_in_a_term = is_film_term(words[-1]) and words[0] not in PREPOSITIONS and not words[0].endswith("ing")
    return ends_in_a_term or bool(_STYLE.search(part))


def _clauses_in(sentence: str) -> list[Clause]:
    """Return the sentence's clauses. "A close-up of a chef slicing a tomato" has one: "a chef is slicing a tomato"."""
    sentence = without_conjunctions(sentence)
    if framing := _FRAMING.match(sentence):
        shown = sentence[framing.end() :]
        if bare(shown.partition(" ")[0]) not in ("his", "her", "their", "its") and is_animate(head_of(shown)):
            sentence = shown
    parsed, caption = clauses(sentence), parse_caption(sentence)
    # In a caption, the seeming verb is that of a later clause, or a last noun: "a woman climbing on green bars".
    is_doubtful = (
        not parsed or " as " in parsed[0].subject or (" " not in parsed[0].predicate and "," in parsed[0].subject)
    )
    if caption and is_doubtful:
        parsed = clauses(caption.text)
    return parsed


def _inner_clauses(text: str) -> list[Clause]:
    """Return the subordinate clauses in which someone acts: "she writes" in "The camera moves in as she writes"."""
    inner = re.search(r"(?i)\b(?:as|while|when) (?=(?:he|she|they|the \w+|an? \w+) )(.*)", text)
    if not inner:
        return []
    about_people = re.split(r", (?:the|their|his|her|then (?:[a-z]+ly )?(?:pans|zooms|pulls back|cuts))\b", inner[1])[0]
    return [clause for clause in clauses(about_people) if acts_by_itself(clause)]


def _is_english(sentence: str) -> bool:
    """Guess whether a sentence is English. The rules know no other language, so each foreign sentence is an event."""
    words = [bare(token) for token in tokens_of(sentence)]
    unknown = [word for word in words if word.isalpha() and not (parts_of_speech(word) or word in _SMALL_WORDS)]
    if not sentence.isascii() and len(words) < 4:
        return any(map(parts_of_speech, words))
    return len(words) < 4 or 2 * len(unknown) < len(words)


def _expression_event(expression: FaceClause, earlier: Sequence[str]) -> Event:
    """Build the event for a facial expression. Its actor is resolved from the `earlier` clauses."""
    emotion, *also = expression.emotions
    actor = _resolve_actor(expression.who, earlier)
    return Event(text=expression.text, kind="expression", emotion=emotion, also=tuple(also), actor=actor)


def _resolve_actor(who: str, earlier: Sequence[str]) -> str | None:
    """Return the name of the person meant by `who`. "She" is resolved only if one person alone can be meant."""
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
    """Return each person whom these clauses mention, as they are first called."""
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
