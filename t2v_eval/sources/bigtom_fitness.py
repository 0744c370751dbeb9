"""Says why a change or an action of BigToM's would not make a fair video. The rules go by words."""

import re

from t2v_eval.world.filmable import invisible
from t2v_eval.world.nouns import head, words

_CHANGES = {
    "look-alike-swap": r"swap\w*|replac\w+|switch\w*|changes|mistak\w+|mix\w*",
    "cannot-be-missed": r"\w*storm|\w*rain(fall|s)?|downpour|landslide|erupt\w+|fog|flood\w*|clouds|waves?|ship",
    "change-not-in-view": r"revealing",
    "slow-change": r"overnight|night|sun|frost|dr(y|ies)|infest\w*|harden\w*|bleach\w*|dilut\w+|regain|blunt|wilt\w*"
    r"|tiny|ripen\w*|rot\w*|spoil\w*|some of|hours|slightly",
}
_PARTS = words("entrance patch branch surface area spot")  # of something that only the story's premise names
# A camera on the set does not see errands, waiting, or getting ready.
_NO_ACT = re.compile(
    r"^\S+ (\w+ly )?(go|buy|purchase|ask|call|alert|wait|prepare|get|make|use|take|set|tr(y|ie)|continue|move|check"
    r"|gather|adjust|rush|borrow|report|document|reinforce|secure|relocate|find|work|bake|fetch|sit|extract)e?s\b"
    r"(?! (a )?(photo|picture))|\b(shop|store|market|another stall|information|gear|equipment|alternative)\b"
)
# Words for how a thing was before the change, which are by now only a belief.
_STALE = re.compile(
    r"(?<=the )(seemingly |once )?(healthy|fresh|ripe|dry|calm|intact|full|perfect|clean|high-quality|blooming"
    r"|overgrown|original) | (\{[^{}]+\}) (\w+ly )?(found|saw|\w+ed)$"
)


def as_it_is(action: str) -> str:
    """An unaware person's action without what they wrongly believe: "picks the apples", not "the ripe apples"."""
    return _STALE.sub("", action)


def change_fault(change: str, source: str, topic: str | None) -> str | None:
    """`change` is the event as it is staged, `source` its sentence, and `topic` what the belief is about."""
    for fault, signs in _CHANGES.items():
        if re.search(rf"\b({signs})\b", source, re.IGNORECASE):
            return fault
    if invisible(source) or not (topic and mentions(change, topic)):
        return "change-not-in-view"
    return "premise-not-shown" if head(topic) in _PARTS else None


def mentions(text: str, topic: str) -> bool:
    return bool(re.search(rf"\b{re.escape(head(topic).removesuffix('s'))}", text))


def is_act(action: str) -> bool:
    return not _NO_ACT.search(action)
