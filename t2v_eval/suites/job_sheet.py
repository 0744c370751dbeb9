"""Writes the job sheet for making videos elsewhere, and parses the file names that it gives to the clips."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from t2v_eval.core import Prompt, digest
from t2v_eval.staging.timing import seconds_needed
from t2v_eval.utils.files import slug

# A run names its videos so too, without the clip. A tool may add a counter, a second extension or a copy's mark.
_STAMPED = re.compile(r"(.+)\.s(\d+)\.([0-9a-f]{8})(?:\.clip(\d+)of(\d+)(?!\d).*|[^0-9a-z].*)?", re.I)
_STAMPED_WITHOUT_DOTS = re.compile(r"(.+)[-_ ]s(\d+)[-_ ]([0-9a-f]{8})[-_ ]clip(\d+)of(\d+)(?!\d).*", re.I)
_SHOT = re.compile(r"(.+?)[-_. ]+shot[-_ ]?(\d+)((?:[-_. ]+seed[-_= ]?\d+)?)", re.I)


class JobRow(NamedTuple):
    """One clip to be made. It holds no event, so it gives no answer away."""

    file: str
    prompt: str
    seed: int
    seconds: float
    image: str | None = None  # the story's first frame, on its first clip


class StampedName(NamedTuple):
    """The parts of a file name from a job sheet or a run: `SLUG.sSEED.STAMP.clipNofM`."""

    slug: str
    seed: int
    stamp: str  # a hash of the prompt that the video was made from
    clip: int | None  # from 1
    clips: int | None


def jobs_of(prompt: Prompt, texts: Sequence[str], seeds: Sequence[int]) -> Iterator[JobRow]:
    """Yield a row for each clip and seed of a story. `texts` has one prompt for the whole story, or one per shot."""
    if len(texts) > 1:
        lengths = [seconds_needed(prompt, shot.events) for shot in prompt.shots]
    else:
        lengths = [seconds_needed(prompt)]
    for seed in seeds:
        for number, (text, seconds) in enumerate(zip(texts, lengths, strict=True), 1):
            name = f"{slug(prompt.id)}.s{seed}.{stamp_of(prompt)}.clip{number}of{len(texts)}.mp4"
            yield JobRow(name, text, seed, seconds, prompt.image if number == 1 else None)


def stamp_of(prompt: Prompt) -> str:
    """Return a short hash of a story's id and text, which shows in a file's name what the video was made from."""
    return digest(prompt.id, prompt.text)[:8]


def read_stamped(name: str) -> StampedName | None:
    """Parse a file name from a job sheet or a run, or return None for any other name."""
    if not (parts := _STAMPED.fullmatch(name) or _STAMPED_WITHOUT_DOTS.fullmatch(name)):
        return None
    clip, clips = (int(number) if number else None for number in parts.group(4, 5))
    return StampedName(parts[1], int(parts[2]), parts[3].lower(), clip, clips)


def split_shot(name: str) -> tuple[str, int | None]:
    """Split the shot's number off a name: `story_shot2_seed1` gives ("story_seed1", 2)."""
    parts = _SHOT.fullmatch(name)
    return (parts[1] + parts[3], int(parts[2])) if parts else (name, None)
