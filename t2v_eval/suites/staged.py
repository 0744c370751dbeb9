"""Stages a suite's stories for a mode, and for the length of the clips that they must fit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from t2v_eval.core import Dropped, Mode, Prompt, Story, digest, with_twin_events
from t2v_eval.errors import InputError
from t2v_eval.staging.shots import with_even_twins, with_shots
from t2v_eval.staging.stage import narrate, stage
from t2v_eval.staging.timing import SLACK, longest_clip, seconds_needed
from t2v_eval.suites.prose import with_expressions

Entry = Story | Prompt | Dropped


class Staged(NamedTuple):
    """A suite's prompts after staging, and the stories that did not become one."""

    prompts: list[Prompt]
    dropped: list[Dropped]
    told_only: list[Prompt]  # the told form of stories that have no usable implied one
    too_long: int  # how many stories fit no clip of the given length


def stage_all(entries: Iterable[Entry], mode: Mode, seconds: float | None) -> Staged:
    """Turn stories into prompts for a mode and, if given, for clips of `seconds`, keeping their order.

    Each is staged as told first, so that it has the same events in both modes and the two can be compared.
    """
    told: list[Prompt] = []
    dropped: list[Dropped] = []
    one_clip_forms: dict[str, Story] = {}
    entries = list(entries)
    for entry in entries:
        staged = stage(entry) if isinstance(entry, Story) else entry
        if isinstance(staged, Dropped):
            dropped.append(staged)
            continue
        told.append(staged if staged.story else _stage_plain_text(staged, mode))
        if isinstance(entry, Story) and entry.one_clip:
            one_clip_forms[entry.id] = entry.one_clip
    too_long = []
    if any(isinstance(entry, Story) for entry in entries):  # a finished prompt keeps the shots that it has
        told = with_even_twins(told)
    if seconds:
        fitted = _fit_to_clip_length(told, one_clip_forms, seconds)
        too_long = [prompt for prompt in told if prompt.id not in fitted]
        told = [fitted[prompt.id] for prompt in told if prompt.id in fitted]
    prompts, told_only = [], []
    for prompt in told:
        in_mode = prompt if mode in ("told", prompt.mode) else _as_implied(prompt)
        if isinstance(in_mode, Dropped):
            dropped.append(in_mode)
            told_only.append(prompt)
        elif seconds and in_mode.story and not _all_clips_fit([in_mode], seconds):
            too_long.append(prompt)
            told_only.append(prompt)
        else:
            prompts.append(in_mode)
    return Staged(with_twin_events(prompts), dropped, told_only, sum(not prompt.left_out for prompt in too_long))


def _fit_to_clip_length(told: Sequence[Prompt], one_clip_forms: dict[str, Story], seconds: float) -> dict[str, Prompt]:
    """Return, by id, the stories that have a form which fits. Twins take the same form, or are both left out."""
    units = defaultdict(list)
    for prompt in told:
        units[prompt.twin.pair if prompt.twin else prompt.id].append(prompt)
    return {prompt.id: prompt for unit in units.values() for prompt in _best_form(unit, one_clip_forms, seconds)}


def _best_form(unit: Sequence[Prompt], one_clip_forms: dict[str, Story], seconds: float) -> Sequence[Prompt]:
    """Return a story, or a pair of twins, in the first form that fits clips of `seconds`, or nothing if none does.

    The forms are: the whole story in one clip, its shortened version in one clip, and the whole story in shots.
    """
    if not all(prompt.story for prompt in unit):
        return unit  # a published prompt
    if all(seconds_needed(prompt) <= seconds + SLACK for prompt in unit):
        return [prompt.model_copy(update={"shots": ()}) for prompt in unit]
    staged = [stage(one_clip_forms[prompt.id]) for prompt in unit if prompt.id in one_clip_forms]
    short_forms = [prompt for prompt in staged if isinstance(prompt, Prompt)]
    if len(short_forms) == len(unit) and _all_clips_fit(short_forms, seconds):
        return short_forms
    in_shots = with_even_twins([with_shots(prompt, seconds=seconds) for prompt in unit])
    return in_shots if _all_clips_fit(in_shots, seconds) else []


def _all_clips_fit(prompts: Sequence[Prompt], seconds: float) -> bool:
    return all(longest_clip(prompt) <= seconds + SLACK for prompt in prompts)


def _stage_plain_text(prompt: Prompt, mode: Mode) -> Prompt:
    """Stage a prompt that has no structured story: mark its expressions, and settle its withheld events.

    With withheld events it becomes implied, and their sentences leave its text. The exception is a prompt in told mode
    that tells them all, in which they become ordinary events.
    """
    prompt = prompt.model_copy(update={"events": tuple(with_expressions(prompt.events, may_split=False)[0])})
    withheld = [event.text for event in prompt.events if event.withheld]
    if not withheld:
        return prompt
    if mode == "told" and prompt.mode == "told" and all(_regex_of_event(text).search(prompt.text) for text in withheld):
        events = tuple(event.model_copy(update={"withheld": False}) for event in prompt.events)
        return prompt.model_copy(update={"events": events})
    told = " ".join(event.text for event in prompt.events if not (event.withheld or event.derived))
    to_remove = [text for text in withheld if not _regex_of_event(text).search(told)]
    if prompt.shots:
        raise InputError(
            f"The story {prompt.id!r} has shots, and a model can infer nothing from an earlier shot. "
            "Remove them, or withhold no event."
        )
    prose = digest(prompt.prose, "implied") if prompt.prose else ""  # so it shares no events with its told form
    texts = {"text": prompt.text, "short": prompt.short}
    shorter = {name: _without_withheld(text, to_remove, prompt.id) for name, text in texts.items() if text}
    return prompt.model_copy(update={"mode": "implied", "prose": prose, **shorter})


def _regex_of_event(event: str) -> re.Pattern[str]:
    """Return a regex that finds an event's words in a text, ignoring case and spacing."""
    return re.compile(r"\b" + r"\s+".join(map(re.escape, event.rstrip(".!").split())) + r"\b", re.IGNORECASE)


def _without_withheld(text: str, withheld: Sequence[str], story: str) -> str:
    """Remove the sentences that are withheld events from a prompt. Raises if one is only part of a sentence."""
    for event in withheld:
        sentence = rf"(?<=[.!?])\s+(?:then,? |finally,? )?{_regex_of_event(event).pattern}(?:[.!]|$)"
        text = re.sub(sentence, "", text, flags=re.IGNORECASE)
        if _regex_of_event(event).search(text):
            raise InputError(
                f"The prompt of {story!r} tells its withheld event {event!r}. Take that out of the prompt, or make it "
                "a sentence of its own, which --mode implied leaves out."
            )
    return text


def _as_implied(prompt: Prompt) -> Prompt | Dropped:
    """Restage a told prompt in implied mode, or return why it cannot be implied."""
    if prompt.story is None:
        return Dropped(id=prompt.id, reason="it is plain text, and none of its events is marked as withheld")
    staged = stage(prompt.story, "implied")
    if isinstance(staged, Dropped):
        return Dropped(id=prompt.id, reason=staged.reason)
    if all(event.beats for event in prompt.events):  # the suite's own events stand
        staged = narrate(prompt.model_copy(update={"story": staged.story}), "implied")
    if not any(event.withheld for event in staged.events):
        return Dropped(id=prompt.id, reason="no event follows from a belief, so there is nothing to imply")
    # The suite's own words for it outrank the story's.
    return staged.model_copy(
        update={name: getattr(prompt, name) for name in ("id", "source", "tags", "group", "image", "image_sha256")}
    )
