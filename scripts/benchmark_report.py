"""Builds the HTML report of 10,000 videos with three votes each, and opens it in Chromium.

The runs are invented, and are kept in the folder that you name so that a second measurement starts at once.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import t2v_eval
from scripts.synthetic_runs import FPS, clip_frames, invented_votes, twin_stories, write_run
from t2v_eval.metrics.summary import summarise
from t2v_eval.runs.records import Item
from t2v_eval.video.writer import write_video

MODELS = 4


def invent(folder: Path, videos: int) -> None:
    write_video(folder / "clip.mp4", clip_frames(), FPS)
    clip = (folder / "clip.mp4").read_bytes()

    def own_copy(run: Path, item: Item) -> Path:
        padding = f"{run.name}{item.key}".encode()
        file = run / f"{item.key}.mp4"
        file.write_bytes(clip + (len(padding) + 8).to_bytes(4) + b"free" + padding)
        return file

    for number in range(MODELS):
        run = folder / "runs" / f"model-{number}"
        write_run(run, twin_stories(videos // MODELS), partial(own_copy, run), invented_votes(0.4 + number / 10))


def timed(what: str, action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    seconds = time.perf_counter() - start
    print(f"{what:52} {seconds:6.2f} s")
    return seconds


def browse(report: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def reach(action: Callable[[], object], selector: str) -> None:
            action()
            page.locator(selector).first.wait_for()

        timed("Open, until the gallery shows", lambda: reach(lambda: page.goto(report.as_uri()), ".card"))
        search = partial(page.fill, "[name=search]", "story-999")
        timed("Search, until a far story shows", lambda: reach(search, ".story:has-text('story-999') .card"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--videos", type=int, default=10_000)
    arguments = parser.parse_args()
    runs, report = arguments.folder / "runs", arguments.folder / "report.html"
    if not runs.exists():
        invent(arguments.folder, arguments.videos)
    shutil.rmtree(arguments.folder / "report_files", ignore_errors=True)
    command = [str(Path(sys.executable).with_name("t2v-eval")), "-q", "report", str(runs)]
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    table = timed("report, as a table", lambda: run(command))
    page = timed("report, as HTML with media", lambda: run([*command, "-o", str(report)]))
    print(
        f"The page takes {page / table:.1f} times as long as the table, and has {report.stat().st_size / 1e6:.1f} MB."
    )
    browse(report)
    videos = [video for result in t2v_eval.report(runs).runs for video in result.videos] * 10
    timed(f"Every metric of {len(videos):,} videos", lambda: summarise(videos, "skip"))


if __name__ == "__main__":
    main()
