"""Detects text that a camera cannot show: mental verbs, quoted speech, and what only another sense could tell."""

import re

_MENTAL = re.compile(
    r"\b(think(s|ing)?|thought|believ(e|es|ed|ing)|beliefs?|know(s|ing)?|knew|want(s|ed|ing)?|wish(es|ed|ing)?"
    r"|hop(e|es)|hoping(?= (to|that|for))|intend(s|ed|ing)?|decid(e|es|ed|ing)|reali[sz](e|es|ed|ing)"
    r"|remember(s|ed|ing)?|forg(et|ets|ot)|understand(s|ing)?|understood|assum(e|es|ed|ing)|suspect(s|ed|ing)"
    r"|expect(s|ed|ing)?|wonder(s|ed|ing)?|imagin(e|es|ed|ing)|prefer(s|red)?|(dis)?likes|hates|loves"
    r"|(un)?aware|notic(es|ed|ing)|(?<=not )notice|plans to|feels that)\b",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"[\"“][^\"”]+[\"”]")
_UNSEEN = re.compile(
    r"\b(temperature|humidity|voltage|frequency|odou?r|fragrance|aroma|flavou?r|bacteria|virus|invisible|microscopic"
    r"|contaminat\w+|expire[sd]|(tastes|smells|sounds) (like|bad|good|sour|sweet|odd|strange)|the (taste|scent|smell) of"
    r"|(over)?hears)\b",
    re.IGNORECASE,
)


def invisible(text: str) -> str | None:
    """The word for something that no picture shows, such as a taste or a temperature, or None."""
    found = _UNSEEN.search(text)
    return found[0].lower() if found else None


def unfilmable(text: str) -> str | None:
    """Why this sentence cannot be filmed, or None. It goes by words, so it errs both ways."""
    if mental := _MENTAL.search(text):
        return f"a mental verb ({mental[0].lower()!r})"
    if _QUOTED.search(text):
        return "quoted speech"
    return None
