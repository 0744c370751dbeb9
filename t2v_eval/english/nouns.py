"""Enough English to put articles and prepositions before the names of things, places and rooms."""

import re
from collections.abc import Sequence

from t2v_eval.core import Place


def words(text: str) -> frozenset[str]:
    """Return the set of a text's space-separated words."""
    return frozenset(text.split())


_PAIRS = words(
    "trousers pants jeans slacks shorts pajamas pyjamas underpants stockings socks shoes boots slippers gloves mittens"
    " glasses sunglasses goggles scissors binoculars headphones earrings pliers tongs skates sneakers"
)
_MASS = words(
    "spinach broccoli asparagus celery corn lettuce milk bread money jewelry jewellery equipment luggage mail fruit"
    " food rice flour sugar coffee tea water juice soup paint cash laundry clothing chocolate popcorn cheese"
    " sand wood dough clay sauce soil gravel firewood honey coral"
)
# A room has just one of these, so it is "the fridge" from the first mention.
_FIXTURES = words(
    "fridge refrigerator freezer pantry sink oven floor counter countertop windowsill mantelpiece door window"
    " wall closet sofa couch"
)
_SURFACES = words(
    "table desk counter countertop shelf rack hook hanger plate platter floor couch sofa chair bench pile stand tray"
    " windowsill mantelpiece bed workbench stool mat nightstand dresser mannequin"
)
_STOOD_ON = words(
    "patio porch terrace balcony deck roof rooftop beach street road platform stage staircase stairs playground train"
    " bus boat ferry farm pier bridge sidewalk pavement lawn veranda landing set island highway shore floor"
)
_OPEN_AIR = words("yard backyard garden park courtyard field orchard forest square")
_STOOD_AT = words("station stop market stall campsite party airport reception festival fair desk entrance site harbor")
_FURNISHINGS = words(
    "drawer cupboard cabinet wardrobe closet dresser desk couch sofa bed nightstand fridge refrigerator freezer oven"
    " shelf hanger hook rack bathtub"
)
_NARROW = words("bottle envelope wallet")
_TINY = words(
    "cherry grapes peas beans strawberry radish key coin ring locket pick bookmark letter note ticket card photo"
    " passport money cash water milk juice wine oil"
)
_PLURAL = re.compile(r" and |\b(?:they|people|children|men|women|two)$")
_DESCRIPTION = re.compile(
    r"^((huge|large|small|black|silver|wooden|metal|canvas|leather|plastic|cardboard|nylon|velvet|satin|wicker|brass"
    r"|antique|vintage|portable|tactical|waterproof|collectible|walk-in|sunlit|cozy|quiet|cluttered|dusty|sandy"
    r"|\w+-(necked|bound|sized|out)),? )+"
)


def head(noun: str) -> str:
    """Return the word that a phrase is about: "chest" in "old chest of drawers"."""
    parts = re.split(r" (?:of|with|for|in|on|at|by|from|near) ", noun.lower())[0].split()
    return parts[-1] if parts else ""


def has_plural_head(noun: str) -> bool:
    """Return whether a noun phrase's head is a plural in -s: true for "boxes of tea", false for "box of keys"."""
    word = head(noun)
    return word.endswith("s") and not word.endswith(("ss", "us", "is", "canvas", "atlas", "lens", "thermos"))


def _has_determiner(noun: str) -> bool:
    return bool(re.match(r"(?i:the|an?|some|his|her|their) |\{|[A-Z]\w*['\u2019]s ", noun))


def takes_plural_verb(name: str) -> bool:
    """Return whether a name is a plural, or several names joined by "and"."""
    return has_plural_head(name) or bool(_PLURAL.search(name))


def it_or_them(noun: str) -> str:
    return "them" if has_plural_head(noun) else "it"


def definite(name: str) -> str:
    """Return the name with "the" in place of "a" or "some"."""
    return re.sub(r"^(?:an?|some) ", "the ", name)


def is_built_in(noun: str) -> bool:
    """Return whether the noun is a fixture of which a room has just one, such as the fridge."""
    return head(noun) in _FIXTURES and not noun.startswith(("mini ", "walk-in "))


def the(noun: str) -> str:
    """Return the noun with "the" before it, unless it already has a determiner or an owner."""
    return noun if _has_determiner(noun) else f"the {noun}"


def a(noun: str) -> str:
    """Return the noun as it is first mentioned: a scarf, an apple, some peas, a pair of socks, the fridge."""
    word = head(noun)
    if _has_determiner(noun) or is_built_in(noun) or noun.startswith("main "):
        return the(noun)
    if " of the " in noun:
        part, _, whole = noun.partition(" of the ")
        return f"the {part} of {a(whole)}"
    if word in _PAIRS and not noun.startswith("pair of "):
        return f"a pair of {noun}"
    if has_plural_head(noun) or word in _MASS:
        return f"some {noun}"
    vowel = re.match(r"(?!uni[^mn]|us[eb]|uti|uku|eu|one\b)[aeiou]|hour|heir|honest", noun, re.IGNORECASE)
    return f"{'an' if vowel else 'a'} {noun}"


def short_name(noun: str) -> str:
    """Return the noun without its size, make or material, as it is called once it has been introduced."""
    return _DESCRIPTION.sub("", noun)


def place(name: str) -> Place:
    """Return a place with the preposition that suits it."""
    return Place(name=name, preposition="on" if head(name) in _SURFACES else "in")


def at(spot: Place) -> str:
    """Return the phrase that says where something is: "on the table", "in the box"."""
    return f"{spot.preposition} {the(spot.name)}"


def room_preposition(room: str) -> str:
    """Return the preposition for being in a setting: "in" a kitchen, "on" a beach, "at" a station."""
    word = head(room)
    if word in _STOOD_ON:
        return "on"
    return "at" if word in _STOOD_AT else "in"


def is_outdoors(room: str) -> bool:
    return room_preposition(room) != "in" or head(room) in _OPEN_AIR


def belongs(furniture: str, room: str) -> bool:
    """Return whether the furniture is plausible in the room, unlike a wardrobe in a garden."""
    if head(furniture) == "bathtub":
        return head(room) == "bathroom"
    if head(furniture) in ("fridge", "refrigerator", "freezer") and head(room) in ("bathroom", "closet"):
        return False
    return head(furniture) not in _FURNISHINGS or head(room) not in (*_OPEN_AIR, "patio", "porch", "staircase")


def fits(thing: str, container: str) -> bool:
    """Return whether the thing goes into the container. Only tiny things go into a bottle, an envelope or a wallet."""
    return head(container) not in _NARROW or head(thing) in _TINY


def is_bin(spot: Place) -> bool:
    """Return whether putting a thing there gets rid of it."""
    return bool(re.search(r"\b(trash|garbage|rubbish|waste|compost|recycling|donation|dumpster)", spot.name))


def listed(items: Sequence[str]) -> str:
    """Join the items as "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
