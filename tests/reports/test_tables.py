"""The tables of a paper, and its methods paragraph."""

import csv
import io
import re
import shutil
from collections import Counter
from dataclasses import replace
from statistics import fmean

import pytest

import t2v_eval
from scripts.synthetic_runs import invented_votes, twin_stories, write_run
from t2v_eval.core import Event, VideoFormat
from t2v_eval.reporting.layout import Layout
from tests.hostedjudge.fake_judge import FakeJudge
from tests.reports.latex import compiled

ELEVEN = (
    *("CogVideoX-5B", "EasyAnimate-v4", "Hailuo", "Kling-1.5", "ModelScope", "Open-Sora-1.2"),
    *("Open-Sora-Plan-1.3.0", "Pika-1.5", "Pyramid-Flow", "Vchitect-2.0", "VideoCrafter2"),
)
needs_latex = pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX")


def cells(*runs, kind="scores", **options):
    return [cell for cell in t2v_eval.report(*runs, **options).to_dict()["cells"] if cell["kind"] == kind]


def by_story(run, key=lambda prompt: prompt["id"]):
    """Completion, worked out from the JSON report's videos."""
    scores = {}
    for video in t2v_eval.report(run).to_dict()["runs"][0]["videos"]:
        if video["status"] == "scored":
            scores.setdefault(key(video), []).append(video["completion"])
    return {story: fmean(own) for story, own in scores.items()}


def test_models_against_suites_hold_each_runs_score_and_compares_difference(social_study):
    runs = sorted(social_study.glob("*-told"))
    found = {(cell["model"], cell["part"]): cell["value"] for cell in cells(*runs, by="suite")}
    assert found == {(run.model, run.suite): run.metrics["completion"].value for run in t2v_eval.report(*runs).runs}
    for cell in cells(*runs, by="suite", kind="differences"):
        (pair,) = t2v_eval.compare(*social_study.glob(f"*-{cell['part']}-told")).to_dict()["pairs"]
        assert (cell["model"], cell["less"], cell["n"]) == ("poor", "good", pair["n"])
        assert (cell["value"], cell["low"], cell["p"]) == pytest.approx((-pair["value"], -pair["high"], pair["p"]))


def test_told_against_implied_counts_only_the_stories_of_both(social_study):
    told, implied = (by_story(social_study / f"good-social-short-{mode}") for mode in ("told", "implied"))
    runs = list(social_study.glob("good-social-short-*"))
    assert {cell["metric"] for cell in cells(*runs, by="mode")} == {"twin_pairs"}
    first, second, gap = cells(*runs, by="mode", metrics="completion")
    assert (first["part"], first["value"]) == ("told", pytest.approx(fmean(told[story] for story in implied)))
    assert (second["part"], second["value"]) == ("implied", pytest.approx(fmean(implied.values())))
    assert (gap["less"], gap["n"], gap["value"]) == (
        "implied",
        len(implied),
        pytest.approx(first["value"] - second["value"]),
    )
    assert gap["adjusted_p"] < 0.05


def test_true_against_false_belief_is_paired_by_twin_and_corrected_by_labels(social_study):
    run = social_study / "poor-social-mini-told"
    scores = by_story(run)
    pairs = [story.removesuffix("true") for story in scores if story.endswith("-true")]
    gaps = [scores[f"{pair}true"] - scores[f"{pair}false"] for pair in pairs if f"{pair}false" in scores]
    *_, gap = cells(run, by="belief")
    assert (gap["n"], gap["value"]) == (len(gaps), pytest.approx(fmean(gaps)))
    true, false, gap = cells(social_study / "good-social-mini-told", by="belief", kind="corrected")
    assert gap["value"] == pytest.approx(true["value"] - false["value"])


@pytest.mark.parametrize("by", ["tag", "emotion"])
def test_a_split_agrees_with_the_breakdown(social_study, by):
    run = social_study / "poor-social-mini-told"
    found = {cell["part"]: {key: cell[key] for key in ("value", "low", "high", "n")} for cell in cells(run, by=by)}
    (whole,) = t2v_eval.report(run).to_dict()["runs"]
    assert found == whole["breakdowns"][by] | {None: whole["metrics"]["completion" if by == "tag" else "expression"]}


def test_chance_stands_beside_the_scores_that_have_one(cli, sweep):
    (run,) = t2v_eval.report(sweep / "strong").to_dict()["runs"]
    chance, faceless = run["chance"], run["metrics"]["no_face"]["value"]
    faces = [event for video in run["videos"] for event in video["events"] if event.get("observed")]
    ((_, commonest),) = Counter(event["emotion"] for event in faces).most_common(1)
    constant = commonest / len(faces)
    assert [chance[name] for name in ("right_emotion", "belief_direct", "twin_pairs_direct", "expression")] == (
        pytest.approx([constant, 1 / 2, 1 / 4, (1 - faceless) * constant])
    )
    assert "completion" not in chance
    assert re.search(r"Belief, direct .*\n\(chance 50.0%\)", cli("report", sweep).stdout)
    assert (
        f"Chance &  & {100 * constant:.1f} & 25.0 &"
        in cli(
            "report",
            sweep / "strong",
            "--metrics",
            "completion,right_emotion",
            "--metrics",
            "twin_pairs_direct",
            "--format",
            "latex",
        ).stdout
    )


def test_names_label_and_columns(cli, sweep):
    names = ["--name", "strong=Ours (steps=50)", "--name", f"{sweep / 'weak'}=Theirs", "--name", "no_face=Faceless"]
    chosen = ["--metrics", "no_face,completion", *names]
    text = cli("report", sweep, *chosen, "--label", "tab:main", "--format", "latex").stdout
    assert text.count("\\begin{table") == 1
    assert all(
        part in text for part in ("\\label{tab:main}", "Ours (steps=50) &", "Theirs &", "& Faceless & Completion &")
    )
    rows = list(csv.DictReader(io.StringIO(cli("report", sweep, *chosen, "--format", "csv").stdout)))
    assert [row["metric"] for row in rows] == ["no_face", "completion"] * 2
    assert float(rows[0]["value"]) < float(rows[2]["value"])  # lower is better
    assert max(map(len, cli("report", sweep, "--by", "emotion").stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metrics", "in-order"], "Did you mean 'in_order'"),
        (["--metrics", "identity"], "No run has the metric identity"),
        (["--by", "emotion", "--metrics", "completion"], "choose from expression"),
        (["--by", "belief", "--metrics", "twin_pairs_direct"], "both twins together"),
        (["--by", "skin"], "a stated skin"),
        (["--by", "tag", "-o", "r.html"], "Leave them out for html"),
        (["--name", "strnog=A"], "Did you mean 'strong'"),
        (["--name", "strong"], "must be OLD=NEW"),
        (["--name", "strong="], "gives no name"),
        (["--label", "a}\\input{b"], "may hold only"),
    ],
)
def test_bad_usage_says_the_mend(cli, sweep, arguments, message):
    assert message in cli("report", sweep / "strong", *arguments, status=2).stderr


@pytest.mark.parametrize("how", ["other stories", "other events", "missing videos"])
def test_runs_on_different_stories_are_warned_of_and_shared_mends_it(cli, tmp_path, clips, how):
    ours = twin_stories(12)
    changed = [one.model_copy(update={"events": (Event(text="Rain falls"),)}) for one in ours[6:]]
    theirs = {"other stories": twin_stories(18)[:6] + twin_stories(18)[12:], "other events": ours[:6] + changed}
    write_run(tmp_path / "a", ours, lambda item: clips[0], invented_votes(0.9))
    absent = ours[6:] if how == "missing videos" else []
    write_run(
        tmp_path / "b", theirs.get(how, ours), lambda item: item.prompt not in absent and clips[0], invented_votes(0.5)
    )
    for format in ("table", "json", "latex"):
        assert "rest on different stories" in " ".join(cli("report", "a", "b", "--format", format).stdout.split())
    assert "--shared" in cli("report", "a", "b").stdout
    assert "textbf" not in cli("report", "a", "b", "--format", "latex").stdout
    data = t2v_eval.report("a", "b", shared=True).to_dict()
    (board,), (first, second) = data["leaderboards"], (run["metrics"]["completion"] for run in data["runs"])
    assert (board["warnings"], first["n"], second["n"]) == ([], 6, 6)
    assert abs(first["value"] - second["value"]) == pytest.approx(board["differences"][0]["value"])


@pytest.mark.parametrize("by", ["mode", "belief", "suite", "tag"])
def test_one_missing_video_is_counted_and_not_warned_of(sweep, by):
    text = " ".join(t2v_eval.report(sweep, by=by).render().split())
    assert "different stories" not in text
    assert re.search(r"weak .* 23 ", text)


def test_shared_is_taken_within_each_suite_and_refuses_to_leave_nothing(cli, social_study, tmp_path, clips):
    runs = t2v_eval.report(*sorted(social_study.glob("*-told")), shared=True).runs
    assert [len({video.prompt.id for video in run.videos}) for run in runs] == [23, 24, 23, 24]
    write_run(tmp_path / "a", twin_stories(2), lambda item: clips[0], invented_votes(1))
    write_run(tmp_path / "b", twin_stories(2), lambda item: None, invented_votes(1))
    assert "b has none scored" in cli("report", "a", "b", "--shared", status=2).stderr


def test_namesakes_part_by_their_settings_and_clip_lengths_are_shown(social_study):
    runs = [
        replace(run, model="m", generator_settings={"fps": 8, "steps": 1 + (run.model == "good")})
        for run in t2v_eval.report(*social_study.glob("*-social-short-*")).runs
    ]
    runs = [
        replace(run, format=VideoFormat(64, 36, 8, length, length, length, False))
        for run in runs
        for length in [5 * run.generator_settings["steps"]]
    ]
    text = " ".join(t2v_eval.Report(runs, Layout(by="mode")).render().split())
    assert re.search(r"Clip \(s\) .* m \(steps=2\) \S+ \S+ \S+ 10 .* m \(steps=1\) \S+ \S+ \S+ 5 ", text)


@needs_latex
def test_the_tables_of_eleven_models_in_a_social_study_fit_the_page(social_study, tmp_path):
    found = t2v_eval.report(social_study).runs
    names = [*ELEVEN[:-1], "some-organisation/A_Very_Long_Model_Name-T2V-A14B-Diffusers"]
    runs = [
        replace(run, model=name)
        for at, name in enumerate(names)
        for run in found
        if run.model == ("good", "poor")[at % 2]
    ]
    told = [run for run in runs if run.suite == "social-mini"]
    layouts = [
        (told, Layout()),
        ([run for run in runs if "implied" not in run.suite], Layout(by="suite")),
        ([run for run in runs if "short" in run.suite], Layout(by="mode", metrics=("completion", "expression"))),
        (told, Layout(by="belief")),
        (told[:2], Layout(by="emotion")),
        (told[:2], Layout(metrics=("all",))),
    ]
    tables = [
        t2v_eval.Report(own, replace(one, label=f"tab:{n}")).render("latex") for n, (own, one) in enumerate(layouts)
    ]
    assert [table.count("continued") for table in tables[:4]] == [0] * 4
    printed = compiled(tables, tmp_path)
    assert all(part in printed for part in ("Vchitect-2.0", "Gap", "Chance", "Corrected by labels", "False"))


@pytest.mark.slow
@needs_latex
def test_the_tables_of_eleven_models_on_storyeval_fit_the_page(shared_data, tmp_path):
    """Three of the published files are at hand under this judge, so they stand under eleven names."""
    files = sorted((shared_data / "storyeval" / "results").glob("*llava*"))
    found = t2v_eval.import_results(*files, out=tmp_path / "runs").report.runs
    runs = [replace(found[at % 3], model=name) for at, name in enumerate(ELEVEN)]
    classes = Layout(by="tag", tags=("human,animal,object,retrieval,creative,easy,hard",))
    tables = [t2v_eval.Report(runs, one).render("latex") for one in (Layout(), Layout(by="suite"), classes)]
    assert not any("continued" in table for table in tables)
    assert "42.1" in compiled(tables, tmp_path)


@needs_latex
def test_a_study_of_animatics_gives_its_tables_and_its_methods(cli, tmp_path):
    with FakeJudge() as judge:
        for mode in ("told", "implied"):
            options = {"judge": "openai:some-model", "base_url": judge.url, "votes": 1, "tags": "moved-object"}
            options |= {"settings": {"width": 160, "height": 90, "fps": 2}, "judge_settings": {"face_blur_test": False}}
            t2v_eval.run("animatic", suite="social-short", sample=2, mode=mode, out=f"runs/{mode}", **options)
    tables = [cli("report", "runs", "--by", by, "--format", "latex").stdout for by in ("suite", "mode", "belief")]
    cli("report", "runs", "--format", "methods", "-o", "methods.tex")
    assert "Told Implied" in " ".join(compiled([*tables, (tmp_path / "methods.tex").read_text()], tmp_path).split())
    text = cli("report", "runs", "--format", "methods").stdout
    for expected in (
        "the suite social-short (fingerprint",
        "2 of its 314 stories",
        "seed 0 (width=160, height=90, fps=2",
        "s at 160x90 and 2 fps",
        "openai:some-model (served as served-1)",
        "All 4 videos were scored",
        "error was not measured",
        "not a text-to-video model",
    ):
        assert expected in text


def test_methods_give_counts_measured_error_and_sources(social_study, tmp_path, clips):
    report = t2v_eval.report(*sorted(social_study.glob("*-social-mini-told")))
    text, rate = report.render("methods"), report.runs[1].errors["false_yes_rate"]
    for expected in (
        "social-mini (fingerprint",
        "Of 96 videos, 93 were scored",
        "2 refused by the judge (poor 2)",
        "labels on 32 videos",
        f"false yes rate {rate.value:.2f} ({rate.low:.2f}",
        "PPI++ (Angelopoulos",
    ):
        assert expected in text


def test_a_note_on_a_commands_options_stays_out_of_the_caption_whatever_its_words(sweep):
    (run,) = t2v_eval.report(sweep / "strong").runs
    run = replace(run, notes=("Ask again.", "It is `odd`."), command_notes=("Ask again.",))
    lines = t2v_eval.Report([run]).render("latex").splitlines()
    (caption,) = (line for line in lines if line.startswith("\\caption"))
    assert "% Ask again." in lines
    assert "Ask again" not in caption and "odd" in caption
