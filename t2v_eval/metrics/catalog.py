"""Every metric, in the order in which reports show them."""

from collections.abc import Collection
from typing import Literal, NamedTuple


class Metric(NamedTuple):
    """How a metric is titled and explained in reports."""

    title: str
    family: Literal["Story", "Faces", "Belief", "Other"]
    unit: Literal["videos", "events", "questions", "pairs"]
    about: str


METRICS = {
    "completion": Metric("Completion", "Story", "videos", "Share of a story's events that are shown"),
    "in_order": Metric("In order", "Story", "videos", "Share of its events shown in the story's order"),
    "whole_story": Metric("Whole story", "Story", "videos", "Videos with every event, and none that must not happen"),
    "chain_accuracy": Metric("Chain accuracy", "Story", "videos", "Completion weighted towards unbroken runs"),
    "max_chain": Metric("Longest chain", "Story", "videos", "Longest unbroken run, as a share of the story"),
    "action": Metric("Actions shown", "Story", "events", "Action events that are shown"),
    "avoided": Metric("Avoided", "Story", "events", "Events that must not happen, and are not seen"),
    "identity": Metric("Identity", "Story", "videos", "How far characters keep their looks"),
    "expression": Metric("Expressions shown", "Faces", "events", "Expression events that are shown"),
    "right_emotion": Metric("Right emotion", "Faces", "events", "Visible faces with an acceptable emotion"),
    "right_emotion_chance": Metric("Right emotion by chance", "Faces", "events", "What one constant face gets"),
    "right_valence": Metric("Right valence", "Faces", "events", "Visible faces with the wanted valence"),
    "right_person": Metric("Right person", "Faces", "events", "The emotion is on the named character"),
    "after_cause": Metric("After its cause", "Faces", "events", "Right emotions that come after their cause starts"),
    "changed": Metric("Changed", "Faces", "events", "Right emotions that the face did not show before"),
    "no_face": Metric("No face visible", "Faces", "events", "Expression events with no face to read; lower is better"),
    "belief_direct": Metric("Belief, direct", "Belief", "questions", "Right answers from the video alone"),
    "belief_verbalized": Metric("Belief, verbalized", "Belief", "questions", "Right answers from a description of it"),
    "belief_blind": Metric("Belief, no video", "Belief", "questions", "Right answers with no video: the baseline"),
    "twin_pairs": Metric(
        "Twins, events",
        "Belief",
        "pairs",
        "Both twins show the events that tell them apart, and none that must not happen",
    ),
    "inference_if_drawn": Metric("Twins, if drawn", "Belief", "pairs", "Of the pairs that are right when told"),
    "twin_pairs_direct": Metric("Twins, direct", "Belief", "pairs", "Both twins answered rightly from the video"),
    "twin_pairs_verbalized": Metric("Twins, verbalized", "Belief", "pairs", "Both right from a description"),
    "twin_pairs_blind": Metric("Twins, no video", "Belief", "pairs", "Both right with no video: the baseline"),
    "right_inference": Metric("Right inference", "Belief", "videos", "Set-up and withheld events are all shown"),
    "wrong_inference": Metric("Wrong inference", "Belief", "videos", "Set-up shown, but not the withheld events"),
    "setup_not_shown": Metric("Set-up not shown", "Belief", "videos", "The video gave no ground for the inference"),
}


def describe(name: str) -> Metric:
    """Return a metric's description. An unlisted name is taken for the score of a check."""
    return METRICS.get(name) or Metric(name.replace("_", " ").capitalize(), "Other", "videos", f"The {name} check")


def in_report_order(names: Collection[str]) -> list[str]:
    return [name for name in METRICS if name in names] + sorted(set(names) - METRICS.keys())
