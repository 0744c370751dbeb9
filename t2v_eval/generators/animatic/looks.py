"""Gives a look to everyone whom a story names, whether in its cast or not."""

from itertools import cycle
from typing import get_args

from t2v_eval.core import Look, Story


def looks(story: Story) -> dict[str, Look]:
    known = {person.name: person.look for person in story.cast if person.look}
    genders = {person.name: person.gender for person in story.cast}
    choices = {name: get_args(field.annotation) for name, field in Look.model_fields.items()}
    worn = {look.colour for look in known.values()}
    colours = cycle([colour for colour in choices["colour"] if colour not in worn] or choices["colour"])
    named = [*genders, *story.present, *(name for beat in story.beats for name in (beat.actor, beat.target) if name)]
    for index, name in enumerate(dict.fromkeys(named)):
        if name not in known:
            look = {part: options[index % len(options)] for part, options in choices.items()}
            look |= {"gender": genders.get(name) or look["gender"], "age": "young", "colour": next(colours)}
            known[name] = Look.model_validate(look)
    return known
