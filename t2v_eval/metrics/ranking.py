"""The metric that runs are ranked on."""

from collections.abc import Iterable, Sequence

from t2v_eval.core import Prompt, RunResult


def ranked_metric(prompts: Sequence[Prompt]) -> str:
    """Return the metric to rank on: completion or, for implied prompts, one that needs inference.

    Completion counts told events too, so it can be had without inferring anything.
    """
    implied = [prompt for prompt in prompts if prompt.mode == "implied"]
    if whole_pairs(implied):
        return "twin_pairs"
    if any(event.withheld for prompt in implied for event in prompt.events):
        return "right_inference"
    return "completion"


def ranked_metric_of(runs: Iterable[RunResult]) -> str:
    return ranked_metric([video.prompt for run in runs for video in run.videos])


def whole_pairs(prompts: Sequence[Prompt]) -> list[Prompt]:
    """Return the true-belief twin of each pair of which both twins are among the prompts."""
    with_false_twin = {prompt.twin.pair for prompt in prompts if prompt.twin and prompt.twin.belief == "false"}
    return [
        prompt
        for prompt in prompts
        if prompt.twin and prompt.twin.belief == "true" and prompt.twin.pair in with_false_twin
    ]
