"""Recognises the facial expressions in a clause: "she looks sad", or "she waves, smiling"."""

import re
from collections.abc import Callable
from typing import NamedTuple

from t2v_eval.core import EMOTIONS, Emotion
from t2v_eval.english.grammar import Clause, bare, has_plural_subject, head_of, is_name
from t2v_eval.english.words import DETERMINERS, is_animate, is_film_term, is_person, is_scenery

_BECOMES = (
    r"(?:look|seem|appear|turn|remain|stay)(?:s|ed)?|becomes?|became|grows?|grew|gets?|got|feels?|felt|is|are|was|were"
)
_SHOWS = r"(?:shows?|has|have|makes?|wears?|gives?|flashes|breaks? into|reacts? with)"
_FACE = r"(?:face|faces|expressions?|look)"
_DEGREE = r"(?:\w+ly |very |so |quite |a (?:little|bit) )?"
_STARTS = r"(?:(?:is|are|was|were|starts?|started|begins?|began|bursts? out|keeps?)(?: to)? (?:\w+ly )?)?"
_NOUNS: dict[Emotion, str] = {
    "happy": "happiness|joy|delight",
    "sad": "sadness|sorrow|grief",
    "angry": "anger|rage|fury",
    "fear": "fear|terror|horror",
    "disgust": "disgust|revulsion",
    "surprise": "surprise|shock|astonishment|amazement",
    "neutral": "neutrality",
}
_MORE_ADJECTIVES: dict[Emotion, str] = {"happy": "|glad|overjoyed", "sad": "|unhappy|sorrowful", "fear": "|worried"}
_FACE_SHAPES: dict[Emotion, str] = {
    "happy": "smile|grin|laugh",
    "angry": "scowl",
    "disgust": "grimace",
    "surprise": "gasp",
}
_FROWN = "frown(?:s|ed|ing)?"  # anger or sadness
_MANNER = re.compile(
    r"(?: \w+ly| again| back| too| out loud| now"
    r"| (?:at|with|in|on|by|over|about|to|beside|while holding) [\w'-]+(?: [\w'-]+){0,9})*+[.!]?"
)
_FURTHER_CLAUSE_OR_DENIAL = re.compile(
    r"\b(?:and|then|while(?! holding)|as|when|not|never|no|nobody|almost|nearly)\b|n't\b"
)
_SOMEONES_FACE = re.compile(rf"(?:(his|her|their)|(.+)['\u2019]s) (?:\w+ )?{_FACE}", re.IGNORECASE)


class FaceClause(NamedTuple):
    """A facial expression found in a clause, and whose it is."""

    emotions: tuple[Emotion, ...]  # any of which passes
    who: str
    text: str


def _inflections_pattern(verb: str) -> str:
    """Return a regex for a regular verb's forms: "smile", "smiles", "smiled", "smiling"."""
    stem = verb.removesuffix("e").removesuffix("y")
    return f"{verb}s?|{stem}i?e[sd]|{stem}[{stem[-1]}y]?(?:ed|ing)"


def _adjective_pattern(emotion: Emotion) -> str:
    """Return a regex for the emotion's adjectives, with an optional degree: "very sad"."""
    known = EMOTIONS[emotion]
    # "Looks sadly at" is an act.
    return rf"{_DEGREE}(?!\w+ly\b)(?:{known.manner}|{known.adjective}{_MORE_ADJECTIVES.get(emotion, '')})"


def _verbs_pattern(emotion: Emotion) -> str:
    """Return a regex for all forms of the verbs that show the emotion, such as "sobs"."""
    return "|".join(_inflections_pattern(verb) for verb in EMOTIONS[emotion].verbs.split() if verb != "gag") or "(?!)"


def _face_noun_pattern(emotion: Emotion) -> str:
    """Return a pattern for a face as a noun: "a sad expression", "a look of fear", "a broad smile"."""
    shapes, adjective = _FACE_SHAPES.get(emotion, "(?!)"), _adjective_pattern(emotion)
    return (
        rf"(?:an? )?(?:(?:\w+,? )?{adjective},? (?:\w+ )?{_FACE}|{_FACE} of (?:\w+ )?(?:{_NOUNS[emotion]})"
        rf"|(?:(?!sad |fake |forced |nervous )\w+,? ){{0,2}}(?:{shapes}))(?: on (?:his|her|their) faces?)?"
    )


def _predicate_pattern(emotion: Emotion) -> str:
    """Return a regex for a predicate that shows the emotion: "looks sad", "has a sad face", "starts to cry"."""
    ways = [
        rf"(?:{_BECOMES}) {_adjective_pattern(emotion)}",
        rf"{_SHOWS} {_face_noun_pattern(emotion)}",
        rf"(?:shows?|reacts? (?:with|in)|(?:lights? up|fills?|is filled) with) (?:{_NOUNS[emotion]})",
        rf"{_STARTS}(?:{_verbs_pattern(emotion)})",
    ]
    if emotion == "sad":
        ways.append("bursts? into tears")
    if emotion == "happy":
        ways.append("bursts? into laughter")
    return "|".join(ways)


def _accompanying_pattern(emotion: Emotion) -> str:
    """Return a regex for an expression that accompanies an action: ", smiling" or "with a sad face"."""
    showing = rf"(?=\w+ing\b)(?:{_verbs_pattern(emotion)})(?: \w+ly| at [\w ]+?| with (?:\w+ and )?\w+)?"
    showing += rf"|looking {_adjective_pattern(emotion)}"
    return rf"(?:,| while) (?:{showing})(?:,|$)|,? with {_face_noun_pattern(emotion)}(?:,|$|(?= (?:as|while|and)\b))"


def _name_pattern(emotion: Emotion) -> str:
    """Return a regex for a word that names the emotion outright: "happy", "joy" or "smile"."""
    return f"{_adjective_pattern(emotion)}|{_NOUNS[emotion]}|{_FACE_SHAPES.get(emotion, emotion)}"


def _signs_pattern(emotion: Emotion) -> str:
    """Return a regex for any word that suggests the emotion."""
    known = EMOTIONS[emotion]
    signs = [known.manner + _MORE_ADJECTIVES.get(emotion, ""), known.signs, _NOUNS[emotion], _verbs_pattern(emotion)]
    signs += known.names.split()
    if emotion in _emotions_of_group("frown"):
        signs.append(_FROWN)
    if emotion == "happy":
        signs.append("laughter")
    return "|".join(signs)


def _emotions_of_group(group: str | None) -> tuple[Emotion, ...]:
    """Return the emotions that a named regex group stands for. A frown may be anger or sadness."""
    return ("angry", "sad") if group == "frown" else tuple(emotion for emotion in EMOTIONS if emotion == group)


def _group_per_emotion(pattern_of: Callable[[Emotion], str]) -> str:
    """Join the patterns of all emotions as alternatives, each in a group named after its emotion."""
    return "|".join(f"(?P<{emotion}>{pattern_of(emotion)})" for emotion in EMOTIONS)


_PREDICATE = re.compile(
    rf"(?:\w+ly |now |also )?(?:{_group_per_emotion(_predicate_pattern)}|(?P<frown>{_STARTS}{_FROWN}))\b"
)
_ACCOMPANYING_FACE = re.compile(
    rf"{_group_per_emotion(_accompanying_pattern)}|(?P<frown>(?:,| while) frowning(?:,|$)|,? with a frown(?:,|$))"
)
_ANY_SIGN = re.compile(rf"\b(?:{'|'.join(map(_signs_pattern, EMOTIONS))})\b")
_NAMED = re.compile(rf"\b(?:{_group_per_emotion(_name_pattern)})\b")


def may_name_a_face(text: str) -> bool:
    """Return whether the text has any word for an emotion. This quick test spares most events the parsing."""
    return bool(_ANY_SIGN.search(text.lower()))


def as_expression(clause: Clause) -> FaceClause | None:
    """Return the clause as a facial expression if it says only that a person shows one emotion, or else None."""
    predicate = clause.predicate.lower().replace("\u2019", "'")
    if owner := _SOMEONES_FACE.fullmatch(clause.subject):
        who = {"her": "she", "his": "he", "their": "they"}.get((owner[1] or "").lower(), owner[2])
        named = {match.lastgroup for match in _NAMED.finditer(predicate.partition(",")[0])}
        if (
            len(named) != 1
            or re.search(r"\b(?:not|never|no|from|fades?)\b|n't\b", predicate)
            or not _is_surely_a_person(who)
        ):
            return None
        told = clause._replace(predicate=clause.predicate.partition(",")[0])
        return FaceClause(_emotions_of_group(named.pop()), who, told.text)
    match = _PREDICATE.match(predicate)
    if (
        not match
        or not _MANNER.fullmatch(predicate, match.end())
        or _FURTHER_CLAUSE_OR_DENIAL.search(predicate, match.end())
    ):
        return None
    who = clause.subject.rstrip(",")
    # Only a person smiles or frowns, so an unknown noun that does is one. A sea may look angry, and a gull may cry.
    only_people_do = bool(re.search(r"smil|grin|laugh|frown|scowl|giggl|chuckl|sob|weep|grimac|gasp", match[0]))
    if _is_surely_a_person(who) or (only_people_do and _may_be_a_person(who)):
        return FaceClause(_emotions_of_group(match.lastgroup), who, clause.text)
    return None


def split_off_expression(clause: Clause) -> tuple[Clause, FaceClause | None]:
    """Split "she waves, smiling" into the action, "she waves", and the expression, "she is smiling", if any."""
    for part in ("subject", "predicate"):
        text = getattr(clause, part)
        match = _ACCOMPANYING_FACE.search(text)
        if not match or not _is_surely_a_person(clause.subject):
            continue
        before, after = text[: match.start()], text[match.end() :]
        if part == "predicate" and (_names_someone_else(before) or before in ("react", "reacts")):
            continue
        keeps_comma = part == "predicate" and after.strip() and match[0].endswith(",")
        rest = f"{before},{after}" if keeps_comma else before + after
        act = clause._replace(**{part: rest})
        who = re.sub(r"^an? ", "the ", act.subject.rstrip(","), flags=re.IGNORECASE)
        is_many, shown = has_plural_subject(who.split()), match[0].strip(", ").removeprefix("while ")
        if shown.startswith("with "):
            predicate = shown.replace("with", "have" if is_many else "has", 1)
        else:
            predicate = f"{'are' if is_many else 'is'} {shown}"
        return act, FaceClause(_emotions_of_group(match.lastgroup), who, Clause("", who, predicate).text)
    return clause, None


def emotions_named(text: str) -> set[Emotion]:
    """Return every emotion that some word of the text tells of."""
    return {emotion for emotion in EMOTIONS if re.search(rf"\b(?:{_signs_pattern(emotion)})\b", text.lower())}


def _is_surely_a_person(who: str) -> bool:
    return (is_person(head_of(who)) and bare(who.split()[0]) not in ("no", "nobody")) or is_name(who)


def _may_be_a_person(who: str) -> bool:
    """Return whether `who` has a determiner and is not a known animal, piece of scenery or film term."""
    head = head_of(who)
    is_other = is_animate(head) or is_scenery(head) or is_film_term(head)
    return bare(who.split()[0]) in DETERMINERS - {"no"} and not is_other


def _names_someone_else(text: str) -> bool:
    """Return whether a face that follows may be another person's: "she greets a man with a sad face"."""
    return any(is_animate(word) for word in map(bare, text.split()))
