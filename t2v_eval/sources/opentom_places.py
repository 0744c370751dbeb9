"""Maps OpenToM's rooms and places to things that fit on one set. Its destinations are free text, often not places."""

import difflib
import re

from t2v_eval.core import Place
from t2v_eval.english.nouns import head, place, words

_ROOMS = {"laundry": "laundry room", "closet": "walk-in closet", "pantry": "walk-in pantry", "back yard": "backyard"}
_ORIGINS = {"pantry": "pantry cupboard", "envelope": "large envelope", "bottle": "huge wide-necked bottle"}
# Where built-in furniture would be out of place, a piece that can stand anywhere takes its part.
_FITTED = ("kitchen", "garage", "basement", "cellar")
_STAND_INS = {
    "fridge": "mini fridge",
    "refrigerator": "mini refrigerator",
    "cupboard": "cupboard",
    "counter": "table",
    "countertop": "table",
    "floor": "mat",
}

_KINDS = (
    "dining|coffee|side|coat|shoe|clothing|fruit|picnic|display|serving|dessert|top|high|wall|work|sealed|locked|food"
    "|glass|plastic|dresser|trash|garbage|compost|recycling|donation|storage|laundry|gift|lunch|hat"
)
_ENCLOSING = ("freezer", "refrigerator", "fridge", "closet", "wardrobe")  # their shelves and corners are inside them
_FURNITURE = words(
    "freezer refrigerator fridge closet wardrobe bin can box bag pile hamper basket container case drawer cabinet"
    " cupboard chest crate bucket suitcase backpack locker safe bowl pot jar oven blender sink dresser table desk"
    " counter countertop shelf rack hook hanger stand plate platter tray couch sofa chair bench bed nightstand"
    " windowsill floor mannequin"
)
_ELSEWHERE = re.compile(
    r"neighbou?r|friend|relative|charity|donation cent|shelter|food bank|\b(store|shop|market|festival|car)\b"
)
_ROOM_WORDS = re.compile(r"room\b|\b(kitchen|garage|basement|attic|cellar|yard|garden|porch|house|outside|office)\b")
_POSITION = re.compile(r"(the |an? )?(\w+ )??(back|rear|bottom|top|front|side|crown|section|entrance)|cent(er|re)")
_VAGUE = {
    r"waste|dumpster|dispos|trash|garbage|rubbish": "trash can",
    r"compost": "compost bin",
    r"donat": "donation box",
    r"pantry": "pantry cupboard",
    r"storage": "storage box",
    r"packag|compartment|section": "plastic container",
    r"\bwall\b|entr(ance|yway)": "wall hook",
    r"cent(er|re)|visible|prominent|display|front$|station|crown": "table",
}


def tidy(text: str) -> str:
    """Return the text in lower case, with single spaces, and without underscores or a full stop."""
    return " ".join(text.replace("_", " ").lower().split()).strip(" .")


def setting(room: str) -> str:
    """Return the name of the set for one of OpenToM's rooms."""
    room = tidy(room) or "living room"
    return _ROOMS.get(room, room)


def origin(name: str, room: str = "kitchen") -> Place:
    """Return the place where the thing starts, adapted to the room."""
    name = re.sub(r"^(the|an?) ", "", tidy(name))
    return place(_suited_to_room(_ORIGINS.get(name, name), room))


def _suited_to_room(name: str, room: str) -> str:
    """Return the furniture's name, or that of a stand-in if it would be out of place in the room."""
    if name == "closet" and head(room) in ("closet", "pantry"):
        return "wardrobe"
    return name if head(room) in _FITTED else _STAND_INS.get(head(name), name)


def destination(text: str, start: Place, room: str) -> Place | None:
    """Return where the thing is put, or None if it is carried off the set."""
    text = re.sub(r"\"[^\"]*\"(?= )|[\"\u201c\u201d]", "", tidy(text))
    name = _furniture_named(text)
    if name is None:
        return None
    name = _suited_to_room(name, room)
    if hidden := re.search(rf"\b(under|behind)(?:neath)? .*{head(name)}", text):
        return Place.model_validate({"name": name, "preposition": hidden[1]})
    return place(f"second {head(name)}" if start.name.endswith(name) else name)


def is_vague(text: str) -> bool:
    """Return whether a destination is only a position, such as "back" or "center", in something unnamed."""
    return bool(_POSITION.fullmatch(tidy(text)))


def _furniture_named(text: str) -> str | None:
    """Return the one piece of furniture that a free-text destination comes down to, or None if it is off the set."""
    if _ELSEWHERE.search(text):
        return None
    text_words = [_correct_spelling(word) for word in re.findall(r"[a-z]+", text)]
    if enclosing := next((word for word in text_words if word in _ENCLOSING), None):
        return enclosing
    for index, word in enumerate(text_words):
        following = text_words[index + 1 : index + 2]
        if word in _FURNITURE and not (following and following[0] in (*_FURNITURE, "room")):
            kind = text_words[index - 1] if index and re.fullmatch(_KINDS, text_words[index - 1]) else ""
            return f"{kind} {word}".strip()
    for pattern, name in _VAGUE.items():
        if re.search(pattern, text):
            return name
    return None if _ROOM_WORDS.search(text) else "cabinet"


def _correct_spelling(word: str) -> str:
    """Return the furniture word of which this is a close misspelling, or else the word itself."""
    close = difflib.get_close_matches(word, _FURNITURE, n=1, cutoff=0.88) if len(word) > 5 else []
    return close[0] if close else word
