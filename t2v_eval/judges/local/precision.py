"""Recomputes top logits in float32. A 16-bit model rounds a logit of 20 to the nearest eighth, tying close answers."""

import torch

_LIKELIEST = 64  # tokens; the rest carry too little probability to matter


def keep_logits_exact(head: torch.nn.Module | None) -> None:
    """Makes the output layer work out its highest logits again in float32."""
    if isinstance(head, torch.nn.Linear) and head.weight.dtype in (torch.bfloat16, torch.float16):
        head.register_forward_hook(_recomputed)


def _recomputed(head: torch.nn.Linear, inputs: tuple[torch.Tensor, ...], logits: torch.Tensor) -> torch.Tensor:
    if head.weight.device != logits.device:  # offloaded
        return logits
    tokens = logits.topk(min(_LIKELIEST, head.out_features)).indices
    exact = (head.weight[tokens].float() * inputs[0].to(logits.device).float().unsqueeze(-2)).sum(-1)
    return logits.float().scatter(-1, tokens, exact if head.bias is None else exact + head.bias[tokens])
