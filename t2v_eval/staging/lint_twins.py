"""Finds what would tell twins apart without their beliefs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from t2v_eval.core import Prompt

MOST_BY_KEYWORD = 0.6  # of the pairs
_FEW = 20  # among fewer pairs, some word may stand out by chance

Pair = tuple[Prompt, Prompt]  # the true belief, and the false one


def pairs_of(prompts: Sequence[Prompt]) -> list[Pair]:
    sides: dict[str, dict[str, Prompt]] = defaultdict(dict)
    for prompt in prompts:
        if prompt.twin:
            sides[prompt.twin.pair][prompt.twin.belief] = prompt
    return [(pair["true"], pair["false"]) for pair in sides.values() if len(pair) == 2]


def word_counts(prompt: Prompt) -> Counter[str]:
    return Counter(re.findall(r"\w+", prompt.text.lower()))


def best_keyword(pairs: Sequence[Pair]) -> tuple[str, int]:
    """The word that most often comes more times in the same twin, and in how many pairs it does."""
    more_in_true, more_in_false = Counter[str](), Counter[str]()
    for true, false in pairs:
        more_in_true.update((word_counts(true) - word_counts(false)).keys())
        more_in_false.update((word_counts(false) - word_counts(true)).keys())
    return max([("", 0), *more_in_true.items(), *more_in_false.items()], key=lambda found: found[1])


def twin_faults(prompts: Sequence[Prompt]) -> Iterator[str]:
    pairs = pairs_of(prompts)
    unequal = defaultdict(list)
    for true, false in pairs:
        theirs = _shape(false)
        for part, ours in _shape(true).items():
            if ours != theirs[part]:
                unequal[part].append(true.id)
    for part, ids in unequal.items():
        yield f"the twins of {len(ids)} of its {len(pairs)} pairs, such as {ids[0]}, differ in their {part}"
    if fault := keyword_fault(prompts):
        yield fault


def keyword_fault(prompts: Sequence[Prompt]) -> str | None:
    pairs = pairs_of([prompt for prompt in prompts if prompt.mode == "implied"])
    word, count = best_keyword(pairs)
    if len(pairs) < _FEW or count <= MOST_BY_KEYWORD * len(pairs):
        return None
    return f"the word {word!r} alone tells the twins apart in {count} of the {len(pairs)} pairs"


def _shape(prompt: Prompt) -> dict[str, object]:
    """What twins must share. A told prompt closes with its own ending."""
    return {
        "cast": {one.label for one in prompt.story.cast} if prompt.story else None,
        "closing sentence": prompt.text.rpartition(". ")[2] if prompt.mode == "implied" else None,
        "number of withheld events": sum(event.withheld for event in prompt.events),
        "number of shots": len(prompt.shots),
    }
