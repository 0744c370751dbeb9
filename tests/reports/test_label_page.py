"""The labelling page, in Chromium and in Firefox."""

import shutil

import httpx2
import pytest

import t2v_eval
from scripts.synthetic_runs import twin_stories, write_run
from t2v_eval.reporting.labelling import server as server_module
from t2v_eval.runs.labels import page_labels
from t2v_eval.runs.picks import PickBook
from tests.reports.labelling import serving, three_stories

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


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

    videos = t2v_eval.report(run, judge="people").runs[0].videos
    assert {label.labeller for label in page_labels(run)} == {"Ana <b>"}
    assert {(tuple(event.done for event in video.events), video.events[-1].observed) for video in videos} == {
        ((True, False, True), "happy"),
        ((True, False), None),
        ((False, True, False), "sad"),
    }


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
    assert [len(list(PickBook([run.path]))) for run in runs] == [6, 6]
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
    expect(page.locator(".ask.current")).to_contain_text("the face of")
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


def test_a_video_that_cannot_be_played_is_left_out(page, tmp_path, clips, caplog):
    (broken := tmp_path / "broken.mp4").write_text("not a video")
    files = {"story-0": broken, "story-1": clips[0]}
    run = write_run(tmp_path / "m", twin_stories(2), lambda item: files[item.prompt.id], lambda item: [])
    with serving(run.path, name="Ana") as server:
        page.goto(server.url)
        expect(page.locator(".ask button").first).to_be_enabled()
        press(page, *"yy1")
        expect(page.locator("#count")).to_contain_text("All 1 labelled. You can close this page. (1 left out")
    assert {label.id for label in page_labels(run.path)} == {"story-1"}
    assert "cannot be played" in caplog.text and "broken.mp4" in caplog.text


def test_a_video_that_is_replaced_meanwhile_takes_no_answer(page, server, run):
    shutil.copy(take_at(server, 1).file, take_at(server, 0).file)
    press(page, "y")
    watch(page, "Video 2")
    expect(page.locator("#count")).to_contain_text("1 left out")
    assert page_labels(run) == []


def test_a_server_under_another_name_starts_that_person(page, run):
    with serving(run, name="Ana") as server:
        page.goto(server.url)
        watch(page, "Video 1")
    with serving(run, name="Ben", port=server.server_port):
        page.reload()
        expect(page.locator("#who")).to_contain_text("Labelling as Ben")


def test_a_video_is_tried_again_after_a_failed_request_or_a_stopped_server(page, run, monkeypatch):
    send, failures = server_module._Handler._send_video, [503]

    def flaky(handler, file):
        return handler.send_error(failures.pop()) if failures else send(handler, file)

    monkeypatch.setattr(server_module._Handler, "_send_video", flaky)
    with serving(run, name="Ana") as server:
        page.goto(server.url)
        watch(page, "Video 1")
        failures += [503] * 20
        press(page, *"yy1")
        expect(page.locator("#place")).to_have_text("Video 2")
    expect(page.get_by_role("alert")).to_contain_text("keeps trying")
    failures.clear()
    with serving(run, name="Ana", port=server.server_port):
        watch(page, "Video 2")
        press(page, "n")
        given(page, "n no")
        expect(page.locator("#count")).to_have_text("1 of 3 labelled")


def test_a_hung_server_is_shown_before_the_request_gives_up(page, server):
    with server.saving:
        press(page, "y")
        expect(page.locator("#waiting")).to_be_visible()
        expect(page.get_by_role("alert")).to_be_hidden()
    given(page, "y yes")


def test_a_pairs_story_is_in_view_in_a_low_window(page, tmp_path, clips):
    for n in (0, 1):
        write_run(tmp_path / f"m{n}", twin_stories(1), lambda item, n=n: clips[n], lambda item: [])
    page.set_viewport_size({"width": 1024, "height": 500})
    with serving(tmp_path, pairwise=True, name="Ana") as server:
        page.goto(server.opening_page().as_uri())
        watch(page, "Pair 1")
        assert all(is_in_view(page, part) for part in ("#story", ".ask.current", "figure:first-child video"))
