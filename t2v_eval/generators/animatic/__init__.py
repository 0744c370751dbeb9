"""The embedded generator: it draws a story's ground truth as a 2-D animation, with no model and no GPU."""

from t2v_eval.generators.base import Generator, GeneratorOptions, ModelListing

NAME = "animatic"


def listings() -> list[ModelListing]:
    """Return the animatic's row of `t2v-eval list models`."""
    about = "A 2-D drawing of the ground truth, not a text-to-video model"
    return [ModelListing(NAME, about, needs="any CPU", tested="runs in the tests")]


def accepts(name: str) -> bool:
    return name == NAME


def create(name: str, options: GeneratorOptions) -> Generator:
    """Create the animatic generator."""
    from t2v_eval.generators.animatic.generator import Animatic

    return Animatic(name, options)
