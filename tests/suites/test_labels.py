import json

import pytest

from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.errors import InputError
from t2v_eval.suites.labels import read_labels

PROMPT = Prompt(
    id="007",
    text="...",
    events=(
        Event(text="A box opens"),
        Event(text="She waits"),
        Event(text="She smiles", kind="expression", emotion="happy"),
    ),
)
SAME_LABELS = {
    "a.jsonl": json.dumps({"id": "007", "event_labels": [1, None, False]}) + '\n{"id": "unlabelled"}',
    "keyed.json": json.dumps({"007": [1, None, 0]}),
    "one.json": json.dumps({"id": "007", "labels": ["yes", "?", "no"]}),
    "a.yaml": "- id: 007\n  labels: [yes, ~, no]",
    "cell.csv": 'Story ID,Labels\n007,"1,,0"',
    "spaces.csv": "id;done\n007;1 ? 0",
    "columns.csv": "id,Event 1,Event 2,Event 3\n007,TRUE,,0.0",
    "exponent.csv": "id,event,label\n007,1E+00,1E+00\n007,3E+00,0E+00",
    "from zero.csv": "id,e0,e1,e2\n007,y,-,n",
    "beside.csv": "id,event 1,label 1,event 3,label 3\n007,A box opens,1,She smiles,0",
    "rows.tsv": "id\tevent\tshown\n007\t1\tyes\n007\t3\tno",
    "rows from zero.csv": "id,event,label\n007,0,1\n007,2,0",
    "texts.csv": "id,event,label\n007,a box opens.,1\n007,She smiles,0",
}


@pytest.fixture
def read(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_text(content)
        return read_labels(tmp_path / name)

    return saved


@pytest.mark.parametrize("name", SAME_LABELS)
def test_every_form_gives_the_same_labels(read, name):
    labels = [label for label in read(name, SAME_LABELS[name]) if label.done != "unsure"]
    assert [(label.id, label.index_in(PROMPT), label.done) for label in labels] == [("007", 0, True), ("007", 2, False)]


def test_seeds_labellers_and_emotions(read):
    labels = read("a.csv", "video,seed,rater,emotion\na.mp4,3,first,Smiling\na.mp4,3,second,Sadness")
    assert [(one.file, one.seed, one.labeller, one.done, one.emotion, one.index_in(PROMPT)) for one in labels] == [
        ("a.mp4", 3, "first", None, "happy", 2),
        ("a.mp4", 3, "second", None, "sad", 2),
    ]
    labels = read("a.csv", "id,labels,emotion 3\na,1 1 0,angry")
    assert {label.event: (label.done, label.emotion) for label in labels}[2] == (False, "angry")


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("id,labels\na,1 2 0", "line 2: '2' is not a label"),
        ("id,labels\na,1,0,1", "line 2: '0' stands beyond"),
        ("id,labels\na,1 1 0\na,1 0 0", "line 3: it contradicts .*line 2"),
        ("id,events,labels\na,b|c,1 1 0", "3 labels for 2 events"),
        ("id,labels\n,1 1 0", "neither an 'id' nor a 'file'"),
        ("id,notes\na,fine", "holds no labels"),
        ("id,labels\na,1 0", "line 2: the labels do not fit '007', which has 3"),
        ("id,event,label\na,4,1", "do not fit"),
        ("id,event 1,event 2\na,1,0", "has 3 events, and there are columns for 2"),
        ("id,event,label\na,She jumps,1", "'She jumps' fits 0 events"),
    ],
)
def test_labels_that_make_no_sense(read, content, told):
    with pytest.raises(InputError, match=told):
        [label.index_in(PROMPT) for label in read("a.csv", content)]


def test_the_real_labels(shared_data):
    labels = read_labels(shared_data / "clips/generated/labels.jsonl")
    assert (len(labels), sum(label.done for label in labels), len({label.file for label in labels})) == (168, 36, 61)
