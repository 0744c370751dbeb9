"""Tells the clips of a story's shots from whole videos, and puts them in order."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.names import without_copy_mark
from t2v_eval.suites.job_sheet import read_stamped, split_shot
from t2v_eval.utils import log
from t2v_eval.video.kinds import without_suffix


class ClipNumber(NamedTuple):
    """Which clip of a video a file is, and of how many."""

    number: int
    of: int


def clip_number_of(name: str, prompt: Prompt) -> ClipNumber | None:
    """Return which clip a name says that it is, as in `.clip2of3` or `_shot2`, or None for a whole video."""
    stamped = read_stamped(name)
    if stamped and stamped.clip and stamped.clips:
        return ClipNumber(stamped.clip, stamped.clips)
    if split_shot(prompt.id)[1] is not None:  # "shot2" is part of the story's id
        return None
    _, shot = split_shot(without_copy_mark(without_suffix(name)))
    return None if shot is None else ClipNumber(shot, len(prompt.shots) or 1)


def bare_number(name: str) -> int | None:
    """Return the unlabelled number that ends a name such as `story-3`, which may be a seed or a shot, or None."""
    match = re.search(r"(?<!seed)(?<!sample)(?<!shot)(?:^|[-_])(\d+)$", name, re.I)
    return int(match[1]) if match else None


def refuse_if_shots(numbered: Sequence[tuple[Path, Prompt, int]]) -> None:
    """Raise `InputError` if the unlabelled numbers of these files may be shots and not seeds.

    That is so if, for at least half of the stories, the numbers lie within the story's count of shots.
    """
    numbers, examples = defaultdict(set), {}
    for path, prompt, number in numbered:
        numbers[prompt.id].add(number)
        examples[prompt.id] = path, len(prompt.shots) or 1
    fitting = [story for story, (_, shots) in examples.items() if _could_be_shot_numbers(numbers[story], shots)]
    multi_shot = [story for story in fitting if examples[story][1] > 1]
    if 2 * len(fitting) >= len(examples) and len({number for story in multi_shot for number in numbers[story]}) > 1:
        story = max(multi_shot, key=lambda story: len(numbers[story]))
        path, shots = examples[story]
        raise InputError(
            f"{path} is one of {len(numbers[story])} numbered files of a story that has {shots} shots. If they are its "
            "shots, add --match shots to join them. If each is the whole story, add --match seeds."
        )


def _could_be_shot_numbers(numbers: set[int], shots: int) -> bool:
    return numbers <= set(range(shots)) or numbers <= set(range(1, shots + 1))


def clips_in_order(story: str, parts: Mapping[ClipNumber, Path]) -> tuple[Path, ...] | None:
    """Return a video's clips in order, or warn and return None if some are missing. They may count from 0 or 1."""
    counts, numbers = {part.of for part in parts}, sorted(part.number for part in parts)
    count, first, example = max(counts), min(numbers[0], 1), parts[max(parts)]
    if len(counts) > 1:
        raise InputError(
            f"The clips of {story!r}, such as {example}, are of sheets that cut it differently. Keep one set."
        )
    if numbers[-1] >= first + count:
        raise InputError(
            f"{example} is shot {numbers[-1]} of {story!r}, which has {count}. If it was cut otherwise, give the same "
            "--events-per-shot, or name the clips as on a job sheet."
        )
    if missing := [str(number) for number in range(first, first + count) if number not in numbers]:
        log.warning(
            "%s lacks clip %s of %d (beside %s), so it is not scored.", story, ", ".join(missing), count, example
        )
        return None
    return tuple(parts[part] for part in sorted(parts))
