"""Presets: the pipeline class, defaults and sizes of each known open model. The values are in presets.toml."""

import math
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Any

from t2v_eval.generators.base import ModelListing

VCHITECT = "vchitect-2.0"


@dataclass(frozen=True)
class Preset:
    """What is known of an open model without its files: its pipeline class, default settings and sizes."""

    pipeline: str  # the class
    about: str = ""
    model: str = ""  # the hub id
    source: str = ""  # where its authors give the sampling settings in `defaults`
    image_pipeline: str = ""  # the class that starts from a picture, with the same weights
    variant: str | None = None  # of the hub's weight files
    gated: bool = False
    billions: dict[str, float] = field(default_factory=dict)  # of parameters, by component
    defaults: dict[str, Any] = field(default_factory=dict)
    pinned: dict[str, Any] = field(default_factory=dict)  # extra pipeline arguments, in place of its defaults
    frame_step: int = 4  # the frame count is a multiple of it, plus one
    size_step: int = 16
    pixels_per_token: int = 1024  # of the video, over all frames
    bytes_per_token: int = 160_000  # of activations in 16 bits. Rough, and on the high side
    passes: int = 2  # of the denoiser in a step, with guidance
    attends_by_frame: bool = False  # and separately across time, which costs far less than full attention
    float32: tuple[str, ...] = ()  # parts that keep this type whatever the `dtype` setting
    float16: tuple[str, ...] = ()  # parts that take this type in place of bfloat16
    tokenizer: str = "tokenizer"  # the one whose encoder must see the whole prompt
    template_tokens: int = 0  # what the pipeline's prompt template takes out of `max_tokens`
    summarisers: tuple[str, ...] = ()  # CLIP tokenizers beside it, which see only the prompt's start
    cacheable: bool = True

    def listing(self, name: str) -> ModelListing:
        """Return this preset's row of `t2v-eval list models`."""
        shape = "{width}x{height}, {frames} frames at {fps} fps".format_map(self.defaults)
        weights = math.ceil(2 * sum(self.billions.values()))
        needs = f"[generate] extra, a GPU, {weights} GB for weights"
        if self.gated:
            needs += ", hub access (gated)"
        return ModelListing(name, f"{self.about}; {shape}", needs, "tiny random weights only")


@cache
def load_presets() -> dict[str, Preset]:
    """Read presets.toml. An entry with `like` inherits the fields and defaults of an earlier one."""
    presets: dict[str, Preset] = {}
    for name, table in tomllib.loads(files(__package__).joinpath("presets.toml").read_text("utf-8")).items():
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in table.items()
        }
        base = presets[fields.pop("like")] if "like" in fields else Preset(fields["pipeline"])
        presets[name] = replace(base, **fields | {"defaults": base.defaults | fields.get("defaults", {})})
    return presets
