"""What people said of a run's videos. A label holds only for the bytes and the events that they saw."""

from pathlib import Path
from typing import Literal, TypeVar

from t2v_eval.core import Emotion, Record, VideoResult, digest
from t2v_eval.runs.store import read_record, write_record
from t2v_eval.runs.takes import Take

Stored = TypeVar("Stored", "Label", "PreferenceLabel")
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

    def applies_to(self, video: VideoResult) -> bool:
        seen = video.prompt.story_key, video.seed, video.sha256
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


def read_labels(folder: Path) -> list[Label]:
    return _read(folder / "labels" / "events", Label)


def read_preferences(folder: Path) -> list[PreferenceLabel]:
    """The picks kept in one run. A pick between two runs' clips may be in either."""
    return _read(folder / "labels" / "preferences", PreferenceLabel)


def label_of(take: Take, labeller: str) -> Label:
    """Their label, or a blank one."""
    texts = take.prompt.story_key[1]
    blank = Label(
        labeller=labeller,
        id=take.prompt.id,
        seed=take.seed,
        sha256=take.sha256,
        texts=texts,
        shown=(None,) * len(texts),
    )
    return read_record(_label_file(take, labeller), Label) or blank


def save_mark(take: Take, labeller: str, event: int, mark: Mark) -> None:
    """Store one answer. An expression counts as shown if the emotion that they saw is the wanted one."""
    label = label_of(take, labeller)
    shown, unsure = list(label.shown), set(label.unsure) - {event}
    observed = {number: emotion for number, emotion in label.observed.items() if number != event}
    if mark == "unsure":
        shown[event] = None
        unsure.add(event)
    elif mark == "yes" or mark == "no":
        shown[event] = mark == "yes"
    else:
        observed[event] = None if mark == "no face" else mark
        shown[event] = mark == take.prompt.events[event].emotion
    changed = {"shown": tuple(shown), "observed": observed, "unsure": tuple(sorted(unsure))}
    write_record(_label_file(take, labeller), label.model_copy(update=changed))


def preference_of(left: Take, right: Take, labeller: str) -> PreferenceLabel | None:
    return read_record(_preference_file(left, right, labeller), PreferenceLabel)


def save_preference(left: Take, right: Take, labeller: str, better: Take | None) -> None:
    preferred = PreferenceLabel(
        labeller=labeller,
        id=left.prompt.id,
        texts=left.prompt.story_key[1],
        clips=(left.sha256, right.sha256),
        better=better.sha256 if better else None,
    )
    write_record(_preference_file(left, right, labeller), preferred)


def _label_file(take: Take, labeller: str) -> Path:
    assert take.run
    key = digest(labeller, take.prompt.id, take.seed, take.sha256, take.prompt.story_key[1])
    return take.run.path / "labels" / "events" / f"{key}.json"


def _preference_file(left: Take, right: Take, labeller: str) -> Path:
    keeper = min(left, right, key=lambda take: take.sha256)
    assert keeper.run
    key = digest(labeller, left.prompt.id, sorted((left.sha256, right.sha256)), left.prompt.story_key[1])
    return keeper.run.path / "labels" / "preferences" / f"{key}.json"


def _read(folder: Path, kind: type[Stored]) -> list[Stored]:
    return [record for file in sorted(folder.glob("[!.]*.json")) if (record := read_record(file, kind))]
