"""A model of known quality, and a judge that reads it off the picture."""

import json
import os
import time
import zlib
from pathlib import Path

import numpy as np

from tests.hostedjudge.fake_judge import completion, images_of


def film(prompt, seed, quality=0.5, name=""):
    """The clip is bright if it tells the story, which it does for this share of the prompts."""
    time.sleep(float(os.environ.get("TOY_PAUSE", 0)))
    with Path(os.environ["TOY_LOG"]).open("a") as calls:
        calls.write(f"{os.getpid()} {seed} {quality}{name} {prompt}\n")
    level = 180 if zlib.crc32(f"{name}{prompt}".encode()) % 100 < 100 * quality else 0
    return list(np.random.default_rng(seed).integers(level, level + 70, (3, 32, 32, 3), "uint8"))


def by_brightness(request):
    shown = bool(np.asarray(images_of(request)[0]).mean() > 128)
    return completion(json.dumps({f"event_{number}": {"reason": "Seen.", "shown": shown} for number in (1, 2)}))
