"""Derives the states before and after an event from its plain English text. The rules are in verbs.toml."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from t2v_eval.sources.prose.lexicon import classes, verb
from t2v_eval.world.nouns import is_plural

States = tuple[str, str]  # before and after

_DATA = tomllib.loads((files(__package__) / "verbs.toml").read_text(encoding="utf-8"))
_LINK = re.compile(r"^(?:(?:and|then|next|finally|afterwards|after that|first),?\s+)+(?=\S)", re.IGNORECASE)
_DETERMINER = r"(?:the|an?|some|his|her|their|its|another|one|two|three)"
_NOT_A_NOUN = r"(?!(?:up|down|out|off|over|on|in|into|onto|to|at|from|with|through|across|away|back|apart|free|like)\b)"
_PLACES = {"into": "in", "inside": "in", "onto": "on", "on top of": "on", "beside": "next to", "near": "next to"}
_TO = "on top of|in front of|next to|into|onto|inside|beside|behind|under|near|in|on"
_COLOURS = "red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y"
_ADVERBS = re.compile(r"\b(?!(?:fami|butterf|dragonf|jel|bel|li|hol|ug|love|cur|f)ly\b)[a-z]+ly\b ?")
_ASIDE = re.compile(r",? (?:while|as|so that|because|which|until|before|after) .*")
_TAIL = re.compile(rf" (?:with|using|for|from|at|by|to|over|out of|{_TO}) .*")
_CLOTHES = rf"(?:(?:the|an?) )?(?:{_COLOURS})(?: (?!(?:{_TO}|with|at|by|to|for)\b)[\w-]+)?\b"
_WEARING = re.compile(rf"\b(?:woman|man|girl|boy) in {_CLOTHES}")
_TIE = "\N{NO-BREAK SPACE}"
_RELATIVE = re.compile(r" (?:that|who|whom|where) .*")
_UNDONE = re.compile(r"\b(?:not|never|no longer|almost|nearly|pretend\w*|tr(?:y|ies)|fails?)\b|n['\u2019]t\b")
_STILL = re.compile(r"\b(?:still frame|still life|frozen (?:in time|moment)|static view|tableau|motionless)\b")
_PLURAL = re.compile(r" and |\b(?:they|people|children|men|women|two)$")
_NOT_SUBJECT = {"is", "are", "to", "of", "in", "with", "on", "and"}


class Clause(NamedTuple):
    verb: str
    rest: str


def without_link(text: str) -> str:
    """The text without an opening word such as "then"."""
    return _LINK.sub("", text.strip())


def subject_of(text: str) -> str | None:
    """Who or what the sentence is about, if it has a verb."""
    subject, clauses = _parse(text)
    return subject if clauses else None


def derive_states(texts: Sequence[str]) -> list[States | None]:
    """The states of each event of a story, or None where no rule fits. "It" and "she" refer to earlier events."""
    found: list[States | None] = []
    last: dict[str, str] = {}
    for text in texts:
        subject, clauses = _parse(text)
        who = last.get("who", "the person") if subject in ("he", "she", "they") else subject
        last["who"] = who = last.get("what", "") if subject == "it" else who
        steps = [_apply(clause, who, last) for clause in clauses] if who else []
        found.append(steps[-1] if steps and not _UNDONE.search(text) else None)  # of several acts, the outcome
    return found


def is_static(text: str) -> bool:
    """Whether the text surely tells of a state or a scene, and of no act."""
    subject, clauses = _parse(text)
    if clauses:
        return derive_states([text]) == [None] and all(map(_is_stative, clauses))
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


def _is_stative(clause: Clause) -> bool:
    following = clause.rest.partition(" ")[0]
    if clause.verb in _DATA["postures"].split():
        return bool(re.match(rf"(?:{_TO}|at|by|from|against|still)\b", clause.rest))
    return clause.verb in _DATA["stative"].split() and not verb(following, "VBN", "VBG")


def _modifies(word: str) -> bool:
    """Whether a noun may follow it."""
    return "ADJ" in classes(word) or bool(re.fullmatch(rf"{_DETERMINER}|{_TO}|of|with|at|by", word))


def _parse(text: str) -> tuple[str, list[Clause]]:
    """The subject, and each verb of it with the words that follow."""
    text = _ASIDE.sub("", _ADVERBS.sub("", without_link(text).rstrip(".! "))).strip()
    words = (
        text[:1].lower() + text[1:] if classes(text.partition(" ")[0]) or re.match(r"(?i)(the|an?) ", text) else text
    ).split()
    for at in range(1, len(words)):
        subject = " ".join(words[:at])
        if not re.fullmatch(_DETERMINER, words[at - 1]) and words[at - 1] not in _NOT_SUBJECT:
            tags = ("VBP", "VBD") if _is_many(subject) else ("VBZ", "VBD")
            if _clause(words[at:], tags) and not _describes(words, at):
                return _definite(subject), list(_clauses(words[at:], tags))
    return " ".join(words), []


def _describes(words: list[str], at: int) -> bool:
    """Whether a word that could be a verb is rather an adjective or noun: "a red striped shirt", "red shorts sits"."""
    following = words[at + 1] if at + 1 < len(words) else ""
    if words[at] in ("is", "are"):
        return False
    if verb(words[at], "VBD") and not verb(words[at], "VBZ", "VBP"):
        return classes(following) >= {"NOUN"} and not re.fullmatch(rf"{_DETERMINER}|{_TO}|up|down|out|back", following)
    return "NOUN" in classes(words[at]) and verb(following, "VBZ") in _rules() and " in " in " ".join(words[:at])


def _clause(words: list[str], tags: tuple[str, ...]) -> Clause | None:
    if words[0] in ("is", "are") and len(words) > 1 and (lemma := verb(words[1], "VBG")):
        return Clause(lemma, " ".join(words[2:]))
    lemma = "be" if words[0] in ("is", "are") else verb(words[0].rstrip(","), *tags)
    return Clause(lemma, " ".join(words[1:])) if lemma else None


def _clauses(words: list[str], tags: tuple[str, ...]) -> Iterator[Clause]:
    first, *others = re.split(r",? and (?:then )?|, (?:then )?", " ".join(words))
    current = _clause(first.split(), tags)
    assert current
    for part in others:
        if part.strip() and (following := _clause(part.split(), tags)):
            yield current
            current = following
        else:
            current = Clause(current.verb, f"{current.rest} and {part}")
    yield current


def _apply(clause: Clause, who: str, last: dict[str, str]) -> States | None:
    for pattern, before, after in _rules().get(clause.verb, ()):
        if match := pattern.fullmatch(_bare(clause.rest)):
            names = {"who": who, "to": _PLACES.get(to := match.groupdict().get("to", ""), to)}
            for role in match.groupdict().keys() - {"to"}:
                name = _TAIL.sub("", match[role]) if match.end(role) == match.end() else match[role]
                if re.search(r"\b(?:it|them)\b", name):
                    name = last.get("what", "") if name.split()[0] in ("it", "them") else ""
                names[role] = _definite(name.replace(_TIE, " "))
            if not all(names[role] for role in match.groupdict()):
                return None
            last["what"] = names.get("what", who)
            return _filled(before, names), _filled(after, names)
    if found := re.search(rf"\b{_DETERMINER} .*", clause.rest):
        last["what"] = _definite(_TAIL.sub("", found[0]))
    return None


def _bare(rest: str) -> str:
    """The words without a relative clause, and with "man in red" tied together, so that no rule reads it as a place."""
    return _WEARING.sub(lambda found: found[0].replace(" ", _TIE), _RELATIVE.sub("", rest))


def _is_many(name: str) -> bool:
    return is_plural(name) or bool(_PLURAL.search(name))


def _definite(name: str) -> str:
    return re.sub(r"^(?:an?|some) ", "the ", name)


def _filled(state: str, names: dict[str, str]) -> str:
    subject = names[state[1 : state.index("}")]]
    return (state.replace("} is ", "} are ", 1) if _is_many(subject) else state).format(**names)


@cache
def _rules() -> dict[str, list[tuple[re.Pattern[str], str, str]]]:
    rules = defaultdict(list)
    for rule in _DATA["rules"]:
        for form in rule["then"].split(" | "):
            form = re.sub("WHAT|WHERE|FROM", lambda role: rf"(?P<{role[0].lower()}>{_NOT_A_NOUN}.+?)", form)
            pattern = re.compile(form.replace("TO (?P", f"(?P<to>{_TO}) (?P").replace("TO", f"(?:{_TO})"))
            for lemma in rule["verbs"].split():
                rules[lemma].append((pattern, rule["before"], rule["after"]))
    return dict(rules)
