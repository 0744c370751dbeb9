"""Which piece of furniture stands for a place, and where on it a thing rests."""

from t2v_eval.core import Place
from t2v_eval.generators.animatic.artwork import Drawing, drawing
from t2v_eval.generators.animatic.pen import Point

PLAIN_VIEW = Place(name="display stand", preposition="on")  # holds what a story gives no place


def furniture(name: str) -> Drawing:
    return drawing("furniture", name, "container")


def resting_point(place: Place) -> Point:
    parts = furniture(place.name).parts
    top = -float(parts["top"])
    if place.preposition == "under":
        return 0.0, 6.0
    if place.preposition == "behind":
        return -30.0, min(-20.0, top + 50)
    return 0.0, -float(parts.get("inside", -top)) if place.preposition == "in" else top
