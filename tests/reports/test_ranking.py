"""Implied runs rank on a score that cannot be earned without the belief."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import t2v_eval
from scripts.synthetic_runs import write_run
from t2v_eval.core import CheckResult, Finding
from t2v_eval.staging.lint_twins import pairs_of
from t2v_eval.staging.stage import stage
from t2v_eval.suites.load import load_suite
from tests.hostedjudge.fake_judge import FakeJudge, completion, question
from tests.reports.studies import JUDGE

FLOORS = {"Infers nothing": 0, "Acts on the true state": 0, "Tosses a coin": 0.25}


def with_ending(prompt, other):
    """The prompt, over a story that ends as `other` does, or not at all."""
    ending = [beat for beat in other.story.beats if beat.inferred and not beat.absent] if other else []
    beats = [beat.model_copy(update={"absent": True}) if beat.inferred else beat for beat in prompt.story.beats]
    return prompt.model_copy(update={"story": prompt.story.model_copy(update={"beats": (*beats, *ending)})})


@pytest.mark.parametrize(("model", "score"), [("nothing", 0), ("true state", 0), ("full", 1)])
def test_animatics_without_the_belief_get_nothing_from_a_judge_that_knows_what_was_drawn(cli, model, score):
    prompts = []
    for true, false in pairs_of(load_suite("social-short", "implied").prompts)[:6]:
        for prompt in (true, false):
            prompts.append(with_ending(prompt, {"nothing": None, "true state": true, "full": prompt}[model]))
    drawn = {
        prompt.text: {event.text for event in stage(prompt.story).events if not event.absent} for prompt in prompts
    }

    def knowing(request):
        text = question(request)
        if "[COMPLETE_LIST]" not in text:
            return completion("A cartoon.")
        shown = next(events for prompt, events in drawn.items() if prompt in text)
        at_rest = not any(re.search(r"looks (surprised|afraid|happy|neutral)", event) for event in shown)
        asked = re.findall(r"^\d+\. (.*)$", text, re.MULTILINE)
        flags = [str(int(event in shown or (at_rest and "neutral" in event))) for event in asked]
        return completion(f"[COMPLETE_LIST]: {', '.join(flags)}")

    with FakeJudge(answer=knowing) as judge:
        judging = {"judge": "openai:knowing", "base_url": judge.url, "protocol": "storyeval", "votes": 1}
        small = {"width": 128, "height": 72, "fps": 2}
        found = t2v_eval.run("animatic", suite=prompts, mode="implied", settings=small, **judging).report.to_dict()
    metrics, (board,) = found["runs"][0]["metrics"], found["leaderboards"]
    assert (board["metric"], metrics["twin_pairs"]["value"], metrics["twin_pairs"]["n"]) == ("twin_pairs", score, 6)
    assert {floor: levels["twin_pairs"] for floor, levels in board["floors"].items()} == FLOORS
    if floor := {"nothing": "Infers nothing", "true state": "Acts on the true state"}.get(model):
        assert 0.6 < metrics["completion"]["value"] == pytest.approx(board["floors"][floor]["completion"])


@pytest.fixture
def study(clips, cli):
    """`stock` draws all and always ends as the true twin. `reasoner` draws two pairs in three, and infers those."""
    for mode in ("told", "implied"):
        pairs = pairs_of([one for one in load_suite("social-short", mode).prompts if "moved-object" in one.tags])[:30]
        undrawn = {true.twin.pair for true, _ in pairs[::3]}

        def stock(prompt, event, mode=mode):
            wrong = mode == "implied" and prompt.twin.belief == "false" and event.first
            return event.absent == wrong

        def reasoner(prompt, event, undrawn=undrawn):
            return not event.absent and prompt.twin.pair not in undrawn

        for shows in (stock, reasoner):

            def votes(item, shows=shows):
                seen = [shows(item.prompt, event) for event in item.prompt.events]
                return [CheckResult(findings={at: Finding(p=one) for at, one in enumerate(seen)})]

            prompts, name = [one for pair in pairs for one in pair], shows.__name__
            suite = "social-short" + " (implied)" * (mode == "implied")
            write_run(
                Path(mode, name), prompts, lambda item: clips[0], votes, instrument=JUDGE, model=name, suite=suite
            )


def test_implied_runs_rank_and_compare_on_twin_pairs(study, cli):
    found = t2v_eval.report("implied").to_dict()
    completion = {run["model"]: run["metrics"]["completion"]["value"] for run in found["runs"]}
    assert completion["stock"] > completion["reasoner"]
    assert [(one["name"], one["rank"]) for one in found["leaderboards"][0]["ranking"]] == [
        ("reasoner", 1),
        ("stock", 2),
    ]
    compared = t2v_eval.compare("implied").to_dict()
    assert (compared["metric"], compared["pairs"][0]["winner"]) == ("twin_pairs", "reasoner")
    assert t2v_eval.compare("told").to_dict()["metric"] == "completion"
    assert re.search(r"Tosses a coin +25.0%", cli("report", "implied").stdout)
    latex = cli("report", "implied", "--format", "latex").stdout
    assert latex.index("reasoner &") < latex.index("stock &") < latex.index("Tosses a coin &  & 25.0 &")
    assert "25.0% if it tosses a coin" in cli("report", "implied", "--format", "methods").stdout


@pytest.mark.parametrize("format", ["table", "latex", "methods", "html"])
def test_only_told_tables_are_captioned_as_prompt_following(study, format):
    told, implied = (" ".join(t2v_eval.report(mode).render(format).split()) for mode in ("told", "implied"))
    assert "measure prompt following" in told and "measure prompt following" not in implied


def cells(*runs, **options):
    found = json.loads(t2v_eval.report(*runs, **options).render("json"))["cells"]
    return {(one["model"], one["metric"], one["part"]): one["value"] for one in found if not one["less"]}


def test_a_split_by_belief_gives_each_twins_half_and_both(study):
    found = cells("implied", by="belief")
    assert next(iter(found))[0] == "reasoner"
    assert [found["stock", "twin_pairs", part] for part in ("true belief", "false belief", None)] == [1, 0, 0]
    assert found["reasoner", "twin_pairs", None] == pytest.approx(2 / 3)


def test_a_pair_counts_under_the_tags_that_both_twins_have(study):
    parts = {part for _, _, part in cells("implied", by="tag")}
    assert "control:screen" in parts and not parts & {"true-belief", "false-belief"}


def test_with_the_told_run_inference_is_given_among_the_pairs_that_are_drawn(study):
    runs = {run.model: run.metrics for run in t2v_eval.report("told", "implied").runs if "implied" in run.suite}
    found = {model: (own["inference_if_drawn"].value, own["inference_if_drawn"].n) for model, own in runs.items()}
    assert found == {"reasoner": (1, 20), "stock": (0, 30)}
    assert not any("inference_if_drawn" in run.metrics for run in t2v_eval.report("implied").runs)


def test_the_page_ranks_on_twin_pairs_above_the_floors(study, page, tmp_path):
    page.goto(t2v_eval.report("implied").save(tmp_path / "r.html").as_uri())
    board = page.locator("table.leaderboard")
    expect(board.locator("thead")).to_contain_text("Twins, events")
    expect(board.locator("th[scope=row]")).to_contain_text(["reasoner", "stock", *FLOORS])
