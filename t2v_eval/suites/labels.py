"""Reads the user's labels of what each video shows."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from t2v_eval.core import Emotion, Prompt, Record
from t2v_eval.errors import InputError
from t2v_eval.suites.user_suite import FILE_HEADINGS, ID_HEADINGS
from t2v_eval.tables import cells
from t2v_eval.tables.columns import Columns
from t2v_eval.tables.table import Row, Table, read_table
from t2v_eval.video.kinds import without_suffix

_COLUMNS = Columns(
    "labels",
    {
        "id": (*ID_HEADINGS, "story"),
        "key": (),
        "file": FILE_HEADINGS,
        "seed": (),
        "model": (),
        "labeller": ("labeler", "annotator", "rater", "reviewer"),
        "label": (
            "event_labels",
            "labels",
            "completion_list",
            "done",
            "shown",
            "completed",
            "happened",
            "verdict",
            "answer",
        ),
        "events": ("event_list",),
        "event": ("e", "event_text"),
        "event_index": ("index",),
        "event_number": ("event_no",),
        "emotion": ("observed", "observed_emotion", "emotions", "expression"),
    },
    main="label",
    needs=("id", "file"),
    numbered=("label", "event", "emotion"),
)
_UNSURE = ("?", "unsure", "unclear", "unknown", "cannot tell")


class EventLabel(Record):
    """One labeller's label for one event of one video. It names the video by `id`, by `file`, or by both."""

    id: str | None = None
    file: str | None = None
    seed: int | None = None
    model: str | None = None
    labeller: str = ""
    event: int | None = None  # from 0; None if only `text` says which, or if an emotion is given for the whole video
    text: str | None = None
    of: int | None = None  # how many events the row lists, where it lists them all
    columns: int | None = None  # how many events the file has a numbered column for
    done: bool | Literal["unsure"] | None = None
    emotion: Emotion | Literal["no face", "unsure"] | None = None
    place: str  # the file and line, for messages

    def index_in(self, prompt: Prompt) -> int:
        """Return the index of the prompt's event that this labels. Raises `InputError` unless exactly one fits."""
        events = prompt.events
        if self.of not in (None, len(events)) or (self.event or 0) >= len(events):
            raise InputError(f"{self.place}: the labels do not fit {prompt.id!r}, which has {len(events)} events.")
        if self.columns and self.columns < len(events) and not self.text:
            raise InputError(
                f"{self.place}: {prompt.id!r} has {len(events)} events, and there are columns for {self.columns}. "
                "Number the events as `t2v-eval prompts` shows them, and give each a column, even an empty one."
            )
        if self.text:
            fitting = [index for index, event in enumerate(events) if _words(event.text) == _words(self.text)]
        elif self.event is None and self.done is None:
            fitting = [index for index, event in enumerate(events) if event.kind == "expression"]
        else:
            fitting = list(range(len(events)))
        fitting = [index for index in fitting if self.event in (None, index)]
        if len(fitting) != 1:
            about = repr(self.text) if self.text else "the label"
            raise InputError(f"{self.place}: {about} fits {len(fitting)} events of {prompt.id!r}, and must fit one.")
        return fitting[0]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def read_labels(path: Path) -> list[EventLabel]:
    """Read a user's file of labels. Blank cells are skipped."""
    table = read_table(path, _COLUMNS)
    first = _first_event_number(table)
    numbers = [int(field.partition("#")[2]) for field in table.fields if field.startswith(("label#", "event#"))]
    columns = max(numbers) + 1 - first if numbers else None
    labels: dict[tuple[object, ...], EventLabel] = {}
    for row in table.rows:
        with table.at(row.place):
            for fields in _row_labels(row, first, columns):
                if fields.get("done") is None and fields.get("emotion") is None:
                    continue
                label = EventLabel(**_video_fields(row), **fields, place=f"{path}, {row.place}")
                key = (
                    label.id,
                    label.file,
                    label.seed,
                    label.model,
                    label.labeller.casefold(),
                    label.event,
                    label.text,
                )
                labels[key] = _merge_labels(labels[key], label) if key in labels else label
    if not labels:
        raise InputError(f"{path} holds no labels. Put 1 or 0 for each event in a column called 'labels'.")
    return list(labels.values())


def _merge_labels(earlier: EventLabel, later: EventLabel) -> EventLabel:
    """Combine two labels of one event by one labeller. "unsure" gives way, and a contradiction raises `ValueError`."""
    updates = later.model_dump(exclude_none=True)
    for name in ("done", "emotion"):
        before = getattr(earlier, name)
        if updates.get(name) == "unsure" and before is not None:
            del updates[name]
        if before not in (None, "unsure") and updates.get(name, before) != before:
            raise ValueError(f"it contradicts {earlier.place}; remove one, or add a 'labeller' column")
    return earlier.model_copy(update=updates)


def _video_fields(row: Row) -> dict[str, Any]:
    """Return the `EventLabel` fields that say which video a row is about, and who labelled it."""
    given = row.fields
    video: dict[str, Any] = {
        name: cells.text(given[name], f"the {name}") for name in ("id", "file", "model", "labeller") if name in given
    }
    if "key" in given:
        key = cells.text(given["key"], "the id")
        video.setdefault("id" if without_suffix(key) == key else "file", key)
    if not video.keys() & {"id", "file"}:
        raise ValueError("it has neither an 'id' nor a 'file'")
    if not cells.is_blank(given.get("seed")):
        video["seed"] = cells.whole_number(given["seed"], "the seed")
    return video


def _first_event_number(table: Table) -> int:
    """Return the number of the first event, 0 or 1, going by the headings or by a column called `event`."""
    if any(field.endswith("#0") for field in table.fields):
        return 0
    return 0 if any(cells.number(row.fields.get("event")) == 0 for row in table.rows) else 1


def _row_labels(row: Row, first: int, columns: int | None) -> Iterator[dict[str, Any]]:
    """Yield the `EventLabel` fields for each event of a row, which has numbered columns, one event, or a list.

    `first` is the first event's number, and `columns` is how many events the file has numbered columns for.
    """
    fields = row.fields
    if groups := row.numbered():
        yield from _labels_from_numbered_columns(dict(groups), first, columns)
    elif fields.keys() & {"event", "event_index", "event_number"}:
        yield _event_fields(fields, first) | _answer_fields(fields.get("label"), fields.get("emotion"))
        return
    flags = _split_labels(fields.get("label"))
    texts = cells.items(fields["events"]) if flags and "events" in fields else []
    emotions = _split_labels(fields.get("emotion"))
    aligned = len(emotions) == len(flags) > 0 and (len(flags) > 1 or len(texts) < 2)
    if len(texts) not in (0, len(flags)) or (len(emotions) > 1 and not aligned):
        raise ValueError(f"it has {len(flags)} labels for {len(texts) or len(emotions)} events")
    for index, flag in enumerate(flags):
        event = texts[index] if texts else None
        text = event.get("text") if isinstance(event, dict) else event
        yield {"event": index, "text": text, "of": len(flags)} | _answer_fields(
            flag, emotions[index] if aligned else None
        )
    if emotions and not aligned:
        yield {"emotion": _parse_emotion(emotions[0])}


def _labels_from_numbered_columns(
    groups: dict[int, dict[str, Any]], first: int, columns: int | None
) -> Iterator[dict[str, Any]]:
    """Yield the `EventLabel` fields for each group of columns such as `label 2` and `emotion 2`."""
    for number, group in sorted(groups.items()):
        # `event 1` holds the label itself, unless `label 1` stands beside it.
        text = cells.prose(group["event"], "an event") if "event" in group and "label" in group else None
        answer = _answer_fields(group.get("label", group.get("event")), group.get("emotion"))
        yield {"event": number - first, "text": text, "columns": columns} | answer


def _event_fields(fields: dict[str, Any], first: int) -> dict[str, Any]:
    """Return the `text` or the index `event`, from 0, by which a row of one event says which it is."""
    event: dict[str, Any] = {}
    if "event" in fields and cells.number(fields["event"]) is None:
        event["text"] = cells.prose(fields["event"], "the event")
    for name, start in (("event", first), ("event_number", 1), ("event_index", 0)):
        if name in fields and (name != "event" or "text" not in event):
            event["event"] = cells.whole_number(fields[name], name) - start
    if event.get("event", 0) < 0:
        raise ValueError("event_number counts from 1; call the column event_index to count from 0")
    return event


def _split_labels(value: Any) -> list[Any]:
    """Split a cell such as `[1, 0]`, `1,0`, `1 0` or `yes; no` into labels. A gap between separators is a blank."""
    value = cells.structure(value)
    if isinstance(value, list):
        return value
    if cells.is_blank(value):
        return []
    if not isinstance(value, str) or value.lower() in (*_UNSURE, "not done", "no face"):
        return [value]
    value = value.strip("[]() ")
    parts = re.split("[,;|\n]", value) if re.search("[,;|\n]", value) else value.split()
    return [part.strip() for part in parts]


def _answer_fields(label: Any, emotion: Any) -> dict[str, Any]:
    """Parse one event's label and emotion cells into `done` and `emotion`. The emotion may be in the label's cell."""
    if isinstance(label, str) and cells.is_blank(emotion) and _is_emotion_label(label):
        label, emotion = None, label
    return {"done": _parse_done(label), "emotion": _parse_emotion(emotion)}


def _is_emotion_label(word: str) -> bool:
    return word.strip().lower() == "no face" or (len(word.split()) == 1 and bool(cells.emotions_in(word)))


def _parse_done(value: Any) -> bool | str | None:
    """Parse whether an event happened: True, False, "unsure", or None for a blank."""
    if str(value).strip().lower() in _UNSURE:
        return "unsure"
    return None if cells.is_blank(value) else cells.flag(value)


def _parse_emotion(value: Any) -> str | None:
    """Parse the emotion that was seen: its name, "no face", "unsure", or None for a blank."""
    word = str(value).strip().lower()
    if word in _UNSURE:
        return "unsure"
    if word == "no face":
        return word
    return None if cells.is_blank(value) else cells.emotion(value)
