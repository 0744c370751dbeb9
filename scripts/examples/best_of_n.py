"""Best-of-N: make several videos of one story, and keep the one that tells it best.

python scripts/examples/best_of_n.py Wan-AI/Wan2.1-T2V-1.3B-Diffusers
"""

import sys
from typing import Any

import numpy as np
import torch
from diffusers import DiffusionPipeline

import t2v_eval


def best_of(n: int, pipeline: Any, scorer: t2v_eval.Scorer, story: t2v_eval.Prompt, **settings: Any) -> tuple[Any, int]:
    """Generate `n` videos of a story with different seeds, and return the one with the highest reward and its seed."""
    generators = (torch.Generator().manual_seed(seed) for seed in range(n))
    videos = [
        pipeline(story.text, generator=generator, output_type="np", **settings).frames[0] for generator in generators
    ]
    rewards = scorer.reward(videos, story, fps=16, value_range=(0, 1))
    best = int(np.nanargmax(rewards))  # a video that could not be judged is NaN, and is passed over
    print(f"Rewards: {np.round(rewards, 3)}. The best seed is {best}.")
    return videos[best], best


def main(model: str, judge: str = "auto", **settings: Any) -> None:
    """Load a pipeline, and pick the best of four videos of one story."""
    device, dtype = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)
    pipeline = DiffusionPipeline.from_pretrained(model, dtype=dtype).to(device)
    (story,) = t2v_eval.prompts("social-short", limit=1)
    best_of(4, pipeline, t2v_eval.Scorer(judge), story, **settings)


if __name__ == "__main__":
    main(*sys.argv[1:])
