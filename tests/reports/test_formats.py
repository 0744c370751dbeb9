import csv
import io
import json
import shutil
import subprocess

import pytest
from PIL import Image

import t2v_eval
from scripts.synthetic_runs import INVENTED, invented_votes, twin_stories, write_run
from t2v_eval.core.verdict import CheckResult, Finding
from tests.reports.samples import AWKWARD


def test_table_ranks_counts_names_and_warns_within_80_columns(cli, sweep):
    text = cli("report", sweep).stdout
    strong, weak = (line.split() for line in text.splitlines() if " scored" in line)
    assert (strong[:2], weak[:2]) == (["1", "strong"], ["2", "weak"])
    assert weak[-4:] == ["23", "scored,", "1", "missing"]
    for expected in ("1 missing (no video): story-3", "AUC 0.81 (0.70 to 0.90)", "random numbers", "Right emotion"):
        assert expected in " ".join(text.split())
    assert max(map(len, text.splitlines())) <= 80


def test_table_of_a_few_videos_gives_each_event(cli, tmp_path, clips):
    votes = [CheckResult(findings={0: Finding(p=0.9, start=0.5, end=2), 1: Finding(p=0.2), 2: Finding(p=0.7)})]
    judge = INVENTED.model_copy(update={"votes": 1})
    write_run(tmp_path, twin_stories(1), lambda item: clips[0], lambda item: votes, instrument=judge)
    text = " ".join(cli("report", tmp_path).stdout.split())
    assert "yes 0.90 0.5–2.0 A man moves ball 0" in text
    assert "no 0.20 A woman opens the box" in text
    assert "66.7%" in text


def test_json_lists_every_video_and_agrees_with_its_events(cli, sweep):
    (run,) = json.loads(cli("report", sweep / "weak", "--format", "json").stdout)["runs"]
    assert (run["model"], run["judge"], run["counts"]["scored"], run["counts"]["missing"]) == (
        "weak",
        "invented",
        23,
        1,
    )
    assert [run["videos"][3][field] for field in ("id", "status", "file", "events")] == ["story-3", "missing", None, []]
    events = [event for video in run["videos"] for event in video["events"]]
    assert {type(event["done"]) for event in events} == {bool}
    assert all(("observed" in event) == (event["kind"] == "expression") for event in events)
    assert run["metrics"]["completion"]["value"] == pytest.approx(sum(event["done"] for event in events) / 69)


def test_csv_and_dataframe_are_tidy_and_give_back_the_score(sweep):
    report = t2v_eval.report(sweep / "weak", vote="mean")
    rows, frame = list(csv.DictReader(io.StringIO(report.render("csv")))), report.to_dataframe()
    assert list(rows[0]) == list(frame.columns)
    assert len(rows) == len(frame) == 72
    assert {(row["status"], row["done"]) for row in rows if row["id"] == "story-3"} == {("missing", "")}
    assert frame.groupby("id").credit.mean().mean() == pytest.approx(report.runs[0].metrics["completion"].value)


def test_runs_measured_differently_are_not_ranked_together(sweep, tmp_path, clips):
    other = INVENTED.model_copy(update={"revision": "newer"})
    write_run(tmp_path, twin_stories(2), lambda item: clips[0], invented_votes(0.5), instrument=other)
    first, second = t2v_eval.report(sweep, sweep / "weak", tmp_path).to_dict()["leaderboards"]
    assert ([one["rank"] for one in first["ranking"]], second["ranking"][0]["rank"]) == ([1, 2], None)
    assert second["title"].endswith("judge revision newer")


def test_told_and_implied_runs_are_not_ranked_together(sweep, tmp_path, clips):
    implied = [story.model_copy(update={"mode": "implied"}) for story in twin_stories(2)]
    write_run(tmp_path, implied, lambda item: clips[0], invented_votes(0.5))
    titles = [board["title"] for board in t2v_eval.report(sweep / "weak", tmp_path).to_dict()["leaderboards"]]
    assert [title.partition(",")[0] for title in titles] == ["invented", "invented (implied)"]


@pytest.mark.parametrize("format", ["table", "json", "csv", "latex", "html"])
def test_a_run_with_nothing_scored_has_no_score(tmp_path, format):
    write_run(tmp_path, twin_stories(2), lambda item: None, lambda item: [])
    report = t2v_eval.report(tmp_path)
    assert report.to_dict()["runs"][0]["metrics"] == {"completion": {"value": None, "low": None, "high": None, "n": 0}}
    assert ("0 {\\scriptsize of 2}" if format == "latex" else "missing") in report.render(format)


def test_figures(cli, sweep, tmp_path):
    cli("report", sweep / "weak", "-o", tmp_path / "f.pdf")
    aspects = {f"f-{name}.pdf" for name in ("source", "tag", "kind", "emotion", "position", "confusion")}
    assert {file.name for file in tmp_path.iterdir()} == {"f.pdf", *aspects}
    assert all(file.read_bytes().startswith(b"%PDF") for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "png"], "Add -o figures.png"),
        (["-o", "scores.xlsx"], "Cannot tell the format"),
        (["-o", "."], "is a folder"),
        (["--judge", "nobody"], "Choose from: invented"),
        (["--judge", "invented", "--panel"], "one or the other"),
    ],
)
def test_bad_usage_says_the_mend(cli, sweep, arguments, message):
    assert message in cli("report", sweep, *arguments, status=2).stderr


def test_awkward_text_stays_text_in_the_terminal(cli, awkward_runs):
    for command in ("report", "compare"):
        text = cli(command, awkward_runs).stdout
        assert "\x1b" not in text
        assert all("".join(one.split()) in "".join(text.split()) for one in AWKWARD if "\x1b" not in one)


def test_awkward_text_is_exact_in_json_and_no_formula_in_csv(awkward_runs):
    report = t2v_eval.report(awkward_runs)
    assert [video["events"][0]["text"] for video in json.loads(report.render("json"))["runs"][0]["videos"]] == AWKWARD
    for text in (report.render("csv"), t2v_eval.compare(awkward_runs).render("csv")):
        cells = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
        assert f"'{AWKWARD[1]}" in cells
        assert not cells & {one for one in AWKWARD if one[0] in "=+-@"}


def test_awkward_text_is_drawn_not_typeset(awkward_runs, tmp_path):
    with Image.open(t2v_eval.report(awkward_runs / "0").save(tmp_path / "f.png")) as image:
        assert image.width == 1500


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_latex_compiles_and_prints_tex_as_text(sweep, awkward_runs, tmp_path):
    report = t2v_eval.report(sweep, awkward_runs)
    tables = report.render("latex") + t2v_eval.compare(awkward_runs).render("latex")
    preamble = r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=50cm\textwidth=40cm"
    (tmp_path / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{tables}\\end{{document}}", encoding="ascii")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout
    printed = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    score = f"{100 * report.runs[0].metrics['completion'].value:.1f}"
    for expected in (score, r"[red]\input{absent}[/nope]", r"$\frac{1}{ 50% & co", "[U+732B]", "<|> --"):
        assert expected in printed
