"""Puts a prediction into the present tense: "she will hug or comfort him" becomes "she hugs or comforts him"."""

from t2v_eval.english.clauses import sentences
from t2v_eval.english.dictionary import classes, present, verb
from t2v_eval.english.grammar import bare, has_plural_subject, is_adverb
from t2v_eval.english.words import DETERMINERS, INTRANSITIVES, PARTICLES, PREPOSITIONS, is_plural

_HEDGES = frozenset({"most", "likely", "probably", "possibly", "perhaps", "either"})
_AFTER_A_VERB = DETERMINERS | PREPOSITIONS | PARTICLES | {"it", "him", "them"}


def in_present(text: str) -> str:
    return ". ".join(_sentence_in_present(sentence.split()) for sentence in sentences(text))


def _sentence_in_present(tokens: list[str]) -> str:
    result: list[str] = []
    is_future = is_many = expects_verb = is_sure = in_infinitive = False
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        word = bare(token)
        if word == "will" and result:
            is_many = is_plural(bare(result[-1])) if is_future else has_plural_subject(result)
            is_future, expects_verb, is_sure, in_infinitive = True, True, True, False
            continue
        if expects_verb and is_sure and word == "not":
            result += ["do" if is_many else "does", token]
            expects_verb = False
            continue
        if expects_verb and (is_adverb(word) or word in _HEDGES):
            result.append(token)
            continue
        if expects_verb and (is_sure or _is_verb(word, bare(following))) and verb(word, "VB"):
            form = ("are" if word == "be" else word) if is_many else present(word)
            token = token.replace(word, form)
        in_infinitive = in_infinitive or (word == "to" and bool(verb(bare(following), "VB")))
        expects_verb = is_future and (word in ("and", "or", "but") or token.endswith(",")) and not in_infinitive
        is_sure = False
        result.append(token)
    return " ".join(result)


def _is_verb(word: str, following: str) -> bool:
    if word in PREPOSITIONS:
        return False
    if classes(word) == {"VERB"} or word in INTRANSITIVES or word in ("help", "offer"):
        return True
    return following in _AFTER_A_VERB or is_adverb(following)
