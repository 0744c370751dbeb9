"""What people said of a run's videos. A label holds only for the bytes and the events that they saw."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeVar

from t2v_eval.core import Emotion, Prompt, Record, VideoResult, digest
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.runs.takes import Take
from t2v_eval.utils.files import slug

Stored = TypeVar("Stored", "Label", "PreferenceLabel", "ImportedLabels")
Mark = Literal["yes", "no", "unsure", "no face"] | Emotion


class Label(Record):
    """One person's marks on one video."""

    labeller: str
    id: str
    seed: int
    sha256: str
    texts: tuple[str, ...]
    shown: tuple[bool | None, ...]  # per event; None if unsure or not yet marked
    observed: dict[int, Emotion | None] = {}  # by event, for expressions; None is no face
    unsure: tuple[int, ...] = ()
    source: Literal["page", "file", "judge"] = "page"
    at_random: bool = True  # False if the video was picked for a reason, so that it can correct no score

    @property
    def says_anything(self) -> bool:
        return any(one is not None for one in self.shown)

    def applies_to(self, video: VideoResult) -> bool:
        seen = video.prompt.story_key, video.seed, video.sha256 or ""
        return seen == ((self.id, self.texts), self.seed, self.sha256)

    def mark(self, event: int) -> Mark | None:
        if event in self.unsure:
            return "unsure"
        if event in self.observed:
            return self.observed[event] or "no face"
        return None if self.shown[event] is None else "yes" if self.shown[event] else "no"


class PreferenceLabel(Record):
    """One person's pick between two clips of a story, named by their hashes."""

    labeller: str
    id: str
    texts: tuple[str, ...]
    clips: tuple[str, str]  # left and right
    better: str | None = None  # None if they could not choose


class ImportedLabels(Record):
    labels: tuple[Label, ...] = ()


class DrawnSample(Record):
    """The videos that `label --budget` has drawn, by story and seed."""

    videos: tuple[tuple[str, int], ...] = ()


def all_labels(folder: Path) -> list[Label]:
    return read_labels(folder) + [
        one for held in _read(folder / "labels" / "imported", ImportedLabels) for one in held.labels
    ]


def save_imported(folder: Path, origin: str, labels: Sequence[Label]) -> None:
    """Keep the labels of one file or judge, in place of those that it gave before."""
    file = folder / "labels" / "imported" / f"{slug(origin)}-{digest(origin)[:8]}.json"
    if labels or file.exists():
        write_record(file, ImportedLabels(labels=tuple(labels)))


def read_sample(folder: Path) -> DrawnSample:
    return read_record(folder / "labels" / "sample.json", DrawnSample) or DrawnSample()


def add_to_sample(folder: Path, takes: Sequence[Take]) -> None:
    videos = {*read_sample(folder).videos, *((take.prompt.id, take.seed) for take in takes)}
    write_record(folder / "labels" / "sample.json", DrawnSample(videos=tuple(sorted(videos))))


def read_labels(folder: Path) -> list[Label]:
    """Those made on the labelling page."""
    return _read(folder / "labels" / "events", Label)


def read_preferences(folder: Path) -> list[PreferenceLabel]:
    """The picks kept in one run. A pick between two runs' clips may be in either or in both."""
    return _read(folder / "labels" / "preferences", PreferenceLabel)


def blank_label(labeller: str, prompt: Prompt, seed: int, sha256: str) -> Label:
    texts = prompt.story_key[1]
    return Label(labeller=labeller, id=prompt.id, seed=seed, sha256=sha256, texts=texts, shown=(None,) * len(texts))


def label_of(take: Take, labeller: str) -> Label:
    """Their label, or a blank one."""
    return read_record(_label_file(take, labeller), Label) or blank_label(labeller, take.prompt, take.seed, take.sha256)


def save_mark(take: Take, labeller: str, event: int, mark: Mark | None) -> None:
    """Store one answer, or clear it. An expression counts as shown if the emotion that they saw is acceptable."""
    label = label_of(take, labeller)
    shown, unsure = list(label.shown), set(label.unsure) - {event}
    observed = {number: emotion for number, emotion in label.observed.items() if number != event}
    if mark is None or mark == "unsure":
        shown[event] = None
        unsure |= {event} if mark else set()
    elif mark == "yes" or mark == "no":
        shown[event] = mark == "yes"
    else:
        observed[event] = None if mark == "no face" else mark
        shown[event] = mark in take.prompt.events[event].emotions
    changed = {"shown": tuple(shown), "observed": observed, "unsure": tuple(sorted(unsure))}
    write_record(_label_file(take, labeller), label.model_copy(update=changed))


def preference_of(left: Take, right: Take, labeller: str) -> PreferenceLabel | None:
    return next(
        filter(None, (read_record(file, PreferenceLabel) for file in _preference_files(left, right, labeller))), None
    )


def save_preference(left: Take, right: Take, labeller: str, better: Take | None) -> None:
    preferred = PreferenceLabel(
        labeller=labeller,
        id=left.prompt.id,
        texts=left.prompt.story_key[1],
        clips=(left.sha256, right.sha256),
        better=better.sha256 if better else None,
    )
    for file in _preference_files(left, right, labeller):
        write_record(file, preferred)


def clear_preference(left: Take, right: Take, labeller: str) -> None:
    for file in _preference_files(left, right, labeller):
        file.unlink(missing_ok=True)


def _label_file(take: Take, labeller: str) -> Path:
    assert take.run
    key = digest(labeller, take.prompt.id, take.seed, take.sha256, take.prompt.story_key[1])
    return take.run.path / "labels" / "events" / f"{key}.json"


def _preference_files(left: Take, right: Take, labeller: str) -> list[Path]:
    key = digest(labeller, left.prompt.id, sorted((left.sha256, right.sha256)), left.prompt.story_key[1])
    return [take.run.path / "labels" / "preferences" / f"{key}.json" for take in (left, right) if take.run]


def _read(folder: Path, kind: type[Stored]) -> list[Stored]:
    return [record for file in sorted(folder.glob("[!.]*.json")) if (record := read_record(file, kind))]
