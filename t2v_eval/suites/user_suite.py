"""Reads the user's own suite file into prompts."""

import difflib
import re
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from t2v_eval.core import Prompt, Twin, digest
from t2v_eval.errors import InputError
from t2v_eval.sources.storyeval import file_stem
from t2v_eval.suites.events import EVENT_ATTRIBUTES, Fields, add_marked_events, add_story_emotion, row_events
from t2v_eval.suites.first_frames import with_first_frame
from t2v_eval.suites.prose import read_prose, with_expressions
from t2v_eval.tables import cells
from t2v_eval.tables.columns import Columns, plain
from t2v_eval.tables.table import Row, Table, read_table
from t2v_eval.utils import log
from t2v_eval.utils.files import readable
from t2v_eval.video.kinds import without_suffix

MAX_EVENTS = 500
MAX_ID = 1000
MAX_NAME_BYTES = 240  # a file's name holds 255, with its seed and extension

ID_HEADINGS = ("story_id", "prompt_id", "video_id", "clip_id", "uid")
FILE_HEADINGS = ("file_name", "video_file", "video_path", "video_name", "video", "clip", "path")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_STRUCTURED_FIELDS = ("shots", "twin_events", "questions", "story")
_COLUMNS = Columns(
    "prompts",
    {
        "id": ID_HEADINGS,
        "key": (),
        "file": FILE_HEADINGS,
        "name": ("no", "number", "index", "idx"),
        "prompt": ("prompts", "prompt_text", "prompt_en", "video_prompt", "text", "caption", "description"),
        "events": ("event_list", "key_events", "expected_events"),
        "event": ("event_text", "event_description", "step"),
        "order": ("event_index", "event_number", "event_no", "event_order"),
        **EVENT_ATTRIBUTES,
        "tags": ("tag", "class", "classes", "category", "categories", "dimension", "topic"),
        "twin": ("twin_of", "twin_pair", "pair", "pair_id", "twin_id"),
        "image": ("first_frame", "image_path", "start_image", "init_image"),
        "belief": ("twin_belief",),
        **dict.fromkeys(("source", "short", "mode", "group", "seconds", *_STRUCTURED_FIELDS), ()),
        **dict.fromkeys(("prose", "read_by", "image_sha256"), ()),  # in a run's own copy of its suite
    },
    main="prompt",
    needs=("prompt", "story"),
    numbered=("event", *EVENT_ATTRIBUTES),
    may_nest=True,
)


class _StoryRows(NamedTuple):
    """A story's first row, and the events of all its rows with their stated order."""

    row: Row
    id: str | None
    events: list[tuple[int, Fields]]


def read_suite(path: Path) -> list[Prompt]:
    """Read a suite file of any supported format. Raises an `InputError` that names the line of any mistake."""
    table = read_table(path, _COLUMNS)
    _refuse_mistyped_events(table)
    _refuse_unused_endings(table)
    _refuse_comma_lists(table)
    prompts: list[Prompt] = []
    places: dict[str, str] = {}
    for number, entry in enumerate(_rows_by_story(table)):
        with table.at(entry.row.place):
            prompt = _build_prompt(entry, {"name": readable(path.stem), "id": entry.id or str(number)})
            if prompt.id in places and entry.id:
                raise ValueError(f"the id {prompt.id!r} is used at {places[prompt.id]} too; give each story its own")
        if prompt.id in places:
            prompt = prompt.model_copy(update={"id": f"{prompt.id}~{number}", "group": prompt.cluster})
        places[prompt.id] = entry.row.place
        prompts.append(with_first_frame(prompt, path.parent))
    if table.ignored:
        log.info("%s: not used: %s", path.name, ", ".join(sorted(table.ignored)[:20]))
    return _with_common_pair_names(prompts, table, places)


def _rows_by_story(table: Table) -> list[_StoryRows]:
    """Group the rows by story. With one row per event, later rows repeat its id or prompt, or leave both blank."""
    entries: list[_StoryRows] = []
    by_id: dict[str | None, _StoryRows] = {}
    for row in table.rows:
        fields = row.fields
        with table.at(row.place):
            if isinstance(fields.get("story"), str) and not fields["story"].startswith("{"):
                fields.setdefault("prompt", fields.pop("story"))
            identifier = _stated_id(fields)
            order = cells.whole_number(fields["order"], "the event's number") if "order" in fields else 0
            events = [(order, event) for event in row_events(row)]
            text = cells.prose(fields.get("prompt", ""), "the prompt")
            previous = entries[-1] if entries else None
            earlier = by_id.get(identifier) if identifier else previous
            if "event" in fields and earlier and text in ("", earlier.row.fields["prompt"]):
                if events == earlier.events[-1:]:
                    raise ValueError("it repeats the story's last event; remove it, or number the events under 'order'")
                earlier.events.extend(events)
                continue
            if cells.is_blank(text):
                raise ValueError("it has no prompt; add one under the name 'prompt', or remove it")
        fields["prompt"] = text
        entries.append(_StoryRows(row, identifier, events))
        by_id[identifier] = entries[-1]
    return entries


def _stated_id(fields: dict[str, Any]) -> str | None:
    """Return the story's id from the first of the fields `id`, `key`, `file` and `name` that a row has, or None."""
    field = next((name for name in ("id", "key", "file", "name") if name in fields), None)
    if field is None:
        return None
    identifier = cells.text(fields[field], "the id")
    if len(identifier) > MAX_ID or _CONTROL_CHARACTER.search(identifier):
        raise ValueError(f"an id must be one line of at most {MAX_ID:,} characters")
    if field == "id":
        return identifier
    if field == "file":
        identifier = PureWindowsPath(identifier).name
    return without_suffix(identifier)


def _build_prompt(entry: _StoryRows, source: dict[str, str]) -> Prompt:
    """Build a story's prompt from its rows, deriving events from its text if it lists none.

    `source` is used if the row has no source of its own.
    """
    fields = entry.row.fields
    text = fields["prompt"]
    events = [event for _, event in sorted(entry.events, key=lambda pair: pair[0])]
    from_prose: Fields = {}
    if not events:
        derived, shots = read_prose(text)
        events = [event.as_dict() | {"kind": event.kind} for event in derived]
        given = {name: str(fields[name]) for name in EVENT_ATTRIBUTES if name in fields}
        # The user's own shots go by the numbers of these events, so no model may list others.
        from_prose = {} if "shots" in fields else {"prose": digest(text, given), "shots": shots}
    add_story_emotion(events, fields)
    add_marked_events(events, fields)
    if all(event.get("absent") for event in events):
        raise ValueError("all its events are absent, so an empty video would pass; add one that must happen")
    if len(events) > MAX_EVENTS:
        raise ValueError(f"it has {len(events):,} events; the limit is {MAX_EVENTS}")
    values = {
        "id": entry.id or _id_from_text(text) or f"prompt_{source['id']}",
        "prompt": text,
        "events": events,
        "source": _parse_source(fields.get("source")) or source,
        "twin": _parse_twin(fields),
        **from_prose,
    }
    for name, value in fields.items():
        if name in _STRUCTURED_FIELDS and not cells.is_blank(value):
            values[name] = cells.structure(value)
        elif name in ("short", "group", "mode", "image") and not cells.is_blank(value):
            values[name] = cells.text(value, name).lower() if name == "mode" else cells.text(value, name)
        elif name == "seconds" and not cells.is_blank(value):
            values[name] = cells.seconds(value)
        elif name == "tags":
            values[name] = _parse_tags(value)
    prompt = Prompt.model_validate(values)
    _check_references(prompt)
    return prompt if prompt.story else _with_expressions_and_length(prompt)


def _with_expressions_and_length(prompt: Prompt) -> Prompt:
    """Mark a prompt's expressions and, if it gives no length, take that from its shots' or events' times."""
    events, shots = with_expressions(prompt.events, prompt.shots)
    seconds = prompt.seconds
    if not seconds and shots and all(shot.seconds for shot in shots):
        seconds = sum(shot.seconds or 0 for shot in shots)
    elif not seconds and events[prompt.required[-1]].end:
        seconds = max(event.end or 0 for event in events)
    return prompt.model_copy(update={"events": tuple(events), "shots": tuple(shots), "seconds": seconds})


def _id_from_text(text: str) -> str:
    """Return StoryEval's file name for a prompt or, if that is too long for a file, its start and a hash."""
    stem = file_stem(text)
    return stem if len(stem.encode()) <= MAX_NAME_BYTES else f"{stem[:16]}_{digest(text)[:8]}"


def _parse_source(value: Any) -> dict[str, str] | None:
    """Parse a `source` cell that is in our format, or return None: users' files use this heading for other things."""
    if isinstance(value, str) and value.startswith("{"):
        value = cells.structure(value)
    if isinstance(value, dict) and {"name", "id"} <= value.keys():
        return {key: cells.text(value[key], f"the source's {key}") for key in ("name", "id")}
    return None


def _parse_tags(value: Any) -> list[str]:
    """Split a cell into tags, at commas if it has no other separator."""
    listed = cells.items(value)
    if listed == [value] and isinstance(value, str):
        listed = value.split(",")
    return [cells.text(tag, "a tag") for tag in listed if not cells.is_blank(tag)]


def _parse_twin(fields: dict[str, Any]) -> Twin | None:
    """Parse a row's twin from `twin: {pair, belief}`, or from the two columns `twin` and `belief`."""
    twin = cells.structure(fields.get("twin"))
    if cells.is_blank(twin):
        return None
    pair, belief = (twin.get("pair"), twin.get("belief")) if isinstance(twin, dict) else (twin, fields.get("belief"))
    word = plain(str(belief)).removesuffix("_belief")
    if cells.is_blank(belief) or not cells.is_flag(word):
        raise ValueError("a twin needs a 'belief' of true or false; if the stories are no twins, rename that column")
    return Twin(pair=cells.text(pair, "the twin's pair"), belief="true" if cells.flag(word) else "false")


def _with_common_pair_names(prompts: list[Prompt], table: Table, places: dict[str, str]) -> list[Prompt]:
    """Give one pair name to twins that each name the other's id, and refuse a pair with the same belief twice.

    `places` has each story's place in the file, by its id.
    """
    pair_by_id = {prompt.id: prompt.twin.pair for prompt in prompts if prompt.twin}
    id_by_twin: dict[Twin, str] = {}
    renamed = []
    for prompt in prompts:
        if twin := prompt.twin:
            if pair_by_id.get(twin.pair) == prompt.id:
                twin = twin.model_copy(update={"pair": min(twin.pair, prompt.id)})
            with table.at(places[prompt.id]):
                if id_by_twin.setdefault(twin, prompt.id) != prompt.id:
                    raise ValueError(
                        f"the pair {twin.pair!r} has its {twin.belief}-belief twin at {places[id_by_twin[twin]]} "
                        "already; a pair is one story of each belief"
                    )
            prompt = prompt.model_copy(update={"twin": twin})
        renamed.append(prompt)
    return renamed


def _check_references(prompt: Prompt) -> None:
    """Raise `ValueError` if a prompt refers to an event or beat that it lacks, or an answer is not an option."""
    count = len(prompt.events)
    causes = [index for event in prompt.events for index in (event.cause, event.during) if index is not None]
    for index in (*causes, *(index for shot in prompt.shots for index in shot.events)):
        if not 0 <= index < count:
            raise ValueError(f"a cause or shot refers to event {index}, but events are numbered 0 to {count - 1}")
    beats = len(prompt.story.beats) if prompt.story else 0
    if prompt.story and any(not 0 <= beat < beats for event in prompt.events for beat in event.beats):
        raise ValueError(f"an event refers to a beat outside the story's {beats}")
    for question in prompt.questions:
        if question.options and question.answer not in question.options:
            raise ValueError(f"the answer {question.answer!r} is not among its question's options")


def _refuse_mistyped_events(table: Table) -> None:
    """Refuse an unrecognised heading that resembles "events", since derived events would replace those under it."""
    has_events = any(field.startswith("event") for field in table.fields)
    for heading in sorted(table.ignored):
        name = re.sub(r"[\d_]+$", "", plain(heading))
        if "event" in name:
            may_hold_events = not has_events
        else:
            may_hold_events = bool(difflib.get_close_matches(name, ("events", "event"), cutoff=0.8))
        if may_hold_events:
            raise InputError(f"{table.path}: if {heading!r} holds events, call it 'events'; if not, rename it.")


def _refuse_unused_endings(table: Table) -> None:
    """Refuse an unused column such as "outcome" in a file without events: stories would be scored on set-up alone."""
    for heading in sorted(table.ignored):
        has_events = any(field.startswith(("event", "withheld")) for field in table.fields)
        if plain(heading) in ("ground_truth", "outcome", "expected_outcome") and not has_events:
            raise InputError(
                f"{table.path}: if {heading!r} holds an ending that the prompt leaves out, call it 'withheld'; if not, "
                "rename it. For SVBench's own files, give --suite svbench:PATH."
            )


def _refuse_comma_lists(table: Table) -> None:
    """Refuse a comma in a cell of events if no cell has a separator: it may be one, or be part of a sentence."""
    text_cells = [(row, cell) for row in table.rows if isinstance(cell := row.fields.get("events"), str)]
    if any(cell.startswith("[") or re.search(r"[\n|;>\u2192]|^\(?1[.)]\s", cell) for _, cell in text_cells):
        return
    for row, cell in text_cells:
        if "," in cell and ". " not in cell:
            raise InputError(
                f"{table.path}, {row.place}: is {cell[:80]!r} one event or several? Put | between events, "
                "or call the column 'event' if each row has one."
            )
