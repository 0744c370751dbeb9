"""How matching grows with a folder, and what `report` takes on a large run.

    python -m scripts.benchmark_runs matching
    python -m scripts.benchmark_runs report FOLDER

The runs are kept in FOLDER for a second measurement. Every video has a story of its own, with events of its own, which
is the worst case.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from t2v_eval.core import EVENTS, Event, Instrument, Prompt, Source
from t2v_eval.matching.match import match_videos
from t2v_eval.runs.folder import write_manifest
from t2v_eval.runs.instruments import Instruments
from t2v_eval.runs.records import Manifest, check_key, items_of, verdict_key
from t2v_eval.runs.stamps import stamp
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
    """Invent a story of three events that no other number shares."""
    who = " ".join(WORDS[int(digit)] for digit in f"{number:05}")
    texts = [f"A {who} woman {act}" for act in ("opens a wooden box", "takes out a letter", "hands it to a man")]
    events, source = tuple(Event(text=text) for text in texts), Source(name="suite", id=f"s{number}")
    return Prompt(id=f"s{number}", text=". ".join(texts) + ".", events=events, source=source)


def matching_seconds(files: int, by: str, naming: str) -> float:
    """Return the CPU seconds taken to match this many empty files, named by `naming`, to their stories."""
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
    """Write a judged run of this many videos, without waiting for the disk as a real run does."""

    def write(file: Path, fields: object) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(fields))

    manifest, judge = Manifest(model="invented", suite="suite"), Instrument(judge="none", protocol="none@1")
    checks, chance, asked = folder / "checks" / check_key(judge, EVENTS), random.Random(0), {}
    Instruments(folder).add(judge)
    (folder / "videos").mkdir()
    with (folder / "suite.jsonl").open("w") as suite:
        for prompt in map(story, range(videos)):
            print(prompt.model_dump_json(exclude_defaults=True), file=suite)
            (item,), file = items_of(prompt, manifest), folder / "videos" / f"{prompt.id}.mp4"
            file.write_text(prompt.id)
            content, asked[prompt.id] = sha256(file), manifest.seeds
            record = {
                "id": prompt.id,
                "seed": 0,
                "file": f"videos/{file.name}",
                "sha256": content,
                "stamp": stamp(file),
            }
            record |= {"info": INFO, "clips": [{"sent": prompt.text, "details": {"output": INFO}}], "environment": USED}
            write(folder / "records" / item.key[:2] / f"{item.key}.json", record)
            vote = {
                "findings": {
                    index: {"p": chance.random(), "start": index + 0.5, "end": index + 1.0} for index in range(3)
                },
                "frames": list(range(8)),
                "environment": USED,
                "exchanges": [
                    {"sent": f"Does it show this? {event.text}", "received": "Yes"} for event in prompt.events
                ],
            }
            key = verdict_key(item, content)
            write(checks / key[:2] / f"{key}.0.json", vote)
    write_manifest(folder, manifest.asking(asked))


def report_cost(run: Path, format: str) -> tuple[float, float]:
    """Run `report` in a new process, and return its CPU seconds and peak memory in MB."""
    command = [sys.executable, "-m", "t2v_eval", "report", str(run), "--format", format]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    """Run the part named on the command line, and print its figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["matching", "report"])
    parser.add_argument("folder", type=Path, nargs="?")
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
    if not options.folder:
        parser.error("report needs FOLDER")
    runs = {size: options.folder / str(size) for size in (options.videos // 10, options.videos)}
    for size, run in runs.items():
        if not run.exists():
            write_run(run, size)
    for format in options.format or ["table", "json", "csv"]:
        (few, _), (many, memory) = (report_cost(run, format) for run in runs.values())
        print(f"{format}: {many:.1f} s of CPU, {many / few:.1f} times that of a tenth of the videos; {memory:,.0f} MB")


if __name__ == "__main__":
    main()
