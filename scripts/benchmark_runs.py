"""How matching grows with a folder, and what `report` takes on a large run beside an earlier release.

    python -m scripts.benchmark_runs matching
    python -m scripts.benchmark_runs report FOLDER --baseline CHECKOUT

The run is written in format 1, so that both releases read the same files, and is kept in FOLDER for a second
measurement. Every video has a story of its own, with events of its own, which is the worst case.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import repeat
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from t2v_eval.core import Event, Instrument, Prompt, Source
from t2v_eval.runs.records import Manifest, instrument_key, items_of, verdict_key
from t2v_eval.suites.matching import match_videos
from t2v_eval.utils.files import sha256

WORDS = ["red", "old", "tall", "quiet", "small", "young", "happy", "tired", "brave", "calm"]
INFO = {"frames": 81, "width": 832, "height": 480, "duration": 5.0625, "fps": 16}
USED = {"t2v-eval": "0.1.0", "av": "18.1.1", "torch": "2.8.0", "transformers": "5.27.0"}
NAMINGS = {
    "id and seed": ("auto", "s{n}_seed{n}.mp4"),
    "prompt inside a name": ("auto", "t2v-14B_1280x720_1_{start}_20260101_12{clock}.mp4"),
    "index and repeat": ("index", "sample_{n:05}-0.mp4"),
}


def story(number: int) -> Prompt:
    who = " ".join(WORDS[int(digit)] for digit in f"{number:05}")
    texts = [f"A {who} woman {act}" for act in ("opens a wooden box", "takes out a letter", "hands it to a man")]
    events, source = tuple(Event(text=text) for text in texts), Source(name="suite", id=f"s{number}")
    return Prompt(id=f"s{number}", text=". ".join(texts) + ".", events=events, source=source)


def matching_seconds(files: int, by: str, naming: str) -> float:
    prompts = [story(number) for number in range(files)]
    with TemporaryDirectory() as folder:
        for n, prompt in enumerate(prompts):
            start, clock = prompt.text[:50].replace(" ", "_"), f"{n // 60 % 60:02}{n % 60:02}"
            Path(folder, naming.format(n=n, start=start, clock=clock)).touch()
        started = time.process_time()
        (matching,) = match_videos(Path(folder), prompts, by=by)
        seconds = time.process_time() - started
    assert len(matching.videos) == files
    return seconds


def write_run(folder: Path, videos: int) -> None:
    def write(file: Path, fields: object) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(fields))

    manifest, judge = Manifest(format=1, model="invented", suite="suite"), Instrument(judge="none", protocol="none@1")
    verdicts, chance = folder / "verdicts" / instrument_key(judge), random.Random(0)
    write(verdicts / "instrument.json", judge.as_dict())
    (folder / "videos").mkdir()
    with (folder / "suite.jsonl").open("w") as suite:
        for prompt in map(story, range(videos)):
            print(prompt.model_dump_json(exclude_defaults=True), file=suite)
            (item,), file = items_of(prompt, manifest), folder / "videos" / f"{prompt.id}.mp4"
            file.write_text(prompt.id)
            content, stamp = sha256(file), [file.stat().st_size, file.stat().st_mtime_ns]
            record = {"id": prompt.id, "seed": 0, "file": f"videos/{file.name}", "sha256": content, "stamp": stamp}
            record |= {"info": INFO, "clips": [{"sent": prompt.text, "details": {"output": INFO}}], "environment": USED}
            write(folder / "records" / item.key[:2] / f"{item.key}.json", record)
            vote = {
                "findings": [{"p": chance.random(), "start": at + 0.5, "end": at + 1.0} for at in range(3)],
                "frames": list(range(8)),
                "environment": USED,
                "exchanges": [{"sent": f"Does it show this? {one.text}", "received": "Yes"} for one in prompt.events],
            }
            key = verdict_key(item, content)
            write(verdicts / key[:2] / f"{key}.0.json", vote)
    write(folder / "manifest.json", manifest.model_dump(mode="json", exclude={"asked"}))


def report_cost(checkout: Path, run: Path, format: str) -> tuple[float, float]:
    """CPU seconds and peak MB."""
    command = [sys.executable, "-m", "t2v_eval", "report", str(run), "--format", format]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    process = subprocess.Popen(command, cwd=checkout, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["matching", "report"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--baseline", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--videos", type=int, default=100_000)
    parser.add_argument("--format", action="append")
    options = parser.parse_args()
    if options.part == "matching":
        for name, (by, naming) in NAMINGS.items():
            with ProcessPoolExecutor(2) as pool:  # side by side, so that both sizes meet the same load
                large = pool.submit(matching_seconds, 50_000, by, naming)
                few, many = fmean(pool.map(matching_seconds, [5_000] * 10, repeat(by), repeat(naming))), large.result()
            print(f"{name}: 5,000 files {few:.2f} s, 50,000 files {many:.2f} s of CPU: {many / few:.1f} times")
        return
    if not (options.folder and options.baseline):
        parser.error("report needs FOLDER and --baseline")
    if not (run := options.folder.resolve()).exists():
        write_run(run, options.videos)
    for format in options.format or ["table", "json", "csv"]:
        checkouts = options.baseline.resolve(), Path(__file__).parents[1]
        with ThreadPoolExecutor() as pool:  # at once, so that both meet the same load
            then, now = pool.map(partial(report_cost, run=run, format=format), checkouts)
        print(
            f"{format}: {now[0]:.1f} s of CPU against {then[0]:.1f} ({now[0] / then[0]:.2f}); "
            f"{now[1]:,.0f} MB against {then[1]:,.0f} ({now[1] / then[1]:.2f})"
        )


if __name__ == "__main__":
    main()
