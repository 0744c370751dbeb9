"""The evidence for an expression, in a real browser."""

import pytest

import t2v_eval
from scripts.synthetic_runs import FACE_BOX, INVENTED, write_run
from t2v_eval.core import CheckResult, Event, Face, FaceReading, Finding, Prompt

expect = pytest.importorskip("playwright.sync_api").expect


def test_the_face_before_and_at_its_peak_stand_beside_a_plot(page, clips, tmp_path):
    timeline = [
        FaceReading(time=time, probabilities={"happy": happy, "neutral": 0.95 - happy, "sad": 0.05}, box=FACE_BOX)
        for time, happy in ((0.25, 0.1), (1.0, 0.6), (1.75, 0.9))
    ]
    face = Face(
        observed="happy", time=1.7, box=FACE_BOX, onset=1, strength=0.8, baseline=timeline[0], timeline=timeline
    )
    prompt = Prompt(id="s", text="She smiles.", events=[Event(text="She smiles", kind="expression", emotion="happy")])
    votes = [CheckResult(findings={0: Finding(p=0.9, start=1, end=1.75, face=face)})]
    judge = INVENTED.model_copy(update={"votes": 1})
    write_run(tmp_path / "run", [prompt], lambda item: clips[0], lambda item: votes, instrument=judge)
    (event,) = (report := t2v_eval.report(tmp_path / "run")).to_dict()["runs"][0]["videos"][0]["events"]
    assert (event["onset"], event["peak"], event["strength"], len(event["timeline"])) == (1, 1.7, 0.8, 3)
    page.goto(report.save(tmp_path / "report.html").as_uri())
    (row := page.locator(".face")).scroll_into_view_if_needed()
    expect(row.locator("canvas.painted")).to_have_count(2, timeout=20_000)
    expect(row).to_contain_text("Onset 1.0 s, peak 1.7 s, strength 0.80")
    expect(row.locator(".curves small span")).to_have_text(["happy", "neutral"])
    heights = row.locator("polyline").first.evaluate("line => [...line.points].map(point => point.y)")
    assert heights[0] > heights[1] > heights[2]
