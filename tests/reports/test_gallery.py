"""From the page's numbers to their videos, in a real browser."""

import pytest

import t2v_eval
from scripts.synthetic_runs import write_run
from t2v_eval.core import CheckResult, Event, Face, Finding, Prompt
from tests.reports.studies import JUDGE, stories

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)

EMPTY = "#gallery?story=none"  # a view without cards, which are slow to draw
EVERY_LINK = """links => links.map(link => {
  history.replaceState(null, "", link.hash);
  return [link.hash, Number(link.dataset.n), parseInt(summary(select(currentView()), currentView()).replace(",", ""))];
})"""


@pytest.fixture(scope="module")
def study_page(social_study, tmp_path_factory):
    report = t2v_eval.report(*sorted(social_study.glob("*-social-mini-*")))
    return report.save(tmp_path_factory.mktemp("page") / "report.html").as_uri()


@pytest.fixture(scope="module")
def faces_page(clips, tmp_path_factory):
    """Each story wants sad and then angry, but the last wants sad twice. The ids say what was seen."""
    folder = tmp_path_factory.mktemp("faces")
    prompts = [
        Prompt(
            id=seen,
            text="Zoë frowns." if seen == "sad-happy" else "A face changes.",
            tags=["café"] * (seen == "sad-angry"),
            events=[Event(text=f"She looks {one}", kind="expression", emotion=one) for one in ("sad", second)],
        )
        for seen, second in (
            *((seen, "angry") for seen in ("happy-angry", "sad-happy", "sad-angry", "none-angry")),
            ("happy-happy", "sad"),
        )
    ]

    def votes(item):
        pairs = enumerate(zip(item.prompt.id.split("-"), item.prompt.events, strict=True))
        faces = {at: Finding(p=a == b.emotion, face=Face(observed=None if a == "none" else a)) for at, (a, b) in pairs}
        return [CheckResult(findings=faces)]

    write_run(folder / "run", prompts, lambda item: clips[0], votes, instrument=JUDGE)
    return t2v_eval.report(folder / "run").save(folder / "report.html").as_uri()


def ids(page):
    return page.locator(".story .chips b")


def test_two_clicks_lead_to_the_videos_where_sad_was_wanted_and_happy_was_seen(page, faces_page):
    page.goto(faces_page)
    page.get_by_role("link", name="Emotions").click()
    expect(cell := page.get_by_title("Wanted sad, saw happy")).to_be_in_viewport()
    expect(cell).to_have_text("3" + "2 videos")
    cell.click()
    expect(page.locator("#found")).to_have_text("3 events in 2 videos, 2 of 5 stories")
    expect(page.locator("#found")).to_be_in_viewport()
    expect(ids(page)).to_have_text(["happy-angry", "happy-happy"])
    expect(page.locator(".event.hit")).to_have_count(3)


def test_filters_meet_on_one_event(page, faces_page):
    page.goto(faces_page)
    page.select_option("[name=emotion]", "sad")
    for outcome, found in {
        "Some event missed": ["happy-angry", "none-angry", "happy-happy"],
        "Wrong emotion": ["happy-angry", "happy-happy"],
        "No face visible": ["none-angry"],
        "Every event shown": ["sad-happy", "sad-angry"],
    }.items():
        page.select_option("[name=outcome]", label=outcome)
        expect(ids(page)).to_have_text(found)


@pytest.mark.slow
def test_search_reads_tags_and_needs_no_accents(page, faces_page):
    page.goto(faces_page)
    for typed, found in {"zoe": "sad-happy", "CAFE": "sad-angry", "zoë frown": "sad-happy"}.items():
        page.fill("[name=search]", typed)
        expect(ids(page)).to_have_text([found])


@pytest.mark.parametrize("unscored", ["skip", pytest.param("zero", marks=pytest.mark.slow)])
def test_every_number_leads_to_as_many_as_it_counts(page, study_page, social_study, tmp_path, unscored):
    if unscored == "zero":
        report = t2v_eval.report(social_study / "poor-social-mini-told", unscored="zero")
        study_page = report.save(tmp_path / "zero.html").as_uri()
    page.goto(study_page + EMPTY)
    links = page.locator("a[data-n]").evaluate_all(EVERY_LINK)
    kinds = ("metric=twin_pairs_direct", "seen=none", "skin=", "position=", "reason=", "forbidden")
    assert all(any(kind in address for address, *_ in links) for kind in kinds)
    assert [link for link in links if link[1] != link[2]] == []


@pytest.mark.slow
def test_the_judges_error_rate_leads_to_its_mistakes(page, study_page, social_study):
    rate = t2v_eval.report(social_study / "good-social-mini-told").runs[0].errors["false_yes_rate"]
    page.goto(study_page + EMPTY)
    page.locator(".corrected tr", has_text="good").locator("a[href*=false-yes]").click()
    expect(page.locator("#found")).to_contain_text(f"{round(rate.value * rate.n)} events in")
    expect(page.locator(".event.hit").first).to_contain_text("Labelled as not seen, so the judge is wrong")


def test_the_view_is_in_the_address(page, study_page):
    page.goto(study_page + "#gallery?run=good")
    page.fill("[name=search]", "woman")
    page.select_option("[name=order]", "lowest")
    page.click("#next")
    expect(page.locator("#position")).to_contain_text("Page 2")
    shown, address = ids(page).all_text_contents(), page.url
    page.goto("about:blank")
    page.go_back()
    expect(ids(page)).to_have_text(shown)
    expect(page.locator("[name=search]")).to_have_value("woman")
    expect(page.locator("[name=order]")).to_have_value("lowest")
    page.go_back()
    page.go_back()
    expect(page.locator("[name=order]")).to_have_value("")
    page.goto(address)
    expect(ids(page)).to_have_text(shown)
    ids(page).first.click()
    expect(page.locator(".group")).to_have_count(1)
    assert f"story={shown[0]}" in page.url
    page.goto(f"{study_page}#gallery?tag=gone&outcome=constructor&page=x&100%")
    expect(page.locator("[name=tag]")).to_have_value("gone")
    expect(page.locator("#found")).to_contain_text("0 videos")


def test_unscored_videos_are_counted_by_reason_and_each_seed_is_shown(page, study_page):
    page.goto(study_page + "#gallery?outcome=unscored")
    expect(page.locator("#found")).to_have_text("3 videos, 2 of 24 stories")
    page.select_option("[name=status]", "judge_refused")
    expect(page.locator(".card .seed")).to_have_text(["seed 0", "seed 1"])
    page.locator(".failures tr", has_text="Judge refused: filter N").get_by_role("link").click()
    expect(page.locator("[name=reason]")).to_have_value("filter N")
    expect(page.locator(".card .absent")).to_contain_text(["filter 0", "filter 1"])


def test_twins_stand_side_by_side_with_their_differences_marked_and_one_seed(page, social_study, tmp_path):
    report = t2v_eval.report(*social_study.glob("*-social-mini-told"), tags="moved-object")
    page.goto(report.save(tmp_path / "r.html").as_uri() + "#gallery?belief=any")
    page.get_by_label("Seed").focus()
    page.keyboard.press("End")
    cards = (twins := page.locator(".twins").last).locator(".card")
    expect(cards.locator(".seed")).to_have_text(["seed 1"] * 4)
    expect(page.get_by_label("Seed")).to_be_focused()
    expect(cards.locator("header")).to_contain_text(["goodtrue", "goodfalse", "poortrue", "poorfalse"])
    boxes = cards.evaluate_all("all => all.map(card => card.getBoundingClientRect().toJSON())")
    assert boxes[0]["y"] == boxes[1]["y"] < boxes[2]["y"] == boxes[3]["y"]
    assert boxes[0]["x"] == boxes[2]["x"] < boxes[1]["x"]
    true, false = twins.locator(".story > p").all()
    assert {true.text_content(), false.text_content()} <= {one.text for one in stories("social-mini", 24)}
    assert "watches" in " ".join(true.locator("mark").all_text_contents())
    unmarked = "p => [...p.childNodes].map(node => node.data).join('').toLowerCase().match(/\\w+/g)"
    assert true.evaluate(unmarked) == false.evaluate(unmarked)


@pytest.mark.slow
def test_nothing_is_cut_on_a_phone(page, study_page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(study_page + "#gallery?tag=false-belief&run=good")
    expect(page.locator(".card").first).to_be_visible()
    cut = "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.textContent.slice(0, 60))"
    assert page.locator("html, .scroll, .card, .card > header, .event, .confusion th").evaluate_all(cut) == []
