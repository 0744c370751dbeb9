"""Stops where the numbers that tell a story's videos apart may be settings, and not seeds."""

import re
from collections import defaultdict
from collections.abc import Sequence

from t2v_eval.errors import InputError
from t2v_eval.suites.job_sheet import read_stamped
from t2v_eval.suites.numbers import TAKE_WORDS, Match, Number, numbers_in

_SEED_WORDS = TAKE_WORDS - {"v"}  # v2 is a version
_TIME_OR_SEED = re.compile(r"\d{7,}")  # no size, step count or checkpoint is this long


def refuse_if_settings(matches: Sequence[Match], options: str) -> None:
    """Seeds are numbers that are called so, counters, times and hashes. `options` says how to settle any others."""
    stories = defaultdict(list)
    for match in matches:
        if match.seed is not None and not read_stamped(match.entry.name):
            stories[match.folders, match.story].append(match)
    for own in stories.values():
        seeds = sorted({match.seed or 0 for match in own})
        if len(seeds) < 2:
            continue
        is_counter = seeds[-1] - seeds[0] < len(seeds) or seeds[-1] <= 2 * len(seeds)
        doubtful = {match.seed: match for match in own if not _is_seed(_seed_number(match), is_counter)}
        if len(doubtful) > 1:
            first, second, *_ = doubtful.values()
            raise InputError(
                f"{first.entry.path} and {second.entry.path} are of one story, and their numbers may be seeds, or "
                f"settings such as a size or a version. {options}"
            )


def _seed_number(match: Match) -> Number | None:
    numbers = reversed(numbers_in(match.entry.parts).values())
    return next((one for one in numbers if one.text.isdecimal() and one.value == match.seed), None)


def _is_seed(number: Number | None, is_counter: bool) -> bool:
    if number is None or number.word in _SEED_WORDS or _TIME_OR_SEED.fullmatch(number.text):
        return True
    is_padded = len(number.text) > 1 and number.text.startswith("0")
    return number.word not in ("v", "ver", "version") and (is_counter or is_padded)
