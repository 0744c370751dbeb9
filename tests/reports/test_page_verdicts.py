"""That the report's page says what was decided, and plays what was judged, in Chromium and in Firefox."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

import t2v_eval
from scripts.synthetic_runs import invented_votes, twin_stories, write_run
from t2v_eval.core import CheckResult, Event, Finding, Prompt
from t2v_eval.core.story import Twin
from t2v_eval.runs.records import VideoRecord
from tests.reports.studies import JUDGE
from tests.reports.test_page import colour_of

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)
pytestmark = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


def twins(pair):
    return [
        Prompt(
            id=f"{pair}-{belief}",
            text=f"She looks in the {own}.",
            twin=Twin(pair=pair, belief=belief),
            events=[
                Event(text="He moves the key"),
                Event(text=f"She looks in the {own}"),
                Event(text=f"She looks in the {other}", absent=True),
            ],
        )
        for belief, own, other in (("true", "backpack", "box"), ("false", "box", "backpack"))
    ]


def saying(*votes):
    return [
        CheckResult(findings={at: Finding(p=p, reason=f"I say {p}.") for at, p in enumerate(vote)}) for vote in votes
    ]


def opened(page, folder, view=""):
    page.goto(t2v_eval.report(folder).save(folder.parent / "r.html").as_uri() + view)


def test_a_card_starts_with_its_pairs_verdict_and_the_deciding_event(page, tmp_path, clips):
    seen = {"failed-true": [(1, 1, 0)] * 3, "failed-false": [(1, 1, 0), (1, 1, 1), (1, 1, 1)]}

    def votes(item):
        return saying(*seen.get(item.prompt.id, [(0, 1, 0)] * 3))

    write_run(tmp_path / "run", twins("failed") + twins("passed"), lambda item: clips[0], votes)
    opened(page, tmp_path / "run", "#gallery?belief=any")
    fault = "\u201cShe looks in the backpack\u201d is seen, and must not happen."
    expect(page.locator(".card > :first-child")).to_contain_text(
        [f"Pair failed: this video is right, but in its twin {fault}", f"Pair failed: {fault}", *["Pair passed"] * 2]
    )
    events = page.locator(".card").nth(1).locator(".event")
    assert ["decides the pair" in text for text in events.all_text_contents()] == [False, True, True]
    expect(events.last).to_contain_text(re.compile("✗.*and is seen.*Seen by 2 of 3 votes.*I say 1"))
    expect(page.locator(".scores th", has_text="Twins, events")).to_contain_text("must not happen")
    for outcome, stories in {"every": ["failed-true"], "pair-passed": ["passed-true", "passed-false"]}.items():
        page.select_option("[name=outcome]", outcome)
        expect(page.locator(".story .chips b")).to_have_text(stories)


def test_the_only_copy_is_kept_and_the_judged_video_is_played(page, tmp_path, clips):
    (tmp_path / "videos").mkdir()
    files = [shutil.copy(clip, tmp_path / "videos" / f"{number}.mp4") for number, clip in enumerate(clips)]
    write_run(tmp_path / "run", twin_stories(3), lambda item: files[int(item.prompt.id[-1])], invented_votes(1))
    opened(page, tmp_path / "run")
    files[0].write_bytes(clips[2].read_bytes())  # in place, as ffmpeg -y does
    page.goto((tmp_path / "r.html").as_uri() + "#gallery?search=story-0")
    assert colour_of(page.locator(".change canvas.painted").first)[2] == pytest.approx(0, abs=12)

    shutil.rmtree(tmp_path / "videos")
    t2v_eval.report(tmp_path / "run", tags="medium").save(tmp_path / "r.html")
    originals = {clip.read_bytes() for clip in clips}
    assert {file.read_bytes() for file in tmp_path.glob("r_files/*.mp4")} == originals
    with zipfile.ZipFile(t2v_eval.report(tmp_path / "run").save(tmp_path / "r.zip")) as archive:
        assert {archive.read(name) for name in archive.namelist() if name.endswith(".mp4")} == originals


def test_unscored_videos_are_grouped_by_cause_and_add_up(page, tmp_path, clips):
    stories = twin_stories(24)
    write_run(tmp_path / "runs" / "a whole model", stories, lambda item: clips[0], invented_votes(0.5))
    broken = write_run(tmp_path / "runs" / "broken", stories, lambda item: None, lambda item: [])
    for number, item in enumerate(broken.items[:16]):
        reason = f"it is cut short at {1000 + number:,} bytes; copy or download it again, " * 2
        broken.videos.put(item.key, VideoRecord(id=item.prompt.id, seed=0, status="failed", reason=reason))
    opened(page, tmp_path / "runs")
    table = page.locator(".failures")
    for cause, count in (("Failed", "16"), ("Missing", "8"), ("Actions missed", "\u2013")):
        expect(
            table.locator("tr", has=page.locator("th", has_text=re.compile(f"^{cause}"))).locator("td").last
        ).to_have_text(count)
    assert table.locator(".model").first.bounding_box()["height"] < 30  # on one line


def test_a_server_without_ranges_gives_the_moment_and_its_pictures(page, tmp_path, clips):
    write_run(tmp_path / "run", twin_stories(1), lambda item: clips[0], invented_votes(1))
    t2v_eval.report(tmp_path / "run").save(tmp_path / "r.html")
    command = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", tmp_path, "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.search(r"http://\S+/", server.stdout.readline())[0] + "r.html#gallery")
            event = page.locator(".event", has_text="opens")
            expect(event.locator("canvas.painted")).to_have_count(2)
            assert [colour_of(frame)[0] for frame in event.locator("canvas").all()] == pytest.approx([80, 140], abs=12)
            event.click()
            expect(page.locator("video")).to_have_js_property("seeking", False)
            assert page.locator("video").evaluate("video => video.currentTime") == pytest.approx(1, abs=0.01)
        finally:
            server.kill()


@pytest.fixture(scope="module")
def two_models(tmp_path_factory, clips):
    """The models differ most on story 4. The twins 0 and 1 differ from each other, alike in both models."""
    folder = tmp_path_factory.mktemp("two") / "runs"
    good, poor = {"story-1": (0, 0, 0)}, {"story-0": (1, 1, 1), "story-1": (0, 0, 0), "story-4": (0, 0, 1)}

    def write(name, seen, usual, lacking):
        def video(item):
            return int(item.prompt.id[6:]) < 24 - lacking and clips[0]

        write_run(
            folder / name,
            twin_stories(24),
            video,
            lambda item: saying(seen.get(item.prompt.id, usual)),
            instrument=JUDGE,
        )

    write("good", good, (1, 1, 1), 0)
    write("poor_" + "long" * 12, poor, (1, 0, 1), 4)
    return t2v_eval.report(folder).save(folder.parent / "r.html").as_uri()


def test_a_difference_leads_to_the_story_on_which_the_models_differ_most(page, two_models):
    page.goto(two_models)
    expect(page.locator(".warning")).to_contain_text("Ranks and differences use the stories that each two runs share")
    expect(page.locator(".notes")).to_contain_text("good is better than poor")
    page.get_by_text("Paired differences between models").click()
    page.locator("a[href*='order=gap']").click()
    expect(page.locator(".story .chips b").first).to_have_text("story-4")
    page.locator(".changes a").first.click()
    expect(page.locator(".story .chips b")).to_have_text(["story-4", "story-5"])


def test_on_a_phone_a_score_leads_to_its_marked_events(page, two_models):
    page.set_viewport_size({"width": 390, "height": 600})
    page.goto(two_models)
    assert page.locator(".scroll:has(.failures)").evaluate("box => box.scrollWidth <= box.clientWidth + 1")
    page.locator("a[href*='metric=expression']").first.click()
    expect(page.locator(".card").first.locator(".event.hit")).to_contain_text(["She looks"])
    expect(page.locator(".card").first).to_be_in_viewport()
