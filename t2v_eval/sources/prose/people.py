"""Resolves names, roles and pronouns to the people of a text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from t2v_eval.core import Age, Beat, Character, Gender
from t2v_eval.english.dictionary import parts_of_speech, verb_lemma
from t2v_eval.english.words import GENDERS
from t2v_eval.sources.prose.lexicon import ROLES, sentences

MENTION = re.compile(r"\{([^{}:]+)(?::\w+)?\}")
_PRONOUN = re.compile(r"\b(she|her|herself|he|him|his|himself)\b(?=(?: (\w+))?)", re.IGNORECASE)
_NOT_NOUNS = re.compile(
    r"to|in|into|on|onto|at|up|down|off|out|over|with|from|for|by|and|as|a|an|the|away|again|through|across|toward|towards"
    r"|that|then|about|around|along|inside|outside|\w+ly"
)
_NOT_NAMES = re.compile(
    r"^(he|she|they|it|we|you|the|an?|this|that|these|those|who|his|her|its|and|but|as|when|while|if|then|with|to|in|on|at"
    r"|for|from|after|before|mrs?|ms|dr)$|(one|body|thing)$",
    re.IGNORECASE,
)
_JOINT = re.compile(r"(,|\b(and|but|then|as|while|when)) $")
_AGES: dict[Age, str] = {
    "child": r"boy|girl|child|kid",
    "elderly": r"old|elderly|grand\w+",
    "middle-aged": "middle-aged",
    "young": "young",
}
_DECADES = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties")
_STATED_AGE = re.compile(
    rf"(?<=\}})(?:, | \()(\d\d?)(?:'?s)?[,)]|\bin h(?:is|er) (?:early |mid-|late )?(?:(\d0)'?s|({'|'.join(_DECADES)}))"
)


def _gender_of(pronoun: str) -> Gender:
    return "woman" if pronoun.lower() in ("she", "her", "herself") else "man"


class People:
    """The people of one text. `names` are those known beforehand; `text` shows who else there is, and their genders."""

    def __init__(self, names: Iterable[str], text: str) -> None:
        self._aliases = _aliases(names, text)
        either = "|".join(map(re.escape, sorted(self._aliases, key=len, reverse=True))) or "(?!)"
        before = r"(?:(?:the|an?|his|her) (?:(?:young|old|elderly|little|tall|middle-aged) )?|(?:Mrs?|Ms|Dr)\.? )?"
        self._pattern = re.compile(rf"\b({before})({either})\b(?!-)", re.IGNORECASE)
        self.genders = self._genders(text)
        self._ages = self._stated_ages(text)
        self._recent: list[str] = []

    def name(self, alias: str) -> str:
        """Return the name of the person whom `alias` stands for, or the alias itself if it is unknown."""
        return self._aliases.get(alias.lower(), alias)

    def attend(self, name: str) -> None:
        """Make this person the first choice for a pronoun."""
        self._recent = [name, *(other for other in self._recent if other != name)]

    def forget(self) -> None:
        """Forget who was mentioned recently, as at the start of a new scene."""
        self._recent = []

    def mark(self, sentence: str) -> str:
        """Return the sentence with `{Name}` for each name, and for each pronoun that can be resolved.

        This also records who was mentioned, and the genders that pronouns reveal.
        """
        sentence = self._mark_names(sentence)
        match = MENTION.match(sentence)
        subject = match[1] if match and not sentence[match.end() :].startswith("'s") else None
        for name in reversed(MENTION.findall(sentence)):
            if name not in self._recent:
                self._recent.append(name)

        def resolve_pronoun(pronoun: re.Match[str]) -> str:
            """Return the placeholder for the nearest person whom the pronoun fits, or the pronoun if there is none."""
            nonlocal subject
            word, gender = pronoun[1].lower(), _gender_of(pronoun[1])
            is_possessive = word == "his" or (word == "her" and pronoun[2] and not _NOT_NOUNS.fullmatch(pronoun[2]))
            is_object = word in ("her", "him") and not is_possessive
            order = [name for name in (subject, *self._recent) if name and not (is_object and name == subject)]
            nearby = reversed(MENTION.findall(sentence[: pronoun.start()])) if is_object else ()
            candidates = [name for name in nearby if name != subject and self.genders.get(name, gender) == gender]
            candidates += [name for name in order if self.genders.get(name) == gender]
            name = next(iter(candidates or [name for name in order if name not in self.genders]), None)
            if name is None or word.endswith("self"):
                return pronoun[0]
            self.genders[name] = gender
            if word in ("he", "she"):
                if (
                    name == subject
                    and " " in sentence[: pronoun.start()]
                    and not _JOINT.search(sentence[: pronoun.start()])
                ):
                    return f"{{{name}:they}}"
                subject = subject or name
            if not is_possessive:
                return f"{{{name}}}"
            return f"{{{name}:their}}" if name == subject else f"{{{name}}}'s"

        marked = _PRONOUN.sub(resolve_pronoun, sentence)
        if subject:
            self.attend(subject)
        return marked

    def cast(self, beats: Sequence[Beat]) -> tuple[Character, ...]:
        """Return a character, with any known gender and age, for everyone who appears in the beats."""
        named = [
            name for beat in beats for name in (beat.actor, beat.target, *MENTION.findall(beat.text or "")) if name
        ]
        return tuple(
            Character(name=name, gender=self.genders.get(name), age=_age_in_name(name) or self._ages.get(name))
            for name in dict.fromkeys(named)
        )

    def _mark_names(self, sentence: str) -> str:
        """Return the sentence with `{Name}` for each name or role. Pronouns are left as they are."""

        def fill(match: re.Match[str]) -> str:
            is_role = match[2].lower().split()[-1] in GENDERS.keys() | ROLES
            if match[2][0].islower() and not (match[1] and is_role):
                return match[0]  # "mark" is not Mark
            return f"{{{self.name(match[2])}}}"

        return self._pattern.sub(fill, re.sub(r"[{}]", "", sentence).replace("\u2019", "'"))

    def _stated_ages(self, text: str) -> dict[str, Age]:
        """Return the first age that the text gives each person: "Ida, 25," or "Ida enters. She is in her thirties"."""
        ages: dict[str, Age] = {}
        for paragraph in map(self._mark_names, text.split("\n\n")):
            for stated in _STATED_AGE.finditer(paragraph):
                if named := MENTION.findall(paragraph[: stated.start()]):
                    years = int(stated[1] or stated[2] or 10 * (_DECADES.index(stated[3]) + 2))
                    ages.setdefault(named[-1], _age_group(years))
        return ages

    def _genders(self, text: str) -> dict[str, Gender]:
        """Guess each person's gender: by the name, else by the pronouns after a sentence about that person alone."""
        votes: dict[str, Counter[Gender]] = {name: Counter() for name in self._aliases.values()}
        for paragraph in text.split("\n\n"):
            subject = None
            for sentence in map(self._mark_names, sentences(paragraph)):
                if named := MENTION.findall(sentence):
                    subject = named[0] if len(set(named)) == 1 and sentence.startswith("{") else None
                pronoun = _PRONOUN.search(sentence)
                if subject in votes and pronoun and (pronoun[1].lower() != "him" and pronoun[2]):
                    votes[subject or ""][_gender_of(pronoun[1])] += 1
        genders = {name: count.most_common(1)[0][0] for name, count in votes.items() if count}
        for name in votes:
            for word in re.findall(r"\w+", name.lower()):
                if word in GENDERS:
                    genders[name] = GENDERS[word]
        return genders


def _aliases(names: Iterable[str], text: str) -> dict[str, str]:
    """Map each way in which the text may call a person, in lower case, to that person's name."""
    known = dict.fromkeys(re.sub(r"[{}:]", "", name).strip() for name in names)
    aliases = {name.lower(): name for name in known if name}
    long_names = {name: name.lower().split() for name in known if " " in name}
    # One word may stand for a longer name that alone has it: "Ida" for "Ida Berg", "woman" for "Old Woman".
    uses = Counter(word for words in long_names.values() for word in words)
    uses_as_last = Counter(words[-1] for words in long_names.values())
    for name, words in long_names.items():
        for word in words:
            if uses[word] == 1 and not parts_of_speech(word):
                aliases.setdefault(word, name)
    for name, words in long_names.items():
        if uses_as_last[words[-1]] == 1 and words[-1] in GENDERS:
            aliases.setdefault(words[-1], name)
    for first, last in re.findall(r"\b([A-Z][a-z]+) (?=([A-Z][a-z]+)\b)", text):
        if last.lower() in aliases and not parts_of_speech(first) and not _NOT_NAMES.search(first):
            aliases.setdefault(first.lower(), aliases[last.lower()])
            aliases.setdefault(f"{first} {last}".lower(), aliases[last.lower()])
    for paragraph in text.split("\n\n"):
        for name in _introduced_names(paragraph):
            aliases.setdefault(name.lower(), name.title())
    return aliases


def _age_group(years: int) -> Age:
    if years < 14:
        return "child"
    if years < 40:
        return "young"
    return "middle-aged" if years < 65 else "elderly"


def _age_in_name(name: str) -> Age | None:
    """Return the age group that a name such as "Old Man" implies, or None."""
    return next((age for age, signs in _AGES.items() if re.search(rf"\b({signs})\b", name, re.IGNORECASE)), None)


def _introduced_names(text: str) -> list[str]:
    """Return the names that open a sentence and act: "Scott throws", "BRICK and STEEL get", "A young woman sits"."""
    names: list[str] = []
    for sentence in sentences(text):
        if pair := re.match(r"([A-Z]{2,}) and ([A-Z]{2,}) [a-z]", sentence):
            names += pair.groups()
        elif role := re.match(
            r"(?:The|An?) ((?:(?:young|old|elderly|little|middle-aged) )?(\w+)) (\w+)", sentence, re.I
        ):
            if role[2].lower() in GENDERS.keys() | ROLES and verb_lemma(role[3], "VBZ", "VBD"):
                names.append(role[1])
        elif alone := re.match(r"([A-Z][A-Za-z]{2,})(?:, [^,]+,)? (?:\w+ly )?([a-z]+)", sentence):
            common = parts_of_speech(alone[1]) or _NOT_NAMES.search(alone[1])
            if not common and verb_lemma(alone[2], "VBZ", "VBD") not in (None, "be", "have"):
                names.append(alone[1])
    return names
