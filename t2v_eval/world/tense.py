"""Puts a deed told in the past tense into the tenses in which prompts are written."""

_OBJECT_STARTS = ("the", "a", "an", "it")


def present(deed: str) -> str:
    """The verb phrase in the third person: from "dropped and dented the jar", "drops and dents the jar"."""
    return _inflected(deed, "VBZ")


def perfect(deed: str) -> str:
    """The verb phrase in the present perfect: from "broke the jar", "has broken the jar"."""
    return f"has {_inflected(deed, 'VBN')}"


def _inflected(deed: str, tag: str) -> str:
    words = deed.split(" ")
    first = next((index for index, word in enumerate(words) if not word.endswith("ly")), 0)
    for index, word in enumerate(words):
        takes_object = index + 1 < len(words) and words[index + 1] in _OBJECT_STARTS
        if index == first or (index > first and words[index - 1] in ("and", "then") and takes_object):
            words[index] = _form_of(word, tag)
    return " ".join(words)


def _form_of(verb: str, tag: str) -> str:
    from lemminflect import getInflection, getLemma

    prefix, hyphen, last = verb.rpartition("-")
    forms = (
        [form for lemma in sorted(getLemma(last, "VERB"), key=len)[:1] for form in getInflection(lemma, tag)]
        if last
        else []
    )
    return f"{prefix}{hyphen}{forms[0]}" if forms else verb
