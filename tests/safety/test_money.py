"""No command spends much, or pays for finished work again, without asking."""

import io
import re
from pathlib import Path

import pytest

import t2v_eval
from t2v_eval import InputError, Stopped
from t2v_eval.suites import load
from tests.hostedgen.fakes import Kling
from tests.hostedjudge.fake_batches import FakeBatches
from tests.hostedjudge.fake_judge import FakeJudge, completion, error, verdicts
from tests.runs.bench import OFFLINE, TOY

DEAR = OFFLINE | {"price_in": 30_000, "price_out": 0}  # about $15 for a request's estimate, and $30 for its bill
CHEAP = OFFLINE | {"price_in": 1, "price_out": 1}
ASKS = r"(?s)\$\d.*--yes.*--max-cost"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def judging(bench, settings):
    return {"judge": "openai:fake", "base_url": bench.judge.url, "judge_settings": settings}


def sent(bench):
    return len(bench.judge.requests) + len(bench.judge.proofs)


@pytest.fixture
def command(bench, write_sweep):
    def prepare(name):
        if name in ("score", "score a folder", "compare", "audit"):
            bench.generate(seeds=(0, 1))
        if name == "audit":
            t2v_eval.score(bench.out, max_cost=1000, **judging(bench, DEAR))
        options, settings = judging(bench, DEAR), {"price_in": 30_000, "price_out": 0}
        return {
            "score": lambda **more: t2v_eval.score(bench.out, **options, **more),
            "score a folder": lambda **more: t2v_eval.score(
                "run/videos", suite=bench.suite, out="b", **options, **more
            ),
            "run": lambda **more: t2v_eval.run(TOY, suite=bench.suite, out=bench.out, **options, **more),
            "sweep": lambda **more: t2v_eval.sweep(write_sweep(DEAR), **more),
            "compare": lambda **more: t2v_eval.compare(bench.out, pairwise=True, **judging(bench, settings), **more),
            "audit": lambda **more: t2v_eval.audit(bench.out, probes=["reversed"], base_url=bench.judge.url, **more),
        }[name]

    return prepare


@pytest.mark.parametrize("name", ["score", "score a folder", "run", "sweep", "compare", "audit"])
@pytest.mark.parametrize("consent", [{"yes": True}, {"max_cost": 1000}])
def test_without_a_terminal_a_large_spend_needs_yes_or_a_cap(bench, command, name, consent):
    call = command(name)
    before = sent(bench), len(bench.lines())
    with pytest.raises(InputError, match=ASKS):
        call()
    assert (sent(bench), len(bench.lines())) == before and not Path("b").exists()
    call(**consent)
    assert sent(bench) > before[0]


@pytest.mark.parametrize("answer", ["y", "n"])
def test_one_question_covers_the_stages_which_are_each_under_the_limit(bench, shop_of, monkeypatch, capsys, answer):
    shop = shop_of(Kling)
    shop.stock(3)
    monkeypatch.setattr("sys.stdin", Terminal(f"{answer}\n"))
    options = {"suite": shop.suite, "settings": {"price": 5, "poll_seconds": 0.001}}
    options |= judging(bench, OFFLINE | {"price_in": 1000, "price_out": 0})
    plans = t2v_eval.run("kling-3.0", dry_run=True, **options).plans
    assert all(plan.usage.cost < 20 for plan in plans) and sum(plan.usage.cost for plan in plans) > 20
    if answer == "y":
        assert t2v_eval.run("kling-3.0", **options).report.runs[0].counts["scored"] == 3
    else:
        with pytest.raises(Stopped, match="Nothing was sent"):
            t2v_eval.run("kling-3.0", **options)
        assert (shop.api.requests, sent(bench)) == ([], 0)
    assert capsys.readouterr().err.count("Spend this?") == 1


def test_an_estimate_that_was_too_low_does_not_carry_a_command_past_the_limit(bench):
    bench.write_suite(8)
    bench.generate()

    def long_thought(request):
        return completion(verdicts(request).body["choices"][0]["message"]["content"], usage=(1000, 60_000))

    bench.judge.answer = long_thought
    options = judging(bench, OFFLINE | {"price_in": 0, "price_out": 100, "concurrency": 1})
    with pytest.raises(Stopped, match=r"more than was estimated.*--yes"):
        t2v_eval.score(bench.out, **options)
    assert bench.result().judging.cost == pytest.approx(18)
    t2v_eval.score(bench.out, yes=True, **options)
    assert len(bench.judge.requests) == 8


def test_shards_share_the_limit(shop_of):
    shop = shop_of(Kling)
    shop.stock(8)
    with pytest.raises(InputError, match=ASKS):
        shop.generate({"price": 5}, shard="0/4")


def test_a_server_of_ones_own_with_no_price_is_free_and_a_vendors_is_not(bench):
    bench.write_suite(11)
    bench.generate()
    with pytest.raises(InputError, match=r"(?s)cost unknown.*--yes"):
        t2v_eval.score(bench.out, **judging(bench, OFFLINE | {"server": "openai"}))
    bench.score(limit=1, max_cost=0)
    bench.score()
    assert len(bench.judge.requests) == 11


def test_the_language_model_pass_asks_and_keeps_to_a_cap(tmp_path, monkeypatch):
    monkeypatch.setenv("T2V_EVAL_CACHE", str(tmp_path))
    with FakeJudge(answer=lambda _: completion("{}", usage=(100, 20_000))) as server:
        options = {"llm": "gpt-6-astra", "base_url": server.url, "events_per_shot": 1}
        with pytest.raises(InputError, match=ASKS):
            t2v_eval.prompts("social", **options)
        assert not server.requests
        with pytest.raises(Stopped, match="max-cost 3"):
            t2v_eval.prompts("social", max_cost=3, **options)
    assert len(server.requests) == 2  # at $1.001 each


def test_a_server_that_has_moved_is_not_paid_again_unasked(bench):
    bench.generate()
    t2v_eval.score(bench.out, **judging(bench, CHEAP))
    with FakeJudge() as moved:
        options = judging(bench, CHEAP) | {"base_url": moved.url}
        with pytest.raises(InputError, match="second row") as refusal:
            t2v_eval.score(bench.out, **options)
        address = re.search(r"same_server=(\S+)", str(refusal.value))[1]
        t2v_eval.score(bench.out, **options | {"judge_settings": CHEAP | {"same_server": address}})
    assert (moved.requests, bench.result().counts["scored"]) == ([], 3)


def test_a_setting_that_the_user_changes_is_judged_without_a_question(bench):
    bench.generate()
    for more in ({}, {"frames": 2}, {"detail": "low"}):
        t2v_eval.score(bench.out, **judging(bench, CHEAP | more))
    assert len(t2v_eval.report(bench.out).runs) == 3


def test_what_changes_no_video_buys_none_again_in_a_sweep(shop_of, write_sweep, bench):
    shop, quick = shop_of(Kling), {"poll_seconds": 0.001}
    shop.stock(3)

    def names_after(*models, suite=shop.suite):
        entries = [{"name": "kling-3.0", "set": quick} | model for model in models]
        return sorted(run.model for run in t2v_eval.sweep(write_sweep(models=entries, suites=str(suite))).report.runs)

    longer = {"set": quick | {"seconds": 10}}
    names_after({})
    names_after({"set": quick | {"concurrency": 2}})
    assert names_after({"label": "Kling"}) == ["Kling"]
    assert len(shop.api.jobs) == 3
    names_after({"label": "a"}, longer | {"label": "b"})
    names_after(longer | {"label": "a"}, {"label": "b"}, suite=shop.suite.rename("renamed.jsonl"))
    assert (len(shop.api.jobs), len(bench.judge.requests)) == (6, 6)
    seconds = {run.model: run.generator_settings["seconds"] for run in t2v_eval.report("swept").runs}
    assert seconds == {"a": 10, "b": 5}


def test_two_entries_that_would_buy_the_same_videos_are_refused(shop_of, write_sweep):
    shop = shop_of(Kling)
    with pytest.raises(InputError, match="bought twice"):
        t2v_eval.sweep(write_sweep(models={"name": "kling-3.0", "grid": {"concurrency": [1, 2], "poll_seconds": 0.01}}))
    assert not shop.api.requests


@pytest.fixture
def reword(tmp_path, monkeypatch):
    """Gives the built-in suites a folder of their own, and returns the function that changes their wording."""
    text = (load._BUILT_IN / "social-mini.jsonl").read_text()
    (file := tmp_path / "built-in" / "social-mini.jsonl").parent.mkdir()
    file.write_text(text)
    monkeypatch.setattr(load, "_BUILT_IN", file.parent)
    return lambda: file.write_text(
        text.replace('"prompt":"', '"prompt":"Now. ').replace('"prompt": "', '"prompt": "Now. ')
    )


def test_a_run_keeps_its_own_stories_when_their_wording_changes(bench, reword):
    bench.generate(suite="social-mini", limit=2)
    bench.score()
    before = bench.result().videos, len(bench.judge.requests)
    reword()
    bench.generate(suite="social-mini", limit=2)
    bench.score()
    assert (len(bench.lines()), bench.result().videos, len(bench.judge.requests)) == (2, *before)
    bench.generate(suite="social-mini", limit=3)
    assert [video.prompt.text.startswith("Now.") for video in bench.result().videos] == [False, False, True]


def test_a_benchmarks_file_keeps_its_wording_until_the_user_edits_it(bench, monkeypatch):
    from t2v_eval.suites import staged as stage

    scenes = Path("scenes.yaml")
    scenes.write_text((Path(__file__).parents[2] / "docs/examples/scenes.yaml").read_text())
    options = {"suite": f"scenes:{scenes}", "limit": 1, "settings": {"shots": False}}
    bench.generate(**options)
    worded = stage.stage
    monkeypatch.setattr(stage, "stage", lambda *story: worded(*story).model_copy(update={"text": "Reworded."}))
    bench.generate(**options)
    assert len(bench.lines()) == 1
    scenes.write_text(scenes.read_text() + "\n# edited\n")
    bench.generate(**options)
    assert bench.lines()[1][2] == "Reworded."


def test_a_story_that_is_given_another_id_is_not_made_again(bench):
    bench.generate()
    bench.suite.write_text(bench.suite.read_text().replace('"s1"', '"second"'))
    bench.generate()
    assert (len(bench.lines()), len(bench.result().videos)) == (3, 3)


@pytest.mark.parametrize("gone", ["/batches/batch_0", "/content"])
def test_a_batch_that_the_server_has_lost_is_named_and_can_be_bought_again(bench, gone, monkeypatch):
    monkeypatch.setattr("t2v_eval.judges.hosted.batch.POLL_SECONDS", 0.01)

    class Forgetful(FakeBatches):
        def respond(self, request):
            return error(404) if request.path.endswith(gone) else super().respond(request)

    bench.generate()
    with Forgetful() as server:
        options = {"judge": "openai:fake", "base_url": f"{server.url}/v1"}
        for batched in (True, False):
            with pytest.raises(Stopped, match=r"replies again, delete \S+\.batch") as stop:
                t2v_eval.score(bench.out, judge_settings=CHEAP | {"batch_api": batched}, **options)
        Path(re.search(r"\S+\.batch", str(stop.value))[0]).unlink()
        assert t2v_eval.score(bench.out, judge_settings=CHEAP, **options).report.runs[0].counts["scored"] == 3


def test_nothing_is_bought_that_could_not_be_kept(bench):
    bench.generate()
    (bench.out / "replies").symlink_to("nowhere")  # unlike permissions, this also stops root
    with pytest.raises(InputError, match="Cannot keep paid replies"):
        bench.score()
    assert sent(bench) == 0
