"""Lists the kinds of judge, and builds one from the value of --judge."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from t2v_eval.errors import InputError
from t2v_eval.judges import plugin
from t2v_eval.judges.base import Judge, JudgeOptions
from t2v_eval.judges.profiles import PROFILES, JudgeProfile
from t2v_eval.utils import plugins


@dataclass(frozen=True)
class JudgeListing:
    """One row of `t2v-eval list judges`."""

    name: str
    about: str
    needs: str


_JUDGES = {
    JudgeListing("auto", "The best local model that this machine holds. Never a paid one.", "the local extra"): "local",
    JudgeListing("hf:ID_OR_DIR", "Any image-text model in transformers.", "the local extra"): "local",
    JudgeListing(
        "openai:MODEL", "OpenAI, or a compatible server at --base-url.", "OPENAI_API_KEY for OpenAI"
    ): "hosted",
    JudgeListing("azure:DEPLOYMENT", "Azure OpenAI.", "AZURE_OPENAI_ENDPOINT, AZURE_OPENAI_API_KEY"): "hosted",
    JudgeListing("clip:ARCH/TAG", "Text-frame similarity from open_clip: cheap and coarse.", "the clip extra"): "clip",
}
_MODULES = {listing.name.partition(":")[0]: module for listing, module in _JUDGES.items()}


def list_judges() -> list[JudgeListing]:
    """Return the built-in kinds of judge, and then the installed plug-ins."""
    installed = plugins.installed("judges").items()
    return [*_JUDGES, *(JudgeListing(name, f"Plug-in {target}", "see its package") for name, target in installed)]


def is_built_in(spec: str) -> bool:
    return spec.partition(":")[0] in _MODULES


def profile_of(spec: str, given: object | None = None) -> JudgeProfile:
    """Return the profile of this kind of judge without building it. A measured model may refine it when built."""
    if given is None and is_built_in(spec):
        return PROFILES[_module_name(spec)]
    profile = getattr(_find_plugin(spec, given), "profile", Judge.profile)
    if not isinstance(profile, JudgeProfile):
        raise InputError(f"The profile of the judge {spec} must be a t2v_eval.JudgeProfile.")
    return profile


def create_judge(spec: str, options: JudgeOptions, given: object | None = None) -> Judge:
    """Build the judge that `spec` names. `given` is the user's own object for that name, if there is one."""
    built_in = given is None and is_built_in(spec)
    if options.base_url and not (profile_of(spec, given).paid and built_in):
        raise InputError(f"--base-url is for openai: and azure: judges, not {spec!r}. Add --judge openai:MODEL.")
    if not built_in:
        return plugin.create(_find_plugin(spec, given), plugins.without_folder(spec), options)
    judge: Judge = import_module(f"t2v_eval.judges.{_module_name(spec)}").create(spec, options)
    return judge


def _find_plugin(spec: str, given: object | None) -> Any:
    """Return `given` if there is one, or else import the plug-in that `spec` names."""
    return plugins.find(spec, "judges", "judge", (listing.name for listing in _JUDGES)) if given is None else given


def _module_name(spec: str) -> str:
    """Return the module that implements a built-in judge. Raises `InputError` unless it is `auto` or KIND:MODEL."""
    kind, _, model = spec.partition(":")
    if (kind == "auto") == bool(model):
        raise InputError(f"Unknown judge {spec!r}. Use one of: {', '.join(listing.name for listing in _JUDGES)}.")
    return _MODULES[kind]
