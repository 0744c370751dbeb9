"""Draws the videos to be labelled, without regard to their models or verdicts."""

from collections import defaultdict
from collections.abc import Sequence

from t2v_eval.core import digest
from t2v_eval.runs.takes import Take


def draw(takes: Sequence[Take], budget: int) -> list[Take]:
    """`budget` videos. A larger budget keeps those of a smaller one.

    Stories come in random order, each with its twin and with every model's video, so that differences are paired.
    No story gets a second seed before all have one.
    """
    units: dict[str, list[Take]] = defaultdict(list)
    for take in takes:
        units[take.prompt.twin.pair if take.prompt.twin else take.prompt.id].append(take)
    ranked = []
    for name, own in units.items():
        seeds = sorted({take.seed for take in own}, key=lambda seed: digest(name, seed))
        ranked += [((seeds.index(one.seed), digest("label", name), digest(one.sha256, name)), one) for one in own]
    return [take for _, take in sorted(ranked, key=lambda pair: pair[0])[:budget]]
