"""The words that the rules know, and English verb forms."""

import re
from functools import cache

from t2v_eval.core import EMOTIONS, Emotion, Gender, Gesture
from t2v_eval.world.nouns import words

WOMEN = words(
    "woman lady girl mother mom wife sister daughter aunt grandmother waitress actress queen female mrs ms miss"
)
MEN = words("man gentleman boy guy father dad husband brother son uncle grandfather waiter king male mr")
GENDERS: dict[str, Gender] = {**dict.fromkeys(WOMEN, "woman"), **dict.fromkeys(MEN, "man")}
ROLES = words(
    "child kid teenager stranger friend neighbor neighbour doctor nurse teacher clerk driver guard officer customer"
    " receptionist conductor employee patient bartender"
)

# A camera cannot show these, or they are states and not acts.
UNSEEN = words(
    "be have do seem appear feel see hear sense know think believe want wish hope like love hate mean need intend"
    " decide realize realise remember recall forget understand assume suspect expect wonder imagine prefer notice"
    " consider recognize recognise learn plan choose resolve vow fear worry doubt trust regret ignore avoid let"
    " remain stay become keep continue manage fail dream ponder reflect reminisce contemplate register experience"
    " accept support allow enjoy miss own live wear pretend discover determine delay postpone reschedule"
    " forgive devote dedicate commit sacrifice betray abandon overcome endure maintain seek assess investigate"
    " focus"
)
SPEAKING = words(
    "say tell ask speak talk explain reply answer argue insist promise admit confess announce suggest refuse agree"
    " warn beg plead apologize apologise thank persuade convince urge order demand confront accuse inform advise"
    " reassure shout yell whisper mutter mumble lie reveal propose invite question scold express declare discuss"
)
STARTING = words("decide choose proceed start begin resolve opt plan try attempt continue prepare rush")
FACE_VERBS = {verb: emotion for emotion, one in EMOTIONS.items() for verb in one.verbs.split()}
GESTURE_VERBS: dict[str, Gesture] = {
    "nod": "nod",
    "wave": "wave",
    "shrug": "shrug",
    "hug": "hug",
    "embrace": "hug",
    "clap": "clap",
    "applaud": "clap",
}
EXPLICIT = re.compile(
    r"\b(naked|nude|topless|undress\w*|unbutton\w*|unzip\w*|sex|sexual\w*|masturbat\w+|crotch|breasts?|penis|erection"
    r"|panties|underwear|rap(e|es|ed)|mak(e|es|ing) love)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(r"\b(not|never|no|without|mock|fake|feigning|hiding|hides)\b|n't\b", re.IGNORECASE)


def feeling(text: str) -> Emotion | None:
    """The emotion that an adjective or adverb names, unless it is denied or put on."""
    if _DENIAL.search(text):
        return None
    return next((name for name, one in EMOTIONS.items() if re.search(rf"\b({one.manner})\b", text, re.I)), None)


@cache
def classes(word: str) -> frozenset[str]:
    """NOUN, VERB, ADJ, ADV and AUX; none for a name or an unknown word."""
    import lemminflect

    return frozenset(lemminflect.getAllLemmas(word.lower()))


@cache
def verb(word: str, *tags: str) -> str | None:
    """The dictionary form, if the word can be a verb in one of these Penn Treebank forms."""
    import lemminflect

    for lemma in lemminflect.getAllLemmas(word, "VERB").get("VERB", ()):
        if any(word in lemminflect.getInflection(lemma, tag) for tag in tags):
            return str(lemma)
    return None


def present(lemma: str) -> str:
    import lemminflect

    return str(lemminflect.getInflection(lemma, "VBZ")[0])


def sentences(text: str) -> list[str]:
    ends = r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)[.!?]+(?:\s+|$)|;| ?--+ ?|\u2014"
    return [sentence for part in re.split(ends, " ".join(text.split())) if (sentence := part.strip())]
