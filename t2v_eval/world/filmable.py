"""Detects text that a camera cannot show, such as a thought, a quotation or a taste, and text about clothes."""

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
    r"|contaminat\w+|expire[sd]|spicy|salty"
    r"|(tastes|smells|sounds) (like|bad|good|sour|sweet|odd|strange)|the (taste|scent|smell) of"
    r"|(over)?hears)\b",
    re.IGNORECASE,
)
_CLOTHING = re.compile(
    r"\b(?:in|wearing|wears) (?:an? |his |her |their |\{[^{}]+\} )?(?:[\w-]+ ){0,2}?"
    r"(pajamas|pyjamas|dress|suit|uniform|robe|gown|coat|jacket|sweater|sweatshirt|shirt|hoodie|cardigan)\b(?! pocket)"
)


def clothing(text: str) -> str | None:
    """Return what the text has someone wear, or None."""
    match = _CLOTHING.search(text)
    return match[0] if match else None


def invisible(text: str) -> str | None:
    """Return the word for something that no picture shows, such as a taste or a temperature, or None."""
    match = _UNSEEN.search(text)
    return match[0].lower() if match else None


def unfilmable(text: str, name_the_verb: bool = True) -> str | None:
    """Return why this sentence cannot be filmed, or None. It goes by words, so it errs both ways."""
    if mental := _MENTAL.search(text):
        return f"a mental verb ({mental[0].lower()!r})" if name_the_verb else "a mental verb"
    if _QUOTED.search(text):
        return "quoted speech"
    return None
