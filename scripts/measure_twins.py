"""Whether implied twins can be told apart without the belief, and by a reader with it.

    python scripts/measure_twins.py social-short opentom exploretom
    python scripts/measure_twins.py social-short opentom exploretom --readers FOLDER --seed 1

With --readers it draws pairs and writes three sheets. `pick-1.txt` and `pick-2.txt` each hold one twin of every pair,
and `fair.txt` holds the truths. Give each to a different reader, who saves the answers beside it, as in `pick-1.json`.
The same command then counts them.
"""

import argparse
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from t2v_eval.core import Prompt
from t2v_eval.staging.lint_twins import Pair, best_keyword, pairs_of, word_counts
from t2v_eval.suites.load import load_suite
from t2v_eval.world.one_clip import SECONDS

PAIRS_READ = 40
RIDGE = 1.0
PICK = (
    "Each prompt describes a short clip and leaves out its ending. Say which ending is the more natural. Answer with "
    'one JSON object, such as {"1": "A", "2": "B"}.'
)
FAIR = (
    "Each prompt describes a short clip and leaves out its ending. A video of it is held to the ending below. That is "
    "unfair if it is wrong or arbitrary, or if a video of what a real person would most naturally do would fail it. "
    'Answer with one JSON object, such as {"1": "fair", "2": "unfair: the reason"}.'
)


class Item(NamedTuple):
    """One prompt on a reader's sheet."""

    suite: str
    prompt: Prompt
    options: list[str]  # its ending and its twin's, shuffled


def bag_of_words(pairs: Sequence[Pair]) -> int:
    """The pairs in which ridge regression on word counts, fitted to all other pairs, gets both twins right."""
    counts = [word_counts(prompt) for pair in pairs for prompt in pair]
    vocabulary = sorted({word for prompt_counts in counts for word in prompt_counts})
    features = np.array([[1, *(prompt_counts[word] for word in vocabulary)] for prompt_counts in counts], dtype=float)
    labels, similarity = np.tile([1.0, -1.0], len(pairs)), features @ features.T
    right = 0
    for number in range(len(pairs)):
        held_out = np.arange(len(counts)) // 2 == number
        known = similarity[~held_out][:, ~held_out]
        weights = np.linalg.solve(known + RIDGE * np.eye(len(known)), labels[~held_out])
        true, false = similarity[held_out][:, ~held_out] @ weights
        right += int(true > 0 > false)
    return right


def ending(prompt: Prompt) -> str:
    """Return the events that the implied prompt leaves out, as one text."""
    return "; then ".join(event.text for event in prompt.events if event.withheld)


def draw(suites: dict[str, list[Pair]], seed: int) -> tuple[list[Item], list[Item]]:
    """Two lists, with one twin of every drawn pair in each."""
    chance = random.Random(seed)
    sheets: tuple[list[Item], list[Item]] = ([], [])
    for name, pairs in suites.items():
        for pair in chance.sample(pairs, PAIRS_READ):
            for sheet, prompt in zip(sheets, chance.sample(pair, 2), strict=True):
                sheet.append(Item(name, prompt, chance.sample([ending(twin) for twin in pair], 2)))
    for sheet in sheets:
        chance.shuffle(sheet)
    return sheets


def write_sheet(file: Path, task: str, entries: Sequence[str]) -> dict[str, str]:
    """Write the sheet, and return the answers to it if there are any yet."""
    numbered = [f"{number}. {entry}" for number, entry in enumerate(entries, 1)]
    file.write_text("\n\n".join([task, *numbered]) + "\n", encoding="utf-8")
    answers = file.with_suffix(".json")
    return json.loads(answers.read_bytes()) if answers.exists() else {}


def truth(prompt: Prompt) -> str:
    """Return the prompt with what its video must and must not show."""
    forbidden = "".join(f"\nMust not show: {event.text}" for event in prompt.events if event.absent)
    return f"{prompt.text}\nMust show: {ending(prompt)}{forbidden}"


def run_reader_study(suites: dict[str, list[Pair]], folder: Path, seed: int) -> None:
    """Write the readers' sheets, and print for each suite the counts from any answers saved beside them."""
    folder.mkdir(parents=True, exist_ok=True)
    sheets = draw(suites, seed)
    picked: list[tuple[Item, bool]] = []
    for number, items in enumerate(sheets, 1):
        entries = [f"{item.prompt.text}\nA: {item.options[0]}\nB: {item.options[1]}" for item in items]
        for key, answer in write_sheet(folder / f"pick-{number}.txt", PICK, entries).items():
            item = items[int(key) - 1]
            picked.append((item, item.options["AB".index(answer)] == ending(item.prompt)))
    items = [*sheets[0], *sheets[1]]
    verdicts = write_sheet(folder / "fair.txt", FAIR, [truth(item.prompt) for item in items])
    fair = [(items[int(key) - 1], answer == "fair") for key, answer in verdicts.items()]
    for name in suites:
        for title, results in (("ending picked", picked), ("truth found fair", fair)):
            outcomes = [passed for item, passed in results if item.suite == name]
            print(f"{name}: {title} in {sum(outcomes)} of {len(outcomes)} prompts")


def main() -> None:
    """Print how well words alone tell each suite's twins apart, and with --readers run the reader study."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+")
    parser.add_argument("--readers", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    suites = {}
    for spec in given.suites:
        suite = load_suite(spec, "implied", SECONDS)
        suites[suite.name] = pairs = pairs_of([prompt for prompt in suite.prompts if not prompt.left_out])
        word, count = best_keyword(pairs)
        same = sum(word_counts(true) == word_counts(false) for true, false in pairs)
        print(
            f"{suite.name}: {len(pairs)} pairs, {same} with the same words; both twins right by the best word "
            f"({word!r}) in {count}, by a bag of words in {bag_of_words(pairs)}"
        )
    if given.readers:
        run_reader_study(suites, given.readers, given.seed)


if __name__ == "__main__":
    main()
