"""Whatever a file holds, it is read or refused with a message; and what is written reads back."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.core.story import Source
from t2v_eval.english.events import events_of
from t2v_eval.errors import InputError
from t2v_eval.matching.video_map import read_map
from t2v_eval.suites.export import write_prompts
from t2v_eval.suites.labels import read_labels
from t2v_eval.suites.load import load_suite

WORDS = "id prompt events event event_1 emotion_2 label labels file seed text kind emotion story tags order happy 0 1"
PIECES = st.sampled_from([*WORDS.split(), *",,;\t|\n\n\n\"'[]{}:-#*& ", ": ", "- ", "then", "²"]) | st.text(max_size=3)
TEXTS = st.lists(PIECES, max_size=30).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | PIECES | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS.split()), inner, max_size=5),
    max_leaves=10,
)
ROWS = st.lists(st.dictionaries(st.sampled_from(WORDS.split()), VALUES, max_size=3), min_size=1, max_size=2)
SENTENCES = st.text(",;|\"'=+-@#[]{}\\\n\t é猫😀\u2028a1", max_size=12).map(lambda text: f"{text}x".strip())
many = settings(max_examples=40)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


def read_or_refused(path):
    prompts = [Prompt(id="0", text="a", events=())]
    with suppress(InputError):
        assert all(prompt.id and prompt.text and prompt.events for prompt in load_suite(str(path)).prompts)
    with suppress(InputError):
        assert all(label.id or label.file for label in read_labels(path))
    with suppress(InputError):
        assert all(story == "0" for _, story, *_ in read_map(path, path.parent, [], prompts))


@many
@given(st.sampled_from(["", "id,prompt,events\n", "file\tlabels\n"]), TEXTS.map(str.encode) | st.binary())
def test_any_bytes(folder, header, data):
    for suffix in ("jsonl", "csv", "yaml", "txt"):
        (folder / f"a.{suffix}").write_bytes(header.encode() + data)
        read_or_refused(folder / f"a.{suffix}")


@many
@given(VALUES | ROWS.map(lambda rows: [{"id": str(n), "prompt": "a", **row} for n, row in enumerate(rows)]))
def test_any_structure(folder, value):
    for name, dump in (("a.json", json.dumps), ("a.yaml", yaml.safe_dump)):
        (folder / name).write_text(dump(value))
        read_or_refused(folder / name)


@many
@given(
    SENTENCES.filter(str.isprintable),
    SENTENCES,
    st.lists(SENTENCES, min_size=1, max_size=3),
    st.lists(SENTENCES, max_size=2),
)
def test_any_text_survives_export(folder, name, text, events, tags):
    events = tuple(Event(text=event) for event in events)
    prompts = (Prompt(id=name, text=text, events=events, tags=tuple(tags), source=Source(name="mine", id=name)),)
    for suffix in ("jsonl", "csv"):
        write_prompts(prompts, folder / f"out.{suffix}")
        assert load_suite(str(folder / f"out.{suffix}")).prompts == prompts


@many
@given(TEXTS.filter(str.strip))
def test_any_prompt_has_events(prompt):
    events = events_of(prompt)
    assert events
    assert all(event.text.strip() for event in events)
