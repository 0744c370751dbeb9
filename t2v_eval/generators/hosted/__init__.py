"""Closed models behind paid APIs."""

from pathlib import Path

from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator, GeneratorOptions, ModelListing
from t2v_eval.generators.hosted.models import find_model, load_models, retirement_message


def listings() -> list[ModelListing]:
    """Return a row of `t2v-eval list models` for each hosted model."""
    return [
        ModelListing(
            name,
            f"{model.about or model.id}. Paid, through {model.vendor.title}'s API.",
            " or ".join(model.vendor.keys),
            "against a local imitation of the API; never against the live service",
        )
        for name, model in load_models().items()
    ]


def accepts(name: str) -> bool:
    """Whether this names a hosted model, or a retired one, for which `create` has a helpful error."""
    if find_model(name) is not None:
        return True
    # A plug-in (module:function) or a folder may have a retired model's name.
    return retirement_message(name) is not None and ":" not in name and not Path(name).is_dir()


def create(name: str, options: GeneratorOptions) -> Generator:
    """Create the generator for a hosted model. Raises `InputError` for one that is retired."""
    from t2v_eval.generators.hosted.storyboard import Storyboard
    from t2v_eval.generators.hosted.videos import HostedVideos

    model = find_model(name)
    if model is None:
        raise InputError(retirement_message(name))
    if model.provider == "openai":
        return Storyboard(name, model, options)
    return HostedVideos(name, model, options)
