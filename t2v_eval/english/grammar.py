"""Finds the subject and the verb of a clause, where its words leave little doubt."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from t2v_eval.english.dictionary import parts_of_speech, verb_lemma
from t2v_eval.english.words import (
    DETERMINERS,
    INTRANSITIVES,
    PARTICLES,
    PREPOSITIONS,
    PRONOUNS,
    SUBORDINATORS,
    is_animate,
    is_film_term,
    is_person,
    is_plural,
    is_scenery,
)

Tokens = Sequence[str]  # words as they were typed, each with its punctuation

BE = frozenset({"is", "are", "was", "were", "am"})
_AUXILIARIES = BE | {"has", "have", "had", "does", "do", "did", "can", "cannot", "will", "could", "would", "must"}
_ADVERBS = frozenset({"then", "first", "also", "now", "soon", "finally", "later", "again", "just", "still", "both"})
_PLURAL_PRONOUNS = frozenset({"they", "we", "i", "you"})
_GROUPS = frozenset({"pair", "group", "team", "crowd", "flock", "herd", "pack", "couple", "one", "each", "both"})
_TOKEN = re.compile(r"""(?:["\u201c][^"\u201c\u201d]{1,400}["\u201d]|(?<!\S)'[^']{1,400}'(?!\w)|\S)+""")


class Clause(NamedTuple):
    """A clause in three parts. The predicate starts with the main verb, or with its adverbs."""

    opening: str  # what comes before the subject: "In a crowded hall,"
    subject: str
    predicate: str

    @property
    def text(self) -> str:
        return capitalised(" ".join(part for part in self if part))

    @property
    def head(self) -> str:
        return head_of(self.subject)


def tokens_of(text: str) -> list[str]:
    """Return the words of a text. A quotation is one token, so that nothing is split inside it."""
    return _TOKEN.findall(text)


def bare(token: str) -> str:
    """Return the token in lower case, without the punctuation around it."""
    return token.strip(",.;:!?()").lower().replace("\u2019", "'")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    """Lower the first word of a sentence, but only a common one, since it may start with a proper name."""
    return re.sub(r"^(The|An?|Some|Someone|His|Her|It|They)\b", lambda word: word[0].lower(), text)


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and not parts_of_speech(word) & {"NOUN", "VERB", "ADJ"})


def is_name(subject: str) -> bool:
    """Return whether the subject is a proper name, such as "Anna" or "Dr. Lee"."""
    words = subject.split()
    if not 0 < len(words) <= 3 or not all(word[0].isupper() for word in words):
        return False
    if bare(words[0]) in DETERMINERS | PRONOUNS | PREPOSITIONS:
        return False
    last = bare(words[-1])
    if len(words) > 1 or not parts_of_speech(last):
        return True
    is_common_noun = is_plural(last) or is_scenery(last) or is_film_term(last) or is_animate(last)
    return not is_common_noun and last not in ("there", "water", "milk", "ice", "fire", "sand", "paint", "nothing")


def head_of(subject: str) -> str:
    """Return the noun that a subject is about: "clerk" in "a tall clerk in white gloves"."""
    head = ""
    tokens = tokens_of(re.sub(r"\([^)]*\)", "", subject))
    for position, token in enumerate(tokens):
        word = bare(token)
        if word == "of" and head in _GROUPS:
            continue
        ends_phrase = word in PREPOSITIONS or word in SUBORDINATORS or word == "and"
        if position and ends_phrase and not (word == "and" and _is_adjective(head)):
            break
        is_further_noun = is_animate(word) or (parts_of_speech(word) >= {"NOUN"} and not verb_lemma(word, "VBZ", "VBG"))
        if is_animate(head) and (word in PRONOUNS or not is_further_noun):
            break
        head = word
        if token.endswith(",") and not (_is_adjective(word) or _is_participle(tokens, position) or "-" in word):
            break
    return head


def _is_adjective(word: str) -> bool:
    return "ADJ" in parts_of_speech(word) and not (is_animate(word) or is_scenery(word) or is_film_term(word))


def _is_participle(tokens: Tokens, position: int) -> bool:
    word = bare(tokens[position])
    return bool(verb_lemma(word, "VBG") or (verb_lemma(word, "VBN") and "NOUN" not in parts_of_speech(word)))


def parse(text: str) -> Clause | None:
    """Parse a text as one clause. Return None if it has no subject with a finite verb."""
    tokens = tokens_of(text)
    start = _subject_start(tokens)
    opening = [bare(token) for token in tokens[:start]]
    if BE.intersection(opening) and not (SUBORDINATORS | {"after", "before"}).intersection(opening[:1]):
        return None  # "On the table are two boxes, and ..."
    position = _verb_position(tokens[start:], past=False) or _verb_position(tokens[start:], past=True)
    if not position:
        return None
    position += start
    while position > start + 1 and is_adverb(bare(tokens[position - 1])) and not tokens[position - 1].endswith(","):
        position -= 1
    return Clause(" ".join(tokens[:start]), " ".join(tokens[start:position]), " ".join(tokens[position:]))


def parse_caption(text: str) -> Clause | None:
    """Parse a caption such as "a chef slicing a tomato" as a clause, adding the "is" or "are" that it lacks."""
    tokens = tokens_of(text)
    start = _subject_start(tokens)
    for position in range(start + 1, len(tokens)):
        before, word = bare(tokens[position - 1]), bare(tokens[position])
        subject = " ".join(tokens[start:position]).rstrip(",")
        if (
            before in SUBORDINATORS
            or before in _AUXILIARIES
            or (len(tokens[position - 1]) > len(before) and "," in subject)
        ):
            return None
        if not verb_lemma(word, "VBG") or word == "wearing" or _needs_a_noun(before):
            continue
        if is_animate(head_of(subject)) or (position == start + 2 and bare(tokens[start]) in DETERMINERS):
            auxiliary = "are" if has_plural_subject(tokens[start:position]) else "is"
            return Clause(" ".join(tokens[:start]), subject, " ".join([auxiliary, *tokens[position:]]))
    return None


def has_plural_subject(tokens: Tokens) -> bool:
    """Return whether the subject made of these tokens takes a plural verb: "the dogs", "a man and a woman"."""
    head = head_of(" ".join(tokens))
    if tokens and bare(tokens[0]) in ("one", "each") and "and" not in tokens:
        return False
    if head in _PLURAL_PRONOUNS or (is_plural(head) and not is_name(" ".join(tokens))):
        return True
    words = [bare(token) for token in tokens]
    for position, word in enumerate(words):
        if word == "and" and position + 1 < len(words):
            starts_another = words[position + 1] in DETERMINERS or tokens[position + 1][0].isupper()
            second = head_of(" ".join(tokens[position + 1 :]))
            is_direct = not PREPOSITIONS.intersection(words[:position]) and "," not in "".join(tokens[:position])
            if (is_animate(head) and is_animate(second)) or (starts_another and is_direct):
                return True
    return False


def _subject_start(tokens: Tokens) -> int:
    """Return where the subject begins, after any opening phrases."""
    start = 0
    while start < len(tokens) and _opens_a_phrase(tokens, start):
        if is_adverb(bare(tokens[start])) and not tokens[start].endswith(","):
            start += 1
            continue
        following = _after_opening(tokens, start)
        if following is None:
            break
        start = following
    return start


def _opens_a_phrase(tokens: Tokens, start: int) -> bool:
    """Return whether an introductory phrase, such as "In the hall," or "Two days later", begins at `start`."""
    word = bare(tokens[start])
    if word in DETERMINERS or word in PRONOUNS or word == "both":
        return bool(re.match(r"(?i)(?:\w+ ){2,3}later\b", " ".join(tokens[start : start + 4])))
    if word in PREPOSITIONS or word in SUBORDINATORS or is_adverb(word):
        return True
    following = bare(tokens[start + 1]) if start + 1 < len(tokens) else ""
    if following == "later" and tokens[start + 1].endswith(","):
        return True
    if tokens[start].endswith(","):  # "Startled, she ..."
        return following in DETERMINERS or following in PRONOUNS
    return _is_participle(tokens, start) and (following in DETERMINERS or following in PREPOSITIONS)


def _after_opening(tokens: Tokens, start: int) -> int | None:
    """Return the index just after the introductory phrase at `start`, or None if its end is not clear."""
    for position in range(start + 1, len(tokens)):
        word = bare(tokens[position])
        starts_subject = word in DETERMINERS or word in PRONOUNS or is_animate(word) or tokens[position][0].isupper()
        if tokens[position - 1].endswith(",") and (starts_subject or _opens_a_phrase(tokens, position)):
            return position
    for position in range(start + 1, len(tokens)):
        if tokens[position - 1].endswith(",") and "ADJ" not in parts_of_speech(bare(tokens[position - 1])):
            return position
    if bare(tokens[start]) in PREPOSITIONS:
        for position in range(start + 2, len(tokens)):
            word, before = bare(tokens[position]), bare(tokens[position - 1])
            if before in BE or verb_lemma(before, "VBZ"):
                break
            if (word in DETERMINERS or word in PRONOUNS) and not _needs_a_noun(before):
                return position
    return None


def _verb_position(tokens: Tokens, past: bool) -> int | None:
    """Return the index of the main verb, in the past or the present tense, in tokens that start with the subject."""
    relative_verbs = 0  # that are still to come in the subject: "the man who waves"
    for position in range(1, len(tokens)):
        word, before = bare(tokens[position]), bare(tokens[position - 1])
        if word in ("who", "which", "that", "whose", "as", "while"):
            relative_verbs += 1
            continue
        if word in _AUXILIARIES or word.endswith("n't"):
            is_verb = word in BE or not (before in DETERMINERS and position > 1)
        elif before in ("who", "which", "that"):
            is_verb = bool(verb_lemma(word, "VBZ", "VBP", "VBD"))
        elif _needs_a_noun(before) and not (position == 1 and before in ("this", "one", "another", "both")):
            is_verb = False
        elif past:
            is_verb = _is_past_verb(tokens, position)
        elif has_plural_subject(tokens[:position]):
            is_verb = _is_plural_verb(tokens, position)
        else:
            is_verb = _is_singular_verb(tokens, position)
        if is_verb and not relative_verbs:
            return position
        if is_verb:
            relative_verbs -= 1
        elif not past and _is_sure_past(tokens, position):
            return None
    return None


def _needs_a_noun(word: str) -> bool:
    """Return whether the word after this one cannot be the verb."""
    if word in DETERMINERS or word in ("and", "or") or word.endswith("'s"):
        return True
    if word in PREPOSITIONS:
        return word not in ("opposite", "outside", "inside")
    return parts_of_speech(word) == {"ADJ"} and not is_animate(word) and word not in ("nearby", "alone")


def _next_word(tokens: Tokens, position: int) -> str:
    """Return the first word after `position` that is not an adverb, or ""."""
    return next((word for word in map(bare, tokens[position + 1 :]) if not is_adverb(word)), "")


def _is_singular_verb(tokens: Tokens, position: int) -> bool:
    """Return whether the token is a verb in -s, and not a plural noun, judging by the words around it."""
    word = bare(tokens[position])
    if not verb_lemma(word, "VBZ"):
        return False
    if (
        "NOUN" not in parts_of_speech(word)
        or bare(tokens[position - 1]) in PRONOUNS
        or is_adverb(bare(tokens[position - 1]))
    ):
        return True
    following = _next_word(tokens, position)
    if following in _AUXILIARIES:
        return False
    before = [bare(token) for token in tokens[:position]]
    if tokens[position - 1].endswith(",") or following in DETERMINERS or is_animate(before[-1]):
        return True
    # "A box" has no plural, but "white gloves" and "the box lids" may be one name.
    phrase_start = 0  # of the noun phrase that ends here
    for index, earlier in enumerate(before):
        if earlier in PREPOSITIONS or earlier in ("and", "wearing"):
            phrase_start = index + 1
    is_indefinite = before[phrase_start : phrase_start + 1] in (["a"], ["an"])
    if is_indefinite and not (tokens[position].endswith(",") and "ADJ" in parts_of_speech(before[-1])):
        return True
    if phrase_start == 0:
        return not verb_lemma(following, "VBZ") or "NOUN" in parts_of_speech(following)
    ends_a_name = tokens[position].endswith(",") or not following or following in ("and", "of")
    if ends_a_name and verb_lemma(word, "VBZ") not in INTRANSITIVES:
        return False
    return not any(_may_be_main_verb(tokens, later) for later in range(position + 1, len(tokens)))


def _may_be_main_verb(tokens: Tokens, position: int) -> bool:
    """Return whether a verb here could still be the first of its clause, since no conjunction stands before it."""
    before = [bare(token) for token in tokens[:position]]
    if not verb_lemma(bare(tokens[position]), "VBZ") or _needs_a_noun(before[-1]) or "then" in before:
        return False
    return not SUBORDINATORS.intersection(before)


def _is_plural_verb(tokens: Tokens, position: int) -> bool:
    """Return whether the token is the present-tense verb of a plural subject, judging by the words around it."""
    word, before = bare(tokens[position]), bare(tokens[position - 1])
    if not verb_lemma(word, "VBP", "VB") or word in PREPOSITIONS:
        return False
    if is_plural(before) or before in PRONOUNS or is_adverb(before) or is_person(before):
        return True
    following = _next_word(tokens, position)
    if word in INTRANSITIVES and following in PREPOSITIONS - {"of"}:
        return True
    return (
        parts_of_speech(word) == {"VERB"}
        or following in DETERMINERS
        or following in PARTICLES
        or is_name(tokens[position - 1])
    )


def _is_past_verb(tokens: Tokens, position: int) -> bool:
    """Return whether the token is probably a past-tense verb, and not a participle as in "a man dressed in red"."""
    word = bare(tokens[position])
    if not verb_lemma(word, "VBD") or (
        tokens[position - 1].endswith(",") and "," not in "".join(tokens[: position - 1])
    ):
        return False
    following = _next_word(tokens, position)
    before = next((earlier for earlier in map(bare, tokens[position - 1 :: -1]) if not is_adverb(earlier)), "")
    if word in ("dressed", "seated", "surrounded", "covered") or following == "by" or _needs_a_noun(before):
        return False
    if _is_sure_past(tokens, position) or is_animate(before) or is_name(tokens[position - 1]):
        return True
    if "with" in map(bare, tokens[:position]):  # "a woman with hair styled in a bun"
        return False
    return not following or following in PREPOSITIONS or following == "and"


def _is_sure_past(tokens: Tokens, position: int) -> bool:
    """Return whether the token is surely a past-tense main verb: "a boy opened a box", "she sat"."""
    word, before = bare(tokens[position]), bare(tokens[position - 1])
    if not verb_lemma(word, "VBD") or verb_lemma(word, "VBP", "VB") or _needs_a_noun(before):
        return False
    return (position == 1 and before in PRONOUNS) or _next_word(tokens, position) in DETERMINERS
