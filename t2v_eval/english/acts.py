"""Tells a clause that is an act from one that describes the scene, a look, or how the film is made."""

import re

from t2v_eval.english.dictionary import verb_lemma
from t2v_eval.english.grammar import BE, Clause, bare, head_of, is_adverb, is_name, tokens_of
from t2v_eval.english.words import (
    CHANGES,
    DESCRIBING,
    DETERMINERS,
    HANDLING,
    HAPPENINGS,
    POSTURES,
    PREPOSITIONS,
    STATES,
    is_animate,
    is_film_term,
    is_scenery,
)

_DENIAL = re.compile(r"(?:\w+ )?(?:not|never|cannot)\b|\w+n't\b")


def is_act(clause: Clause, is_set_up: bool, is_background: bool) -> bool:
    """Return whether the clause is an action that a camera would see happen.

    In the set-up, "a woman sits on a bench" only places her. A thing in the background needs a verb of happening.
    """
    words = [word for word in map(bare, tokens_of(clause.predicate)) if not is_adverb(word)]
    if not words or is_about_the_film(clause) or bare(clause.subject.split()[0]) in PREPOSITIONS | {"there", "this"}:
        return False
    if _DENIAL.match(" ".join(words)):
        return False
    is_progressive = words[0] in BE and len(words) > 1 and bool(verb_lemma(words[1], "VBG"))
    if is_progressive:
        words = words[1:]
    elif words[0] in BE and len(words) > 1 and (participle := verb_lemma(words[1], "VBN")):
        agent = head_of(" ".join(words[words.index("by") + 1 :])) if "by" in words else ""
        return participle in HANDLING or (is_animate(agent) and participle != "surround")
    lemma = "be" if words[0] in BE else verb_lemma(words[0], "VBZ", "VBP", "VBD", "VBG") or words[0]
    is_state = _is_state(lemma, words[1:], is_set_up or is_progressive)
    if acts_by_itself(clause):
        return not is_state or _has_secondary_action(clause)
    if is_state or (lemma in POSTURES and words[1:2] not in (["up"], ["down"])):
        return False
    made_of = head_of(clause.subject.partition(" of ")[2])
    if is_scenery(clause.head) or is_scenery(made_of) or is_film_term(made_of):
        return _is_scenery_change(clause.head, lemma, words[1:])
    if lemma in DESCRIBING:
        return lemma in ("fill", "catch", "give") and clause.subject.lower().startswith(("a ", "an "))
    has_object = words[1:2] and words[1] in DETERMINERS
    return not is_background or lemma in HAPPENINGS or bool(has_object)


def acts_by_itself(clause: Clause) -> bool:
    """Return whether the clause's subject is animate, or is a proper name."""
    return is_animate(clause.head) or is_name(clause.subject.rstrip(","))


def is_about_the_film(clause: Clause) -> bool:
    """Return whether the subject is a film term, as in "the camera pans". "A camera" is only a prop."""
    return is_film_term(clause.head) and not re.match(r"an? (?:\w+ )?(?:camera|frame)\b", clause.subject.lower())


def _is_state(lemma: str, rest: list[str], may_be_placed: bool) -> bool:
    """Return whether a verb and the words after it describe a state. With `may_be_placed`, a posture is one too."""
    following = rest[0] if rest else ""
    if lemma == "hold":
        return not {"up", "out"}.intersection(rest[:4]) and following != "it"
    if lemma in POSTURES:
        return may_be_placed and not {"up", "down", "back", "forward", "over"}.intersection(rest[:1])
    if lemma == "appear":  # "appears calm", but not "appears in the doorway"
        return following == "to" or (bool(following) and following not in PREPOSITIONS)
    if lemma == "have":  # "has opened the door"
        return not (verb_lemma(following, "VBN") and DETERMINERS.intersection(rest[1:2]))
    if lemma == "get":
        return "feeling" in rest
    return lemma in STATES


def _has_secondary_action(clause: Clause) -> bool:
    """Return whether an action accompanies the main verb, as in "sits on a porch, strumming a guitar"."""
    for participle in re.finditer(r"(?:,| and| while) (?:\w+ly )?([a-z]+ing)\b(?: (\w+))?", clause.predicate):
        lemma = verb_lemma(participle[1], "VBG")
        is_adjective = participle[2] and participle[2] not in DETERMINERS | PREPOSITIONS and "," not in participle[0]
        if lemma and lemma not in STATES | POSTURES | DESCRIBING and not is_adjective:
            return True
    second_verb = re.search(r" and (?:\w+ly )?([a-z]+s) (?:the|an?|his|her|to|at)\b", clause.predicate)
    return bool(second_verb and (lemma := verb_lemma(second_verb[1], "VBZ")) and lemma not in STATES | POSTURES)


def _is_scenery_change(noun: str, lemma: str, rest: list[str]) -> bool:
    """Return whether a verb is a visible change of the scenery, such as the sun rising or a light coming on."""
    if noun in ("sun", "moon") and lemma in ("rise", "set"):
        return True
    if lemma == "come":
        return rest[:1] == ["on"]
    return lemma in CHANGES and not (lemma == "appear" and rest[:1] and rest[0] not in PREPOSITIONS - {"to"})
