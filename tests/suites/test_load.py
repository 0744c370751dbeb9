import io
import json

import pytest

from t2v_eval.core.prompt import Event, Prompt
from t2v_eval.english.events import events_of
from t2v_eval.errors import InputError
from t2v_eval.sources import storyeval
from t2v_eval.suites.export import write_prompts
from t2v_eval.suites.load import list_suites, load_suite

ENTRY = {"prompt": "A cat sits, and then runs.", "event_list": ["A cat sits", "And then it runs"], "class": ["animal"]}


@pytest.mark.parametrize("mode", ["told", "implied"])
@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_an_exported_suite_reads_back_equal(tmp_path, mode, suffix):
    prompts = load_suite("social", mode).prompts
    write_prompts(prompts, tmp_path / f"out.{suffix}")
    assert prompts
    assert load_suite(str(tmp_path / f"out.{suffix}")).prompts == prompts


def test_implied_prompts_withhold_something_or_are_dropped(tmp_path):
    told, implied = load_suite("social"), load_suite("social", "implied")
    assert len(implied.prompts) + len(implied.dropped) == len(told.prompts)
    assert all(
        prompt.mode == "implied" and any(event.withheld for event in prompt.events) for prompt in implied.prompts
    )
    (tmp_path / "mine.txt").write_text("A cat sits.")
    plain = load_suite(str(tmp_path / "mine.txt"), "implied")
    assert (plain.name, plain.prompts) == ("mine", ())
    assert "plain text" in plain.dropped[0].reason


def test_export_forms(tmp_path, monkeypatch):
    prompts = [Prompt(id="=1+1", text="Zoë\nwaves", events=(Event(text="She waves"),))]
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    write_prompts(prompts, None)
    assert json.loads(stdout.buffer.getvalue()) == {
        "id": "=1+1",
        "prompt": "Zoë\nwaves",
        "events": [{"text": "She waves", "kind": "action"}],
        "source": {"name": "user", "id": "0"},
    }
    write_prompts(prompts, tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text("utf-8") == "Zoë waves\n"
    write_prompts(prompts, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text("utf-8").splitlines()[1].startswith("'=1+1,")
    with pytest.raises(InputError, match=r"\.jsonl, \.csv, \.txt"):
        write_prompts(prompts, tmp_path / "a.pdf")


def test_the_listing_has_built_in_suites_and_benchmarks():
    assert {"social", "storyeval", "opentom"} <= {listing.name for listing in list_suites()}


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ("socail", "Did you mean 'social'"),
        ("storyevl:a.json", "Did you mean 'storyeval'"),
        ("storyeval:absent.json", "does not exist"),
        ("storyeval:", "does not exist"),
        ("mine.jsnl", r"Did you mean mine\.jsonl"),
        ("A woman opens a box. " * 30, "Unknown suite|does not exist"),
        (".", "is a folder"),
    ],
)
def test_a_mistyped_suite(tmp_path, monkeypatch, spec, told):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.jsonl").touch()
    with pytest.raises(InputError, match=told):
        load_suite(spec)


def test_storyeval_from_a_clone_or_the_pinned_download(tmp_path, monkeypatch):
    path = tmp_path / "prompts" / "all_prompts.json"
    path.parent.mkdir()
    path.write_text(json.dumps({"A_cat_sits_and_then_runs.mp4": ENTRY}))
    monkeypatch.setattr(storyeval, "fetch", lambda url, sha256: path)
    suite = load_suite(f"storyeval:{tmp_path}")
    assert suite.prompts == load_suite("storyeval").prompts
    (prompt,) = suite.prompts
    assert (suite.name, prompt.id, prompt.tags) == ("storyeval", "A_cat_sits_and_then_runs", ("animal",))
    path.write_text(json.dumps({"a.mp4": {"prompt": "b"}}))
    with pytest.raises(InputError, match=r"entry 'a\.mp4'"):
        load_suite("storyeval")


def test_storyevals_real_prompts(shared_data):
    prompts = load_suite(f"storyeval:{shared_data / 'storyeval/all_prompts.json'}").prompts
    assert (len(prompts), sum(len(prompt.events) for prompt in prompts)) == (423, 1164)
    assert [storyeval.file_stem(prompt.text) for prompt in prompts] == [prompt.id for prompt in prompts]
    assert sum(len(events_of(prompt.text)) == len(prompt.events) for prompt in prompts) == 357
