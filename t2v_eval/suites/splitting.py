"""Splits an English prompt into events by its punctuation and its words of sequence. The rules are rough."""

import re

_SENTENCE_END = re.compile(r"[.!?](?<!\b(?:Mr|Ms|Dr|St).)(?<!\bMrs.)(?<!\b[A-Z].)\s+(?=[^a-z\s])|\u3002|\n")
_SEQUENCE = r"(?:and )?(?:then|finally|after that|afterwards?|after which|eventually)\b,?"
_STEP = re.compile(rf";|(?:^|,? ){_SEQUENCE}|^(?:first|next|later|lastly),", re.I)
_SUBJECT_START = re.compile(r"(?:an?|the|another|his|her|its|their|he|she|it|they|two|three|someone)\b", re.I)
# A word after one of these is a noun, even if it ends in s.
_BEFORE_NOUN = frozenset(
    {"a", "an", "the", "of", "with", "in", "on", "and", "his", "her", "its", "their", "two", "three", "some", "several"}
)
_THIRD_PERSON = re.compile(r"[a-z-]+[a-rtv-z]s")
_AUXILIARIES = frozenset({"is", "are", "has", "was", "were"})
_NOT_VERBS = frozenset({"as", "its", "his", "towards", "perhaps", "always", "sometimes", "upstairs", "downstairs"})


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := " ".join(part.split()).rstrip("."))]


def split_events(prompt: str) -> list[str]:
    """Split a prompt into one or more events. A clause that starts with its verb takes the previous subject."""
    events: list[str] = []
    subject = ""
    for sentence in sentences(prompt):
        for clause in (clause for step in _STEP.split(sentence) for clause in _clauses(step.strip(" ,"))):
            words = clause.split()
            verb = _verb_position(words)
            if verb == 0 and subject:
                clause = f"{subject} {clause[0].lower()}{clause[1:]}"
            elif verb:
                subject = re.sub(r"^(?:an?|another) ", "The ", " ".join(words[:verb]), flags=re.I)
            events.append(clause[0].upper() + clause[1:])
    return events or [prompt]


def _clauses(step: str) -> list[str]:
    """Splits at a comma only where both sides have a verb, which leaves lists and notes on style whole."""
    clauses: list[str] = []
    has_verb = False
    for part in filter(None, step.split(", ")):
        rest = part.removeprefix("and ")
        words = rest.split()
        verb = _verb_position(words)
        starts_clause = (verb == 0 and len(words) > 1) or bool(verb and _SUBJECT_START.match(rest))
        if clauses and not (has_verb and (starts_clause or (verb == 0 and _is_bare(clauses[-1])))):
            clauses[-1] += f", {part}"
        else:
            clauses.append(rest)
        has_verb = has_verb or verb is not None
    return [clause for clause in clauses if clause.strip()]


def _is_bare(clause: str) -> bool:
    """Whether a lone word in s after this clause is a verb, and not the next item of a list of plurals."""
    words = clause.split()
    return not words[-1].endswith("s") or _verb_position(words) == len(words) - 1


def _verb_position(words: list[str]) -> int | None:
    """Where the first verb in the present tense stands, counting an adverb before it."""
    for position, word in enumerate(words):
        word = word.rstrip(",")
        before = words[position - 1].lower() if position else ""
        third_person = _THIRD_PERSON.fullmatch(word) and word not in _NOT_VERBS
        if word in _AUXILIARIES or (third_person and before not in _BEFORE_NOUN):
            return position - 1 if position == 1 and before.endswith("ly") and words[0].islower() else position
    return None
