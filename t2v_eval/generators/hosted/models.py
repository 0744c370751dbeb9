"""The hosted models and their providers, as data."""

import os
import re
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from t2v_eval.errors import InputError


@dataclass(frozen=True)
class Vendor:
    """A company's API: where it is, which environment variables configure it, and which class speaks to it."""

    title: str
    adapter: str  # module and class
    url: str
    url_variable: str
    keys: tuple[str, ...]  # the first that is set wins
    concurrency: int = 4


_MINIMAX = Vendor("MiniMax", "minimax.MiniMax", "https://api.minimax.io", "MINIMAX_API_HOST", ("MINIMAX_API_KEY",))
VENDORS = {
    "kling": Vendor(
        "Kling",
        "kling.Kling",
        "https://api-singapore.klingai.com",
        "KLING_BASE_URL",
        ("KLING_API_KEY", "KLINGAI_API_KEY"),
    ),
    "minimax": _MINIMAX,
    "hailuo": replace(_MINIMAX, adapter="minimax.Hailuo"),
    "runway": Vendor(
        "Runway", "runway.Runway", "https://api.dev.runwayml.com", "RUNWAYML_BASE_URL", ("RUNWAYML_API_SECRET",)
    ),
    "gemini": Vendor(
        "Google",
        "gemini.Gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    ),
    "seedance": Vendor(
        "Volcengine",
        "seedance.Seedance",
        "https://ark.cn-beijing.volces.com",
        "ARK_VIDEO_BASE_URL",
        ("ARK_API_KEY", "VOLCENGINE_API_KEY"),
    ),
    "dashscope": Vendor(
        "Alibaba",
        "dashscope.DashScope",
        "https://dashscope.aliyuncs.com",
        "DASHSCOPE_VIDEO_BASE_URL",
        ("DASHSCOPE_API_KEY",),
    ),
    "fal": Vendor("fal", "fal.Fal", "https://queue.fal.run", "FAL_BASE_URL", ("FAL_KEY",)),
    # Not OPENAI_BASE_URL, which often points at a judge's server in the same command.
    "openai": Vendor(
        "OpenAI", "storyboard.Images", "https://api.openai.com/v1", "OPENAI_IMAGES_BASE_URL", ("OPENAI_API_KEY",)
    ),
}

_HOST_OUTSIDE_CHINA = re.compile(r"bytepluses\.com$|-intl\.|-us\.|(^|\.)(ap|us|eu)-\w+")
_RETIREMENT_MESSAGES = {
    r"(openai[-/:])?sora.*": "Sora was shut down on 2026-09-24. `t2v-eval score` takes Sora videos that you have.",
    r"gpt-image-1.*|dall-e.*|chatgpt-image.*": "{name} is shut down. Use gpt-image-2.6-flare or -sunburst.",
    r"veo.*": "Veo no longer takes a Gemini API key. Use gemini-omni-1.2-flash, or runway:veo3.1.",
    r"kling-?v?(1[.-]\d|2[.-]1).*": "{name} is retired. Use kling-3.0, or `t2v-eval import` its published results.",
    r"pika-?1\.5": "No API offers Pika 1.5. Use pika-2.2.",
}


@dataclass(frozen=True)
class HostedModel:
    """One entry of models.toml, whose header explains `options`, `fixed`, `price` and `abroad`."""

    provider: str
    id: str = ""
    about: str = ""
    limit: int | None = None  # characters of prompt
    seeded: bool = False
    repeats: bool = True  # whether a seed that is sent gives the same clip again
    open: bool = False  # takes request fields that we do not know
    rewriting: str = "no switch"
    defaults: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    fixed: dict[str, Any] = field(default_factory=dict)
    lacks: list[str] = field(default_factory=list)  # of `fixed`: it has no such switch, and always behaves so
    price: dict[str, float] = field(default_factory=dict)
    abroad: dict[str, Any] = field(default_factory=dict)
    ends: str = ""  # the date on which it is reported to be shut down

    @property
    def vendor(self) -> Vendor:
        return VENDORS[self.provider]

    def for_configured_host(self) -> "HostedModel":
        """Return the model with its international id and prices if the vendor's URL is set to a host outside China."""
        host = urlsplit(os.environ.get(self.vendor.url_variable, "").strip()).hostname or ""
        return replace(self, **self.abroad) if _HOST_OUTSIDE_CHINA.search(host) else self

    def price_for(self, resolution: str | None, seconds: int | None) -> float | None:
        """Return the list price of one clip in dollars, or None if it is unknown."""
        per_second = self.price.get(resolution or "")
        if per_second and seconds:
            return round(per_second * seconds, 6)
        return self.price.get(f"{resolution}/{seconds}")


@cache
def load_models() -> dict[str, HostedModel]:
    """Read models.toml. An entry with `like` inherits the fields of an earlier one."""
    models: dict[str, HostedModel] = {}
    for name, fields in tomllib.loads(Path(__file__).with_name("models.toml").read_text("utf-8")).items():
        base_name = fields.pop("like", None)
        models[name] = replace(models[base_name], **fields) if base_name else HostedModel(**fields)
    return models


def find_model(name: str) -> HostedModel | None:
    """Return the hosted model of this name, which may be `fal:ENDPOINT` or `runway:MODEL`. None if there is none."""
    prefix, _, model = name.partition(":")
    if prefix not in {"fal", "runway"} or not model:
        return load_models().get(name)
    id_pattern = r"[\w-]+(/\w[\w.-]*)+" if prefix == "fal" else r"[\w.-]+"
    if not re.fullmatch(id_pattern, model, re.ASCII):
        raise InputError(f"{name!r} is not a model id. Examples: fal:fal-ai/pika/v2.2/text-to-video, runway:veo3.1.")
    return replace(load_models()["fal:ENDPOINT"], id=model) if prefix == "fal" else _runway_model(model)


def _runway_model(model: str) -> HostedModel:
    """Describe a model that Runway resells: the generic entry, with its overrides from runway.toml."""
    generic = replace(load_models()["runway:MODEL"], id=model)
    table = tomllib.loads(Path(__file__).with_name("runway.toml").read_text("utf-8"))
    overrides: dict[str, Any] = next((fields for pattern, fields in table.items() if re.fullmatch(pattern, model)), {})
    defaults = dict(generic.defaults)
    if "ratio" in overrides:
        defaults["ratio"] = overrides["ratio"] or None
    return replace(
        generic,
        limit=overrides.get("limit", generic.limit),
        defaults=defaults,
        fixed={"audio": False} if overrides.get("audio") else {},
        rewriting="off" if model == "h3_max" else generic.rewriting,
    )


def retirement_message(name: str) -> str | None:
    """Return what to tell a user who asks for a retired model, or None if `name` is not one."""
    for pattern, message in _RETIREMENT_MESSAGES.items():
        if re.fullmatch(pattern, name.lower()):
            return message.format(name=name)
    return None
