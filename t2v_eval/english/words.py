"""The closed lists of words in words.toml, and what kind of thing a noun names."""

import tomllib
from importlib.resources import files

from t2v_eval.core import Gender
from t2v_eval.english.dictionary import lemmas

_DATA = tomllib.loads((files(__package__) / "words.toml").read_text(encoding="utf-8"))
_LISTS = {name: frozenset(text.split()) for name, text in _DATA.items()}

DETERMINERS = _LISTS["determiners"]
PRONOUNS = _LISTS["pronouns"]
PREPOSITIONS = _LISTS["prepositions"]
PARTICLES = _LISTS["particles"]
SUBORDINATORS = _LISTS["subordinators"]
CHANGES = _LISTS["changes"]
HAPPENINGS = _LISTS["happenings"] | CHANGES
HANDLING = _LISTS["handling"]
DESCRIBING = _LISTS["describing"]
STATES = _LISTS["states"]
POSTURES = _LISTS["postures"]
INTRANSITIVES = _LISTS["intransitives"]
LOOKS = _LISTS["looks"]
FEELING_PEOPLE = _LISTS["feeling_people"]
FEELINGS = _LISTS["feelings"] | FEELING_PEOPLE
FACE = _LISTS["face"]
GENDERS: dict[str, Gender] = {**dict.fromkeys(_LISTS["women"], "woman"), **dict.fromkeys(_LISTS["men"], "man")}

_IRREGULAR_PLURALS = frozenset({"men", "women", "children", "people", "geese", "mice", "feet", "teeth", "police"})
_ENDINGS_OF_PEOPLE = ("ist", "ian", "man", "men")
_NOT_PEOPLE = frozenset({"fist", "list", "mist", "twist", "waist", "wrist", "specimen", "abdomen", "ramen", "ottoman"})


def is_plural(noun: str) -> bool:
    """Return whether a single lower-case word is a plural noun, regular or not."""
    return noun in _IRREGULAR_PLURALS or (noun.endswith("s") and not noun.endswith(("ss", "us", "is", "lens", "'s")))


def is_person(noun: str) -> bool:
    if noun in PRONOUNS:
        return noun != "it"
    if _is_listed(noun, "people") or not lemmas(noun).isdisjoint(GENDERS):
        return True
    singular = noun.removesuffix("s")
    return singular.isalpha() and singular.endswith(_ENDINGS_OF_PEOPLE) and singular not in _NOT_PEOPLE


def is_animate(noun: str) -> bool:
    """Return whether the noun is a person, or something else that moves by itself."""
    return is_person(noun) or _is_listed(noun, "movers")


def is_film_term(noun: str) -> bool:
    return _is_listed(noun, "film")


def is_scenery(noun: str) -> bool:
    return _is_listed(noun, "scenery")


def _is_listed(noun: str, list_name: str) -> bool:
    """Return whether any dictionary form of the noun is in this list of words.toml."""
    return not lemmas(noun).isdisjoint(_LISTS[list_name])
