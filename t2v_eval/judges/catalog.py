"""From what follows --judge to a judge."""

from dataclasses import dataclass
from importlib import import_module

from t2v_eval.errors import InputError
from t2v_eval.judges.base import Judge, JudgeOptions
from t2v_eval.judges.profiles import PROFILES, JudgeProfile


@dataclass(frozen=True)
class JudgeListing:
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


def list_judges() -> list[JudgeListing]:
    return list(_JUDGES)


def profile_of(spec: str) -> JudgeProfile:
    """The profile of this kind of judge. A model that has been measured may refine it."""
    return PROFILES[_module(spec)]


def create_judge(spec: str, options: JudgeOptions) -> Judge:
    if options.base_url and not profile_of(spec).paid:
        raise InputError(f"--base-url is for openai: and azure: judges, not {spec!r}. Add --judge openai:MODEL.")
    judge: Judge = import_module(f"t2v_eval.judges.{_module(spec)}").create(spec, options)
    return judge


def _module(spec: str) -> str:
    kind, _, model = spec.partition(":")
    modules = {listing.name.partition(":")[0]: module for listing, module in _JUDGES.items()}
    if kind not in modules or (kind == "auto") == bool(model):
        raise InputError(f"Unknown judge {spec!r}. Use one of: {', '.join(listing.name for listing in _JUDGES)}.")
    return modules[kind]
