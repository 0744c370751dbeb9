"""Lists the models, and creates a generator from a model's name."""

from t2v_eval.errors import unknown
from t2v_eval.generators import animatic, hosted, open_models
from t2v_eval.generators.base import Generator, GeneratorOptions, ModelListing

_FAMILIES = (animatic, hosted, open_models)


def list_models() -> list[ModelListing]:
    return [listing for family in _FAMILIES for listing in family.listings()]


def create_generator(name: str, options: GeneratorOptions) -> Generator:
    for family in _FAMILIES:
        if family.accepts(name):
            generator: Generator = family.create(name, options)
            return generator
    raise unknown("model", name, (listing.name for listing in list_models()))
