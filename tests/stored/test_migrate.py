"""Going on with runs of earlier formats."""

import json
import os
import shutil

import pytest

import t2v_eval
from t2v_eval import InputError
from t2v_eval.runs import migrate
from tests.hostedgen.conftest import shop_of, video_bytes  # noqa: F401
from tests.hostedgen.fakes import Runway
from tests.hostedjudge.fake_judge import FakeJudge
from tests.runs.bench import OFFLINE
from tests.stored.test_stored import HERE, asked_for

SETTINGS = OFFLINE | {"face_blur_test": False}
PRICES = {"price_in": 1, "price_out": 1}


def copy(name, tmp_path):
    return shutil.copytree(HERE / f"format-{name}" / "narrow", tmp_path / "run")


@pytest.fixture
def run(tmp_path):
    return copy(1, tmp_path)


def edit(files, change):
    for file in files:
        file.write_text(json.dumps(change(json.loads(file.read_text()))))


def score(run, server, settings=SETTINGS, **options):
    return t2v_eval.score(run, judge="openai:imitation", base_url=server.url, judge_settings=settings, **options)


def rows(run):
    return [(one.instrument.protocol, one.metrics, one.counts) for one in t2v_eval.report(run).runs]


def moved(run):
    return {"same_server": t2v_eval.report(run).runs[0].instrument.server}


@pytest.mark.parametrize("name", [1, 2, "1-rescored"])
def test_todays_method_is_a_second_row_and_asks_first_if_it_costs_money(tmp_path, name):
    run = copy(name, tmp_path)
    before, settings = rows(run), SETTINGS | PRICES | moved(run)
    with FakeJudge() as server:
        with pytest.raises(InputError, match=r"(?s)default@1, not default@3.*second row.*--yes"):
            score(run, server, settings)
        assert not (server.requests or server.proofs)
        score(run, server, settings, yes=True)
    assert [row for row in rows(run) if row[0] != "default@3"] == before and len(rows(run)) == len(before) + 1


def test_a_protocol_that_is_still_there_goes_on_with_its_verdicts(tmp_path):
    run = copy("1-rescored", tmp_path)
    before = rows(run)
    with FakeJudge() as server:
        score(run, server, PRICES | moved(run), protocol="storyeval", votes=1)
    assert (server.requests, rows(run)) == ([], before)


def test_format_1s_verdicts_belong_to_the_server_that_gave_them(run):
    assert moved(run) == {"same_server": "http://localhost:37523"}


@pytest.mark.parametrize("name", [1, 2])
def test_the_judge_of_an_earlier_run_can_be_probed(tmp_path, name):
    run = copy(name, tmp_path)
    with FakeJudge() as server:
        probed = t2v_eval.audit(run, probes=["reversed"], base_url=server.url, yes=True).measurements[-1]
    assert server.requests and "reversed_reward" in probed.figures and "not kept" in probed.note
    assert not list(run.glob("verdicts/*/audit-probes.json"))
    with pytest.raises(InputError, match="Give the same --base-url"):
        t2v_eval.audit(run, probes=["reversed"], yes=True)


def test_an_audit_without_a_basis_holds_until_the_labels_change(run):
    migrate.upgrade(run)
    assert t2v_eval.report(run).runs[0].calibration
    next(run.glob("labels/events/*")).unlink()
    assert t2v_eval.report(run).runs[0].calibration is None


def test_expressions_that_the_biased_rule_credited_keep_their_warning(run):
    def credited(vote):
        vote["findings"][1] = {"p": 0.9, "face": {"observed": "sad"}}
        return vote

    assert "too high" not in t2v_eval.report(run).render()
    edit(run.glob("verdicts/*/??/*.json"), credited)
    assert "too high" in t2v_eval.report(run).runs[0].notes[-1]


def test_a_judge_that_was_listed_twice_is_one_row(run):
    (folder,) = run.glob("verdicts/*")
    plain = shutil.copytree(folder, folder.with_name("0" * 16))
    edit([plain / "instrument.json"], lambda one: one | {"settings": without(one["settings"], "beliefs")})
    (result,) = t2v_eval.report(run).runs
    assert ([len(video.votes) for video in result.videos], result.metrics["belief_direct"].n) == ([1, 1], 2)


def without(fields, name):
    return {key: value for key, value in fields.items() if key != name}


def test_a_cut_suite_is_pointed_out(run, caplog):
    (run / "suite.jsonl").write_text((run / "suite.jsonl").read_text().splitlines(keepends=True)[0])
    t2v_eval.report(run)
    assert "that file is damaged" in caplog.text


def test_a_damaged_video_whose_hash_was_recorded_is_made_again(run):
    from t2v_eval.utils.files import sha256

    video = min(run.glob("videos/*"))
    video.write_bytes(video.read_bytes()[:9000])
    edit(run.glob("records/4d/*"), lambda record: record | {"sha256": sha256(video)})
    t2v_eval.generate("animatic", **asked_for(run))
    assert video.stat().st_size > 9000


@pytest.mark.parametrize("step", range(10))
def test_an_upgrade_that_is_killed_at_any_step_is_completed(tmp_path, monkeypatch, step):
    run = copy("1-rescored", tmp_path)
    before, left, rename = t2v_eval.report(run).to_dict(), [step], os.rename

    def dying(*paths):
        left[0] -= 1
        if left[0] < 0:
            raise KeyboardInterrupt
        rename(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "rename", dying)
        migrate.upgrade(run)
    assert t2v_eval.report(run).to_dict() == before
    migrate.upgrade(run)
    assert t2v_eval.report(run).to_dict() == before and not list(run.glob(".upgrade*"))


def as_format_2(run, change=lambda manifest: manifest):
    edit([run / "manifest.json"], lambda manifest: change(without(manifest, "suite_content") | {"format": 2}))


def with_settings(change):
    return lambda held: held | {"generator": held["generator"] | {"settings": change(held["generator"]["settings"])}}


def test_a_run_that_did_not_record_its_plugins_code_goes_on_and_records_it(bench):
    bench.generate(limit=1)
    as_format_2(bench.out, with_settings(lambda settings: without(settings, "code")))
    bench.generate()
    assert list(bench.calls().values()) == [1, 1, 1]
    assert "code" in bench.result().generator_settings


def test_a_runway_run_under_the_former_defaults_goes_on_with_the_settings_shown(shop_of):  # noqa: F811
    shop = shop_of(Runway)
    shop.generate({"limit": 1000}, "runway:seedance2")
    as_format_2(shop.out, with_settings(lambda settings: without(settings, "audio")))
    shop.stock(2)
    with pytest.raises(InputError, match=r"give --set limit=1000 --set audio=true$"):
        shop.generate(model="runway:seedance2")
    shop.generate({"limit": 1000, "audio": True}, "runway:seedance2")
    assert shop.api.bill == {"Story 0.": 1, "Story 1.": 1}


def test_a_run_of_a_suite_that_is_no_longer_built_in_goes_on_from_its_own_copy(run):
    edit([run / "manifest.json"], lambda manifest: manifest | {"suite": "social-mini@1"})
    before = rows(run)
    suite = shutil.copy(run / "suite.jsonl", run.with_name("social-mini@1.jsonl"))
    t2v_eval.generate("animatic", **asked_for(run) | {"suite": suite})
    assert (rows(run), len(list(run.glob("videos/*")))) == (before, 2)


def test_verdicts_that_were_keyed_by_a_chat_templates_correction_go_on(bench):
    from t2v_eval.checks.config import JudgeConfig
    from t2v_eval.checks.scorer import VideoScorer
    from t2v_eval.engine.jobs import ScoreJob
    from t2v_eval.engine.worker import WorkerOptions
    from t2v_eval.runs.folder import Run
    from t2v_eval.utils.budget import Budget

    bench.generate()
    scorer = VideoScorer(JudgeConfig(judge="openai:fake", base_url=bench.judge.url, settings=OFFLINE), Budget())
    marked = scorer.instrument.settings["judge"] | {"thought_closed": True}
    scorer.instrument = scorer.instrument.with_settings({"judge": marked})
    ScoreJob(Run.open(bench.out), scorer).do(WorkerOptions())
    as_format_2(bench.out)
    bench.score()
    assert (len(bench.judge.requests), bench.statuses()) == (3, ["scored"] * 3)
