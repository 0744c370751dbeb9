"""A hosted judge's speed against one request at a time, and its requests per video.

    python scripts/benchmark_hosted_judge.py [--videos 200] [--latency 1] [--video CLIP ...]

The server is a stand-in on loopback that waits and then answers. Nothing is paid.
"""

import argparse
import json
import multiprocessing
import re
import shutil
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import t2v_eval
from t2v_eval.video.reader import Video
from t2v_eval.video.writer import write_video

FORK = multiprocessing.get_context("fork")
EVENTS: list[Any] = ["A woman opens a box", "She takes out a ball", "She leaves"]
SMILE = {"text": "The woman smiles", "kind": "expression", "actor": "the woman", "emotion": "happy"}


class StandIn(ThreadingHTTPServer):
    """A fake chat-completions server that waits for `latency` and counts requests. It runs in its own process."""

    request_queue_size = 256
    latency = FORK.Value("d", 0.0)
    requests = FORK.Value("i", 0)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with self.server.requests.get_lock():
            self.server.requests.value += 1
        time.sleep(self.server.latency.value)
        reply = json.dumps({"choices": [{"message": {"content": answer(body)}, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_: Any) -> None:
        pass


def answer(body: bytes) -> str:
    """Return a well-formed reply to a request of any of the protocols, with every event shown."""
    words = body[body.rfind(b"base64,") + 1 :].decode()  # the pictures are not read, as they would not be here
    if events := set(re.findall(r"event_\d+", words)):
        return json.dumps({event: {"reason": "", "shown": True, "start": 0, "end": 0} for event in events})
    if questions := set(re.findall(r'"(q\d+)"', words)):
        return json.dumps(dict.fromkeys(questions, "A"))
    return "[COMPLETE_LIST]: " + ", ".join("1" * words.count("<flag"))


def time_scoring(server: StandIn, clip: Path, count: int, events: list[Any], **options: Any) -> tuple[float, float]:
    """Seconds, and requests per video, for a whole `score` of `count` copies of a clip."""
    with tempfile.TemporaryDirectory() as scratch:
        videos, suite = Path(scratch, "videos"), Path(scratch, "suite.jsonl")
        videos.mkdir()
        rows = [{"id": f"s{number}", "prompt": f"Story {number}", "events": events} for number in range(count)]
        suite.write_text("\n".join(map(json.dumps, rows)))
        for row in rows:
            shutil.copyfile(clip, videos / f"{row['id']}{clip.suffix}")
        server.requests.value, started = 0, time.perf_counter()
        url = f"http://127.0.0.1:{server.server_port}"
        run = Path(scratch, "run")
        outcome = t2v_eval.score(videos, suite=suite, out=run, judge="openai:stand-in", base_url=url, **options)
        seconds = time.perf_counter() - started
    assert outcome.report and outcome.report.runs[0].counts["scored"] == count
    return seconds, server.requests.value / count


def cpu_seconds() -> float:
    """Return the CPU time used so far by this process, its decoders and the stand-in."""
    process = psutil.Process()
    return sum(member.cpu_times().user + member.cpu_times().system for member in (process, *process.children()))


def drifting_clip(path: Path) -> Path:
    """16 frames of 256 x 256, the size of ModelScope's videos."""
    texture = np.random.default_rng(0).integers(0, 255, (32, 32, 3), dtype=np.uint8).repeat(8, 0).repeat(8, 1)
    write_video(path, (np.roll(texture, 3 * step, axis=1) for step in range(16)), 8)
    return path


def main() -> None:
    """Print the requests per video of each protocol, and the time of concurrent against sequential requests."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--videos", type=int, default=200)
    parser.add_argument("--latency", type=float, default=1.0, help="seconds")
    parser.add_argument("--video", type=Path, action="append", help="a clip to time in place of the small drawn one")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, StandIn(("127.0.0.1", 0), Handler) as server:
        FORK.Process(target=server.serve_forever, daemon=True).start()
        clips = args.video or [drifting_clip(Path(scratch, "drift.mp4"))]
        for name, events, protocol in [
            ("default protocol", EVENTS, "default"),
            (
                "default protocol, with an expression and the run's one test for blurred faces",
                [*EVENTS, SMILE],
                "default",
            ),
            ("storyeval protocol", EVENTS, "storyeval"),
        ]:
            # The proof is made once for a judge, not for each video.
            _, requests = time_scoring(server, clips[0], 1, events, protocol=protocol, judge_settings={"proof": False})
            print(f"Requests per video, {name}: {requests:g}")
        server.latency.value = args.latency
        for clip in clips:
            before, load = cpu_seconds(), psutil.getloadavg()[0]
            together, _ = time_scoring(server, clip, args.videos, EVENTS)
            cpu = (cpu_seconds() - before) / args.videos
            in_turn, _ = time_scoring(server, clip, args.videos, EVENTS, judge_settings={"concurrency": 1})
            info = Video(clip).info
            print(
                f"{args.videos} videos of {info.frames} frames at {info.width} x {info.height}: {together:.1f} s, "
                f"against {in_turn:.1f} s one request at a time: {in_turn / together:.1f}x "
                f"({cpu:.3f} s of CPU a video; load average {load:.1f} at the start)"
            )


if __name__ == "__main__":
    main()
