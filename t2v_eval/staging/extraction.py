"""Has a language model list the events in a story's prose, and checks its list against that prose."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from t2v_eval.core import EMOTIONS, Emotion, Event, Prompt
from t2v_eval.english.acts import is_about_the_film
from t2v_eval.english.clauses import sentences
from t2v_eval.english.dictionary import lemmas
from t2v_eval.english.faces import emotions_named
from t2v_eval.english.grammar import parse
from t2v_eval.english.segments import PromptPart, segments, shot_of_each
from t2v_eval.english.words import DETERMINERS, PREPOSITIONS, PRONOUNS
from t2v_eval.staging.writer import Writer, WritingRequest
from t2v_eval.world.filmable import unfilmable

_INSTRUCTION = f"""\
This story is a prompt for a video model. List the events that a viewer must see in the video, in their order.
- An event is one visible act, or one facial expression. A sentence with two acts, or with an act and a face, gives two events. List nothing twice.
- "text" is one short sentence in the present tense and in the story's own words. It names who acts, in place of "he", "she" or "it".
- Leave out the camera, light, style, sound and scenery, how people look and dress, where they simply are, thoughts, wishes, and the words that are said. Only if nothing else happens, give the main thing that is seen as the one event.
- "quote" is the shortest run of the story's exact words that tells the event.
- "actor" is who acts, as a viewer would know them, such as "the man in the red coat".
- "emotion" is null, unless the event is a person's facial expression or visible feeling that is one of: {", ".join(EMOTIONS)}.
- "cause" is the number, from 1, of the earlier event to which such a face reacts, or null.
- "during" is the number of an earlier event that this one goes on beside, or null if it comes after the others.
Reply with JSON only: {{"events": [{{"quote": "...", "text": "...", "actor": "...", "emotion": null, "cause": null, "during": null}}]}}"""  # noqa: E501
_FIELDS = {
    "quote": {"type": "string"},
    "text": {"type": "string"},
    "actor": {"type": ["string", "null"]},
    "emotion": {"anyOf": [{"type": "null"}, {"type": "string", "enum": list(EMOTIONS)}]},
    "cause": {"type": ["integer", "null"]},
    "during": {"type": ["integer", "null"]},
}
_MIN_WORD_SHARE = 0.75  # the share of an event's words that the story must have
_STOP_WORDS = DETERMINERS | PREPOSITIONS | PRONOUNS | {"and", "or", "is", "are", "has", "him", "them", "again", "other"}
_FACE_WORDS = re.compile(r"\b(?:express|show|face|facial|look|feel|felt|eyes?\b|brows?\b|lips|mouth|jaw)")


class _ListedEvent(BaseModel):
    """An event as the language model lists it. `cause` and `during` count from 1."""

    quote: str
    text: str
    actor: str | None = None
    emotion: Emotion | None = None
    cause: int | None = None
    during: int | None = None


class _Reply(BaseModel):
    events: list[_ListedEvent]


def _closed_object(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON schema of an object that has exactly these fields."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def request_for(prompt: Prompt) -> WritingRequest:
    """Build the request that asks a language model to list the prompt's events."""
    schema = _closed_object({"events": {"type": "array", "items": _closed_object(_FIELDS)}})
    return WritingRequest(_INSTRUCTION, {"story": prompt.text}, schema)


def extract(prompt: Prompt, writer: Writer) -> Prompt:
    """Replace the prompt's events by those that a language model lists. A list that fails a check is not used."""
    try:
        listed = _Reply.model_validate(writer.ask(request_for(prompt))).events
    except ValidationError:
        return prompt
    parts = segments(prompt.text)
    part_indices = _quoted_parts(listed, parts)
    if part_indices is None or not _is_sound(listed, prompt):
        return prompt
    events = [_to_event(entry, listed[:index], parts[part_indices[index]]) for index, entry in enumerate(listed)]
    shot_numbers = shot_of_each(parts)
    shots = []
    for number, shot in enumerate(prompt.shots):
        in_shot = tuple(index for index, part in enumerate(part_indices) if shot_numbers[part] == number)
        shots.append(shot.model_copy(update={"events": in_shot}))
    changes = {"events": tuple(_with_given_events(events, prompt)), "shots": tuple(shots), "read_by": writer.name}
    return prompt.model_copy(update=changes)


def _to_event(entry: _ListedEvent, earlier: Sequence[_ListedEvent], part: PromptPart) -> Event:
    """Convert a listed event to an `Event`, with its part's times.

    Links to anything but an earlier event are dropped.
    """

    def index_of(number: int | None) -> int | None:
        return number - 1 if number and 0 < number <= len(earlier) else None

    cause = index_of(entry.cause) if entry.emotion else None
    during = index_of(entry.during)
    return Event(
        text=entry.text.strip().rstrip("."),
        kind="expression" if entry.emotion else "action",
        actor=entry.actor or None,
        emotion=entry.emotion,
        cause=cause,
        during=None if cause is not None else during,
        derived=True,
        start=part.start,
        end=part.end,
    )


def _with_given_events(events: list[Event], prompt: Prompt) -> list[Event]:
    """Add what the suite gives beside the prose: withheld and absent events, and an emotion for the whole story."""
    for given in prompt.events:
        unlinked = given.model_copy(update={"cause": None, "during": None})
        same = [index for index, event in enumerate(events) if event.emotion and event.emotion in given.emotions]
        if given.withheld or given.absent:
            events.append(unlinked)
        elif same and given.also:
            events[same[-1]] = events[same[-1]].model_copy(update={"emotion": given.emotion, "also": given.also})
        elif given.emotion and not same and given.emotion not in emotions_named(prompt.text):
            events.append(unlinked)
    return events


def _quoted_parts(listed: Sequence[_ListedEvent], parts: Sequence[PromptPart]) -> list[int] | None:
    """Return the index of the prompt part that each event quotes.

    None if a quote is not in the prompt, or is out of order.
    """
    story_sentences = [
        (number, _normalised(sentence)) for number, part in enumerate(parts) for sentence in sentences(part.text)
    ]
    part_indices, earliest = [], 0
    for entry in listed:
        quote = _normalised(next(iter(sentences(entry.quote)), ""))
        # A face may be listed beside its act, although the story describes it further on.
        first = 0 if entry.during else earliest
        position = next(
            (
                index
                for index in range(first, len(story_sentences))
                if quote.strip() and quote in story_sentences[index][1]
            ),
            None,
        )
        if position is None:
            return None
        part_indices.append(story_sentences[position][0])
        if not entry.during:
            earliest = position
    return part_indices


def _is_sound(listed: Sequence[_ListedEvent], prompt: Prompt) -> bool:
    """Return whether the events are distinct, say no more than the story, and cover most of what the rules found."""
    if not listed or len({(entry.text, entry.quote) for entry in listed}) < len(listed):
        return False
    if not all(_is_grounded(entry, prompt.text) for entry in listed):
        return False
    by_rules = [event.text for event in prompt.events if event.derived and not event.emotion]
    quoted = " ".join(f"{entry.quote} {entry.text}" for entry in listed)
    covered = [text for text in by_rules if _is_covered(text, quoted)]
    return len(by_rules) < 2 or 2 * len(covered) > len(by_rules)


def _is_covered(event: str, quoted: str) -> bool:
    """Return whether some word of the event's predicate occurs in `quoted`."""
    clause = parse(event)
    return _share_of_words_in(clause.predicate if clause else event, quoted) > 0


def _is_grounded(entry: _ListedEvent, story: str) -> bool:
    """Return whether a listed event can be filmed, and is supported by the story's own words."""
    clause = parse(entry.text.rstrip(". "))
    if unfilmable(entry.text) or (clause and is_about_the_film(clause)):
        return False
    if clause is None and len(entry.text.split()) < 3 and entry.text.isascii():  # a fragment
        return False
    if entry.emotion:
        named = emotions_named(entry.quote) or emotions_named(entry.text) & emotions_named(story)
        is_told = entry.emotion in named if named else bool(_FACE_WORDS.search(entry.quote.lower()))
        return is_told and _share_of_words_in(clause.subject if clause else "", story) >= _MIN_WORD_SHARE
    return _share_of_words_in(entry.text, story) >= _MIN_WORD_SHARE and _share_of_words_in(entry.text, entry.quote) > 0


def _share_of_words_in(text: str, source: str) -> float:
    """Return the share of the text's words that the source has, in any form. Words such as "the" do not count."""
    known = {form for word in _normalised(source).split() for form in lemmas(word)}
    words = [word for word in _normalised(text).split() if word not in _STOP_WORDS and len(word) > 1]
    shared = [word for word in words if not known.isdisjoint(lemmas(word)) or (not word.isascii() and word in source)]
    return len(shared) / len(words) if words else 1.0


def _normalised(text: str) -> str:
    """Return the text's words in lower case, without punctuation."""
    return " ".join(re.findall(r"\w+", text.lower()))
