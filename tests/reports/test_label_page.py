"""The labelling page, in Chromium and in Firefox."""

import shutil

import httpx2
import pytest

import t2v_eval
from scripts.synthetic_runs import twin_stories, write_run
from t2v_eval.runs.labels import read_labels, read_preferences
from tests.reports.labelling import serving, three_stories

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox", "firefox-esr")}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    """The system's own, since Playwright's builds cannot play H.264."""
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if program is None:
        pytest.skip(f"{request.param} is not installed")
    channel = "moz-firefox" if request.param == "firefox" else None  # driven through WebDriver BiDi
    with playwright.sync_playwright() as started:
        yield getattr(started, request.param).launch(executable_path=program, channel=channel)


@pytest.fixture
def run(tmp_path, clips):
    return three_stories(tmp_path, clips)


@pytest.fixture
def server(page, run):
    """Ana has the first video on screen."""
    with serving(run, name="Ana") as server:
        page.goto(server.url + "#100%")
        watch(page, "Video 1")
        yield server


def watch(page, place):
    expect(page.locator("#place")).to_have_text(place)
    expect(page.locator(".ask button").first).to_be_enabled()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def given(page, *answers):
    expect(page.locator("[aria-pressed=true]")).to_have_text(list(answers))


def take_at(server, place):
    return list(server.tasks.values())[place][0].takes[0]


def marks(server, name="Ana"):
    return [same[0].answers(name) for same in server.tasks.values()]


def is_in_view(page, selector):
    return page.locator(selector).evaluate(
        """one => {
          const box = one.getBoundingClientRect(), x = box.left + box.width / 2;
          return [box.top + 2, box.bottom - 2].every((y) => one.contains(document.elementFromPoint(x, y)));
        }"""
    )


def test_three_clips_are_labelled_by_keyboard_across_a_restart(page, run):
    with serving(run) as server:
        page.goto(server.url)
        page.fill("#name", "Ana <b>")
        press(page, "Enter")
        watch(page, "Video 1")
        press(page, *"yn1")
        watch(page, "Video 2")
        press(page, "u")
        given(page, "u unsure")
    press(page, "y")
    expect(page.get_by_role("alert")).to_contain_text("did not go through")
    given(page, "u unsure")

    with serving(run, port=server.server_port):
        page.reload()
        watch(page, "Video 2")
        press(page, *"y0")
        watch(page, "Video 3")
        press(page, *"ny2")
        expect(page.locator("#count")).to_contain_text("All 3 labelled")

    labels = read_labels(run)
    assert {(label.labeller, label.shown, label.observed[2]) for label in labels} == {
        ("Ana <b>", (True, False, True), "happy"),
        ("Ana <b>", (None, True, False), None),
        ("Ana <b>", (False, True, False), "sad"),
    }
    videos = t2v_eval.report(run).runs[0].videos
    assert all(sum(label.applies_to(video) for video in videos) == 1 for label in labels)


def test_a_preference_goes_to_the_clip_that_was_on_that_side(page, tmp_path, clips):
    runs = [
        write_run(tmp_path / f"m{n}", twin_stories(12)[::2], lambda item, n=n: clips[n], lambda item: [])
        for n in (0, 1)
    ]
    keys = ""
    with serving(tmp_path, pairwise=True, name="Ana") as server:
        page.goto(server.url)
        for number in range(6):
            watch(page, f"Pair {number + 1}")
            left = httpx2.get(page.locator("video").first.evaluate("video => video.src"), trust_env=False).content
            keys += "a" if left == clips[1].read_bytes() else "b"
            press(page, keys[-1])
        expect(page.locator("#count")).to_contain_text("All 6 labelled")
    assert set(keys) == {"a", "b"}
    assert [len(read_preferences(run.path)) for run in runs] == [6, 6]
    (pair,) = t2v_eval.compare(tmp_path, pairwise=True, judge="people").to_dict()["pairs"]
    assert (pair["first"], pair["win_rate"], pair["winner"]) == ("m0", 0, "m1")


def test_the_name_is_plain_to_see_and_to_change(page, server):
    def become(name, shown):
        page.get_by_role("button", name="Not you?").click()
        page.fill("#name", name)
        press(page, "Enter")
        expect(page.locator("#who")).to_contain_text(f"Labelling as {shown}")
        watch(page, "Video 1")

    press(page, "y")
    given(page, "y yes")
    become("Bo", "Bo")
    press(page, "n")
    given(page, "n no")
    assert "Bo" not in page.url
    become("ANA", "Ana")
    given(page, "y yes")
    assert (marks(server)[0][0], marks(server, "Bo")[0][0]) == ("yes", "no")


def test_answers_land_on_the_marked_question(page, server):
    press(page, "ArrowDown", "n", "3", "y")  # the last key is spare
    given(page, "n no", "3 angry")
    expect(page.locator(".skipped")).to_be_visible()
    press(page, "ArrowUp", "ArrowUp", "ArrowUp", "y")
    watch(page, "Video 2")
    press(page, "ArrowLeft")
    watch(page, "Video 1")
    press(page, "2")
    given(page, "y yes", "n no", "2 sad")
    press(page, "ArrowUp", "ArrowUp", "ArrowUp", *"ny1")
    given(page, "n no", "y yes", "1 happy")
    assert marks(server) == [["no", "yes", "happy"], [None] * 3, [None] * 3]


def test_no_key_answers_a_video_that_is_not_on_screen_and_undo_clears(page, server):
    with server._converting:  # the next video hangs
        press(page, *"yyuu")
        expect(page.locator("#place")).to_have_text("Video 2")
        press(page, *"yy")
    watch(page, "Video 2")
    assert marks(server)[:2] == [["yes", "yes", "unsure"], [None] * 3]
    press(page, "Backspace")
    watch(page, "Video 1")
    given(page, "y yes", "y yes")
    with server.saving:  # the server hangs
        press(page, *"uuyy")
    watch(page, "Video 2")
    assert marks(server)[:2] == [["yes", "yes", "unsure"], [None] * 3]


@pytest.mark.parametrize("width", [1366, 683])
def test_the_video_the_question_and_a_warning_are_all_in_view(page, run, width):
    page.set_viewport_size({"width": width, "height": 625})
    with serving(run, name="Ana") as server:
        page.goto(server.url)
        watch(page, "Video 1")
        press(page, *"yy1")
        watch(page, "Video 2")
        assert is_in_view(page, "video") and is_in_view(page, ".ask.current")
        press(page, *"yy")
        given(page, "y yes", "y yes")
    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert all(is_in_view(page, part) for part in ("#problem", "video", ".ask.current"))


def test_a_video_that_cannot_be_played_is_left_out(page, tmp_path, clips):
    (broken := tmp_path / "broken.mp4").write_text("not a video")
    files = {"story-0": broken, "story-1": clips[0]}
    run = write_run(tmp_path / "m", twin_stories(2), lambda item: files[item.prompt.id], lambda item: [])
    with serving(run.path, name="Ana") as server:
        page.goto(server.url)
        expect(page.locator(".ask button").first).to_be_enabled()
        press(page, *"yy1")
        expect(page.locator("#count")).to_contain_text("All 1 labelled. You can close this page. (1 left out")
    assert [label.id for label in read_labels(run.path)] == ["story-1"]


def test_a_video_that_is_replaced_meanwhile_takes_no_answer(page, server, run):
    shutil.copy(take_at(server, 1).file, take_at(server, 0).file)
    press(page, "y")
    watch(page, "Video 2")
    expect(page.locator("#count")).to_contain_text("1 left out")
    assert read_labels(run) == []
