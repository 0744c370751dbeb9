"""Names a person by what a camera sees of them, with no word that hints at how they feel."""

import re
from collections.abc import Sequence

from t2v_eval.english.dictionary import lemmas, parts_of_speech, verb_lemma
from t2v_eval.english.faces import emotions_named
from t2v_eval.english.grammar import bare, head_of, is_name, parse
from t2v_eval.english.words import (
    DETERMINERS,
    FACE,
    FEELING_PEOPLE,
    FEELINGS,
    LOOKS,
    PREPOSITIONS,
    SUBORDINATORS,
    is_animate,
    is_film_term,
    is_person,
    is_plural,
    is_scenery,
)

ANYONE = "the person"
_ARTICLES = ("the", "a", "an")
_BY_PRONOUN = {
    **dict.fromkeys(("she", "her"), "the woman or girl"),
    **dict.fromkeys(("he", "his", "him"), "the man or boy"),
    **dict.fromkeys(("they", "their", "them", "everyone", "everybody"), "the people"),
    **dict.fromkeys(("it", "its"), "the animal or thing"),
    **dict.fromkeys(("someone", "somebody", "nobody", "i", "you", "we"), ANYONE),
}
_OPENS_A_PHRASE = PREPOSITIONS | {"wearing", "holding", "carrying", "dressed"}
_CAUSES = ("make", "leave", "disgust", "terrify", "frighten", "scare", "shock", "surprise", "delight", "anger")
_VISIBLE_ENDINGS = ("-haired", "-skinned", "-bearded", "-year-old", "-aged", "-hand", "-shirted", "-sleeved")


def hints_at_feeling(text: str) -> bool:
    """Return whether some word tells of a feeling, or of what a face does."""
    if emotions_named(text):
        return True
    for word in re.findall(r"[a-z]+", text.lower()):
        stem = re.sub(r"(?:ful|less)?(?:ly|ness)$|(?:ful|less|ment|struck)$", "", word)
        forms = lemmas(word) | lemmas(stem)
        if (
            forms & (FEELINGS | FACE)
            or emotions_named(" ".join(forms))
            or word in ("eyed", "faced", "mouthed", "lipped", "hearted")
        ):
            return True
    return False


def neutral_name(description: str) -> str:
    """Return the description without its hints: "the sobbing bride in white" becomes "the bride in white".

    One that has no hint, and no word that might be one, comes back unchanged.
    """
    tokens = description.split()
    if not tokens:
        return ANYONE
    if is_name(description) and not any(map(hints_at_feeling, tokens)):
        return description
    if description.lower() in _BY_PRONOUN:
        return description
    noun_part, *phrases = _split_phrases(tokens)
    kept = _neutral_noun(noun_part)
    for phrase in map(_without_hinting_modifiers, phrases):
        if _is_neutral_phrase(phrase):
            kept += phrase
    return description if kept == tokens else " ".join(kept).rstrip(",")


def _split_phrases(tokens: Sequence[str]) -> list[list[str]]:
    """Split a description into the noun with the words before it, and then each phrase that follows it."""
    phrases: list[list[str]] = [[]]
    for token in tokens:
        word, current = bare(token), phrases[-1]
        follows_person = len(phrases) == 1 and bool(current) and is_animate(bare(current[-1]))
        is_opened = len(current) == 1 and bare(current[0]) in _OPENS_A_PHRASE | SUBORDINATORS and len(phrases) > 1
        opens = word in _OPENS_A_PHRASE or word in SUBORDINATORS
        is_aside = bool(current) and current[-1].endswith(",") and (len(phrases) > 1 or _may_be_a_noun(current[-1]))
        if current and ((opens and not is_opened) or is_aside or (follows_person and verb_lemma(word, "VBG", "VBN"))):
            phrases.append([])
        phrases[-1].append(token)
    return phrases


def _may_be_a_noun(token: str) -> bool:
    """Return whether the token is animate, or can only be a noun and hints at no feeling."""
    word = bare(token)
    return is_animate(word) or (parts_of_speech(word) <= {"NOUN"} and "-" not in word and not hints_at_feeling(word))


def _neutral_noun(tokens: Sequence[str]) -> list[str]:
    """Return a noun phrase without the words that may hint at a feeling. Such a noun becomes "person"."""
    *before, noun = tokens
    kept = [token for token in before if _is_neutral_modifier(token)]
    if kept and bare(kept[-1]) == "and":
        kept.pop()
    kept = [
        token
        for index, token in enumerate(kept)
        if bare(token) != "and" or (index > 0 and bare(kept[index - 1]) not in _ARTICLES)
    ]
    if hints_at_feeling(noun) or bare(noun) in ("one", "ones"):
        noun = "people" if is_plural(bare(noun)) else "person"
    if kept == before and noun == tokens[-1]:
        return list(tokens)
    kept = [token.rstrip(",") for token in kept if bare(token) not in _ARTICLES]
    is_proper = noun[0].isupper() and not is_animate(bare(noun))
    has_determiner = bool(kept) and (bare(kept[0]) in DETERMINERS or bare(kept[0]).endswith("'s"))
    return [*kept, noun] if is_proper or has_determiner else ["the", *kept, noun]


def _is_neutral_modifier(token: str) -> bool:
    """Return whether a word before the noun may stay. An adjective stays only if it is known to be harmless."""
    word = bare(token)
    if word in LOOKS or word in DETERMINERS or word in ("and", "or"):
        return True
    if hints_at_feeling(word):
        return False
    if word.endswith((*_VISIBLE_ENDINGS, "'s")) or is_animate(word) or token[0].isupper():
        return True
    return "NOUN" in parts_of_speech(word) and "ADJ" not in parts_of_speech(word) and not verb_lemma(word, "VBG", "VBN")


def _without_hinting_modifiers(tokens: list[str]) -> list[str]:
    """Return a phrase about a definite thing without the hints before its noun, so that it still tells people apart.

    "In the tear-stained apron" becomes "in the apron". Any other phrase comes back unchanged.
    """
    if len(tokens) < 4 or bare(tokens[1]) != "the" or not _may_be_a_thing(bare(tokens[-1])):
        return tokens
    return [*tokens[:2], *(token for token in tokens[2:-1] if not hints_at_feeling(token)), tokens[-1]]


def _may_be_a_thing(word: str) -> bool:
    return "NOUN" in parts_of_speech(word) and not hints_at_feeling(word)


def _is_neutral_phrase(tokens: Sequence[str]) -> bool:
    """Return whether a phrase tells only of looks or position, as "in the red coat" does and "in despair" does not."""
    words = [bare(token) for token in tokens]
    if hints_at_feeling(" ".join(words)):
        return False
    if words[0] in ("sitting", "standing", "seated", "wearing", "dressed"):
        return True
    return words[0] in _OPENS_A_PHRASE and any(word in LOOKS or word in DETERMINERS for word in words[1:])


def whose_face(sentence: str) -> str:
    """Return the person whom a sentence about a face tells of, in its own words."""
    opening, comma, rest = sentence.partition(", ")
    first = bare(opening.partition(" ")[0])
    if comma and first not in DETERMINERS and (verb_lemma(first, "VBG", "VBN") or "ADJ" in parts_of_speech(first)):
        sentence = rest  # "Afraid of the dog, the postman stops"
    tokens = sentence.split()
    if clause := parse(sentence):
        subject = clause.subject.rstrip(",")
        is_cause = not lemmas(bare(clause.predicate.split()[0])).isdisjoint(_CAUSES) and not is_person(clause.head)
        if is_cause and (person := whose_face(clause.predicate.partition(" ")[2])) != ANYONE:
            return person  # "The smell makes the boy retch"
        if _may_be_a_person(subject):
            return subject
    for position, token in enumerate(tokens):  # "Tears fill his eyes", "A smile crosses the boy's face"
        word = bare(token).removesuffix("'s")
        is_owner = bare(token).endswith("'s") and (position > 0 or not hints_at_feeling(word))
        is_named = token[0].isupper() and not parts_of_speech(word) and word not in DETERMINERS | PREPOSITIONS
        if is_animate(word) or is_owner or (is_named and word not in _BY_PRONOUN and not hints_at_feeling(word)):
            articles = [index for index in range(position) if bare(tokens[index]) in _ARTICLES]
            start = articles[-1] if articles and token.islower() and word not in _BY_PRONOUN else position
            words = [*tokens[start : position + 1], *_leading_clothes_phrase(tokens[position + 1 :])]
            return re.sub(r"['\u2019]s\W*$|\W+$", "", " ".join(words))
        if word in _BY_PRONOUN and not any(map(is_animate, map(bare, tokens[position + 1 : position + 3]))):
            return word
    return ANYONE


def _leading_clothes_phrase(tokens: Sequence[str]) -> Sequence[str]:
    """Return the phrase such as "in the yellow dress" that the tokens begin with, or nothing."""
    words = [bare(token) for token in tokens]
    if words[:1] not in (["in"], ["with"]):
        return []
    end = 1
    while end < len(words) and (words[end] in LOOKS or words[end] in _ARTICLES):
        end += 1
    return tokens[: end + 1] if words[end - 1] in LOOKS else []


def _may_be_a_person(subject: str) -> bool:
    """Return whether a subject could be a person, and is not a feeling, a body part, scenery or a film term."""
    head = head_of(subject)
    if is_animate(head):
        return True
    if hints_at_feeling(head):
        return head in FEELING_PEOPLE
    if is_scenery(head) or is_film_term(head) or head in ("look", "hand", "hands", "shoulders", "sweat"):
        return False
    return is_name(subject) or bare(subject.split()[0]) in _ARTICLES


def distinct_names(descriptions: Sequence[str]) -> list[str]:
    """Return a neutral name for each description.

    People who would share one are numbered in the order of their mention.
    """
    names = [_as_in_a_question(neutral_name(description)) for description in descriptions]
    people: dict[str, list[set[str]]] = {}  # by name, the words that tell each of its bearers apart
    numbers = []
    for name, description in zip(names, descriptions, strict=True):
        words = set(re.findall(r"[\w-]+", _BY_PRONOUN.get(description.lower(), description).lower())) - set(_ARTICLES)
        bearers = people.setdefault(name.lower(), [])
        same = [number for number, known in enumerate(bearers) if words <= known or known <= words]
        if same:
            bearers[same[0]] |= words
        else:
            bearers.append(words)
        numbers.append(same[0] if same else len(bearers) - 1)
    return [
        f"{name} (number {number + 1} to appear)" if len(people[name.lower()]) > 1 else name
        for name, number in zip(names, numbers, strict=True)
    ]


def _as_in_a_question(name: str) -> str:
    """Return the name as it stands in the middle of a question."""
    if name.lower() in _BY_PRONOUN:
        return _BY_PRONOUN[name.lower()]
    first, _, rest = name.partition(" ")
    if first.lower() == "another":
        return f"the other {rest}"
    if first.lower() in _ARTICLES:
        return f"the {rest}"
    if first.lower() in DETERMINERS:
        return f"{first.lower()} {rest}"
    return name if is_name(name) or first.endswith("'s") else f"the {first.lower()} {rest}".strip()
