"""Finds the beats in a sentence whose people are already written `{Name}`. What a camera cannot see is left out."""

import re
from collections.abc import Iterator, Sequence

from t2v_eval.core import Beat
from t2v_eval.english.dictionary import parts_of_speech, present, verb_lemma
from t2v_eval.english.nouns import words
from t2v_eval.sources.prose import lexicon
from t2v_eval.sources.prose.lexicon import FACE_VERBS, GESTURE_VERBS, SPEAKING, STARTING, UNSEEN, feeling
from t2v_eval.sources.prose.people import MENTION
from t2v_eval.world.filmable import unfilmable

PRESENT, PAST, ONGOING = ("VBZ",), ("VBZ", "VBD"), ("VBZ", "VBG")
LONGEST_ACT = 16  # words
_PERSON = r"\{[^{}:]+\}"
_SUBJECT = re.compile(
    rf"(?:[^{{}}]{{0,40}}, |(?:Then|Now|Suddenly|Finally|Later:|And|But) )?"
    rf"({_PERSON})(?: and ({_PERSON}))?(?:, [^{{}}]*?,)? (?=[a-z])"
)
_NEW_CLAUSE = re.compile(rf"(?:,? (?:and|as|while|but|when|then)|,) (?={_PERSON} (?:\w+ly )?(\w+))")
_ASIDE = re.compile(
    r",? (?:as (?!well)|because|while|when|whom?|whose|which|where|until|although|though|but|so that|if|like|despite"
    r"|that (?:\{|is|was|has|had|\w+s\b)|what|without|in (?:order|an attempt|an effort|hopes?)|trying|hoping|instead of"
    r"|(?:before|after) (?:\{|\w+ing\b)|to (?:see|ensure|make sure|avoid|prevent|protect|show|prove|understand))"
    r"(?:\b|(?<=[{ ])).*|,.*|:(?: .*|$)| or \w+ (?:the|an?|for)\b.*| and possibly .*|\s*\(.*"
)
_NOT_ON_SCREEN = re.compile(
    r"\b(not|never|nothing|we|us|camera|frame|offscreen|off-screen|memory|memories|scene)\b|n't\b|\""
)
_UNFINISHED = re.compile(r"\b(the|an?|with|into|of|to|for|from|at|dressed|and)$|\bthe (then|and|\w+ed$)\b")
_UNPLACED = re.compile(r"\b(he|she|him|his|her|they|them|their|this|these|those|same|so)\b(?![^{]*\})", re.IGNORECASE)
_OBJECT = re.compile(rf"^{_PERSON}(?: [a-z]+){{1,3}}? (?:the|an?|\{{[^{{}}]+\}}) ([a-z-]+(?: [a-z-]+)?)$")
_ARRIVES = re.compile(
    r"(enters|arrives|returns|(comes|walks|steps|bursts|hurries|rushes) (back )?in(side)?)( the room)?$|enters "
)
_DEPARTS = re.compile(
    r"(exits|leaves|departs|(walks|storms|hurries|runs|rushes|heads|goes) (out|off|away))( of)?( the \w+)?$"
)


def beats_of(sentence: str, forms: Sequence[str] = PRESENT) -> list[Beat]:
    """Return the visible beats in a sentence. `forms` are the verb forms that tell of an act in this kind of text."""
    sentence = _simplify(sentence)
    clauses, start = [], 0
    for joint in _NEW_CLAUSE.finditer(sentence):
        before = sentence[: joint.start()]
        # After a bare name, "and" joins two subjects and not two clauses.
        if verb_lemma(joint[1], *forms) and "{" in before and not re.fullmatch(_PERSON, before):
            clauses.append(sentence[start : joint.start()])
            start = joint.end()
    clauses.append(sentence[start:])
    return [beat for clause in clauses for beat in _clause_beats(clause, forms)]


def on_screen_from_the_start(beats: Sequence[Beat], names: Sequence[str]) -> tuple[str, ...]:
    """Return those of `names` whose first beat is not their own arrival."""

    def first(name: str) -> Beat:
        return next(beat for beat in beats if name in (beat.actor, beat.target, *MENTION.findall(beat.text or "")))

    def arrives(beat: Beat) -> bool:
        return beat.action == "enter" or bool(re.match(rf"{_PERSON} (returns with |\w+s in$)", beat.text or ""))

    return tuple(name for name in names if not (first(name).actor == name and arrives(first(name))))


def _simplify(sentence: str) -> str:
    """Strip a sentence of a script's capitals, strangers' possessives, and commas that only separate adjectives."""

    def describes(word: str) -> bool:
        return "-" in word or "ADJ" in parts_of_speech(word) or word.endswith("ed")

    def unbroken(pair: re.Match[str]) -> str:
        return f"{pair[1]} {pair[2]}" if describes(pair[2]) and not verb_lemma(pair[3], "VBZ", "VBG") else pair[0]

    sentence = re.sub(r"\b(an?|the|of|with|their\}) ([\w-]+),(?= ([\w-]+))", unbroken, sentence)
    sentence = re.sub(r"\b(?:the|an?) (\w+) (?=\{)", lambda match: "" if describes(match[1]) else match[0], sentence)
    sentence = re.sub(r"\b[A-Z]{3,}\b(?![^{]*\})", lambda word: word[0].lower(), sentence)
    return re.sub(r"(?<= )[A-Z]\w+'s\b(?![^{]*\})", "the", sentence)


def _clause_beats(clause: str, forms: Sequence[str]) -> list[Beat]:
    """Return the beats of a clause that starts with one or two people: their acts, and any feeling that it names."""
    subject = _SUBJECT.match(clause)
    if not subject:
        return []
    actor, partner = subject[1][1:-1], subject[2] and subject[2][1:-1]
    beats: list[Beat] = []
    for lemma, adverb, rest, whole in _predicates(clause[subject.end() :], ("VB", "VBD") if partner else forms):
        phrase = f"{adverb}{lemma if partner else present(lemma)}{rest}"
        beat = _classify_beat(actor, lemma, rest, phrase.removeprefix(adverb))
        if beat and beat.action == "act":
            subjects = f"{subject[1]} and {subject[2]}" if partner else subject[1]
            resolved = _resolve_it(phrase, beats[-1] if beats else None)
            beat = None if resolved is None else beat.model_copy(update={"text": f"{subjects} {resolved}"})
        if beat:
            beats.append(beat)
            if partner and not beat.text:
                beats.append(beat.model_copy(update={"actor": partner}))
        shown = lemma in ("be", "look", "seem", "appear", "get", "become") or (beat is not None)
        if shown and (emotion := feeling(adverb + whole[:30])) and not (beat and beat.emotion):
            beats.append(Beat(action="express", actor=actor, emotion=emotion, derived=True))
    return beats


def _resolve_it(phrase: str, previous: Beat | None) -> str | None:
    """Replace "it" by the object of the previous beat. Return None if "it", "its" or "one" stays unexplained.

    An event is judged alone, so it must name what it is about.
    """
    if not re.search(r"\b(it|its|one)\b", phrase) or re.search(r"\b(the|an?|their\}) .*\bits?\b", phrase):
        return phrase
    named = _OBJECT.search(previous.text or "") if previous else None
    if not named:
        return None
    phrase = re.sub(r"\bit\b", f"the {named[1]}", phrase)
    return None if re.search(r"\b(its|one)\b", phrase) else phrase


def _predicates(text: str, forms: Sequence[str]) -> Iterator[tuple[str, str, str, str]]:
    """Yield each verb of one subject: its dictionary form, its adverb, and what follows it, without asides and whole.

    "Starts to run" and "is running" count as "run".
    """
    parts = [""]
    for joint, part in re.findall(r"(^|,? (?:and then|and|then) |, )(.+?)(?=,? (?:and|then) |, |$)", text):
        opening = re.match(r"(?:\w+ly )?(\w+)( \w+)?", part)
        is_noun = opening and joint and "NOUN" in parts_of_speech(opening[1]) and (opening[2] or "") == " of"
        if (
            opening
            and verb_lemma(opening[1], *forms)
            and not is_noun
            and not re.search(r" (who|which|that|as|while|when) ", parts[-1])
        ):
            parts.append(part)
        else:
            parts[-1] += joint + part
    if parts[0]:  # the text does not start with a verb
        return
    for part in parts[1:]:
        match = re.match(r"(\w+ly |just |then )?(\w+)(.*)", part)
        lemma = match and verb_lemma(match[2], *forms)
        if not (match and lemma):
            continue
        rest = match[3]
        complement = re.match(r" (?:to (?:\w+ly )?)?(\w+)(.*)", rest)
        if (
            complement
            and lemma in STARTING
            and (inner := verb_lemma(complement[1], "VB" if rest.startswith(" to ") else "VBG"))
        ):
            if lemma in ("try", "attempt", "prepare", "rush") and inner not in UNSEEN | SPEAKING | FACE_VERBS.keys():
                inner, complement = lemma, None
            lemma, rest = inner, complement[2] if complement else rest
        elif complement and lemma == "be" and (inner := verb_lemma(complement[1], "VBG")):
            lemma, rest = inner, complement[2]
        yield lemma, match[1] or "", _ASIDE.sub("", rest), rest


def _classify_beat(actor: str, lemma: str, rest: str, phrase: str) -> Beat | None:
    """Return the beat for one verb: a face, talk, a gesture, coming, going, or an act still without its text.

    Return None if a camera could not show it.
    """
    other = re.match(r" (?:(?:\w+ly )?(?:at|to|with) )?\{([^{}:]+)\}(?!')", rest)
    target = other[1] if other and other[1] != actor else None
    if lemma in FACE_VERBS and not rest.startswith(" out"):
        # A smile is not always a happy one: "smiles sadly".
        return Beat(
            action="express", actor=actor, emotion=feeling(rest) or FACE_VERBS[lemma], derived=bool(feeling(rest))
        )
    if lemma in SPEAKING and not (lemma == "lie" and not rest.startswith(" to")):
        return Beat(action="talk", actor=actor, target=target, manner="whisper" if lemma == "whisper" else "aloud")
    if lemma in GESTURE_VERBS and (target or re.fullmatch(r"( \w+ly| again| back)?", rest)):
        return Beat(action="gesture", actor=actor, target=target, manner=GESTURE_VERBS[lemma])
    if re.match(r"shakes \{[^{}]+\} head", phrase):
        return Beat(action="gesture", actor=actor, manner="shake_head")
    if _ARRIVES.match(phrase):
        return Beat(action="enter", actor=actor)
    if _DEPARTS.match(phrase):
        return Beat(action="leave", actor=actor)
    is_state = lemma in ("look", "get", "turn", "grow") and not re.match(
        r"( \w+ly)? (at|to|up|down|out|in|into|on|off|over|around|away|back"
        r"|through|towards?|for|from|under|the|an?|\{)",
        rest,
    )
    is_bare = not rest and lemma not in words(
        "sit stand kneel sleep drive write read eat drink dance sigh yawn run kiss"
    )
    if lemma in UNSEEN or is_state or is_bare or len(phrase.split()) > LONGEST_ACT:
        return None
    if any(fault.search(phrase) for fault in (_NOT_ON_SCREEN, _UNFINISHED, _UNPLACED, lexicon.EXPLICIT)):
        return None
    if unfilmable(MENTION.sub("someone", phrase)):
        return None
    return Beat(action="act", actor=actor, target=target)
