"""Times frame sampling against OpenCV and decord, and compares the memory for a long video and a short one.

    python scripts/benchmark_frames.py speed CLIP_720P.mp4
    python scripts/benchmark_frames.py memory CLIP.mp4

`speed` needs decord and opencv-python-headless.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
import psutil

from t2v_eval.video.frame import Sampling
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

SIZE = (512, 320)
STORYEVAL = Sampling(32, by="index", squeeze=SIZE, every=4, at_least=4)
REQUESTS = 6  # three votes of two requests
FPS = 24
SAMPLING_SCRIPT = (
    "import sys; from t2v_eval.video.reader import *; Video(sys.argv[1]).sample(Sampling(32, max_side=768))"
)


def storyeval_indexes(total: int) -> list[int]:
    """Return the indexes of the frames that StoryEval samples from a video of `total` frames."""
    return [int(position) for position in np.linspace(0, total - 1, max(4, min(32, total // 4)))]


def seek_per_frame(clip: Path) -> None:
    """Sample with OpenCV as StoryEval does: each request opens the video and seeks to each frame."""
    import cv2

    for _ in range(REQUESTS):
        capture = cv2.VideoCapture(str(clip))
        for position in storyeval_indexes(int(capture.get(cv2.CAP_PROP_FRAME_COUNT))):
            capture.set(cv2.CAP_PROP_POS_FRAMES, position)
            cv2.resize(capture.read()[1], SIZE)
        capture.release()


def decord_pass(clip: Path, threads: int) -> None:
    """Sample once with decord at its best: it scales while decoding, and fetches one batch."""
    import decord

    reader = decord.VideoReader(str(clip), width=SIZE[0], height=SIZE[1], num_threads=threads)
    reader.get_batch(storyeval_indexes(len(reader))).asnumpy()


def sample_with_reader(clip: Path, requests: int) -> None:
    """Sample one `Video` once for each request."""
    video = Video(clip)
    for _ in range(requests):
        video.sample(STORYEVAL)


def time_call(work: Callable[[], None]) -> float:
    """Return the seconds that a call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare_speed(clip: Path, rounds: int) -> None:
    """Print the median time of sampling a clip with our reader and with decord, and one timing of OpenCV."""
    print(f"first video, with the start of the decoder process: {time_call(lambda: sample_with_reader(clip, 1)):.2f} s")
    print(Video(clip).info)
    methods: dict[str, Callable[[], None]] = {
        "ours, three votes": lambda: sample_with_reader(clip, REQUESTS),
        "decord, one thread": lambda: decord_pass(clip, 1),
        "decord, all threads": lambda: decord_pass(clip, 0),
        "ours, one pass": lambda: sample_with_reader(clip, 1),
    }
    # Taken in turns, so that a change in the machine's load falls on all of them.
    times = [{name: time_call(work) for name, work in methods.items()} for _ in range(rounds)]
    median = {name: statistics.median(round_times[name] for round_times in times) for name in methods}
    median["OpenCV, three votes"] = time_call(lambda: seek_per_frame(clip))  # once, as it takes a minute
    for name, value in median.items():
        print(f"{name}: {value:.2f} s")
    print(f"three votes: {median['OpenCV, three votes'] / median['ours, three votes']:.0f}x OpenCV")
    best = min(median["decord, one thread"], median["decord, all threads"])
    print(f"one pass: {best / median['ours, member pass']:.2f}x decord's better setting")


def write_looped(piece: Path, path: Path, minutes: int) -> None:
    """Repeat the one-second video `piece` for some minutes into `path`, without encoding it again."""
    with av.open(str(path), "w") as output:
        stream = None
        for second in range(60 * minutes):
            with av.open(str(piece)) as source:
                stream = stream or output.add_stream_from_template(source.streams.video[0])
                for packet in source.demux():
                    if packet.pts is not None and packet.dts is not None and packet.time_base:
                        shift = int(second / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)


def peak_megabytes(video: Path) -> float:
    """Return the peak resident memory of a new process that samples the video, together with its decoder's."""
    peak = 0
    with subprocess.Popen([sys.executable, "-c", SAMPLING_SCRIPT, video]) as process:
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(member.memory_info().rss for member in (watched, *watched.children())))
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"Sampling {video} failed.")
    return peak / 1e6


def compare_memory(clip: Path) -> None:
    """Print the peak memory of sampling one minute and ten minutes of 1080p video.

    The videos hold one picture still: that takes the same memory as a moving one, and far less time.
    """
    (frame,) = Video(clip).sample(Sampling(1, squeeze=(1920, 1080)))
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        piece, path = Path(folder, "piece.mp4"), Path(folder, "looped.mp4")
        write_video(piece, [frame.image] * FPS, FPS)
        for minutes in (1, 10):
            write_looped(piece, path, minutes)
            start = time.perf_counter()
            peaks[minutes] = peak_megabytes(path)
            print(f"{minutes} min of 1080p: {peaks[minutes]:.0f} MB at the peak, {time.perf_counter() - start:.0f} s")
    print(f"memory: {peaks[10] / peaks[1]:.2f}x")


def main() -> None:
    """Parse the options, and run the speed or the memory comparison."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("speed", "memory"))
    parser.add_argument("clip", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.what == "speed":
        compare_speed(arguments.clip, arguments.rounds)
    else:
        compare_memory(arguments.clip)


if __name__ == "__main__":
    main()
