"""Finding an open_clip model's weights, and loading them."""

import logging
import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2v_eval.errors import InputError, unknown
from t2v_eval.utils import hub

logger = logging.getLogger("t2v_eval")

_CONFIG_FILE = "open_clip_config.json"
# Google publishes the same weights under transformers' key names.
_GOOGLE_COPIES = {
    "timm/ViT-B-16-SigLIP": "google/siglip-base-patch16-224",
    "timm/ViT-B-16-SigLIP2": "google/siglip2-base-patch16-224",
}
_RENAMES = (
    (r"^vision_model\.embeddings\.patch_embedding", "visual.trunk.patch_embed.proj"),
    (r"^vision_model\.embeddings\.position_embedding\.weight", "visual.trunk.pos_embed"),
    (r"^vision_model\.encoder\.layers", "visual.trunk.blocks"),
    (r"^vision_model\.post_layernorm", "visual.trunk.norm"),
    (r"^vision_model\.head", "visual.trunk.attn_pool"),
    (r"^(visual.*)\.(self_attn|attention)\.in_proj_", r"\1.attn.qkv."),
    (r"^(visual.*)\.(self_attn|attention)\.out_proj", r"\1.attn.proj"),
    (r"^(visual.*)\.layer_?norm", r"\1.norm"),
    (r"attn_pool\.attn", "attn_pool"),
    (r"attn_pool\.probe", "attn_pool.latent"),
    (r"^text_model\.embeddings\.position_embedding\.weight", "text.positional_embedding"),
    (r"^text_model\.embeddings", "text"),
    (r"^text_model\.encoder\.layers", "text.transformer.resblocks"),
    (r"^text_model\.final_layer_norm", "text.ln_final"),
    (r"^text_model\.head", "text.text_projection"),
    (r"^(text.*)\.layer_norm", r"\1.ln_"),
    (r"^(text.*)\.self_attn", r"\1.attn"),
    (r"^(text.*)\.fc1", r"\1.c_fc"),
    (r"^(text.*)\.fc2", r"\1.c_proj"),
)


@dataclass(frozen=True)
class Loaded:
    """An open_clip model with its image preprocessing and its tokenizer."""

    model: Any
    preprocess: Callable[..., Any]
    tokenize: Callable[..., Any]


@dataclass(frozen=True)
class ClipWeights:
    """Where an open_clip model's weights come from. Nothing is downloaded until `load`."""

    architecture: str
    tag: str
    source: str  # a hub id, an address or a file
    revision: str

    def load(self, device: str) -> Loaded:
        """Download the weights if needed, and load the model on the device. Raises `InputError` if that fails."""
        import transformers  # noqa: F401 - it sets its log level on import
        from safetensors import SafetensorError

        try:
            # open_clip warns of random weights, which are then replaced, and transformers of unused token ids.
            with hub.fetching(self.source), hub.without_warnings("open_clip", "transformers"):
                is_copy = self.source in _GOOGLE_COPIES.values()
                return self._load_google_copy(device) if is_copy else self._load_checkpoint(device)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError, SafetensorError) as error:
            problem = str(error).strip().partition("\n")[0]
            raise InputError(f"Cannot load {self.source} as {self.architecture}: {problem}") from error

    def _load_checkpoint(self, device: str) -> Loaded:
        """Load weights that are in open_clip's own format."""
        import open_clip
        from transformers import PreTrainedConfig

        model, _, preprocess = open_clip.create_model_and_transforms(
            self.architecture, self._checkpoint_path(), device=device, **self._training_options()
        )
        # These repositories have no config.json, and a mirror's plain 404 for it would pass for being offline.
        options = {"config": PreTrainedConfig()} if "SigLIP" in self.architecture else {}
        return Loaded(model.eval(), preprocess, open_clip.get_tokenizer(self.architecture, **options))

    def _checkpoint_path(self) -> str:
        """Download the weights at the recorded revision (open_clip would take the newest), and return their path."""
        from open_clip import pretrained

        repository, _, name = self._pretrained_config().get("hf_hub", "").rpartition("/")
        if repository:
            return str(pretrained.download_pretrained_from_hf(repository, name or None, self.revision))
        return str(pretrained.download_pretrained(self._pretrained_config()) or self.source)

    def _pretrained_config(self) -> dict[str, Any]:
        import open_clip

        return dict(open_clip.get_pretrained_cfg(self.architecture, self.tag))

    def _training_options(self) -> dict[str, Any]:
        """Return the preprocessing and activation used in training, which open_clip does not look up for a file."""
        import open_clip

        tags = open_clip.list_pretrained_tags_by_model(self.architecture)
        # SigLIP's preprocessing goes with the architecture, so it also holds for a user's own checkpoint.
        published = self._pretrained_config()
        if not published and tags and "SigLIP" in self.architecture:
            published = open_clip.get_pretrained_cfg(self.architecture, tags[0])
        options = {f"image_{key}": published.get(key) for key in ("mean", "std", "interpolation", "resize_mode")}
        return options | {"force_quick_gelu": bool(published.get("quick_gelu"))}

    def _load_google_copy(self, device: str) -> Loaded:
        """Load Google's SigLIP weights, which are in transformers' format, into an open_clip model."""
        import open_clip
        import torch
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        state = _to_open_clip_state(
            load_file(hf_hub_download(self.source, "model.safetensors", revision=self.revision))
        )
        with torch.device("meta"):
            model, _, preprocess = open_clip.create_model_and_transforms(
                self.architecture, device="meta", **self._training_options()
            )
        model.load_state_dict(state, assign=True)
        tokenize = open_clip.tokenizer.HFTokenizer(
            self.source, context_length=model.context_length, clean="canonicalize", revision=self.revision
        )
        return Loaded(model.to(device).eval(), preprocess, tokenize)


def find_weights(name: str) -> ClipWeights:
    """Resolve ARCH/TAG, where TAG may also be the path of a checkpoint. Downloads at most a configuration file."""
    import open_clip

    architecture, _, tag = name.partition("/")
    if architecture not in open_clip.list_models():
        raise unknown("open_clip architecture", architecture, {model for model, _ in open_clip.list_pretrained()})
    if not (published := open_clip.get_pretrained_cfg(architecture, tag)):
        if (file := Path(tag).expanduser()).is_file():
            return ClipWeights(architecture, tag, str(file), hub.revision(file))
        tags = open_clip.list_pretrained_tags_by_model(architecture)
        raise unknown(f"tag (or checkpoint file) for {architecture}", tag, tags)
    if not (repository := published.get("hf_hub", "").rpartition("/")[0]):
        return ClipWeights(architecture, tag, published["url"], published["url"].rsplit("/", 1)[-1])
    return ClipWeights(architecture, tag, *_choose_repository(repository))


def _choose_repository(repository: str) -> tuple[str, str]:
    """Return the hub repository to load and its commit: the given one, or else Google's copy of the same weights.

    What is already cached wins, so that a resumed run keeps its judge.
    """
    from huggingface_hub import try_to_load_from_cache

    copy = _GOOGLE_COPIES.get(repository)
    if copy is None:
        return repository, hub.revision(repository, _CONFIG_FILE)
    if isinstance(try_to_load_from_cache(copy, "model.safetensors"), str):
        if isinstance(try_to_load_from_cache(repository, _CONFIG_FILE), str):
            return repository, hub.revision(repository, _CONFIG_FILE)
        return copy, hub.revision(copy)
    try:
        return repository, hub.revision(repository, _CONFIG_FILE)
    except InputError:
        logger.warning("%s cannot be downloaded; loading the same weights from %s.", repository, copy)
    return copy, hub.revision(copy)


def _to_open_clip_state(state: dict[str, Any]) -> dict[str, Any]:
    """Rename and reshape a transformers SigLIP state dict as open_clip expects it."""
    import torch

    for key in [key for key in state if ".q_proj." in key]:
        parts = [state.pop(key.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        state[key.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    renamed: dict[str, Any] = {}
    for key, tensor in state.items():
        for pattern, replacement in _RENAMES:
            key = re.sub(pattern, replacement, key)
        if "attn_pool.qkv" in key:
            width = len(tensor) // 3
            renamed |= {key.replace("qkv", "q"): tensor[:width], key.replace("qkv", "kv"): tensor[width:]}
        elif key.startswith("logit_"):
            renamed[key] = tensor[0]
        else:
            renamed[key] = tensor[None] if key.endswith("pos_embed") else tensor
    return renamed
