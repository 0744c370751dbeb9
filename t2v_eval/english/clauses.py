"""Splits a text into sentences, and a sentence into clauses that each stand alone. In doubt, it leaves them whole."""

import re

from t2v_eval.english.dictionary import parts_of_speech, verb_lemma
from t2v_eval.english.grammar import BE, Clause, Tokens, bare, head_of, is_adverb, is_name, parse, tokens_of
from t2v_eval.english.words import (
    DETERMINERS,
    INTRANSITIVES,
    PARTICLES,
    PREPOSITIONS,
    PRONOUNS,
    SUBORDINATORS,
    is_animate,
    is_plural,
)

_TITLES = re.compile(r"(?:Mr|Mrs|Ms|Dr|St|Prof|[A-Z]|vs|e\.g|i\.e)\.")
_SEQUENCE = r"(?:then|finally|after that|afterwards?|after which|eventually|first|next(?=,)|later|lastly)"
_CONJUNCTIONS = re.compile(rf"(?:(?:and|but|so(?= (?:he|she|they) )|{_SEQUENCE})\b,?\s+)+", re.IGNORECASE)
_OBJECTS = frozenset({"it", "them", "him", "himself", "herself", "themselves"})
_UNFINISHED = re.compile(
    r"\b(the|an?|of|with|into|onto|and|or|towards?|(gets|climbs) (on|in|off))$|\bthe (then|and|of|to|with|is)\b"
    r"|\b(?P<word>to|of|and|in|on|with|is) (?P=word)\b"
)


def sentences(text: str) -> list[str]:
    """Split a text into sentences, without their full stops.

    A line break ends one, unless the next line goes on in lower case.
    """
    text = re.sub(r"(?<=[a-z]{2}\.)(?=[A-Z][a-z ])", " ", text).replace("\u3002", "\n")
    text = re.sub(r"(?<=[a-z,]) ?\n(?=[a-z])(?!(?:an?|the|he|she|they|then)\b)", " ", text)
    pieces = []
    for line in text.splitlines():
        tokens, start = tokens_of(line), 0
        for position, token in enumerate(tokens):
            following = tokens[position + 1] if position + 1 < len(tokens) else ""
            if not following or _ends_sentence(token, following):
                pieces.append(" ".join(tokens[start : position + 1]).rstrip(". "))
                start = position + 1
    return [sentence for sentence in pieces if sentence]


def _ends_sentence(token: str, following: str) -> bool:
    """Return whether a sentence ends with `token`. The full stop of "Dr." does not end one."""
    if token.endswith((".", "!", "?")):
        return not _TITLES.fullmatch(token)
    return token[-2:-1] in (".", "!", "?") and token[-1] in "\"'\u201d" and following[0].isupper()


def unfinished(text: str) -> str | None:
    """Return the words at which a sentence breaks off or repeats itself, or None."""
    match = _UNFINISHED.search(text.rstrip(".! "))
    return match[0] if match else None


def without_conjunctions(text: str) -> str:
    """Return the text without opening conjunctions and sequence words, such as "and then"."""
    link = _CONJUNCTIONS.match(text)
    return text[link.end() :] if link else text


def tells_a_sequence(text: str) -> bool:
    """Return whether the text has a word such as "then", so that its clauses are steps of a story."""
    return bool(re.search(r"\b(?:then|finally|after that|afterwards?|eventually)\b", text, re.IGNORECASE))


def clauses(sentence: str) -> list[Clause]:
    """Split a sentence into clauses, each with its own subject. Empty if it has no subject with a verb."""
    parsed: list[Clause] = []
    parts = [without_conjunctions(part.strip()) for part in re.split(r";| -+> | \u2192 ", sentence) if part.strip()]
    for part in parts:
        clause = parse(part)
        if clause is None and parsed and _starts_with_verb(tokens_of(part), parsed[-1], is_sure=True):
            clause = Clause("", named_again(parsed[-1].subject), part)
        if clause is None:
            whole = parse(without_conjunctions(sentence))
            return [whole] if whole else []
        while split := _split_first_clause(clause):
            first, clause = split
            parsed.append(first)
        parsed.append(clause)
    return [_without_sequence_word(clause) for clause in parsed]


def _without_sequence_word(clause: Clause) -> Clause:
    return clause._replace(predicate=re.sub(r"^(?:then|first|finally) ", "", clause.predicate))


def _split_first_clause(clause: Clause) -> tuple[Clause, Clause] | None:
    """Split the clause in two at the first place where another surely begins. None if there is no such place."""
    tokens = tokens_of(clause.predicate)
    is_nested = False  # another subject has come, to which a later verb may belong
    for position in range(1, len(tokens)):
        word, rest = bare(tokens[position]), " ".join(tokens[position:])
        link = _CONJUNCTIONS.match(rest) if word != "first" else None
        if (link or tokens[position - 1].endswith(",")) and not _CONJUNCTIONS.match(f"{tokens[position - 1]} "):
            is_sure = bool(link and re.search(_SEQUENCE, link[0], re.IGNORECASE))
            left = clause._replace(predicate=" ".join(tokens[:position]).rstrip(","))
            right = tokens_of(without_conjunctions(rest))
            is_step = tokens[position - 1].endswith(",") and tells_a_sequence(rest)  # "runs, jumps, and then falls"
            if right and _is_complete(left, is_sure or is_step):
                is_verb = _starts_with_verb(right, left, is_sure or (is_step and not _may_be_a_list(left, right)))
                if is_verb and not is_nested:
                    return left, Clause("", named_again(clause.subject), " ".join(right))
                is_pronoun = (
                    bool(link) and tokens[position - 1].endswith(",") and bare(right[0]) in ("he", "she", "they")
                )
                may_begin = not is_verb and (is_sure or is_pronoun or not is_nested)
                if may_begin and (other := _independent_clause(right, is_sure, bool(link), is_step)):
                    return left, other
            first_part = re.split(r",| and ", " ".join(right))[0]
            names_someone = bool(link) and is_animate(head_of(first_part))
            is_nested = is_nested or names_someone or parse(first_part) is not None
        following = bare(tokens[position + 1]) if position + 1 < len(tokens) else ""
        opens_a_clause = word in SUBORDINATORS and not verb_lemma(following, "VBG") and tokens[position - 1] != "a"
        if opens_a_clause or _is_inner_verb(tokens, position):
            is_nested = True
    return None


def _may_be_a_list(left: Clause, right: Tokens) -> bool:
    """Return whether a word in -s after a comma may be a list item: "buys apples, pears, and then plums"."""
    is_alone = right[0].endswith(",") or bare(right[1] if right[1:] else "") in ("and", "or")
    words = left.predicate.split()
    has_object = len(words) > (2 if words[0] in BE else 1)
    return (is_alone and has_object) or parse(re.split(r",| and ", " ".join(right))[0]) is not None


def _is_inner_verb(tokens: Tokens, position: int) -> bool:
    """Return whether the token belongs to an embedded clause, as in "sees a man fall" or "says he is late"."""
    word, before = bare(tokens[position]), tokens[position - 1]
    if word in ("he", "she", "they"):
        return True
    if before.endswith(",") or not is_animate(bare(before)) or word in PREPOSITIONS:
        return False
    return (
        bool(verb_lemma(word, "VBZ"))
        or word in INTRANSITIVES
        or (parts_of_speech(word) == {"VERB"} and bool(verb_lemma(word, "VB")))
    )


def _is_complete(clause: Clause, is_sure: bool) -> bool:
    """Return whether the clause can end here. The object of "she washes" may still come after the next verb."""
    words = [word for word in map(bare, tokens_of(clause.predicate)) if not is_adverb(word)]
    if not words or words[-1] in DETERMINERS - {"her", "one", "this", "that", "both"} or words[-1] in BE:
        return False
    if is_sure or any(word not in PARTICLES and word not in PREPOSITIONS for word in words[1:]):
        return True
    if words[-1] in PREPOSITIONS and words[-1] not in PARTICLES:
        return False
    return verb_lemma(words[0], "VBZ", "VBP", "VBD") in INTRANSITIVES


def _starts_with_verb(tokens: Tokens, left: Clause, is_sure: bool) -> bool:
    """Return whether the tokens start with another verb of `left`'s subject, in the same tense.

    `is_sure` says that a word such as "then" came before, so weaker evidence is enough.
    """
    words = [bare(token) for token in tokens]
    while words and is_adverb(words[0]):
        words, is_sure = words[1:], True
    left_verb = next(word for word in map(bare, tokens_of(left.predicate)) if not is_adverb(word) or word == "still")
    if not words or words[0] in PREPOSITIONS or words[0] in DETERMINERS:
        return False
    lemma = verb_lemma(words[0], _tense(left_verb))
    following = words[1] if words[1:] else ""
    if (
        is_sure
        and _tense(left_verb) == "VBZ"
        and (words[0] == "is" or (not parts_of_speech(words[0]) and following in DETERMINERS))
    ):
        return words[0].endswith("s")
    if not lemma or following in BE or (following in ("of", "that") and not is_sure):
        return False
    if _tense(left_verb) == "VBP" and "to" in left.predicate.split():  # "try to stand and walk"
        return False
    if is_sure or following in DETERMINERS or following in _OBJECTS or following in PARTICLES - {"in", "over"}:
        return True
    if lemma in INTRANSITIVES or (
        lemma in ("start", "begin", "keep") and (following == "to" or verb_lemma(following, "VBG"))
    ):
        return True
    if _tense(left_verb) != "VBZ":  # it may be an adjective: "looked tired and worried"
        return parts_of_speech(words[0]) == {"VERB"}
    follows_a_plural = is_plural(bare(left.predicate))
    return "NOUN" not in parts_of_speech(words[0]) or (
        following in ("for", "at", "into", "toward", "towards") and not follows_a_plural
    )


def _tense(word: str) -> str:
    """Return a verb's Penn Treebank tag: VBZ ("runs", and the default), VBP ("run") or VBD ("ran")."""
    if word == "are":
        return "VBP"
    return next((tag for tag in ("VBZ", "VBP", "VBD") if verb_lemma(word, tag)), "VBZ")


def _independent_clause(tokens: Tokens, is_sure: bool, has_link: bool, is_step: bool) -> Clause | None:
    """Parse the tokens as a clause with a subject of its own. Return None if they may be a list item or a phrase."""
    clause = parse(" ".join(tokens))
    if clause is None or (clause.opening and not has_link):
        return None
    subject = tokens_of(clause.subject)
    first = bare(subject[0])
    if is_sure and first not in PREPOSITIONS and not verb_lemma(first, "VBG", "VBD"):
        return clause
    if not (first in DETERMINERS or first in PRONOUNS or is_name(clause.subject) or is_animate(first)):
        return None
    # Without a word of sequence, this may be the last item of a list, or a phrase such as "her eyes filled with tears".
    main_verb = next((word for word in map(bare, tokens_of(clause.predicate)) if not is_adverb(word)), "")
    is_short = "," not in clause.subject and not (SUBORDINATORS | {"and"}).intersection(map(bare, subject))
    acts = is_animate(clause.head) or clause.head in PRONOUNS or is_name(clause.subject)
    is_present = main_verb in BE or bool(verb_lemma(main_verb, "VBZ", "VBP") and not verb_lemma(main_verb, "VBN"))
    is_plain_verb = is_present and (len(subject) <= 3 or "NOUN" not in parts_of_speech(main_verb))
    if is_short and (acts or ((has_link or is_step) and is_plain_verb)) and (is_present or has_link):
        return clause
    return None


def named_again(subject: str) -> str:
    """Return a subject as it is named the second time: with "the", and without what stands between commas."""
    tokens = tokens_of(subject)
    for position, token in enumerate(tokens):
        word = bare(token)
        if token.endswith(",") and (is_animate(word) or (subject.endswith(",") and "ADJ" not in parts_of_speech(word))):
            tokens = [*tokens[:position], token.rstrip(",")]
            break
    return re.sub(r"^(?:an?|some|the) ", "the ", " ".join(tokens).rstrip(","), flags=re.IGNORECASE)
