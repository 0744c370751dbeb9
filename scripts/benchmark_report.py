"""Builds the HTML reports of 500 and of 5,000 videos with three votes each, and times them in Chromium, in turns.

The runs are invented, and are kept in the folder that you name so that a second measurement starts at once.
"""

import argparse
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

import t2v_eval
from scripts.synthetic_runs import FPS, clip_frames, invented_votes, twin_stories, write_run
from t2v_eval.runs.records import Item
from t2v_eval.video.writer import write_video

MODELS = 4
SIZES = (500, 5000)
# Each fills a page of the gallery at both sizes.
FILTERS = ({"outcome": "missed", "emotion": "sad"}, {"search": "basket ball"}, {"order": "lowest"}, {"seen": "happy"})
UNTIL_DRAWN = """change => new Promise(resolve => {
  const drawn = () => requestAnimationFrame(() => setTimeout(resolve));
  if (!change && document.querySelector(".card")) return drawn();
  new MutationObserver(drawn).observe(document.getElementById("stories"), {childList: true});
  if (change) location.hash = `gallery?${new URLSearchParams(change)}`;
})"""


def write_invented_runs(folder: Path, videos: int) -> None:
    """Write runs with this many videos in all. Each is a padded copy of one clip, so that its hash differs."""
    write_video(folder / "clip.mp4", clip_frames(), FPS)
    clip = (folder / "clip.mp4").read_bytes()

    def unique_copy(run: Path, item: Item) -> Path:
        padding = f"{run.name}{item.key}".encode()
        file = run / f"{item.key}.mp4"
        file.write_bytes(clip + (len(padding) + 8).to_bytes(4) + b"free" + padding)
        return file

    for number in range(MODELS):
        run = folder / "runs" / f"model-{number}"
        write_run(run, twin_stories(videos // MODELS), partial(unique_copy, run), invented_votes(0.4 + number / 10))


def build_page(folder: Path, videos: int) -> Path:
    """Write the HTML report of this many videos, print how long that took, and return its path."""
    if not (folder / "runs").exists():
        write_invented_runs(folder, videos)
    shutil.rmtree(folder / "report_files", ignore_errors=True)
    start = time.process_time()
    report = t2v_eval.report(folder / "runs")
    report.render()
    table_seconds = time.process_time() - start
    page = report.save(folder / "report.html")
    page_seconds = time.process_time() - start - table_seconds
    print(
        f"{videos:,} videos: the table takes {table_seconds:.1f} s of CPU, and the page {page_seconds:.1f} s "
        f"more. It has {page.stat().st_size / 1e6:.1f} MB."
    )
    return page


def time_page(browser: Browser, report: Path) -> Iterator[tuple[str, float, float]]:
    """Yield, for opening the page and for filtering it, the seconds on the clock and of its main thread's CPU."""
    with browser.new_context() as context:
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def clocks() -> tuple[float, float]:
            metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
            return time.perf_counter(), metrics["TaskDuration"]

        def timed(action: Callable[[], object]) -> tuple[float, float]:
            before = clocks()
            action()
            after = clocks()
            return after[0] - before[0], after[1] - before[1]

        yield "Open", *timed(lambda: (page.goto(report.as_uri()), page.evaluate(UNTIL_DRAWN, None)))
        wall, cpu = timed(lambda: [page.evaluate(UNTIL_DRAWN, change) for change in FILTERS])
        yield "Filter", wall / len(FILTERS), cpu / len(FILTERS)


def main() -> None:
    """Build both reports, time them in turns, and print the median times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    pages = {size: build_page(arguments.folder / str(size), size) for size in SIZES}
    times = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(arguments.repeats):
            for size, page in pages.items():
                for step, wall, cpu in time_page(browser, page):
                    times[f"{step}, clock", size].append(wall)
                    times[f"{step}, CPU", size].append(cpu)
    for step in dict.fromkeys(step for step, _ in times):
        small, large = (median(times[step, size]) for size in SIZES)
        print(f"{step:14} {small:6.3f} s on {SIZES[0]:,}, {large:6.3f} s on {SIZES[1]:,}: {large / small:.2f} times")


if __name__ == "__main__":
    main()
