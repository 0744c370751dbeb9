"""Finds what would tell twins apart without their beliefs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from t2v_eval.core import Prompt

MOST_BY_KEYWORD = 0.6  # of the pairs
_MIN_PAIRS = 20  # among fewer pairs, some word may stand out by chance

Pair = tuple[Prompt, Prompt]  # the true belief, and the false one


def pairs_of(prompts: Sequence[Prompt]) -> list[Pair]:
    """Return each pair of twins of which both are among the prompts, the true belief first."""
    sides: dict[str, dict[str, Prompt]] = defaultdict(dict)
    for prompt in prompts:
        if prompt.twin:
            sides[prompt.twin.pair][prompt.twin.belief] = prompt
    return [(pair["true"], pair["false"]) for pair in sides.values() if len(pair) == 2]


def word_counts(prompt: Prompt) -> Counter[str]:
    return Counter(re.findall(r"\w+", prompt.text.lower()))


def best_keyword(pairs: Sequence[Pair]) -> tuple[str, int]:
    """Return the word whose count best tells the true twin from the false one, and in how many pairs it does."""
    more_in_true, more_in_false = Counter[str](), Counter[str]()
    for true, false in pairs:
        more_in_true.update((word_counts(true) - word_counts(false)).keys())
        more_in_false.update((word_counts(false) - word_counts(true)).keys())
    return max([("", 0), *more_in_true.items(), *more_in_false.items()], key=lambda entry: entry[1])


def twin_faults(prompts: Sequence[Prompt]) -> Iterator[str]:
    """Yield a fault for each trait in which twins differ but should not, and for a keyword that tells them apart."""
    pairs = pairs_of(prompts)
    unequal = defaultdict(list)
    for true, false in pairs:
        false_traits = _shared_traits(false)
        for part, value in _shared_traits(true).items():
            if value != false_traits[part]:
                unequal[part].append(true.id)
    for part, ids in unequal.items():
        yield f"the twins of {len(ids)} of its {len(pairs)} pairs, such as {ids[0]}, differ in their {part}"
    if fault := keyword_fault(prompts):
        yield fault


def keyword_fault(prompts: Sequence[Prompt]) -> str | None:
    """Return a fault if one word tells the twins apart in too many of the implied pairs, or else None."""
    pairs = pairs_of([prompt for prompt in prompts if prompt.mode == "implied"])
    word, count = best_keyword(pairs)
    if len(pairs) < _MIN_PAIRS or count <= MOST_BY_KEYWORD * len(pairs):
        return None
    return f"the word {word!r} alone tells the twins apart in {count} of the {len(pairs)} pairs"


def _shared_traits(prompt: Prompt) -> dict[str, object]:
    """Return the traits that twins must share, by name. Only implied prompts must share their closing sentence."""
    return {
        "cast": {person.label for person in prompt.story.cast} if prompt.story else None,
        "closing sentence": prompt.text.rpartition(". ")[2] if prompt.mode == "implied" else None,
        "number of withheld events": sum(event.withheld for event in prompt.events),
        "number of shots": len(prompt.shots),
    }
