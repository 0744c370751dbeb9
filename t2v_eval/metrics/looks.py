"""The skin tone, age and gender that a prompt gives to the actor of an event."""

import re
from functools import lru_cache

from t2v_eval.core import Event, Prompt

TRAITS = ("skin", "age", "gender")
_PERSON = r"(?:wo)?man|lady|gentleman|person|girl|boy|child"
_WORDS = {
    "skin": {
        name: rf"(?:{words})[- ](?:skin|skinned|complexion)"
        for name, words in {"light": "light|fair|pale", "olive": "olive", "brown": "brown", "dark": "dark"}.items()
    },
    "age": {
        "child": "child|kid|toddler|girl|boy",
        "young": r"young (?:[\w-]+ )?(?:(?:wo)?man|lady|person|adult)",
        "middle-aged": "middle[- ]aged",
        "elderly": rf"elderly|(?<![-\w])(?<!years )(?<!year )old (?:[\w-]+ )?(?:{_PERSON})|grand(?:mother|father)",
    },
    "gender": {"woman": "woman|lady|girl|(?:grand)?mother", "man": "man|gentleman|boy|(?:grand)?father"},
}


def traits(prompt: Prompt, event: Event) -> dict[str, str]:
    """From the story's cast, or else from the words of the event's `actor`. A trait that is not given is left out."""
    for character in prompt.story.cast if prompt.story else ():
        if character.label == event.actor and character.look:
            return {name: getattr(character.look, name) for name in TRAITS}
    return _described(event.actor or "")


@lru_cache(maxsize=1024)
def _described(actor: str) -> dict[str, str]:
    if re.search(r"\w['\N{RIGHT SINGLE QUOTATION MARK}]s ", actor):  # "the man's dog" is no man
        return {}
    found = {
        name: [value for value, words in values.items() if re.search(rf"\b(?:{words})\b", actor, re.IGNORECASE)]
        for name, values in _WORDS.items()
    }
    return {name: values[0] for name, values in found.items() if len(values) == 1}
