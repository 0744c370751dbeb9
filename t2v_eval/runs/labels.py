"""What people saw in a run's videos. A label holds only for the bytes and the events that they were shown.

No record is ever changed. A later answer is a record of its own, so the labels of two copies of a run can be copied
together in any order.
"""

import time
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from t2v_eval.core import Emotion, Event, Prompt, Record, digest
from t2v_eval.runs.store import read_records, write_record
from t2v_eval.runs.video_files import VideoFile

Mark = Literal["yes", "no", "unsure", "no face"] | Emotion
EARLIER_DRAW = "earlier"  # stands for the draw of labels that name none


class Label(Record):
    """One person's answers about some or all of one video's events, given at one time."""

    labeller: str
    id: str
    seed: int
    sha256: str
    texts: tuple[str, ...]
    shown: tuple[bool | None, ...]  # per event, where they said yes or no
    observed: dict[int, Emotion | None] = {}  # by event, where they said what a face shows; None is no face
    wanted: dict[int, tuple[Emotion, ...]] = {}  # by event: the emotions that a yes or no was about
    unsure: tuple[int, ...] = ()
    cleared: tuple[int, ...] = ()  # the events whose earlier answer is taken back
    source: Literal["page", "file", "judge"] = "page"
    time: int = 0  # in nanoseconds
    draw: str = EARLIER_DRAW  # the one that the page was showing
    at_random: bool = True  # unused, but stored audits hold a hash of it

    @property
    def video(self) -> Hashable:
        """The key of the video that it is about. See `video_key`."""
        return self.id, self.texts, self.seed, self.sha256

    def mark(self, event: int) -> Mark | None:
        """Return the answer on the event with this index, or None if there is none."""
        if event in self.unsure:
            return "unsure"
        if event in self.observed:
            return self.observed[event] or "no face"
        if self.shown[event] is None:
            return None
        return "yes" if self.shown[event] else "no"

    def with_mark(self, index: int, event: Event, mark: Mark | None) -> "Label":
        """Return a copy with one more answer; None clears it. An event can have both a yes or no and an emotion."""
        if mark is None:
            return self.model_copy(update={"cleared": (*self.cleared, index)})
        if mark == "unsure":
            return self.model_copy(update={"unsure": (*self.unsure, index)})
        if mark not in ("yes", "no"):
            return self.model_copy(update={"observed": self.observed | {index: None if mark == "no face" else mark}})
        shown = list(self.shown)
        shown[index] = mark == "yes"
        wanted = self.wanted | {index: event.emotions} if event.emotions else self.wanted
        return self.model_copy(update={"shown": tuple(shown), "wanted": wanted})


class Answers(NamedTuple):
    """One labeller's latest answer on each event of a video, and whether the event counts as shown by it."""

    labeller: str
    is_judge: bool
    marks: tuple[Mark | None, ...]
    shown: tuple[bool | None, ...]


def video_key(prompt: Prompt, seed: int, sha256: str | None) -> Hashable:
    """Return the key that equals `Label.video` for the labels that apply to this video."""
    return prompt.id, prompt.event_texts, seed, sha256 or ""


def blank_label(labeller: str, prompt: Prompt, seed: int, sha256: str) -> Label:
    """Return a label for this video with no answers yet."""
    texts = prompt.event_texts
    return Label(labeller=labeller, id=prompt.id, seed=seed, sha256=sha256, texts=texts, shown=(None,) * len(texts))


def time_after(times: Iterable[int]) -> int:
    """Return the time now in nanoseconds, or just after the latest of `times` if a clock ran ahead."""
    return max(time.time_ns(), max(times, default=0) + 1)


def page_labels(folder: Path) -> list[Label]:
    """Read the labels that were given on the labelling page."""
    return read_records(folder / "labels" / "events", Label)


def latest_answers(labels: Iterable[Label], prompt: Prompt) -> list[Answers]:
    """Return each labeller's latest answers on one video. Names that differ only in case are one person."""
    by_person = defaultdict(list)
    for label in sorted(labels, key=lambda label: label.time):
        by_person[label.labeller.casefold(), label.source == "judge"].append(label)
    return [_merge_answers(by_person[person], prompt) for person in sorted(by_person)]


def _merge_answers(labels: Sequence[Label], prompt: Prompt) -> Answers:
    """Merge one labeller's labels on a video, given oldest first, so that later answers replace earlier ones."""
    marks: list[Mark | None] = [None] * len(prompt.events)
    shown: list[bool | None] = [None] * len(prompt.events)
    for label in labels:
        for index, event in enumerate(prompt.events):
            mark = label.mark(index)
            if mark or index in label.cleared:
                shown[index] = _is_shown(label, index, event)
                is_outdated = mark in ("yes", "no") and shown[index] is None
                marks[index] = None if is_outdated else mark
    is_judge = labels[0].source == "judge"
    for index, event in enumerate(prompt.events):
        if event.absent and event.emotion not in (None, "neutral") and not is_judge:
            # The face that must not be seen may be the answer to another question about that person.
            actor_marks = [mark for mark, other in zip(marks, prompt.events, strict=True) if other.actor == event.actor]
            if event.actor and any(mark in event.emotions for mark in actor_marks):
                shown[index] = True
    return Answers(labels[0].labeller, is_judge, tuple(marks), tuple(shown))


def _is_shown(label: Label, index: int, event: Event) -> bool | None:
    """Return whether the label says that the event is shown, given the emotions wanted now. None if it is silent."""
    if label.source == "judge" or label.wanted.get(index) == event.emotions:
        return label.shown[index]
    if index in label.observed and (event.emotions or label.shown[index] is None):
        return label.observed[index] in event.emotions
    if index in label.wanted:  # a yes or no about another emotion
        return None
    return label.shown[index]


class LabelBook:
    """A run's labels as the labelling page reads and adds to them."""

    def __init__(self, folder: Path, labels: Iterable[Label], draw: str) -> None:
        self._folder, self._draw = folder, draw
        self._by_video: dict[Hashable, list[Label]] = defaultdict(list)
        for label in labels:
            self._by_video[label.video].append(label)

    @property
    def labellers(self) -> set[str]:
        return {label.labeller for labels in self._by_video.values() for label in labels}

    def marks(self, video: VideoFile, labeller: str) -> list[Mark | None]:
        """Return this labeller's latest answer on each event of the video."""
        for answers in latest_answers(self._labels_of(video), video.prompt):
            if answers.labeller.casefold() == labeller.casefold():
                return list(answers.marks)
        return [None] * len(video.prompt.events)

    def save(self, video: VideoFile, labeller: str, event: int, mark: Mark | None) -> None:
        """Store one answer. None takes back the earlier one."""
        label = blank_label(labeller, video.prompt, video.seed, video.sha256)
        label = label.with_mark(event, video.prompt.events[event], mark)
        when = time_after(earlier.time for earlier in self._labels_of(video))
        label = label.model_copy(update={"time": when, "draw": self._draw})
        write_record(self._folder / "labels" / "events" / f"{digest(label)}.json", label)
        self._labels_of(video).append(label)

    def _labels_of(self, video: VideoFile) -> list[Label]:
        return self._by_video[video_key(video.prompt, video.seed, video.sha256)]
