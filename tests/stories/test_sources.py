import csv
import gzip
import hashlib
import io
import json
import re

import pytest

from t2v_eval.core.story import Dropped, Place
from t2v_eval.errors import InputError
from t2v_eval.sources import opentom, opentom_places
from t2v_eval.sources.catalog import BENCHMARKS
from t2v_eval.sources.files import fetch
from t2v_eval.staging.continuity import sentence_beats
from t2v_eval.staging.lint import lint
from t2v_eval.staging.stage import stage
from tests.loopback import Loopback, Response
from tests.sources.staged import assert_twins_exclude_each_other


def entry(observed, exits, to="Ida's own top drawer", liking="likes", start="tin"):
    away = "Ravi exited the tool_shed.\n" * exits
    return {
        "plot": f"Ida entered the tool_shed.\nRavi entered the tool_shed.\n{away}Ida moved the figs to the {to}.",
        "plot_info": {"eoi": "figs", "observer": "Ravi", "move_to_place": to, "mover": "Ida", "original_place": start},
        "preferences": {"observer": f"Ravi {liking} figs."},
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


def acts(prompt):
    return " ".join("not-" * beat.absent + (beat.emotion or beat.action) for beat in prompt.story.beats)


@pytest.mark.parametrize(
    ("exits", "seen", "missed"),
    [
        (False, "watch move search neutral", "turn_away move search surprise"),
        (True, "leave watch move enter search neutral", "leave turn_away move enter search surprise"),
    ],
)
@pytest.mark.parametrize("observed", [True, False])
def test_opentom_twins_search_where_they_believe(tmp_path, observed, exits, seen, missed):
    own, twin = read("opentom", keyed(tmp_path, {"007": entry(observed, exits)}))
    assert (own.id, twin.id, twin.source.id) == ("opentom-007", "opentom-007-twin", "007")
    true, false = (own, twin) if observed else (twin, own)
    assert (acts(true), acts(false)) == (f"gesture {seen} not-search", f"gesture {missed} not-search")
    for prompt, places in ((true, ["top drawer", "tin"]), (false, ["tin", "top drawer"])):
        assert [beat.place.name for beat in prompt.story.beats if beat.action == "search"] == places
        assert [q.answer for q in prompt.questions] == ["yes" if prompt is true else "no", f"in the {places[0]}"]
        assert prompt.text.startswith("In a tool shed") and not lint(prompt)
    assert assert_twins_exclude_each_other([own, twin]) == 1


@pytest.mark.parametrize(
    ("liking", "to", "answer", "faces"),
    [
        ("likes", "the trash can", "negative", [("happy",), ("sad", "angry")]),
        ("hates", "the trash can", "positive", [("disgust",), ("happy",)]),
        ("likes", "table center", "positive", [("happy",), ("happy",)]),
        ("likes", "the trash can", "positive", [("neutral", "happy")]),
        ("likes", "a drawer", "negative", [("neutral", "happy")]),
    ],
)
def test_opentom_scores_a_face_only_after_the_liking_that_explains_it(tmp_path, liking, to, answer, faces):
    prompt = read("opentom", keyed(tmp_path, {"1": entry(True, False, to, liking)}, answer))[0]
    assert [event.emotions for event in prompt.events if event.emotion] == faces
    assert not prompt.left_out and not lint(prompt)


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ({"start": "bathtub"}, "places-clash"),
        ({"start": "envelope"}, "does-not-fit"),
        ({"to": "Back"}, "vague-destination"),
        ({"to": "top shelf"}, "no-visible-result"),
    ],
)
def test_opentom_tags_what_it_leaves_out(tmp_path, details, reason):
    (prompt,) = read("opentom", keyed(tmp_path, {"1": entry(True, False, **details)}))
    assert (prompt.id, prompt.left_out) == ("opentom-1", reason)


def test_opentom_flat_rows_are_grouped_wherever_they_lie(tmp_path):
    other = {"question": "Where?", "answer": "tin", "type": "location-fo"}
    first, second = entry(True, False), entry(False, True)
    rows = [first | {"question": other}, second | {"question": other}, first | {"question": attitude("positive")}]
    (path := tmp_path / "opentom.json").write_text(json.dumps(rows))
    prompt, _, dropped = read("opentom", path)
    assert (prompt.source.id, prompt.tags[:3]) == ("0", ("observed", "true-belief", "positive"))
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
    own = [prompt for prompt in prompts if "derived-twin" not in prompt.tags]
    assert len(own) == count
    assert_twins_exclude_each_other(prompts)
    assert count < 447 or sum(not prompt.left_out for prompt in own) >= 200
    for prompt in prompts:
        assert prompt.left_out or not lint(prompt)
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
    prompt, twin, dropped = read("exploretom", path)
    # The call is not filmed, nor is the paint, which goes on inside the tin.
    assert acts(prompt) == "move leave turn_away move enter search surprise not-search"
    assert acts(twin) == "move leave watch move enter search neutral not-search"
    assert [q.answer for q in prompt.questions if q.options] == ["no", "in the tin"]
    assert [q.answer for q in twin.questions] == ["yes", "in the sack"]
    assert assert_twins_exclude_each_other([prompt, twin]) == 1
    assert "does not follow ExploreToM's templates" in dropped.reason


BOTH = "Ida entered the shed. Ravi entered the shed. "
TIN = "Ida moved the whistle to the tin, which is also located in the shed. "
SACK = TIN.replace("tin", "sack")


@pytest.mark.parametrize(
    ("structure", "expected"),
    [
        (BOTH + "Ida told out loud about the picnic.", "only-talk"),
        (BOTH + TIN, "no-belief-to-test"),
        (BOTH + "Ida retuned the whistle to a new frequency.", "no-belief-to-test"),
        (
            BOTH + "Ravi left the shed. Ida painted the whistle blue for luck.",
            "leave turn_away handle enter handle surprise",
        ),
        (BOTH + TIN + SACK + "Ida told out loud that the whistle is in the sack.", "move watch move gesture search"),
        (f"Ida entered the shed. {TIN}Ravi entered the shed. {SACK.replace('Ida', 'Ravi')}", "move enter search watch"),
        # Ravi learns of the second move by phone, so the story stops before the call.
        (
            f"{BOTH}{TIN}Ravi left the shed. {SACK}Ida told privately to Ravi that the whistle is in the sack.",
            "move leave turn_away move enter search surprise",
        ),
    ],
)
def test_exploretom_tests_a_belief_or_is_left_out(tmp_path, structure, expected):
    text = exploretom_csv(structure).decode().replace("\r\n", ",qprop=params\r\n", 1)
    (path := tmp_path / "stories.csv").write_text(text.rstrip() + ",\"(None, 'whistle', '<state_update>')\"")
    prompt = read("exploretom", path)[0]
    assert (prompt.left_out or acts(prompt)).startswith(expected)
    assert "luck" not in prompt.text and "phone" not in prompt.text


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
    assert len({prompt.id.removesuffix("-twin") for prompt in prompts}) == 468
    kept = [prompt for prompt in prompts if not isinstance(prompt, Dropped) and not prompt.left_out]
    assert len({prompt.source.id for prompt in kept}) >= 200
    assert assert_twins_exclude_each_other(kept) > 150
    for prompt in kept:
        assert not lint(prompt) and "phone" not in prompt.text
        assert any(beat.inferred for beat in prompt.story.beats)
        if len(sentence_beats(prompt.story)) > 5:
            assert [index for shot in prompt.shots for index in shot.events] == prompt.required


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
