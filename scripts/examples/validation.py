"""A validation callback under accelerate: each process makes and scores its share of the stories.

accelerate launch scripts/examples/validation.py Wan-AI/Wan2.1-T2V-1.3B-Diffusers
"""

import sys
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from diffusers import DiffusionPipeline

import t2v_eval


class StoryValidation:
    """A validation callback that scores a few stories. Build it once, and call it on every process now and then."""

    def __init__(self, accelerator: Accelerator, judge: str = "auto", count: int = 8) -> None:
        self.accelerator = accelerator
        stories = t2v_eval.prompts("social-short", sample=count)
        self.stories = stories[accelerator.process_index :: accelerator.num_processes]
        self.scorer = t2v_eval.Scorer(judge, judge_settings={"device": accelerator.device})

    def __call__(self, pipeline: Any, step: int, **settings: Any) -> dict[str, float]:
        """Generate and score this process's stories, then log and return the means over all processes."""
        local_scores = []
        for story in self.stories:
            same_noise = torch.Generator().manual_seed(0)
            video = pipeline(story.text, generator=same_noise, output_type="pt", **settings).frames[0]
            local_scores.append(self.scorer(video, story, fps=16, value_range=(0, 1)))
        scores = gather_object(local_scores)
        logs = {
            name: float(np.nanmean([getattr(score, name) for score in scores])) for name in ("completion", "reward")
        }
        logs["scored"] = sum(score.status == "scored" for score in scores)
        self.accelerator.log({f"story/{name}": value for name, value in logs.items()}, step=step)
        return logs


def main(model: str, judge: str = "auto", *, count: int = 8, **settings: Any) -> None:
    """Load a pipeline and run the validation once."""
    accelerator = Accelerator()
    dtype = torch.float32 if accelerator.device.type == "cpu" else torch.bfloat16
    pipeline = DiffusionPipeline.from_pretrained(model, dtype=dtype).to(accelerator.device)
    validate = StoryValidation(accelerator, judge, count)  # after the pipeline, so that `auto` fits beside it
    accelerator.print(validate(pipeline, step=0, **settings))  # in training, this goes inside the loop
    accelerator.end_training()


if __name__ == "__main__":
    main(*sys.argv[1:])
