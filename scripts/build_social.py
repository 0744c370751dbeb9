"""Rebuild the built-in suites in prompts/, byte for byte: python scripts/build_social.py [FOLDER]"""

import argparse
from pathlib import Path

from t2v_eval.core.prompt import Prompt
from t2v_eval.core.story import Dropped, Story
from t2v_eval.staging.lint import lint
from t2v_eval.staging.stage import stage
from t2v_eval.suites.export import write_prompts
from t2v_eval.world.social import short, stories


def checked(story: Story) -> Prompt:
    """Stage the story and return its told prompt. Exit if it is dropped, or has a lint fault, in either mode."""
    prompts = []
    for staged in (stage(story, "told"), stage(story, "implied")):
        if isinstance(staged, Dropped):
            raise SystemExit(f"{story.id}: {staged.reason}")
        if faults := lint(staged):
            raise SystemExit(f"{story.id}: {faults[0]}")
        prompts.append(staged)
    return prompts[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "prompts")
    folder = parser.parse_args().folder
    for name, suite_stories in (
        ("social", stories()),
        ("social-mini", stories(mini=True)),
        ("social-short", short.stories()),
    ):
        prompts = [checked(story) for story in suite_stories]
        write_prompts(prompts, folder / f"{name}.jsonl")
        print(f"{name}: {len(prompts)} prompts")


if __name__ == "__main__":
    main()
