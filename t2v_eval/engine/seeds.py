"""Parses and checks lists of seeds, such as `0,1` or `0-4`."""

import re
from collections.abc import Sequence

from t2v_eval.errors import InputError

MAX_SEED = 2**32 - 1
MAX_SEEDS = 10_000


def parse_seeds(text: str) -> list[int]:
    """Parse numbers and inclusive ranges that are separated by commas, such as "0,3-5"."""
    seeds: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,10})(?:-(\d{1,10}))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not 0 < len(span) <= MAX_SEEDS - len(seeds):
            raise InputError(f"The seeds {text!r} must be up to {MAX_SEEDS:,} whole numbers, such as 0,1 or 0-4.")
        seeds += span
    return seeds


def check_seeds(seeds: Sequence[int]) -> None:
    """Raise `InputError` unless there is at least one seed, and all are whole numbers that fit in 32 bits."""
    if not seeds or not all(isinstance(seed, int) and 0 <= seed <= MAX_SEED for seed in seeds):
        raise InputError(f"Seeds must be one or more whole numbers from 0 to {MAX_SEED}.")
