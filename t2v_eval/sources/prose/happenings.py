"""Finds visible events in sentences about the world and not a cast member: "a gust of wind blows the door open"."""

import re

from t2v_eval.english.dictionary import verb_lemma
from t2v_eval.sources.prose.people import MENTION
from t2v_eval.world.filmable import unfilmable

_WHEN = r"(?:while|when|as|before|after|during|unbeknownst to|unknown to|without)"
_LEAD_IN = re.compile(
    rf"^(?:(?:however|out of nowhere|suddenly|meanwhile|overnight|later|unfortunately|unexpectedly"
    rf"|just then|but|\w+ly),? |(?:just |right )?{_WHEN} [^,]+, )+",
    re.IGNORECASE,
)
# What the person is doing meanwhile is said by the condition, and would clash with it.
_MEANWHILE = re.compile(
    rf",? {_WHEN} \{{[^,]*|, revealing that .*"
    r"|,? without \w+ing[^,]*|, (?:and|so) \{[^{}:]+\} .*|,? overnight\b|,? during the night"
)
_INSERTION = re.compile(r", (?:who|which|while|not|unaware|\w+ing|\w+ed)\b[^,]*,(?= (?:\w+ly )?(\w+))")
_INVISIBLE = re.compile(
    r"\b(temperature|heat ?wave|cold snap|humid\w*|power (?:outage|surge|cut)|electrical|sensors?"
    r"|voltage|battery|signal|software|glitch|earthquake"
    r"|tremor|contaminat\w+|bacteria|virus|taste|flavou?r|smell|scent|aroma|sound|noise|tune|price|schedule\w*"
    r"|cancel\w*|forecast|announce\w*|unnoticed|hidden"
    r"|malfunction\w*|expire\w*|stale|email|mistakenly labell?ed|had|earlier)\b",
    re.IGNORECASE,
)
_JUDGEMENT = re.compile(r",? (?:and )?(?:making|rendering|catching|drawing|drawn by|attracted by)\b.*")
_ARRIVAL = re.compile(
    r" (?:sneaks|comes|enters|swims|swoops|breaks into|finds)\b[^,]*?(?: and|,)(?= (?:\w+ly )?\w+s\b)"
)
_AFTERMATH = re.compile(r"(, [^,]+), (?:leaving|causing|covering) .*| and unsuitable .*| while \w+ing .*| as a prank")


def main_act(event: str) -> str:
    """Return an event without how its doer arrives, and with no more than its first result."""
    return _AFTERMATH.sub(lambda match: match[1] or "", _ARRIVAL.sub("", event, count=1))


def happening(sentence: str) -> str | None:
    """Return the visible event in a sentence. None if it is hidden, past, a state, or needs the cast member's part."""
    text = _MEANWHILE.sub("", _LEAD_IN.sub("", sentence.rstrip(". ")))
    text = _INSERTION.sub(lambda aside: "" if verb_lemma(aside[1], "VBZ") else aside[0], text)
    text = _JUDGEMENT.sub("", text)
    if unfilmable(MENTION.sub("someone", text)):
        text = text.rpartition(",")[0]
    main = text.partition(",")[0]
    if _INVISIBLE.search(text) or unfilmable(MENTION.sub("someone", text)) or re.search(r"\{[^{}:]+\} \w+s\b", text):
        return None
    done = re.findall(r"\b([a-z]+) (?:the|an?|\{)", main)
    is_past = any(verb_lemma(word, "VBD") and not verb_lemma(word, "VB") for word in done)
    acts = any(verb_lemma(word, "VBZ", "VB") for word in re.findall(r"[a-z]+", MENTION.sub("", text))[1:])
    if is_past or not acts or re.search(r"\b(is|are|was|were|has|have)\b(?! \w+ing)", main):
        return None
    text = re.sub(r"\{([^{}:]+):their\}", r"{\1}'s", text)
    return text[0].upper() + text[1:]


def topic(belief: str) -> str | None:
    """Return what a belief is about: "the jar" in "{Ann} believes that the jar is full"."""
    match = re.search(
        r"(?:believes|thinks) (?:that )?((?:the|\{[^{}]+\}) .{2,40}?) (?:is|are|contains?|has|have|will|\{)", belief
    )
    return match[1] if match and not _INVISIBLE.search(match[1]) else None
