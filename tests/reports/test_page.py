"""The HTML report in a real browser, opened from disk."""

import io
import shutil
import zipfile

import av
import pytest
from PIL import Image

import t2v_eval
from scripts.synthetic_runs import FACE_COLOUR, FPS, clip_frames, invented_votes, twin_stories, write_run
from t2v_eval.reporting import html, media
from t2v_eval.video.writer import plays_in_browser
from tests.reports.samples import AWKWARD

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def received(sweep, tmp_path_factory):
    """The page as a colleague unpacks it, with its evidence in separate files as in a large report."""
    folder = tmp_path_factory.mktemp("received #1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(html, "INLINE_BYTES", 0)
        patch.setattr(html, "GROUPS_PER_CHUNK", 5)
        zipfile.ZipFile(t2v_eval.report(sweep).save(folder / "sent.zip")).extractall(folder)
    return folder / "report.html"


def colour_of(element):
    image = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    return image.getpixel((image.width // 2, image.height // 2))


def test_opens_offline_with_scores_figures_and_the_judges_error(page, received):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(received.as_uri())
    expect(page.locator(".leaderboard tbody th")).to_have_text(["strong", "weak"])
    expect(page.locator(".leaderboard")).to_contain_text("1 missing")
    expect(page.locator(".judge")).to_contain_text("0.81")
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
    assert all(url.startswith((received.parent.as_uri(), "data:")) for url in asked)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_filters_narrow_and_count_only_what_matches(page, received):
    page.goto(received.as_uri())
    ids = page.locator(".story .chips b")
    page.click("#next")
    expect(ids).to_have_text([f"story-{number}" for number in range(16, 24)])
    page.fill("[name=search]", "STORY-21")
    expect(ids).to_have_text(["story-21"])
    expect(page.locator(".card .model")).to_have_text(["strong", "weak"])
    page.get_by_text("Beside its twin").click()
    expect(ids).to_have_text(["story-20", "story-21"])
    page.get_by_text("Show all").click()
    page.select_option("[name=tag]", "hard")
    page.select_option("[name=source]", "garden")
    expect(ids).to_have_text(["story-10", "story-11", "story-22", "story-23"])
    page.select_option("[name=tag]", "")
    page.select_option("[name=outcome]", "Not scored")
    expect(ids).to_have_text(["story-3"])
    page.select_option("[name=run]", label="strong")
    expect(page.locator("#found")).to_have_text("0 videos, 0 of 24 stories")


def test_plays_seeks_and_shows_what_the_judge_saw(page, received):
    page.goto(received.as_uri())
    card = page.locator(".card", has=page.locator(".event", has_text="opens").locator("> .yes")).first
    video = card.locator("video")
    card.locator(".event", has_text="opens").click()
    expect(video).to_have_js_property("seeking", False)
    assert video.evaluate("video => video.currentTime") == pytest.approx(1, abs=0.01)
    video.evaluate("video => video.play()")
    expect(video).to_have_js_property("ended", True)
    assert colour_of(card.locator(".face canvas.painted")) == pytest.approx(FACE_COLOUR, abs=12)

    change = card.locator(".event", has_text="opens").locator(".change")
    expect(change.locator("> span")).to_have_text(["1.0 s: <b>not yet</b>", "1.8 s: done"])
    expect(change.locator("canvas.painted")).to_have_count(2)
    assert [colour_of(frame)[0] for frame in change.locator("canvas").all()] == pytest.approx([80, 140], abs=8)

    card.get_by_text("Frames and votes").click()
    expect(card.locator(".frames canvas.painted")).to_have_count(6)
    reds = [colour_of(frame)[0] for frame in card.locator(".frames canvas").all()]
    assert reds == pytest.approx([0, 40, 80, 120, 160, 200], abs=8)
    expect(card.locator(".vote h4")).to_have_text(["Vote 1", "Vote 2", "Vote 3"])
    expect(card.locator(".vote").last).to_contain_text("Vote 3 sees event 2")


def test_a_page_parted_from_its_folder_says_so(page, received, tmp_path):
    page.goto(shutil.copy(received, tmp_path / "alone.html").as_uri())
    expect(page.locator(".group").first).to_contain_text("Keep it beside this page")


def test_one_file_carries_a_gif_as_video_and_switches_seeds(page, tmp_path, clips):
    first, *rest = clip_frames()
    first.save(gif := tmp_path / "clip.gif", save_all=True, append_images=rest[:7], duration=250)
    assert (plays_in_browser(clips[0]), plays_in_browser(gif)) == (True, False)
    write_run(
        tmp_path / "run", twin_stories(1), lambda item: (gif, clips[0])[item.seed], invented_votes(1), seeds=(0, 1)
    )
    (tmp_path / "one.html").write_text(t2v_eval.report(tmp_path / "run").render("html"), encoding="utf-8")
    page.goto((tmp_path / "one.html").as_uri() + "#gallery")
    expect(page.locator("video").first).to_have_js_property("duration", 2)
    page.get_by_label("Seed").select_option("1")
    expect(page.locator("video")).to_have_js_property("duration", 3)


def test_awkward_text_stays_text(page, awkward_runs, tmp_path):
    page.goto(t2v_eval.report(awkward_runs / "0").save(tmp_path / "a #b?.html").as_uri() + "#gallery")
    expect(page.locator("video").first).to_have_js_property("duration", 3)
    assert page.locator(".story > p").all_text_contents() == AWKWARD
    page.get_by_text("Frames and votes").first.click()
    expect(page.locator(".vote pre")).to_have_text([AWKWARD[0]] * 2)
    expect(page.locator(".evidence").first).to_contain_text("=1+1 <img src=x> #%&{x}?.mp4")
    expect(page.locator(".subtitle").first).to_contain_text(AWKWARD[0])
    assert page.locator("img[src=x]").count() == 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")


def test_a_lost_video_is_named_and_its_copy_is_kept_and_played(page, cli, tmp_path, clips):
    (tmp_path / "videos").mkdir()
    files = [shutil.copy(clip, tmp_path / "videos" / f"{number}.mp4") for number, clip in enumerate(clips[:2])]
    write_run(tmp_path / "run", twin_stories(2), lambda item: files[int(item.prompt.id[-1])], invented_votes(1))
    cli("report", "run", "-o", "r.html")
    copies = set((tmp_path / "r_files").iterdir())
    (tmp_path / "videos").rename(tmp_path / "moved")
    assert "2 videos cannot be found" in cli("report", "run", "-o", "r.html").stderr
    assert copies <= set((tmp_path / "r_files").iterdir())
    page.goto((tmp_path / "r.html").as_uri() + "#gallery")
    expect(page.locator("header .warning")).to_contain_text("2 play from the copies")
    expect(page.locator(".card .absent")).to_contain_text(["0.mp4 is no longer where", "1.mp4 is no longer where"])
    expect(page.locator("video").first).to_have_js_property("duration", 3)

    for number, copy in enumerate(copies):
        copy.rename(copy.with_stem(str(number) * 32))
    cli("report", "run", "-o", "r.html")
    assert len(list((tmp_path / "r_files").iterdir())) == 2
    page.reload()
    expect(page.locator(".card .absent")).to_have_count(2)
    expect(page.locator("#gallery .subtitle")).to_contain_text("holds no videos")
    expect(page.locator("#gallery .subtitle")).not_to_contain_text("Click")


@pytest.mark.parametrize(
    "options", [{}, {"movflags": "frag_keyframe+empty_moov+frag_discont"}], ids=["whole", "fragments"]
)
def test_a_clip_whose_time_starts_late_shows_the_frames_that_were_judged(page, tmp_path, clips, options):
    with av.open(clips[0]) as source, av.open(late := tmp_path / "late.mp4", "w", options=options) as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.dts is not None:
                shift = int(2.5 / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                target.mux(packet)
    write_run(tmp_path / "run", twin_stories(1), lambda item: late, invented_votes(1))
    page.goto(t2v_eval.report(tmp_path / "run").save(tmp_path / "r.html").as_uri() + "#gallery")
    page.get_by_text("Frames and votes").click()
    expect(page.locator(".frames canvas.painted")).to_have_count(6)
    reds = [colour_of(frame)[0] for frame in page.locator(".frames canvas").all()]
    assert reds == pytest.approx([20 * FPS * number / 2 for number in range(6)], abs=8)


def test_one_file_says_which_videos_it_had_no_room_for(page, tmp_path, clips, monkeypatch):
    monkeypatch.setattr(media, "EMBED_BYTES", clips[0].stat().st_size)
    write_run(tmp_path / "run", twin_stories(3), lambda item: clips[0], invented_votes(1))
    (tmp_path / "one.html").write_text(t2v_eval.report(tmp_path / "run").render("html"), encoding="utf-8")
    page.goto((tmp_path / "one.html").as_uri())
    expect(page.locator("header .warning")).to_contain_text("this page lacks 2 of them")
    expect(page.locator("video")).to_have_count(1)
    expect(page.locator(".card", has_text="had no room for the video")).to_have_count(2)
