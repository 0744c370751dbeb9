"""Changes the tense of verbs, from the future or the past to the tenses in which prompts are written."""

from t2v_eval.english.clauses import sentences
from t2v_eval.english.dictionary import parts_of_speech, present, verb_lemma
from t2v_eval.english.grammar import bare, has_plural_subject, is_adverb
from t2v_eval.english.words import DETERMINERS, INTRANSITIVES, PARTICLES, PREPOSITIONS, is_plural

_HEDGES = frozenset({"most", "likely", "probably", "possibly", "perhaps", "either"})
_AFTER_A_VERB = DETERMINERS | PREPOSITIONS | PARTICLES | {"it", "him", "them"}
_OBJECT_STARTS = ("the", "a", "an", "it")


def in_present(text: str) -> str:
    """Put a prediction into the present tense: "she will hug or comfort him" becomes "she hugs or comforts him"."""
    return ". ".join(_sentence_in_present(sentence.split()) for sentence in sentences(text))


def _sentence_in_present(tokens: list[str]) -> str:
    """Drop each "will" from a sentence, and put the verbs that it governs into the present tense."""
    rewritten: list[str] = []
    is_future = is_many = expects_verb = follows_will = in_infinitive = False
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        word = bare(token)
        if word == "will" and rewritten:
            is_many = is_plural(bare(rewritten[-1])) if is_future else has_plural_subject(rewritten)
            is_future, expects_verb, follows_will, in_infinitive = True, True, True, False
            continue
        if expects_verb and follows_will and word == "not":
            rewritten += ["do" if is_many else "does", token]
            expects_verb = False
            continue
        if expects_verb and (is_adverb(word) or word in _HEDGES):
            rewritten.append(token)
            continue
        if expects_verb and (follows_will or _is_verb(word, bare(following))) and verb_lemma(word, "VB"):
            plural_form = "are" if word == "be" else word
            form = plural_form if is_many else present(word)
            token = token.replace(word, form)
        in_infinitive = in_infinitive or (word == "to" and bool(verb_lemma(bare(following), "VB")))
        expects_verb = is_future and (word in ("and", "or", "but") or token.endswith(",")) and not in_infinitive
        follows_will = False
        rewritten.append(token)
    return " ".join(rewritten)


def _is_verb(word: str, following: str) -> bool:
    """Guess whether a word after "and", "or" or a comma is another verb, from the word and the one that follows."""
    if word in PREPOSITIONS:
        return False
    if parts_of_speech(word) == {"VERB"} or word in INTRANSITIVES or word in ("help", "offer"):
        return True
    return following in _AFTER_A_VERB or is_adverb(following)


def past_to_present(phrase: str) -> str:
    """Put a past-tense verb phrase into the present: "dropped the jar" becomes "drops the jar"."""
    return _inflect_verbs(phrase, "VBZ")


def past_to_perfect(phrase: str) -> str:
    """Put a past-tense verb phrase into the present perfect: "broke the jar" becomes "has broken the jar"."""
    return f"has {_inflect_verbs(phrase, 'VBN')}"


def _inflect_verbs(phrase: str, tag: str) -> str:
    """Inflect a phrase's first verb, and each verb after "and" or "then" that has an object, to a Penn Treebank tag."""
    words = phrase.split(" ")
    first = next((index for index, word in enumerate(words) if not word.endswith("ly")), 0)
    for index, word in enumerate(words):
        takes_object = index + 1 < len(words) and words[index + 1] in _OBJECT_STARTS
        if index == first or (index > first and words[index - 1] in ("and", "then") and takes_object):
            words[index] = _inflect(word, tag)
    return " ".join(words)


def _inflect(word: str, tag: str) -> str:
    """Inflect a verb to a Penn Treebank tag. Of "spray-painted", only the last part changes."""
    from lemminflect import getInflection, getLemma

    prefix, hyphen, last = word.rpartition("-")
    lemmas = getLemma(last, "VERB") if last else ()
    forms = getInflection(min(lemmas, key=len), tag) if lemmas else ()
    return f"{prefix}{hyphen}{forms[0]}" if forms else word
