"""Reads which of a user's stories are twins."""

from typing import Any

from t2v_eval.core import Prompt, Twin
from t2v_eval.suites import cells
from t2v_eval.suites.columns import plain
from t2v_eval.suites.table import Table


def twin_of(fields: dict[str, Any]) -> Twin | None:
    """From `twin: {pair, belief}`, or from the two columns `twin` and `belief`."""
    twin = cells.structure(fields.get("twin"))
    if cells.is_blank(twin):
        return None
    pair, belief = (twin.get("pair"), twin.get("belief")) if isinstance(twin, dict) else (twin, fields.get("belief"))
    word = plain(str(belief)).removesuffix("_belief")
    if cells.is_blank(belief) or not cells.is_flag(word):
        raise ValueError("a twin needs a 'belief' of true or false; if the stories are no twins, rename that column")
    return Twin(pair=cells.text(pair, "the twin's pair"), belief="true" if cells.flag(word) else "false")


def paired(prompts: list[Prompt], table: Table, places: dict[str, str]) -> list[Prompt]:
    """The stories, with one name for each pair. Twins may name their pair, or each the other's id."""
    named = {prompt.id: prompt.twin.pair for prompt in prompts if prompt.twin}
    taken: dict[Twin, str] = {}
    result = []
    for prompt in prompts:
        if twin := prompt.twin:
            if named.get(twin.pair) == prompt.id:
                twin = twin.model_copy(update={"pair": min(twin.pair, prompt.id)})
            with table.at(places[prompt.id]):
                if taken.setdefault(twin, prompt.id) != prompt.id:
                    raise ValueError(
                        f"the pair {twin.pair!r} has its {twin.belief}-belief twin at {places[taken[twin]]} already; "
                        "a pair is one story of each belief"
                    )
            prompt = prompt.model_copy(update={"twin": twin})
        result.append(prompt)
    return result
