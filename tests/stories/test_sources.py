import csv
import gzip
import hashlib
import io
import json
import re
from collections import Counter

import pytest

from t2v_eval.core.story import Dropped, Place
from t2v_eval.errors import InputError
from t2v_eval.sources import opentom, opentom_places
from t2v_eval.sources.catalog import BENCHMARKS
from t2v_eval.sources.download import fetch
from t2v_eval.staging.continuity import sentence_beats
from t2v_eval.staging.lint import lint
from t2v_eval.staging.stage import stage
from tests.loopback import Loopback, Response


def entry(observed, exits, to="Ida's own top shelf"):
    away = "Ravi exited the tool_shed.\n" * exits
    return {
        "plot": f"Ida entered the tool_shed.\nRavi entered the tool_shed.\n{away}Ida moved the figs to the {to}.",
        "plot_info": {"eoi": "figs", "observer": "Ravi", "move_to_place": to, "mover": "Ida", "original_place": "tin"},
        "personality": "Ida is a considerate person.",
        "observed": observed,
    }


def attitude(answer):
    return {"question": "How?", "answer": answer, "type": "attitude"}


def keyed(folder, entries, answer="negative"):
    (folder / "meta_data.json").write_text(json.dumps(entries))
    (folder / "attitude.json").write_text(json.dumps({name: [attitude(answer)] for name in entries}))
    return folder


def read(name, path):
    return [story if isinstance(story, Dropped) else stage(story) for story in BENCHMARKS[name].read(path)]


@pytest.mark.parametrize(
    ("observed", "exits", "actions"),
    [
        (True, False, "watch move express"),
        (True, True, "leave enter watch move express"),
        (False, True, "leave move enter search search express"),
        (False, False, "turn_away move turn_back search search express"),
    ],
)
def test_opentom_reacts_only_to_what_was_seen(tmp_path, observed, exits, actions):
    (prompt,) = read("opentom", keyed(tmp_path, {"007": entry(observed, exits)}))
    assert " ".join(beat.action for beat in prompt.story.beats) == actions
    assert (prompt.source.id, prompt.events[-1].emotion, prompt.events[-1].cause) == (
        "007",
        "sad",
        len(prompt.events) - 2,
    )
    assert prompt.events[-1].actor == prompt.story.cast[1].label
    assert [q.answer for q in prompt.questions] == (["yes", "on the top shelf"] if observed else ["no", "in the tin"])
    assert prompt.text.startswith("In a tool shed") and not lint(prompt)


def test_opentom_flat_rows_are_grouped_wherever_they_lie(tmp_path):
    other = {"question": "Where?", "answer": "tin", "type": "location-fo"}
    first, second = entry(True, False), entry(False, True)
    rows = [first | {"question": other}, second | {"question": other}, first | {"question": attitude("positive")}]
    (path := tmp_path / "opentom.json").write_text(json.dumps(rows))
    prompt, dropped = read("opentom", path)
    assert (prompt.source.id, prompt.events[-1].emotion) == ("0", "happy")
    assert dropped == Dropped(id="opentom-1", reason="it has no attitude label")


def test_opentom_errors_name_the_place(tmp_path):
    with pytest.raises(InputError, match=r"has no meta_data\.json"):
        read("opentom", tmp_path)
    with pytest.raises(InputError, match="story 1: observed"):
        read("opentom", keyed(tmp_path, {"1": entry("perhaps", False)}))
    (keyed(tmp_path, {"1": entry(True, False)}) / "attitude.json").unlink()
    with pytest.raises(InputError, match=r"attitude\.json is missing"):
        read("opentom", tmp_path)


@pytest.mark.parametrize(
    ("text", "where"),
    [
        ("Noor's own bedroom closet", "in closet"),
        ("Freezer bottom drawer", "in freezer"),
        ("Coffee table centre.", "on coffee table"),
        ("a wardobe", "in wardrobe"),
        ('"Keep Out" lunch box or bag', "in lunch box"),
        ("under the old bed", "under bed"),
        ("Somewhere secret", "in cabinet"),
        ("another basket", "in second basket"),
        ("a thrift shop shelf", None),
        ("Guest room", None),
    ],
)
def test_opentom_destinations(text, where):
    spot = opentom_places.destination(text, Place(name="basket"), "kitchen")
    assert (spot and f"{spot.preposition} {spot.name}") == where


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("opentom_data", 447),
        ("opentom_data/meta_data_long.json", 75),
        ("opentom_long.subset.json", 4),
        ("opentom.rebuilt-subset.json", 12),
    ],
)
def test_every_real_opentom_story_renders(shared_data, name, count):
    prompts = read("opentom", shared_data / "opentom" / name)
    assert len(prompts) == count
    for prompt in prompts:
        assert not lint(prompt) and 2 <= len(prompt.events) <= 6
        assert not re.search("|".join(rf"\b{person.name}\b" for person in prompt.story.cast), prompt.text)


def exploretom_csv(*structures):
    text = io.StringIO()
    rows = [(structure, "Where?", "tin", number) for number, structure in enumerate(structures)]
    csv.writer(text).writerows([("story_structure", "question", "expected_answer", "sprop=global_idx"), *rows])
    return text.getvalue().encode()


FALSE_BELIEF = (
    "Ida entered the shed. Ravi entered the shed. Ida moved the whistle to the tin, which is also located in the shed. "
    "Ida left the shed. Ravi painted the whistle blue Ravi moved the whistle to the sack, which is also located in the "
    "shed. Ravi told privately to Ida about the picnic."
)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_exploretom_ends_with_the_false_belief_acted_on(tmp_path, pack):
    (path := tmp_path / "stories.csv").write_bytes(pack(exploretom_csv(FALSE_BELIEF, "Once upon a time.")))
    prompt, dropped = read("exploretom", path)
    assert "paints the whistle blue" in prompt.text and "picnic" not in prompt.text
    assert prompt.events[-2].text.endswith("looks in the tin")
    assert [event.derived for event in prompt.events] == [False] * 6 + [True] * 3
    assert [q.answer for q in prompt.questions if q.options] == ["no", "in the tin", "in the sack"]
    assert "does not follow ExploreToM's templates" in dropped.reason


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a,b\n1,2\n", "no column 'story_structure'"),
        (exploretom_csv(), "no rows"),
        (exploretom_csv(FALSE_BELIEF)[:-8], "line 2"),
        (gzip.compress(exploretom_csv(FALSE_BELIEF))[:-20], "not a whole gzip"),
    ],
    ids=["columns", "empty", "cut", "cut-gzip"],
)
def test_exploretom_errors(tmp_path, data, message):
    (path := tmp_path / "stories.csv").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read("exploretom", path)


def test_real_exploretom_stories(shared_data):
    prompts = read("exploretom", shared_data / "exploretom" / "ExploreToM-data-sample.subset.csv.gz")
    assert Counter(type(prompt).__name__ for prompt in prompts) == {"Prompt": 462, "Dropped": 6}
    for prompt in (prompt for prompt in prompts if not isinstance(prompt, Dropped)):
        assert not lint(prompt)
        if len(sentence_beats(prompt.story)) > 5:
            assert [index for shot in prompt.shots for index in shot.events] == list(range(len(prompt.events)))


class Publisher(Loopback):
    def __init__(self, files):
        self.files = files

    def respond(self, request):
        return self.files.get(request.path, Response(status=404))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_opentom_is_downloaded_once_and_again_if_damaged(tmp_path, cache, monkeypatch):
    files = {path.name: path.read_bytes() for path in keyed(tmp_path, {"1": entry(True, False)}).glob("*.json")}
    monkeypatch.setattr(opentom, "_SHA256", {name: hashlib.sha256(files[name]).hexdigest() for name in opentom._SHA256})
    with Publisher({f"/{name}": Response(data) for name, data in files.items()}) as server:
        monkeypatch.setattr(opentom, "_URL", server.url)
        assert read("opentom", None) == read("opentom", None) == read("opentom", tmp_path)
        assert len(server.requests) == 2
        next(cache.rglob("attitude.json")).write_text("{}")
        assert read("opentom", None) == read("opentom", tmp_path)


@pytest.mark.parametrize(
    ("path", "message"), [("/changed", "not the pinned"), ("/cut", "Cannot download"), ("/x", "404")]
)
def test_a_bad_download_is_not_kept(cache, path, message):
    files = {"/changed": Response(b"other"), "/cut": Response(b"whole", cut_at=2)}
    with Publisher(files) as server, pytest.raises(InputError, match=message):
        fetch(server.url + path, hashlib.sha256(b"whole").hexdigest())
    assert not [file for file in cache.rglob("*") if file.is_file()]
