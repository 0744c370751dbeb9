"""A judge that can write finds the events of stories that list none."""

import json

import pytest

import t2v_eval
from t2v_eval.errors import Stopped
from t2v_eval.runs.folder import Run
from tests.hostedjudge.fake_judge import completion, error, question, verdicts
from tests.runs.bench import OFFLINE, TOY

STORY = "[0-2s] While a cook stirs a pot, a boy waves. [2-4s] The cook sits down."
BY_RULES = ["While a cook stirs a pot, a boy waves", "The cook sits down"]
BY_JUDGE = ["A cook stirs a pot", "A boy waves", "The cook sits down"]


def is_reading(request):
    return question(request).startswith("This story is a prompt")


@pytest.fixture
def prose(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "cache"))
    bench.suite.write_text(json.dumps({"id": "s", "prompt": STORY}) + "\n")
    bench.readings = []

    def answer(request):
        if not is_reading(request):
            return verdicts(request)
        bench.readings.append(request)
        return completion(json.dumps({"events": [{"quote": text, "text": text} for text in BY_JUDGE]}))

    bench.judge.answer = answer
    return bench


def events_in(folder):
    return [event.text for event in Run.open(folder).prompts[0].events]


def test_the_events_are_stored_shown_and_never_read_again(prose, caplog, tmp_path, monkeypatch):
    prose.generate()
    assert events_in(prose.out) == BY_RULES
    (run,) = prose.score().report.runs
    assert [event.event.text for event in run.videos[0].events] == events_in(prose.out) == BY_JUDGE
    assert [event.start for event in run.videos[0].prompt.events] == [0, 0, 2]
    assert " | ".join(BY_JUDGE) in caplog.text
    assert any("found by openai:fake" in note for note in run.notes)

    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path / "another machine"))
    sent = len(prose.judge.requests)
    with prose.suite.open("a") as suite:
        suite.write(json.dumps({"id": "t", "prompt": "A tale.", "events": ["A waves"]}))
    prose.generate()
    prose.score()
    assert (events_in(prose.out), len(prose.judge.requests), prose.calls().total()) == (BY_JUDGE, sent + 1, 2)
    prose.score(judge="openai:second")
    assert len(prose.readings) == 1


def test_a_later_command_gives_another_model_the_same_events(prose):
    for out in ("first", "second"):
        prose.generate(out=out)
        prose.score(prose.folder / out)
    assert (events_in(prose.folder / "second"), len(prose.readings)) == (BY_JUDGE, 1)


def test_every_model_of_a_sweep_is_held_to_the_same_events(prose):
    judge = {"name": "openai:fake", "base_url": prose.judge.url, "set": OFFLINE}
    models = [{"name": TOY, "label": label} for label in "ab"]
    (prose.folder / "s.yaml").write_text(
        json.dumps({"models": models, "suites": [str(prose.suite)], "judges": [judge]})
    )
    runs = t2v_eval.sweep("s.yaml").report.runs
    assert [[event.event.text for event in run.videos[0].events] for run in runs] == [BY_JUDGE] * 2
    assert len(prose.readings) == 1


def test_events_that_verdicts_rest_on_stay(prose):
    prose.generate()
    prose.score(judge="tests.scorer.samples:LightMeter", base_url=None)
    prose.score()
    assert (events_in(prose.out), prose.readings) == (BY_RULES, [])
    assert [run.counts["scored"] for run in t2v_eval.report(prose.out).runs] == [1, 1]


def test_an_exported_suite_is_taken_as_it_is(prose, cli):
    cli("prompts", "--suite", prose.suite, "-o", "seen.jsonl")
    prose.generate(suite="seen.jsonl")
    prose.score()
    assert (events_in(prose.out), prose.readings) == (BY_RULES, [])


def test_reading_is_planned_and_counts_against_the_cap(prose):
    prose.generate()
    options = {"judge": "openai:fake", "base_url": prose.judge.url}
    options["judge_settings"] = OFFLINE | {"price_in": 1000, "price_out": 1000}
    assert t2v_eval.score(prose.out, dry_run=True, **options).plans[0].usage.requests == 2
    with pytest.raises(Stopped, match="max-cost"):
        t2v_eval.score(prose.out, max_cost=0.01, **options)
    assert not prose.judge.requests


def test_no_video_is_judged_if_the_reading_gets_no_reply(prose):
    prose.generate()
    answer = prose.judge.answer
    prose.judge.answer = lambda request: error(500) if is_reading(request) else verdicts(request)
    settings = OFFLINE | {"attempts": 1}
    with pytest.raises(Stopped, match="could not read the stories"):
        t2v_eval.score(prose.out, judge="openai:fake", base_url=prose.judge.url, judge_settings=settings)
    prose.judge.answer = answer
    prose.score()
    assert events_in(prose.out) == BY_JUDGE


def test_the_scorer_reads_a_text_once(prose):
    prose.generate()
    (video,) = prose.out.glob("videos/*.mp4")
    with t2v_eval.Scorer("openai:fake", base_url=prose.judge.url, judge_settings=OFFLINE) as scorer:
        scores = [*scorer.batch([video, video], STORY), scorer(video, STORY)]
    assert [[event.text for event in score.events] for score in scores] == [BY_JUDGE] * 3
    assert len(prose.readings) == 1
