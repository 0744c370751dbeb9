"""Reads the plain English of an event: its subject, and whether it tells of an act or of a state."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from t2v_eval.english.dictionary import parts_of_speech, verb_lemma
from t2v_eval.english.nouns import definite, takes_plural_verb

# Verbs that tell of a state and no act, so that a video without motion can show them. A posture needs its place.
_STATIVE = {"be", "have", "hold", "wear", "sleep", "stay", "remain"}
_POSTURES = {"stand", "sit", "lie", "rest", "hang", "lean"}

_LINK = re.compile(r"^(?:(?:and|then|next|finally|afterwards|after that|first),?\s+)+(?=\S)", re.IGNORECASE)
_DETERMINER = r"(?:the|an?|some|his|her|their|its|another|one|two|three)"
_PLACE_PREPOSITION = "on top of|in front of|next to|into|onto|inside|beside|behind|under|near|in|on"
_ADVERBS = re.compile(r"\b(?!(?:fami|butterf|dragonf|jel|bel|li|hol|ug|love|cur|f)ly\b)[a-z]+ly\b ?")
_ASIDE = re.compile(r",? (?:while|as|so that|because|which|until|before|after) .*")
_STILL = re.compile(r"\b(?:still frame|still life|frozen (?:in time|moment)|static view|tableau|motionless)\b")
_NOT_SUBJECT = {"is", "are", "to", "of", "in", "with", "on", "and"}


class VerbPhrase(NamedTuple):
    """A verb's dictionary form, and the words that follow the verb."""

    verb: str
    rest: str


def without_sequence_words(text: str) -> str:
    """Return the text without an opening word such as "then"."""
    return _LINK.sub("", text.strip())


def is_static(text: str) -> bool:
    """Return whether the text surely tells of a state or a scene, and of no act."""
    subject, clauses = _parse(text)
    if clauses:
        return all(map(_is_stative, clauses))
    words = re.findall(r"\w+", subject.lower())
    if any(verb_lemma(word, "VBG") and not _may_precede_noun(before) for before, word in pairwise(words)):
        return False
    # A description without a verb. An unknown word may be a mistyped one, and "fish swim" has one that looks plain.
    plain = all(
        _may_precede_noun(word)
        or (parts_of_speech(word) and (_may_precede_noun(before) or not verb_lemma(word, "VB", "VBZ", "VBD")))
        for before, word in pairwise(["", *words])
    )
    return bool(_STILL.search(subject) or (plain and re.match(r"(?:the|an?) ", subject)))


def asks_for_stillness(prompt: str) -> bool:
    """Return whether the prompt calls its whole picture still, and tells of no change."""
    text = prompt.lower().replace("motionless", "")
    return bool(_STILL.search(text)) and not re.search(r"\b(?:then|until|suddenly|comes? to life)\b", text)


def _is_stative(clause: VerbPhrase) -> bool:
    """Return whether a verb phrase describes a state, such as "holds a cup" or "sits on a bench"."""
    following = clause.rest.partition(" ")[0]
    if clause.verb in _POSTURES:
        return bool(re.match(rf"(?:{_PLACE_PREPOSITION}|at|by|from|against|still)\b", clause.rest))
    if "up" in clause.rest.split():  # to hold something up is an act
        return False
    return clause.verb in _STATIVE and not verb_lemma(following, "VBN", "VBG")


def _may_precede_noun(word: str) -> bool:
    """Return whether the word is an adjective, a determiner or a preposition."""
    return "ADJ" in parts_of_speech(word) or bool(
        re.fullmatch(rf"{_DETERMINER}|{_PLACE_PREPOSITION}|of|with|at|by", word)
    )


def _parse(text: str) -> tuple[str, list[VerbPhrase]]:
    """Return the subject, and each verb of it with the words that follow."""
    text = _ASIDE.sub("", _ADVERBS.sub("", without_sequence_words(text).rstrip(".! "))).strip()
    starts_with_common_word = parts_of_speech(text.partition(" ")[0]) or re.match(r"(?i)(the|an?) ", text)
    if starts_with_common_word:
        text = text[:1].lower() + text[1:]
    words = text.split()
    for index in range(1, len(words)):
        subject = " ".join(words[:index])
        if not re.fullmatch(_DETERMINER, words[index - 1]) and words[index - 1] not in _NOT_SUBJECT:
            tags = ("VBP", "VBD") if takes_plural_verb(subject) else ("VBZ", "VBD")
            if _verb_phrase(words[index:], tags) and not _is_part_of_noun_phrase(words, index):
                return definite(subject), list(_verb_phrases(words[index:], tags))
    return " ".join(words), []


def _is_part_of_noun_phrase(words: list[str], index: int) -> bool:
    """Return whether a possible verb is really an adjective or a noun: "a red striped shirt", "red shorts sits"."""
    following = words[index + 1] if index + 1 < len(words) else ""
    if words[index] in ("is", "are"):
        return False
    if verb_lemma(words[index], "VBD") and not verb_lemma(words[index], "VBZ", "VBP"):
        return parts_of_speech(following) >= {"NOUN"} and not re.fullmatch(
            rf"{_DETERMINER}|{_PLACE_PREPOSITION}|up|down|out|back", following
        )
    return (
        "NOUN" in parts_of_speech(words[index])
        and bool(verb_lemma(following, "VBZ"))
        and " in " in " ".join(words[:index])
    )


def _verb_phrase(words: list[str], tags: tuple[str, ...]) -> VerbPhrase | None:
    """Read the words as a verb phrase. Return None unless they start with "is", "are" or a verb in one of `tags`."""
    if words[0] in ("is", "are") and len(words) > 1 and (lemma := verb_lemma(words[1], "VBG")):
        return VerbPhrase(lemma, " ".join(words[2:]))
    lemma = "be" if words[0] in ("is", "are") else verb_lemma(words[0].rstrip(","), *tags)
    return VerbPhrase(lemma, " ".join(words[1:])) if lemma else None


def _verb_phrases(words: list[str], tags: tuple[str, ...]) -> Iterator[VerbPhrase]:
    """Split a predicate into verb phrases, at each "and" or comma that a verb follows."""
    first, *others = re.split(r",? and (?:then )?|, (?:then )?", " ".join(words))
    current = _verb_phrase(first.split(), tags)
    assert current
    for part in others:
        if part.strip() and (following := _verb_phrase(part.split(), tags)):
            yield current
            current = following
        else:
            current = VerbPhrase(current.verb, f"{current.rest} and {part}")
    yield current
