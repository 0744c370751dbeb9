import csv
import io
import json
import re
import shutil
from collections import Counter

import pytest
from PIL import Image

import t2v_eval
from t2v_eval.core import CheckResult, Finding, Instrument
from t2v_eval.runs.folder import Run
from t2v_eval.runs.verdicts import VerdictStore
from t2v_eval.video.writer import write_video
from tests.audit.study import SHOWN, STORIES, label_file, said, truth, write_study
from tests.hostedjudge.fake_judge import completion, images_of, question

TRUE_ORDER = list(SHOWN)


def label_sample(runs, budget=60, most=None):
    """Answer truly all that `label --budget` asks, or the first `most` videos."""
    with t2v_eval.label(*runs, budget=budget, port=0) as server:
        tasks = [task for same in server.tasks.values() for task in same][:most]
    for task in tasks:
        (take,) = task.takes
        for index, shown in enumerate(truth(take.run.manifest.model, take.prompt.id)):
            emotion = take.prompt.events[index].emotion
            marks = (emotion, "no face") if emotion else ("yes", "no")
            task.save("Ana", index, marks[not shown])
    return [task.takes[0] for task in tasks]


def rows_of(runs, **options):
    return {row["model"]: row for row in json.loads(t2v_eval.report(*runs, **options).render("json"))["runs"]}


def order(rows, kind):
    return sorted(rows, key=lambda model: -rows[model][kind]["completion"]["value"])


def add_judge(runs, name, verdicts, stories=STORIES):
    for run in map(Run.open, runs):
        run.add_instrument(instrument := Instrument(judge=name, protocol="none@1"))
        for item in (item for item in run.items if item.prompt.id in {story.id for story in stories}):
            findings = dict(enumerate(Finding(p=p) for p in verdicts(run.manifest.model, item.prompt.id)))
            sha256 = run.videos.get(item.key).sha256
            VerdictStore(run, instrument).add(item, sha256, "events", 0, CheckResult(findings=findings))


@pytest.fixture
def runs(tmp_path):
    return write_study(tmp_path)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """A third of the videos have labels, and the runs have been audited. Tests must not change them."""
    runs = write_study(tmp_path_factory.mktemp("study"))
    label_sample(runs)
    t2v_eval.audit(*runs)
    return runs


def test_a_third_of_the_labels_restore_the_true_order(labelled):
    rows = rows_of(labelled)
    assert order(rows, "metrics")[0] == "polished"
    assert order(rows, "corrected") == TRUE_ORDER
    for model, row in rows.items():
        score = row["corrected"]["completion"]
        assert score["low"] < SHOWN[model] < score["high"] and score["n"] == 20
        assert {"completion", "expression", "whole_story", "twin_pairs"} <= set(row["corrected"]) <= set(row["metrics"])


@pytest.mark.parametrize("format", ["table", "latex", "html"])
def test_every_report_gives_the_changed_order_and_names_the_flattered_model(labelled, format):
    text = " ".join(t2v_eval.report(*labelled).render(format).split())
    assert "the order is good, fair, polished, and not the judge" in text
    assert "flatter polished" in text and "flatter good" not in text
    if format == "table":
        assert text.index("the order is") < text.index("Completion")


def test_compare_corrects_the_paired_difference(labelled):
    compared = t2v_eval.compare(*labelled)
    (pair,) = (one for one in compared.to_dict()["pairs"] if {one["first"], one["second"]} == {"polished", "good"})
    assert pair["first"] == "polished" and pair["value"] > 0
    assert pair["corrected_low"] < SHOWN["polished"] - SHOWN["good"] < pair["corrected_high"] < 0
    assert compared.render().lstrip().startswith("Corrected by labels")


def test_each_model_has_its_own_error(labelled):
    audit = t2v_eval.audit(*labelled, dry_run=True)
    rates = {one.model: one.figures["false_yes_rate"].value for one in audit.measurements if one.model}
    assert rates["polished"] > 0.35 and max(rates["good"], rates["fair"]) < 0.2
    assert any("flatter polished" in warning for warning in audit.warnings)
    assert {run.model: run.errors["false_yes_rate"].value for run in t2v_eval.report(*labelled).runs} == rates
    table = list(csv.DictReader(io.StringIO(audit.render("csv"))))
    assert {
        row["model"]: float(row["value"]) for row in table if row["figure"] == "false_yes_rate" and row["model"]
    } == (pytest.approx(rates, abs=1e-3))
    assert "\\begin{tabular}" in audit.render("latex") and "of polished" in audit.render("latex")


def test_a_judge_that_errs_alike_gets_no_warning(tmp_path):
    runs = write_study(tmp_path, lambda model, story: [shown or story.endswith("7") for shown in truth(model, story)])
    label_sample(runs)
    assert t2v_eval.audit(*runs).warnings == ()


def test_breaking_the_judges_tie_is_no_change_of_order(tmp_path):
    runs = write_study(tmp_path, lambda model, story: [1, 1, 0])
    label_sample(runs)
    assert "the order is" not in t2v_eval.report(*runs[::-1]).render()


def test_people_alone_make_a_leaderboard(labelled):
    rows = rows_of(labelled, judge="people")
    assert order(rows, "metrics") == TRUE_ORDER
    for model, row in rows.items():
        scored = [video["id"] for video in row["videos"] if video["status"] == "scored"]
        assert (row["judge"], len(scored)) == ("people", 20)
        assert row["metrics"]["completion"]["value"] == pytest.approx(sum(sum(truth(model, id)) for id in scored) / 60)


def test_the_draw_is_even_paired_and_blind_to_the_verdicts(runs, tmp_path, caplog):
    def drawn(runs, budget):
        with t2v_eval.label(*runs, budget=budget, port=0) as server:
            takes = [task.takes[0] for tasks in server.tasks.values() for task in tasks]
        return {(take.run.manifest.model, take.prompt.id) for take in takes}

    caplog.set_level("INFO", "t2v_eval")
    sample = drawn(runs, 60)
    assert set(Counter(model for model, _ in sample).values()) == {20}
    assert set(Counter(story for _, story in sample).values()) == {3}
    assert re.search(r"Drew 60 of 180 videos.* about \d+ points either way", caplog.text)
    assert sample < drawn(runs, 90)
    assert sample == drawn(write_study(tmp_path / "other", lambda model, story: [0, 0, 0]), 60)


def test_imported_labels_correct_only_if_drawn_at_random(runs, tmp_path):
    file = label_file(tmp_path / "labels.csv", [(model, story.id) for model in SHOWN for story in STORIES[:20]])
    t2v_eval.audit(*runs, labels=file, at_random=True, dry_run=True)
    assert not rows_of(runs)["good"].get("corrected")
    measured = t2v_eval.audit(*runs, labels=file)
    assert measured.measurements and "cover no recorded draw" in measured.render()
    assert not rows_of(runs)["good"].get("corrected")
    t2v_eval.audit(*runs, labels=file, at_random=True)
    t2v_eval.audit(*runs, labels=file)
    assert order(rows_of(runs), "corrected") == TRUE_ORDER
    assert "assumed to be of videos drawn at random" in " ".join(t2v_eval.report(*runs).render().split())
    t2v_eval.audit(*runs, labels=file, at_random=False)
    assert not rows_of(runs)["good"].get("corrected")


def test_labels_of_the_videos_that_the_judge_liked_are_distrusted(runs, tmp_path):
    liked = [("good", story.id) for story in STORIES if all(said("good", story.id))]
    t2v_eval.audit(runs[0], labels=label_file(tmp_path / "labels.csv", liked), at_random=True)
    assert any("do not look random" in note for note in t2v_eval.report(runs[0]).runs[0].notes)


def test_withdrawn_labels_and_changed_videos_correct_nothing(runs):
    takes = label_sample(runs)
    shutil.rmtree(runs[0] / "labels")
    for take in takes:
        if take.run.path == runs[1]:
            take.file.write_text("another video altogether")
    assert [bool(row.get("corrected")) for row in map(rows_of(runs).get, SHOWN)] == [False, False, True]
    assert "for want of labels on" in " ".join(t2v_eval.report(*runs).render().split())


def test_a_stronger_judge_stands_in_under_its_own_name(runs):
    add_judge(runs, "strong", truth, STORIES[:20])
    audit = t2v_eval.audit(*runs, stand_in="strong", at_random=True)
    assert order(rows_of(runs, judge="fooled"), "corrected") == TRUE_ORDER
    assert "The judge strong stands in for people" in " ".join(t2v_eval.report(*runs, judge="fooled").render().split())
    assert not rows_of(runs, judge="strong")["good"].get("corrected")
    assert any("flatter polished" in warning for warning in audit.warnings)
    with pytest.raises(t2v_eval.InputError, match="label"):
        t2v_eval.report(*runs, judge="people")


def test_two_judges_agree_by_event_and_by_rank(runs):
    add_judge(runs, "strong", truth)
    (between,) = t2v_eval.audit(*runs, probes=[]).measurements
    same = [
        a == b
        for model in SHOWN
        for one in STORIES
        for a, b in zip(truth(model, one.id), said(model, one.id), strict=True)
    ]
    assert between.figures["agreement"].value == pytest.approx(sum(same) / len(same))
    assert between.figures["tau_of_models"].value == pytest.approx(-1 / 3)  # one of three pairs is in order
    assert 0 < between.figures["tau_of_videos"].value < 1


def test_a_dry_run_says_what_difference_it_can_detect(cli, bench):
    def points(stories, seeds):
        bench.write_suite(stories)
        said = cli(*bench.generate_command("--dry-run", "--seeds", seeds)[3:]).stdout
        return float(re.search(r"([\d.]+) points", said)[1])

    assert points(20, "0") > points(20, "0,1,2") > points(200, "0,1,2")


@pytest.mark.slow
def test_the_same_study_through_a_hosted_judge(bench):
    shades = dict(zip(SHOWN, (20, 120, 220), strict=True))
    rows = ({"id": one.id, "prompt": one.id, "events": [f"Act {n} of {one.id}" for n in range(3)]} for one in STORIES)
    bench.suite.write_text("".join(json.dumps(row) + "\n" for row in rows))

    def answer(request):
        red = images_of(request)[0].getpixel((4, 4))[0]
        model, story = (
            min(shades, key=lambda one: abs(shades[one] - red)),
            re.search(r"story-\d+", question(request))[0],
        )
        events = {
            f"event_{n}": {"reason": "", "shown": yes, "start": 0, "end": 1}
            for n, yes in enumerate(said(model, story), 1)
        }
        return completion(json.dumps(events))

    bench.judge.answer = answer
    for model, red in shades.items():
        for number, story in enumerate(STORIES):
            frames = [Image.new("RGB", (32, 32), (red, 4 * number, 60 * n)) for n in range(4)]
            write_video(bench.folder / "videos" / model / f"{story.id}.mp4", frames, 2)
    bench.score(bench.folder / "videos", suite=bench.suite, out=bench.out)
    label_sample([bench.out])
    rows = rows_of([bench.out])
    assert (order(rows, "metrics")[0], order(rows, "corrected")) == ("polished", TRUE_ORDER)
    assert any("flatter polished" in warning for warning in t2v_eval.audit(bench.out).warnings)
