"""Vchitect's attention: within each frame, onto the first frame's text, and across time.

Tokens are (videos, frames, tokens, channels) throughout.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

ROTARY_BASE = 1e6
SPATIAL_GAIN = 1.1  # the model was trained with it, but it is in neither the config nor the weights


def frame_rotation(frames: int, head_size: int, scaling: float, device: torch.device) -> Tensor:
    """Return the cosines and sines of the rotary position embedding over frames: (2, frames, 1, 1, head_size / 2)."""
    rates = ROTARY_BASE ** (-torch.arange(0, head_size, 2, dtype=torch.float32, device=device) / head_size)
    angles = torch.outer(torch.arange(frames, dtype=torch.float32, device=device) / scaling, rates)
    return torch.stack([angles.cos(), angles.sin()])[:, :, None, None]


class VchitectAttention(nn.Module):
    """Spatial, cross and temporal attention over video and text tokens, with the checkpoint's layer names."""

    def __init__(self, heads: int, head_size: int, last: bool) -> None:
        super().__init__()
        self.heads = heads

        def linear() -> nn.Linear:
            return nn.Linear(heads * head_size, heads * head_size)

        self.to_q, self.to_k, self.to_v = linear(), linear(), linear()
        self.to_q_temp, self.to_k_temp, self.to_v_temp = linear(), linear(), linear()
        self.add_q_proj, self.add_k_proj, self.add_v_proj = linear(), linear(), linear()
        self.to_q_cross, self.to_out_context = linear(), linear()
        self.to_out = nn.ModuleList([linear()])
        self.to_out_temporal, self.to_add_out_temporal = linear(), linear()
        self.to_add_out = None if last else linear()

    def forward(self, video: Tensor, text: Tensor, rotation: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return the attention outputs for the video and the text (None in the last block).

        `text` has one frame until the first block has run.
        """
        frames = video.shape[1]

        def project_text(projection: nn.Module) -> Tensor:
            return projection(text).expand(-1, frames, -1, -1)

        text_keys, text_values = project_text(self.add_k_proj), project_text(self.add_v_proj)
        keys = torch.cat([self.to_k(video), text_keys], dim=2)
        values = torch.cat([self.to_v(video), text_values], dim=2)

        def spatial_and_cross(spatial_queries: Tensor, cross_queries: Tensor) -> Tensor:
            spatial = self._attend(spatial_queries, keys, values)
            cross = self._attend(cross_queries.flatten(1, 2), text_keys[:, 0], text_values[:, 0])
            return SPATIAL_GAIN * spatial + self.to_out_context(cross).unflatten(1, (frames, -1))

        # Queries are independent of each other, so video and text are never joined and cut apart again.
        video_out = self.to_out[0](spatial_and_cross(self.to_q(video), self.to_q_cross(video)))
        if frames > 1:
            temporal = self._temporal_attention(
                self.to_q_temp(video), self.to_k_temp(video), self.to_v_temp(video), rotation
            )
            video_out = video_out + self.to_out_temporal(temporal)
        if self.to_add_out is None:
            return video_out, None

        text_queries = project_text(self.add_q_proj)
        text_out = self.to_add_out(spatial_and_cross(text_queries, text_queries))
        if frames > 1:
            temporal = self._temporal_attention(text_queries, text_keys, text_values, rotation)
            text_out = text_out + self.to_add_out_temporal(temporal)
        return video_out, text_out

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Apply multi-head attention along the second-to-last axis, with every axis before it as a batch."""
        by_head = [
            tokens.flatten(0, -3).unflatten(-1, (self.heads, -1)).transpose(1, 2) for tokens in (queries, keys, values)
        ]
        return scaled_dot_product_attention(*by_head).transpose(1, 2).reshape(queries.shape)

    def _temporal_attention(self, queries: Tensor, keys: Tensor, values: Tensor, rotation: Tensor) -> Tensor:
        """Apply attention across frames at each token position, with rotary position embeddings."""
        rotated = self._rotate(queries, rotation), self._rotate(keys, rotation), values
        return self._attend(*(tokens.transpose(1, 2) for tokens in rotated)).transpose(1, 2)

    def _rotate(self, tokens: Tensor, rotation: Tensor) -> Tensor:
        """Apply the rotary position embedding: rotate each pair of channels by its frame's angle."""
        cos, sin = rotation  # float32, which widens the products whatever the tokens' type
        even, odd = tokens.unflatten(-1, (self.heads, -1, 2)).unbind(-1)
        pairs = (even * cos - odd * sin).to(tokens.dtype), (even * sin + odd * cos).to(tokens.dtype)
        return torch.stack(pairs, dim=-1).flatten(-3)
