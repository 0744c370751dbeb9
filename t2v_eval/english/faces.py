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
_SHAPES: dict[Emotion, str] = {"happy": "smile|grin|laugh", "angry": "scowl", "disgust": "grimace", "surprise": "gasp"}
_FROWN = "frown(?:s|ed|ing)?"  # anger or sadness
_MANNER = re.compile(
    r"(?: \w+ly| again| back| too| out loud| now"
    r"| (?:at|with|in|on|by|over|about|to|beside|while holding) [\w'-]+(?: [\w'-]+){0,9})*+[.!]?"
)
_MORE = re.compile(r"\b(?:and|then|while(?! holding)|as|when|not|never|no|nobody|almost|nearly)\b|n't\b")
_OF_A_FACE = re.compile(rf"(?:(his|her|their)|(.+)['\u2019]s) (?:\w+ )?{_FACE}", re.IGNORECASE)


class FaceClause(NamedTuple):
    emotions: tuple[Emotion, ...]  # any of which passes
    who: str
    text: str


def _forms(verb: str) -> str:
    stem = verb.removesuffix("e").removesuffix("y")
    return f"{verb}s?|{stem}i?e[sd]|{stem}[{stem[-1]}y]?(?:ed|ing)"


def _adjective(emotion: Emotion) -> str:
    known = EMOTIONS[emotion]
    # "Looks sadly at" is an act.
    return rf"{_DEGREE}(?!\w+ly\b)(?:{known.manner}|{known.adjective}{_MORE_ADJECTIVES.get(emotion, '')})"


def _verbs(emotion: Emotion) -> str:
    return "|".join(_forms(verb) for verb in EMOTIONS[emotion].verbs.split() if verb != "gag") or "(?!)"


def _look(emotion: Emotion) -> str:
    """A pattern for a face as a noun: "a sad expression", "a look of fear", "a broad smile"."""
    shapes = _SHAPES.get(emotion, "(?!)")
    return (
        rf"(?:an? )?(?:(?:\w+,? )?{_adjective(emotion)},? (?:\w+ )?{_FACE}|{_FACE} of (?:\w+ )?(?:{_NOUNS[emotion]})"
        rf"|(?:(?!sad |fake |forced |nervous )\w+,? ){{0,2}}(?:{shapes}))(?: on (?:his|her|their) faces?)?"
    )


def _predicate(emotion: Emotion) -> str:
    ways = [
        rf"(?:{_BECOMES}) {_adjective(emotion)}",
        rf"{_SHOWS} {_look(emotion)}",
        rf"(?:shows?|reacts? (?:with|in)|(?:lights? up|fills?|is filled) with) (?:{_NOUNS[emotion]})",
        rf"{_STARTS}(?:{_verbs(emotion)})",
    ]
    if emotion == "sad":
        ways.append("bursts? into tears")
    if emotion == "happy":
        ways.append("bursts? into laughter")
    return "|".join(ways)


def _beside(emotion: Emotion) -> str:
    """A pattern for a face that goes with an act."""
    showing = rf"(?=\w+ing\b)(?:{_verbs(emotion)})(?: \w+ly| at [\w ]+?| with (?:\w+ and )?\w+)?"
    showing += rf"|looking {_adjective(emotion)}"
    return rf"(?:,| while) (?:{showing})(?:,|$)|,? with {_look(emotion)}(?:,|$|(?= (?:as|while|and)\b))"


def _signs(emotion: Emotion) -> str:
    known = EMOTIONS[emotion]
    signs = [known.manner + _MORE_ADJECTIVES.get(emotion, ""), known.signs, _NOUNS[emotion], _verbs(emotion)]
    signs += known.names.split()
    if emotion in _emotions("frown"):
        signs.append(_FROWN)
    if emotion == "happy":
        signs.append("laughter")
    return "|".join(signs)


def _emotions(group: str | None) -> tuple[Emotion, ...]:
    return ("angry", "sad") if group == "frown" else tuple(emotion for emotion in EMOTIONS if emotion == group)


def _either(pattern_of: Callable[[Emotion], str]) -> str:
    return "|".join(f"(?P<{emotion}>{pattern_of(emotion)})" for emotion in EMOTIONS)


_PREDICATE = re.compile(rf"(?:\w+ly |now |also )?(?:{_either(_predicate)}|(?P<frown>{_STARTS}{_FROWN}))\b")
_BESIDE = re.compile(rf"{_either(_beside)}|(?P<frown>(?:,| while) frowning(?:,|$)|,? with a frown(?:,|$))")
_ANY_SIGN = re.compile(rf"\b(?:{'|'.join(map(_signs, EMOTIONS))})\b")
_NAMED = re.compile(
    rf"\b(?:{_either(lambda emotion: f'{_adjective(emotion)}|{_NOUNS[emotion]}|{_SHAPES.get(emotion, emotion)}')})\b"
)


def may_name_a_face(text: str) -> bool:
    """A quick test that spares most events the parsing."""
    return bool(_ANY_SIGN.search(text.lower()))


def as_expression(clause: Clause) -> FaceClause | None:
    """The expression, if the clause says only that a person shows one emotion."""
    predicate = clause.predicate.lower().replace("\u2019", "'")
    if owner := _OF_A_FACE.fullmatch(clause.subject):
        who = {"her": "she", "his": "he", "their": "they"}.get((owner[1] or "").lower(), owner[2])
        named = {found.lastgroup for found in _NAMED.finditer(predicate.partition(",")[0])}
        if len(named) != 1 or re.search(r"\b(?:not|never|no|from|fades?)\b|n't\b", predicate) or not _has_a_face(who):
            return None
        told = clause._replace(predicate=clause.predicate.partition(",")[0])
        return FaceClause(_emotions(named.pop()), who, told.text)
    found = _PREDICATE.match(predicate)
    if not found or not _MANNER.fullmatch(predicate, found.end()) or _MORE.search(predicate, found.end()):
        return None
    who = clause.subject.rstrip(",")
    # Only a person smiles or frowns, so an unknown noun that does is one. A sea may look angry, and a gull may cry.
    only_people_do = bool(re.search(r"smil|grin|laugh|frown|scowl|giggl|chuckl|sob|weep|grimac|gasp", found[0]))
    if _has_a_face(who) or (only_people_do and _may_be_a_person(who)):
        return FaceClause(_emotions(found.lastgroup), who, clause.text)
    return None


def split_off_expression(clause: Clause) -> tuple[Clause, FaceClause | None]:
    """The act without the face that goes with it, and that face: "she waves" and "she is smiling"."""
    for part in ("subject", "predicate"):
        text = getattr(clause, part)
        found = _BESIDE.search(text)
        if not found or not _has_a_face(clause.subject):
            continue
        before, after = text[: found.start()], text[found.end() :]
        if part == "predicate" and (_names_someone_else(before) or before in ("react", "reacts")):
            continue
        rest = f"{before}{',' if after.strip() and found[0].endswith(',') and part == 'predicate' else ''}{after}"
        act = clause._replace(**{part: rest})
        who = re.sub(r"^an? ", "the ", act.subject.rstrip(","), flags=re.IGNORECASE)
        is_many, shown = has_plural_subject(who.split()), found[0].strip(", ").removeprefix("while ")
        if shown.startswith("with "):
            predicate = shown.replace("with", "have" if is_many else "has", 1)
        else:
            predicate = f"{'are' if is_many else 'is'} {shown}"
        return act, FaceClause(_emotions(found.lastgroup), who, Clause("", who, predicate).text)
    return clause, None


def emotions_named(text: str) -> set[Emotion]:
    """Every emotion that some word of the text tells of."""
    return {emotion for emotion in EMOTIONS if re.search(rf"\b(?:{_signs(emotion)})\b", text.lower())}


def _has_a_face(who: str) -> bool:
    return (is_person(head_of(who)) and bare(who.split()[0]) not in ("no", "nobody")) or is_name(who)


def _may_be_a_person(who: str) -> bool:
    head = head_of(who)
    is_other = is_animate(head) or is_scenery(head) or is_film_term(head)
    return bare(who.split()[0]) in DETERMINERS - {"no"} and not is_other


def _names_someone_else(text: str) -> bool:
    """Whether a face that follows may be another person's: "she greets a man with a sad face"."""
    return any(is_animate(word) for word in map(bare, text.split()))
