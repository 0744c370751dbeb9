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
    page.get_by_text("Frames and votes").click()
    expect(page.locator(".readings button").last).to_have_text("1.8 s: happy 0.90")


def test_a_failed_expression_shows_the_pictures_and_words_that_decided_it(page, clips, tmp_path):
    faces = [
        Face(observed="happy", time=2, probabilities={"happy": 0.7, "sad": 0.25, "fear": 0.05}),  # of a whole frame
        Face(right_person=False),
    ]
    events = [Event(text=f"{who} looks sad", kind="expression", emotion="sad") for who in ("She", "He")]
    findings = {at: Finding(p=0, face=face, reason=f"Reason {at}.") for at, face in enumerate(faces)}
    votes = [CheckResult(findings=findings, frames=[n / 4 for n in range(12)])]
    judge = INVENTED.model_copy(update={"votes": 1})
    prompt = Prompt(id="s", text="Both are sad.", events=events)
    write_run(tmp_path / "run", [prompt], lambda item: clips[0], lambda item: votes, instrument=judge)
    page.set_viewport_size({"width": 600, "height": 500})
    page.goto(t2v_eval.report(tmp_path / "run").save(tmp_path / "report.html").as_uri() + "#gallery?outcome=missed")
    wrong, faceless = page.locator(".event").all()
    expect(wrong.locator(".words")).to_have_text("Saw happy; wanted sad" + "happy 0.70, sad 0.25")
    expect(wrong.locator("q")).to_have_text("Reason 0.")
    expect(wrong.locator("canvas.painted")).to_have_count(1, timeout=20_000)
    expect(faceless.locator("canvas.painted")).to_have_count(3, timeout=20_000)
    expect(faceless).to_contain_text("This person's face was not found; wanted sad. Another face shows it")
    wrong.click()
    assert page.locator("video").evaluate("video => video.currentTime") == pytest.approx(2, abs=0.01)
    faceless.click()
    (last := page.locator(".frames button").last).evaluate("button => button.scrollIntoView()")
    expect(page.locator("video")).not_to_be_in_viewport()
    last.click()
    expect(page.locator("video")).to_be_in_viewport()
