"""Reads the plain English of an event: its subject, and whether it tells of an act or of a state."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from t2v_eval.english.dictionary import classes, verb
from t2v_eval.english.nouns import is_plural

# Verbs that tell of a state and no act, so that a video without motion can show them. A posture needs its place.
_STATIVE = {"be", "have", "hold", "wear", "sleep", "stay", "remain"}
_POSTURES = {"stand", "sit", "lie", "rest", "hang", "lean"}

_LINK = re.compile(r"^(?:(?:and|then|next|finally|afterwards|after that|first),?\s+)+(?=\S)", re.IGNORECASE)
_DETERMINER = r"(?:the|an?|some|his|her|their|its|another|one|two|three)"
_TO = "on top of|in front of|next to|into|onto|inside|beside|behind|under|near|in|on"
_ADVERBS = re.compile(r"\b(?!(?:fami|butterf|dragonf|jel|bel|li|hol|ug|love|cur|f)ly\b)[a-z]+ly\b ?")
_ASIDE = re.compile(r",? (?:while|as|so that|because|which|until|before|after) .*")
_STILL = re.compile(r"\b(?:still frame|still life|frozen (?:in time|moment)|static view|tableau|motionless)\b")
_PLURAL = re.compile(r" and |\b(?:they|people|children|men|women|two)$")
_NOT_SUBJECT = {"is", "are", "to", "of", "in", "with", "on", "and"}


class VerbPhrase(NamedTuple):
    verb: str
    rest: str


def without_link(text: str) -> str:
    """The text without an opening word such as "then"."""
    return _LINK.sub("", text.strip())


def is_static(text: str) -> bool:
    """Whether the text surely tells of a state or a scene, and of no act."""
    subject, clauses = _parse(text)
    if clauses:
        return all(map(_is_stative, clauses))
    words = re.findall(r"\w+", subject.lower())
    if any(verb(word, "VBG") and not _modifies(before) for before, word in pairwise(words)):
        return False
    # A description without a verb. An unknown word may be a mistyped one, and "fish swim" has one that looks plain.
    plain = all(
        _modifies(word) or (classes(word) and (_modifies(before) or not verb(word, "VB", "VBZ", "VBD")))
        for before, word in pairwise(["", *words])
    )
    return bool(_STILL.search(subject) or (plain and re.match(r"(?:the|an?) ", subject)))


def asks_for_stillness(prompt: str) -> bool:
    """Whether the prompt calls its whole picture still, and tells of no change."""
    text = prompt.lower().replace("motionless", "")
    return bool(_STILL.search(text)) and not re.search(r"\b(?:then|until|suddenly|comes? to life)\b", text)


def _is_stative(clause: VerbPhrase) -> bool:
    following = clause.rest.partition(" ")[0]
    if clause.verb in _POSTURES:
        return bool(re.match(rf"(?:{_TO}|at|by|from|against|still)\b", clause.rest))
    if "up" in clause.rest.split():  # to hold something up is an act
        return False
    return clause.verb in _STATIVE and not verb(following, "VBN", "VBG")


def _modifies(word: str) -> bool:
    """Whether a noun may follow it."""
    return "ADJ" in classes(word) or bool(re.fullmatch(rf"{_DETERMINER}|{_TO}|of|with|at|by", word))


def _parse(text: str) -> tuple[str, list[VerbPhrase]]:
    """The subject, and each verb of it with the words that follow."""
    text = _ASIDE.sub("", _ADVERBS.sub("", without_link(text).rstrip(".! "))).strip()
    words = (
        text[:1].lower() + text[1:] if classes(text.partition(" ")[0]) or re.match(r"(?i)(the|an?) ", text) else text
    ).split()
    for at in range(1, len(words)):
        subject = " ".join(words[:at])
        if not re.fullmatch(_DETERMINER, words[at - 1]) and words[at - 1] not in _NOT_SUBJECT:
            tags = ("VBP", "VBD") if is_many(subject) else ("VBZ", "VBD")
            if _clause(words[at:], tags) and not _describes(words, at):
                return definite(subject), list(_clauses(words[at:], tags))
    return " ".join(words), []


def _describes(words: list[str], at: int) -> bool:
    """Whether a word that could be a verb is rather an adjective or noun: "a red striped shirt", "red shorts sits"."""
    following = words[at + 1] if at + 1 < len(words) else ""
    if words[at] in ("is", "are"):
        return False
    if verb(words[at], "VBD") and not verb(words[at], "VBZ", "VBP"):
        return classes(following) >= {"NOUN"} and not re.fullmatch(rf"{_DETERMINER}|{_TO}|up|down|out|back", following)
    return "NOUN" in classes(words[at]) and bool(verb(following, "VBZ")) and " in " in " ".join(words[:at])


def _clause(words: list[str], tags: tuple[str, ...]) -> VerbPhrase | None:
    if words[0] in ("is", "are") and len(words) > 1 and (lemma := verb(words[1], "VBG")):
        return VerbPhrase(lemma, " ".join(words[2:]))
    lemma = "be" if words[0] in ("is", "are") else verb(words[0].rstrip(","), *tags)
    return VerbPhrase(lemma, " ".join(words[1:])) if lemma else None


def _clauses(words: list[str], tags: tuple[str, ...]) -> Iterator[VerbPhrase]:
    first, *others = re.split(r",? and (?:then )?|, (?:then )?", " ".join(words))
    current = _clause(first.split(), tags)
    assert current
    for part in others:
        if part.strip() and (following := _clause(part.split(), tags)):
            yield current
            current = following
        else:
            current = VerbPhrase(current.verb, f"{current.rest} and {part}")
    yield current


def is_many(name: str) -> bool:
    """Whether the name takes a plural verb."""
    return is_plural(name) or bool(_PLURAL.search(name))


def definite(name: str) -> str:
    """The name with "the" in place of "a" or "some"."""
    return re.sub(r"^(?:an?|some) ", "the ", name)
