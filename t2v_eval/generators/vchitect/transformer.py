"""The Vchitect-2.0 denoiser: Stable Diffusion 3's transformer on every frame, with attention across time."""

from dataclasses import dataclass

from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config
from diffusers.loaders import PeftAdapterMixin
from diffusers.models.attention import FeedForward
from diffusers.models.embeddings import CombinedTimestepTextProjEmbeddings, PatchEmbed
from diffusers.models.modeling_outputs import Transformer2DModelOutput
from diffusers.models.normalization import AdaLayerNormContinuous, AdaLayerNormZero
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from t2v_eval.generators.vchitect.attention import VchitectAttention, frame_rotation

EPSILON = 1e-6


@dataclass
class StepCache:
    """A first-block cache: the later blocks are skipped while the first block's residual has hardly changed.

    `threshold` bounds its relative change since they last ran. One cache serves one guidance pass of one call: the
    negative and the positive pass must not share.
    """

    threshold: float
    first_residual: Tensor | None = None
    later_residual: Tensor | None = None

    def lookup(self, first_residual: Tensor) -> Tensor | None:
        """Return the later blocks' cached residual if the first block's is close to the cached one; otherwise None."""
        if self.first_residual is None:
            return None
        drift = (first_residual - self.first_residual).abs().mean() / self.first_residual.abs().mean()
        return self.later_residual if drift < self.threshold else None


def _adaptive_norm(norm: nn.Module, tokens: Tensor, conditioning: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Apply an AdaLayerNormZero to (videos, frames, tokens, channels); also return its gates, shift and scale."""
    normed, *modulation = norm(tokens.flatten(1, 2), emb=conditioning)
    return normed.reshape(tokens.shape), [vector[:, None, None] for vector in modulation]


def _attention_residual_and_mlp(
    tokens: Tensor, attended: Tensor, feed_forward: nn.Module, modulation: list[Tensor]
) -> Tensor:
    """Finish a block: add the gated attention output to the tokens, then the gated feed-forward output."""
    attention_gate, shift, scale, feed_forward_gate = modulation
    tokens = tokens + attention_gate * attended
    normed = layer_norm(tokens, tokens.shape[-1:], eps=EPSILON)
    return tokens + feed_forward_gate * feed_forward(normed * (1 + scale) + shift)


def _final_norm(width: int) -> nn.Module:
    """Create an adaptive layer norm without gates, for tokens that no further block updates."""
    return AdaLayerNormContinuous(width, width, elementwise_affine=False, eps=EPSILON)


class VchitectBlock(nn.Module):
    """A joint transformer block over video and text tokens. The last block does not update the text."""

    def __init__(self, heads: int, head_size: int, last: bool) -> None:
        super().__init__()
        width = heads * head_size
        self.norm1 = AdaLayerNormZero(width)
        self.norm1_context = _final_norm(width) if last else AdaLayerNormZero(width)
        self.attn = VchitectAttention(heads, head_size, last)
        self.ff = FeedForward(width, activation_fn="gelu-approximate")
        self.ff_context = None if last else FeedForward(width, activation_fn="gelu-approximate")

    def forward(
        self, video: Tensor, text: Tensor, conditioning: Tensor, rotation: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """Return the updated video and text tokens. The text is None after the last block."""
        normed_video, video_modulation = _adaptive_norm(self.norm1, video, conditioning)
        if self.ff_context is None:
            normed_text = self.norm1_context(text.flatten(1, 2), conditioning).reshape(text.shape)
            attended_video, _ = self.attn(normed_video, normed_text, rotation)
            return _attention_residual_and_mlp(video, attended_video, self.ff, video_modulation), None
        normed_text, text_modulation = _adaptive_norm(self.norm1_context, text, conditioning)
        attended_video, attended_text = self.attn(normed_video, normed_text, rotation)
        return (
            _attention_residual_and_mlp(video, attended_video, self.ff, video_modulation),
            _attention_residual_and_mlp(text, attended_text, self.ff_context, text_modulation),
        )


class VchitectXLTransformerModel(ModelMixin, ConfigMixin, PeftAdapterMixin):
    """The denoiser, with the published checkpoint's class, config and tensor names. The defaults are the 2B model."""

    _no_split_modules = ["VchitectBlock"]
    _repeated_blocks = ["VchitectBlock"]
    _skip_layerwise_casting_patterns = ["pos_embed", "norm"]

    @register_to_config
    def __init__(
        self,
        sample_size: int = 128,
        patch_size: int = 2,
        in_channels: int = 16,
        out_channels: int = 16,
        num_layers: int = 24,
        num_attention_heads: int = 24,
        attention_head_dim: int = 64,
        joint_attention_dim: int = 4096,
        caption_projection_dim: int = 1536,
        pooled_projection_dim: int = 2048,
        pos_embed_max_size: int = 192,
        rope_scaling_factor: float = 1.0,
        tp_size: int = 1,  # a training-time setting that saved configs carry
    ) -> None:
        super().__init__()
        width = num_attention_heads * attention_head_dim
        self.pos_embed = PatchEmbed(
            sample_size, sample_size, patch_size, in_channels, width, pos_embed_max_size=pos_embed_max_size
        )
        self.time_text_embed = CombinedTimestepTextProjEmbeddings(width, pooled_projection_dim)
        self.context_embedder = nn.Linear(joint_attention_dim, caption_projection_dim)
        self.transformer_blocks = nn.ModuleList(
            VchitectBlock(num_attention_heads, attention_head_dim, last=index == num_layers - 1)
            for index in range(num_layers)
        )
        self.norm_out = _final_norm(width)
        self.proj_out = nn.Linear(width, patch_size * patch_size * out_channels)

    def forward(
        self,
        hidden_states: Tensor,
        encoder_hidden_states: Tensor,
        pooled_projections: Tensor,
        timestep: Tensor,
        cache: StepCache | None = None,
    ) -> Transformer2DModelOutput:
        """Predict the velocity of latents shaped (videos, frames, channels, height, width).

        The videos of a batch do not affect each other.
        """
        videos, frames, _, height, width = hidden_states.shape
        config, patch = self.config, self.config.patch_size
        embedded = self.pos_embed(hidden_states.flatten(0, 1)).unflatten(0, (videos, frames)).contiguous()
        conditioning = self.time_text_embed(timestep, pooled_projections)
        rotation = frame_rotation(frames, config.attention_head_dim, config.rope_scaling_factor, embedded.device)

        first, *later = self.transformer_blocks
        after_first, text = first(
            embedded, self.context_embedder(encoder_hidden_states)[:, None], conditioning, rotation
        )
        later_residual = cache.lookup(after_first - embedded) if cache else None
        if later_residual is not None:
            video = after_first + later_residual
        else:
            video = after_first
            for block in later:
                video, text = block(video, text, conditioning, rotation)
            if cache:
                cache.first_residual, cache.later_residual = after_first - embedded, video - after_first

        patches = self.proj_out(self.norm_out(video.flatten(1, 2), conditioning))
        patches = patches.reshape(videos, frames, height // patch, width // patch, patch, patch, -1)
        velocity = patches.permute(0, 1, 6, 2, 4, 3, 5).reshape(videos, frames, -1, height, width)
        return Transformer2DModelOutput(sample=velocity)
