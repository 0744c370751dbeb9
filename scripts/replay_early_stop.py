"""The votes that --early-stop would have saved, replayed on StoryEval's result files.

python scripts/replay_early_stop.py hailuo_gpt4o_final.json modelscope_gpt4o_final.json
"""

import argparse
from pathlib import Path

from t2v_eval.core.verdict import EVENTS
from t2v_eval.metrics.votes import count_votes, settled
from t2v_eval.runs.storyeval_import import read_results
from t2v_eval.runs.verdicts import VideoChecks


def replay(path: Path) -> tuple[int, int]:
    """How many of the votes sent to the judge were needed, and how many there were."""
    results = read_results(path)
    needed = total = 0
    for prompt, recorded in zip(results.prompts, results.votes, strict=True):
        votes = [vote for vote in VideoChecks(prompt, {EVENTS: recorded}).verdicts if vote.status != "missing"]
        enough = next((votes[:count] for count in range(len(votes)) if settled(prompt, votes[:count])), votes)
        early, late = ([event.done for event in count_votes(prompt, some, "unanimous")] for some in (enough, votes))
        assert early == late, f"stopping early changes the result of {prompt.id}"
        needed, total = needed + len(enough), total + len(votes)
    return needed, total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    counts = {path.name: replay(path) for path in parser.parse_args().files}
    totals = [sum(column) for column in zip(*counts.values(), strict=True)]
    for name, (needed, total) in [*counts.items(), ("together", totals)]:
        print(
            f"{name}: {total - needed} of {total} votes saved ({1 - needed / total:.1%}), with every result unchanged"
        )


if __name__ == "__main__":
    main()
