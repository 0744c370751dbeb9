"""The metric that runs are ranked on."""

from collections.abc import Iterable, Sequence

from t2v_eval.core import Prompt, RunResult


def ranked_metric(prompts: Sequence[Prompt]) -> str:
    """Completion counts told events, so an implied run ranks on a score that cannot be had without inference."""
    implied = [prompt for prompt in prompts if prompt.mode == "implied"]
    if whole_pairs(implied):
        return "twin_pairs"
    if any(event.withheld for prompt in implied for event in prompt.events):
        return "right_inference"
    return "completion"


def ranked_metric_of(runs: Iterable[RunResult]) -> str:
    return ranked_metric([video.prompt for run in runs for video in run.videos])


def whole_pairs(prompts: Sequence[Prompt]) -> list[Prompt]:
    """The true twin of each pair of which both twins are here."""
    false = {prompt.twin.pair for prompt in prompts if prompt.twin and prompt.twin.belief == "false"}
    return [one for one in prompts if one.twin and one.twin.belief == "true" and one.twin.pair in false]
