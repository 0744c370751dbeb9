"""Recognises events in plain text that tell of a face, such as "she looks sad"."""

import re
from collections.abc import Iterable, Sequence

from t2v_eval.core import EMOTIONS, Emotion, Event, Prompt
from t2v_eval.sources.prose.lexicon import GENDERS, ROLES, classes
from t2v_eval.staging.lexicon import subject_of, without_link
from t2v_eval.utils import log

_NOT_ONLY_OF_FACES = {"beam", "glare", "fume", "gape", "gag"}
_PRONOUNS = {"she": "woman", "he": "man"}
_ANYONE = {"they", "someone", "somebody"}
_PEOPLE = {*GENDERS, *ROLES, "person", "character", "baby", "toddler", "student", "worker", "chef", "actor"}
_BECOMES = r"(?:look|seem|appear|turn)(?:s|ed)?|becomes?|became|grows?|grew|gets?|got|feels?|felt|is|are|was|were"
_SHOWS = r"(?:shows?|has|makes?|wears?)(?: an?)?"
_FACE = r"(?:face|expression|look)"


def _forms(verb: str) -> str:
    stem = verb.removesuffix("e").removesuffix("y")
    return f"{verb}s?|{stem}i?e[sd]|{stem}[{stem[-1]}y]?(?:ed|ing)"


def _pattern(emotion: Emotion) -> str:
    one = EMOTIONS[emotion]
    verbs = "|".join(_forms(verb) for verb in one.verbs.split() if verb not in _NOT_ONLY_OF_FACES) or "(?!)"
    names = f"{one.manner}|{one.adjective}|{emotion}{'|anger' * (emotion == 'angry')}"
    word = rf"(?:\w+ly |very |so )?(?!\w+ly\b)(?:{names})"  # "looks sadly at" is an act
    return (
        rf"(?:{_BECOMES}) {word}|{_SHOWS} (?:{word} {_FACE}|{_FACE} of {word})|shows? {word}"
        rf"|(?:(?:is|are|starts?|begins?|bursts? out)(?: to)? )?(?:{verbs})"
        + r"|bursts? into tears"
        * (emotion == "sad")
    )


_EITHER = "|".join(f"(?P<{name}>{_pattern(name)})" for name in EMOTIONS)
_EXPRESSION = re.compile(rf" (?<!\ba )(?<!\bthe )(?:{_EITHER})\b", re.IGNORECASE)
_OTHER_SIGN = re.compile(r" (?:frown(?:s|ed|ing)?|glares|pouts|winces|smirks)\b", re.IGNORECASE)
_MANNER = re.compile(r"(?: \w+ly| again| back| (?:at|with) [\w' -]+)*[.!]?", re.IGNORECASE)
_MORE = re.compile(r"[,;]|\b(?:and|then|while|as|not|never|no|nobody|almost|nearly|to)\b|n['\u2019]t\b", re.IGNORECASE)


def tells_of_a_face(text: str) -> bool:
    return bool(_EXPRESSION.search(text) or _OTHER_SIGN.search(text))


def unmarked(events: Iterable[Event]) -> list[str]:
    """The texts that tell of a face, of the events that do not state their kind."""
    return [one.text for one in events if "kind" not in one.model_fields_set and tells_of_a_face(one.text)]


def warn_of_unmarked(prompts: Iterable[Prompt], suite: str) -> None:
    """A suite's events are not read as expressions, since that would void the verdicts of its earlier runs."""
    if found := [(one.id, text) for one in prompts if not one.story for text in unmarked(one.events)]:
        log.warning(
            "%s: %s of a face but will be judged as an action, with no face check, such as %r in %s. In your "
            "suite, give such an event an `emotion` and an `actor`, or `kind: action` to keep it as it is.",
            *(suite, "1 event tells" if len(found) == 1 else f"each of {len(found):,} events tells", *found[0][::-1]),
        )


def as_expression(text: str, earlier: Sequence[str] = ()) -> Event | None:
    """The expression, if the text says only that one person shows one emotion. `earlier` events resolve a pronoun."""
    clause = without_link(text)
    found = _EXPRESSION.search(clause)
    if not found or not _MANNER.fullmatch(clause, found.end()) or _MORE.search(clause[found.end() :]):
        return None
    subject = re.sub(rf"(?:['\u2019]s)? {_FACE}$| \w+ly$", "", clause[: found.start()])
    subject = {"her": "she", "his": "he"}.get(subject.lower(), subject)
    if _MORE.search(subject) or subject_of(subject) or not _is_person(subject):
        return None
    return Event.model_validate(
        {"text": text, "kind": "expression", "emotion": found.lastgroup, "actor": _actor(subject, earlier)}
    )


def _head(subject: str) -> str:
    return re.split(r" (?:in|with|on|at|by|wearing|holding) ", subject.lower())[0].rpartition(" ")[2]


def _is_name(subject: str) -> bool:
    return subject.istitle() and " " not in subject and not classes(subject) and subject not in ("It", "This", "That")


def _is_person(subject: str) -> bool:
    return _head(subject) in {*_PEOPLE, *_PRONOUNS, *_ANYONE} or _is_name(subject)


def _actor(subject: str, earlier: Sequence[str]) -> str | None:
    if subject.lower() in _ANYONE:
        return None
    if gender := _PRONOUNS.get(subject.lower()):
        people = [one for one in map(subject_of, earlier[::-1]) if one and _head(one) in _PEOPLE]
        return next((one for one in people if GENDERS.get(_head(one), gender) == gender), subject.lower())
    return subject if _is_name(subject) else re.sub(r"^(?:an?|the) ", "the ", subject, flags=re.IGNORECASE)
