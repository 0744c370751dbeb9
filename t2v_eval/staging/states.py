"""Derives the states before and after an action, for judges that cannot write. The rules are in verbs.toml.

A wrong pair of states is worse than none, so a rule must match the whole sentence, and know every noun in it.
"""

import re
import tomllib
from collections import defaultdict
from functools import cache
from importlib.resources import files

from t2v_eval.core import Event, Record
from t2v_eval.english.dictionary import parts_of_speech, verb_lemma
from t2v_eval.english.nouns import definite, head, place, takes_plural_verb
from t2v_eval.english.statives import without_sequence_words

States = tuple[str, str]  # before and after

_DATA = tomllib.loads((files(__package__) / "verbs.toml").read_text(encoding="utf-8"))
_KINDS = {kind: set(nouns.split()) for kind, nouns in _DATA["nouns"].items()}
_DETERMINERS = {"the", "a", "an", "some", "his", "her", "their", "its", "two", "three"}
_NOT_IN_A_NAME = set(_DATA["not_in_a_name"].split())
_MOST_WORDS = 4  # of a name, after its determiner
_UNDONE = re.compile(r"\b(?:nearly|barely|hardly|scarcely|partly|partially|slightly|briefly|repeatedly)\b")


class _Rule(Record):
    """A rule of verbs.toml: its verbs, the words that follow them, and templates for the two states."""

    verbs: str
    then: str
    before: str
    after: str
    who: str | None = None  # the kind of noun that it must be; any noun of the dictionary, if None
    what: str | None = None
    where: str | None = None


def states_of(event: Event) -> States | None:
    """Return the states that the suite gives an action, or else those that a rule derives."""
    if event.before and event.after:
        return event.before, event.after
    return derive_states(event.text) if event.kind == "action" else None


@cache
def derive_states(text: str) -> States | None:
    """Return the states before and after an action by the first rule that fits its text, or None if none does."""
    sentence = without_sequence_words(text).rstrip(".! ").lower()
    if _UNDONE.search(sentence):
        return None
    words = [word for word in sentence.split() if not (word.endswith("ly") and parts_of_speech(word) == {"ADV"})]
    for position in range(1, len(words)):
        who, rest = " ".join(words[:position]), " ".join(words[position + 1 :])
        lemma = verb_lemma(words[position], "VBP" if takes_plural_verb(who) else "VBZ", "VBD")
        for pattern, rule in _rules_by_verb().get(lemma or "", ()):
            if (match := pattern.fullmatch(rest)) and (states := _fill_rule(rule, {"who": who, **match.groupdict()})):
                return states
    return None


def _fill_rule(rule: _Rule, names: dict[str, str]) -> States | None:
    """Return the rule's states with these names in them, or None if a name is not one that it knows."""
    for role, name in names.items():
        kind = getattr(rule, role, None)
        if role == "who" and name in ("he", "she", "they") and kind is None:
            continue
        if not _is_noun_phrase(name, may_describe=role == "who" or kind == "person") or (
            kind and not _is_of_kind(kind, name)
        ):
            return None
    fields = {role: definite(name) for role, name in names.items()}
    fields |= {f"at_{role}": f"{place(name).preposition} {name}" for role, name in fields.items()}
    states = []
    for state in (rule.before, rule.after):
        subject = fields[state[1 : state.index("}")]]
        states.append((state.replace("} is ", "} are ", 1) if takes_plural_verb(subject) else state).format(**fields))
    return states[0], states[1]


def _is_noun_phrase(name: str, may_describe: bool) -> bool:
    """Return whether this is a determiner and a few words of the dictionary that end in a noun: "a small wooden box".

    With `may_describe`, one more such phrase may follow: "the man in the red coat".
    """
    main, *description = re.split(" (?:in|with) ", name) if may_describe else [name]
    if len(description) > 1 or main.partition(" ")[0] not in _DETERMINERS:
        return False
    for phrase in (main, *description):
        words = phrase.split()
        words = words[1:] if words and words[0] in _DETERMINERS else words
        if not 0 < len(words) <= _MOST_WORDS or not _is_noun(words[-1]):
            return False
        for word in words:
            if word in _NOT_IN_A_NAME or word in _DETERMINERS or not (_is_noun(word) or "ADJ" in parts_of_speech(word)):
                return False
        if any(verb_lemma(word, "VBZ") for word in words[:-1]):  # "a man watches people"
            return False
    return True


def _is_noun(word: str) -> bool:
    return "NOUN" in parts_of_speech(word) or any(word in nouns for nouns in _KINDS.values())


def _is_of_kind(kind: str, name: str) -> bool:
    """Return whether the name's head noun, singular or plural, is listed under this kind in verbs.toml."""
    noun = head(name)
    return bool({noun, noun.removesuffix("s"), noun.removesuffix("es")} & _KINDS[kind])


@cache
def _rules_by_verb() -> dict[str, list[tuple[re.Pattern[str], _Rule]]]:
    """Return each verb's rules, each with the compiled pattern for the words after the verb."""
    rules = defaultdict(list)
    for rule in map(_Rule.model_validate, _DATA["rules"]):
        for form in rule.then.split(" | "):
            pattern = re.sub("WHAT|WHERE|ORIGIN", lambda role: f"(?P<{role[0].lower()}>.+?)", form)
            for lemma in rule.verbs.split():
                rules[lemma].append((re.compile(pattern), rule))
    return dict(rules)
