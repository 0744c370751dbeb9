import csv
import datetime
import json
import zipfile

import openpyxl
import pytest

from t2v_eval.errors import InputError
from t2v_eval.suites.load import load_suite

PROMPT = "Zoë opens a box, and then waves."
EVENTS = ["Zoë opens a box", "Zoë waves"]
ROW = {"id": "007", "prompt": PROMPT, "events": EVENTS}
QUOTED = f'"{PROMPT}"'

SAME_STORY = {
    "lines.jsonl": f"\n{json.dumps(ROW)}\r\n\n",
    "pretty.jsonl": json.dumps(ROW, indent=2),
    "fenced.jsonl": f"```json\n{json.dumps(ROW)}\n```",
    "list.JSON": json.dumps([ROW]),
    "wrapped.json": json.dumps({"name": "mine", "description": "A suite", "prompts": [ROW]}),
    "keyed.json": json.dumps({"007.mp4": {"Prompt": PROMPT, "eventList": EVENTS}}),
    "pandas.json": json.dumps({key: {"0": value} for key, value in ROW.items()}),
    "plain.yml": f"- id: 007\n  prompt: {PROMPT}\n  events:\n    - {EVENTS[0]}\n    - text: {EVENTS[1]}\n",
    "merged.yaml": f"base: &base\n  prompt: {PROMPT}\nstories:\n  - <<: *base\n    id: 007\n    events: {EVENTS}\n",
    "pipes.csv": f"id,prompt,events\n007,{QUOTED},{EVENTS[0]} | {EVENTS[1]}",
    "excel.csv": f'sep=;\nMy prompts;;\n;;\nID; Prompt ;EVENTS\n\n007;{PROMPT};"1. {EVENTS[0]}\n2. {EVENTS[1]}"\n;;\n',
    "numbered.csv": f"id,prompt,events\n007,{QUOTED},1) {EVENTS[0]} 2) {EVENTS[1]}",
    "pandas.csv": f',id,prompt,events\n0,007,{QUOTED},"{EVENTS}"',
    "numpy.csv": f"id,prompt,events\n007,{QUOTED},['{EVENTS[0]}' '{EVENTS[1]}']",
    "columns.tsv": f"Story ID\tText\tEvent 10\tEvent 2\tEvent 11\n007\t{PROMPT}\t{EVENTS[1]}\t{EVENTS[0]}\tN/A",
    "long.csv": f"id,prompt,event\n007,{QUOTED},{EVENTS[0]}\n,,{EVENTS[1]}",
    "ordered.csv": f"id,prompt,order,event\n007,{QUOTED},2,{EVENTS[1]}\n007,{QUOTED},1,{EVENTS[0]}",
    "unicode text.txt": f"id\tprompt\tevents\n007\t{PROMPT}\t{EVENTS[0]}; {EVENTS[1]}",
}


@pytest.fixture
def load(tmp_path):
    def saved(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return load_suite(str(tmp_path / name)).prompts

    return saved


def gist(prompts):
    return [(prompt.id, prompt.text, [event.text for event in prompt.events]) for prompt in prompts]


@pytest.mark.parametrize("name", SAME_STORY)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_form_gives_the_same_story(load, name, encoding):
    prompts = load(name, SAME_STORY[name], encoding)
    assert gist(prompts) == [("007", PROMPT, EVENTS)]
    assert not any(event.derived for event in prompts[0].events)


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "000"
    book.save(path)
    return str(path)


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    rows = [["Prompts"], [], ["ID", "Prompt", "Event 1", "Event 2", "Added"], [7, PROMPT, *EVENTS, datetime.date.max]]
    path = workbook(tmp_path / "a.xlsx", [["Read me"]], [*rows, [], [8.0, "A cat sits.", "A cat sits"]])
    assert gist(load_suite(path).prompts) == [("007", PROMPT, EVENTS), ("8", "A cat sits.", ["A cat sits"])]


@pytest.mark.parametrize(
    ("row", "told"),
    [([datetime.date(2026, 1, 2), "x"], "the date"), (["a", "=B1"], "no saved result"), (["a", "#REF!"], "#REF!")],
)
def test_cells_that_a_spreadsheet_spoilt(tmp_path, row, told):
    with pytest.raises(InputError, match=f"row 2: .*{told}"):
        load_suite(workbook(tmp_path / "a.xlsx", [["id", "prompt"], row]))


def test_two_sheets_of_prompts_are_ambiguous(tmp_path):
    with pytest.raises(InputError, match="each hold prompts"):
        load_suite(workbook(tmp_path / "a.xlsx", *[[["id", "prompt"], ["a", "b"]]] * 2))


def test_the_contracts_example(load):
    smile = {"text": "The woman smiles", "kind": "expression", "actor": "the woman", "emotion": "happy"}
    (prompt,) = load("mine.jsonl", json.dumps({"id": "s1", "prompt": "...", "events": ["A woman opens a box", smile]}))
    assert [event.as_dict() for event in prompt.events] == [{"text": "A woman opens a box"}, smile]
    assert prompt.source.as_dict() == {"name": "mine", "id": "s1"}


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ("events,emotion,who", "She waits|She smiles|She leaves,Happiness,the woman"),
        ("event1,event2,event3,Event 2 emotion,actor_2", "She waits,She smiles,She leaves,smiling,the woman"),
        ("events,kind 2,actor 2", "She waits|She smiles|She leaves,Expression,the woman"),
        ("event,emotion,actor", "She waits,,\n,,She smiles,JOY,the woman\n,,She leaves,,"),
    ],
)
def test_emotion_words_mark_the_right_event(load, columns, values):
    (prompt,) = load("a.csv", f"id,prompt,{columns}\na,b,{values}")
    assert [(event.kind, event.emotion, event.actor) for event in prompt.events] == [
        ("action", None, None),
        ("expression", "happy", "the woman"),
        ("action", None, None),
    ]


def test_an_emotion_that_no_event_names_is_added(load):
    (prompt,) = load("a.csv", "prompt,events,emotion\nb,A door slams,scared")
    assert [(event.emotion, event.derived) for event in prompt.events] == [(None, False), ("fear", True)]


def test_bare_prompts_get_derived_events_that_are_marked(load):
    prompts = load("a.txt", f"# mine\n1. {PROMPT}\n\n2. A sign, text, 4k\n3. {PROMPT}\n")
    assert gist(prompts)[:2] == [
        ("Zoë_opens_a_box_and_then_waves", PROMPT, EVENTS),
        ("A_sign_text_4k", "A sign, text, 4k", ["A sign, text"]),
    ]
    assert all(event.derived for prompt in prompts for event in prompt.events)
    assert [prompt.source.id for prompt in prompts] == ["0", "1", "2"]
    assert prompts[2].id != prompts[0].id
    assert prompts[2].cluster == prompts[0].cluster


def test_no_break_spaces_are_spaces_in_prose(load):
    row = f"007,{QUOTED},{' | '.join(EVENTS)}".replace(" ", "\u00a0")
    assert gist(load("a.csv", f"id,prompt,events\n{row}")) == [("007", PROMPT, EVENTS)]


def test_text_that_looks_like_syntax_stays_text(load):
    assert load("a.csv", f"prompt\n{PROMPT}")[0].text == PROMPT
    assert load("a.tsv", 'id\tprompt\na\t"Stop" says a sign')[0].text == '"Stop" says a sign'
    assert load("a.txt", "[Wide shot] A cat sits")[0].text == "[Wide shot] A cat sits"
    assert load("a.yaml", "- {id: no, prompt: 1e3}")[0].id == "no"


GOOD = json.dumps(ROW)
REFUSED = [
    ("a.jsonl", f"{GOOD}\n\n{GOOD}", "line 3: the id '007' is used at line 1"),
    ("a.jsonl", f'{GOOD}\n{{"id": "b", "prompt": "cut', "line 2.*invalid JSON"),
    ("a.jsonl", f'{GOOD}\n{{"id": "b", "events": ["x"]}}', "line 2: it has no prompt"),
    ("a.jsonl", '{"prompt": "a", "prompt": "b"}', "line 1: the key 'prompt' appears twice"),
    ("a.jsonl", '{"prompt": "a", "evnts": ["b"]}', "'evnts' holds events"),
    ("a.jsonl", '{"prompt": "a", "events": [{"text": "b", "cause": 1}]}', "line 1: .*refers to event 1"),
    ("a.jsonl", '{"prompt": "a", "events": [{"text": "b", "kind": "expression"}]}', "needs an emotion"),
    ("a.jsonl", '{"id": "a\\nb", "prompt": "a"}', "one line"),
    ("a.json", '{"id": ["a"], "prompt": ["b", "c"]}', "differ in length"),
    ("a.json", "[]", "holds no prompts"),
    ("a.yaml", "- id: a\n  prompt: b\n- id: c\n", "line 3: it has no prompt"),
    ("a.yaml", "- prompt: a: b", "line 1: invalid YAML"),
    ("a.csv", "a,A cat sits\nb,A dog runs", "no header row"),
    ("a.csv", "id,prompt\na,A cat sits, then runs", "line 2: 'then runs' stands beyond"),
    ("a.csv", 'id,prompt\na,"A cat\nb,A dog\nc,"A hen"', "line 2: a quotation mark"),
    ("a.csv", 'prompt,events\na,"A cat sits, A cat runs"', "line 2: .* one event or several"),
    ("a.csv", "prompt,event,Event\na,b,c", "'event' and 'Event' name the same"),
    ("a.csv", "prompt,events,event 1\na,b,c", "two ways"),
    ("a.csv", "id,prompt,event\na,b,c\na,b,c", "line 3: it repeats"),
    ("a.csv", "prompt,events\na,3", "only a number"),
    ("a.csv", "prompt,emotion\na,bored", "line 2: 'bored' is not one of the emotions: happy"),
    ("a.xlsx", "not a workbook", "not a readable workbook"),
    ("a.docx", "text", "Save it as one of"),
    ("a.txt", "a\nb\0", "line 2: a NUL"),
    ("a.jsonl", json.dumps({"prompt": "a", "events": ["b"] * 501}), "501 events; the limit is 500"),
    ("a.txt", "a" * 100_001, "the limit is 100,000"),
    ("a.json", "[" * 40 + "]" * 40, "nested more than 32"),
    ("a.json", "[" * 100_000, "nested more than 32"),
    ("a.yaml", "[" * 40 + "]" * 40, "nested more than 32"),
    ("a.yaml", "[" * 100_000, "nest"),
    ("a.yaml", "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), "aliases"),
]


@pytest.mark.parametrize(("name", "content", "told"), REFUSED, ids=[told for *_, told in REFUSED])
def test_a_bad_file_gets_a_message_with_the_cause(load, name, content, told):
    with pytest.raises(InputError, match=told) as caught:
        load(name, content)
    assert name in str(caught.value)


@pytest.mark.parametrize(
    ("text", "encoding"), [("Кошка сидит", "cp1251"), ("一只猫坐下", "gbk"), ("猫が座る", "shift_jis")]
)
def test_another_code_page_is_refused_rather_than_garbled(load, text, encoding):
    with pytest.raises(InputError, match=r"line 2.*UTF-8"):
        load("a.txt", f"A cat sits\n{text}", encoding)


def test_sizes_are_refused_before_reading(tmp_path, monkeypatch):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(InputError, match="the limit is 1 GiB"):
        load_suite(str(tmp_path / "a.csv"))
    (tmp_path / "a.csv").unlink()
    monkeypatch.setattr("t2v_eval.tables.sheets.MAX_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(2000))
    with pytest.raises(InputError, match="unpacks to more than"):
        load_suite(str(tmp_path / "a.xlsx"))


def test_a_cell_may_be_longer_than_pythons_default_limit(tmp_path):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["prompt", "event", "notes"], ["a", "b", "c" * 200_000]])
    assert len(load_suite(str(tmp_path / "a.csv")).prompts) == 1


@pytest.mark.parametrize(
    "row",
    ["s1,A man sits, then runs,sits,runs", "s1, A man sits, then runs, sits, runs", "s1,A tall, old man sits,sits"],
)
def test_a_comma_typed_in_a_prompt_does_not_make_an_event(tmp_path, row):
    (file := tmp_path / "s.csv").write_text(f"id,prompt,event1,event2,event3\n{row}\n")
    with pytest.raises(InputError, match=r"line 2: is '.*' part of the prompt"):
        load_suite(str(file))


def test_a_comma_typed_in_an_event_is_pointed_out(tmp_path, caplog):
    (file := tmp_path / "s.csv").write_text('id,prompt,event1,event2,event3\ns1,"A man, tired",sits, slowly,runs\n')
    load_suite(str(file))
    assert "line 2: 'slowly' follows a comma" in caplog.text
