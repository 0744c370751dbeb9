"""Lists the events that a judge is asked about, so that nothing in a request shows which of them are wanted."""

from collections.abc import Mapping
from typing import NamedTuple

from t2v_eval.core import Event, Finding, Prompt, digest


class BlindList(NamedTuple):
    events: list[Event]
    indices: list[int | None]  # of each among the story's own events; None for one that only its twin has

    def own(self, findings: Mapping[int, Finding]) -> dict[int, Finding]:
        """From findings by their place in this list to findings by the story's own indices."""
        return {index: findings[place] for place, index in enumerate(self.indices) if index is not None}


def blind_list(prompt: Prompt) -> BlindList:
    """The story's events and its twin's, without expressions, which have a check of their own.

    A list that mixes wanted and unwanted events is ordered by a hash of their wording, so both twins get the same.
    Any other keeps the story's order, from which a judge can tell who "she" is.
    """
    entries: list[tuple[Event, int | None]] = [(event, index) for index, event in enumerate(prompt.events)]
    entries += [(event, None) for event in prompt.twin_events]
    entries = [(event, index) for event, index in entries if not event.is_face]
    if prompt.twin or any(event.absent for event in prompt.events):
        entries.sort(key=lambda entry: digest(entry[0].wording))
    return BlindList([event for event, _ in entries], [index for _, index in entries])
