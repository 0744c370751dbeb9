"""Gives each character a look that a camera can tell from the others."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar, get_args

from t2v_eval.core import Character, Look, Story, digest
from t2v_eval.english.nouns import a

T = TypeVar("T")

# Hues that are hard to confuse come first; the others are used only by a large cast.
_COLOURS = (("red", "blue", "green", "yellow"), ("purple", "white"), ("orange", "pink", "black"))
_SKINS = get_args(Look.model_fields["skin"].annotation)
_ADULTS = ("young", "young", "middle-aged", "middle-aged", "elderly")
MOST_PEOPLE = sum(map(len, _COLOURS))


def pick(options: Sequence[T], *seed: object) -> T:
    """Choose an option by a hash of `seed`, so that the choice is the same on every Python version."""
    return options[int(digest(*seed), 16) % len(options)]


def seed_of(story: Story) -> str:
    """Return a story's random seed. Twins and other variants of one story share it, and so a cast and a wording."""
    return f"{story.source.name}/{story.group or (story.twin.pair if story.twin else story.id)}"


def can_tell_apart(story: Story) -> bool:
    """Return whether casting can give everyone a gender, age and skin tone that no one else has."""
    fixed = Counter((person.gender, person.age) for person in story.cast if person.age and not person.look)
    for (gender, age), count in fixed.items():
        without_gender = fixed[None, age] if gender else 0  # any of these may be given this gender
        if count + without_gender > len(_SKINS):
            return False
    return True


def cast(story: Story) -> Story:
    """Return the story with a look and a label for everyone. Those that it already has are kept."""
    taken = [person.look for person in story.cast if person.look]
    people: list[Character] = []
    for person in story.cast:
        look = person.look
        if look is None:
            look = _choose_look(person, taken, story.cast[len(people) + 1 :], seed_of(story))
            taken.append(look)
        label = person.label or f"the {noun(look)} in the {look.colour} {look.garment}"
        people.append(person.model_copy(update={"gender": look.gender, "look": look, "label": label}))
    return story.model_copy(update={"cast": tuple(people)})


def _choose_look(person: Character, taken: Sequence[Look], later: Sequence[Character], seed: str) -> Look:
    """Choose a person's look by the seed.

    It differs from those `taken`, and leaves skin tones for the people `later`.
    """

    def choose(trait: str, options: Sequence[str] = ()) -> str:
        options = options or get_args(Look.model_fields[trait].annotation)
        return pick(options, seed, person.name, trait)

    def unused(trait: str, options: Sequence[str]) -> list[str]:
        return [option for option in options if all(getattr(look, trait) != option for look in taken)]

    gender = person.gender or choose("gender")

    def free_skins(age: str) -> list[str]:
        used = {look.skin for look in taken if (look.gender, look.age) == (gender, age)}
        return [skin for skin in _SKINS if skin not in used]

    def has_room(age: str) -> bool:
        return len(free_skins(age)) > sum(other.age == age and other.gender in (None, gender) for other in later)

    age = person.age or choose("age", _ADULTS)
    if not (person.age or has_room(age)):
        age = choose("age", list(filter(has_room, _ADULTS)))
    skin = choose("skin")
    if skin not in free_skins(age):
        skin = choose("skin", free_skins(age))
    shades = ("black", "brown", "blond", "red") if skin == "light" else ("black", "brown")
    if gender == "woman":
        styles = ["short", "curly", "long", "ponytail"]
    elif age in ("child", "young"):
        styles = ["short", "curly", "short"]  # listed twice to be twice as likely
    else:
        styles = ["short", "curly", "short", "bald"]
    return Look.model_validate(
        {
            "gender": gender,
            "age": age,
            "skin": skin,
            "hair_colour": "grey" if age == "elderly" else choose("hair_colour", shades),
            "hair_style": choose("hair_style", unused("hair_style", styles) or styles),
            "garment": choose("garment", unused("garment", get_args(Look.model_fields["garment"].annotation))),
            "colour": choose("colour", next(free for tier in _COLOURS if (free := unused("colour", tier)))),
        }
    )


def noun(look: Look) -> str:
    """Return "woman", "man", "girl" or "boy"."""
    return {"woman": "girl", "man": "boy"}[look.gender] if look.age == "child" else look.gender


def portrait(look: Look) -> str:
    """Return the description of a person at first mention. It ends in a comma, which closes the aside."""
    colour = look.hair_colour
    hair = {"bald": "a bald head", "ponytail": f"a {colour} ponytail"}.get(
        look.hair_style, f"{look.hair_style} {colour} hair"
    )
    person = noun(look) if look.age == "child" else f"{look.age} {noun(look)}"
    skin = "fair" if look.skin == "light" else look.skin
    return f"{a(person)} in {a(f'{look.colour} {look.garment}')}, with {skin} skin and {hair},"
