"""The words that the rules for screenplays and benchmarks know."""

import re

from t2v_eval.core import EMOTIONS, Emotion, Gesture
from t2v_eval.english.nouns import words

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
FACE_VERBS = {verb: name for name, emotion in EMOTIONS.items() for verb in emotion.verbs.split()}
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
    """Return the emotion that an adjective or adverb names, unless it is denied or put on."""
    if _DENIAL.search(text):
        return None
    for name, emotion in EMOTIONS.items():
        if re.search(rf"\b({emotion.manner})\b", text, re.IGNORECASE):
            return name
    return None


def sentences(text: str) -> list[str]:
    """Split a script's prose into sentences.

    Unlike `english.clauses.sentences`, this also cuts at semicolons and dashes, and not at line breaks.
    """
    ends = r"(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)[.!?]+(?:\s+|$)|;| ?--+ ?|\u2014"
    return [sentence for part in re.split(ends, " ".join(text.split())) if (sentence := part.strip())]


_PLACES = (
    "coffee shop|flower shop|art studio|art gallery|living room|dining room|excavation site|train station"
    "|storage room|chicken coop|bookstore"
    "|bakery|kitchen|restaurant|cafe|workshop|studio|gallery|museum"
    "|library|classroom|school|office|laboratory|hospital|bedroom|garage"
    "|barn|attic|cellar|greenhouse|orchard|vineyard|garden|backyard|park|market|shop|store|temple|church|beach|rainforest"
    "|forest|cornfield|field|farm|street|hallway|courtroom|tavern|zoo|observatory|theater|stage|gym|ruins|tomb|cave"
)
_WORKPLACES = {
    r"fisherman|fisherwoman|sailor": "harbor",
    r"diver|marine biologist|surfer": "shallow lagoon",
    r"archaeologist|archeologist": "excavation site",
    r"astronomer": "observatory",
    r"zookeeper": "zoo",
    r"farmer|shepherd|herder": "field",
    r"beekeeper|gardener|botanist|herbalist": "garden",
    r"baker|pastry chef": "bakery",
    r"chef|cook|cooking|dinner|baking": "kitchen",
    r"potter|woodcarver|carpenter|sculptor|weaver|tailor|seamstress|maker|artisan|craftsman|blacksmith": "workshop",
    r"artist|painter|musician|violinist|pianist|dancer|designer": "studio",
    r"florist": "flower shop",
    r"librarian": "library",
    r"teacher|student": "classroom",
    r"photographer|hiker|hiking": "meadow",
}


def place_in(text: str) -> str | None:
    """Return a place that the text says someone is in or goes to."""
    match = re.search(
        rf"\b(?:in|into|at|to|through|along|on|visiting|enters|entered) (?:[\w{{}}:'-]+,? ){{1,4}}?({_PLACES})\b", text
    )
    return match[1] if match else None


def workplace_in(text: str) -> str | None:
    """Return the usual workplace of a trade that the text names, or None."""
    return next((place for trades, place in _WORKPLACES.items() if re.search(rf"\b({trades})\b", text)), None)
