"""Parts of speech and verb forms, from lemminflect's dictionary."""

from functools import cache


@cache
def parts_of_speech(word: str) -> frozenset[str]:
    """Return the word's parts of speech: NOUN, VERB, ADJ, ADV and AUX. A name or an unknown word has none."""
    import lemminflect

    return frozenset(lemminflect.getAllLemmas(word.lower()))


@cache
def lemmas(word: str) -> frozenset[str]:
    """Return the word and each of its dictionary forms: "saw" gives "saw" and "see"."""
    import lemminflect

    return frozenset({word}.union(*lemminflect.getAllLemmas(word).values()))


@cache
def verb_lemma(word: str, *tags: str) -> str | None:
    """Return the dictionary form, if the word can be a verb in one of these Penn Treebank forms."""
    import lemminflect

    for lemma in lemminflect.getAllLemmas(word, "VERB").get("VERB", ()):
        if any(word in lemminflect.getInflection(lemma, tag) for tag in tags):
            return str(lemma)
    return None


def present(lemma: str) -> str:
    """Return a verb's third-person singular present: "goes" for "go"."""
    import lemminflect

    return str(lemminflect.getInflection(lemma, "VBZ")[0])
