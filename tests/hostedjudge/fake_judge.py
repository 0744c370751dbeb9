"""A chat-completions server on loopback, and small videos for it to judge."""

import base64
import io
import json
import re
import time
import zlib

import numpy as np
from PIL import Image

from t2v_eval.video.writer import write_video
from tests.loopback import Loopback, Response


def completion(text, finish="stop", usage=(1000, 100), logprobs=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    counts = {"prompt_tokens": usage[0], "completion_tokens": usage[1]} if usage else None
    return Response({"model": "served-1", "choices": [{**choice, "logprobs": logprobs}], "usage": counts})


def error(status, message="no", code=None, **headers):
    return Response({"error": {"message": message, "code": code}}, status, headers)


def question(request):
    return request.json["messages"][0]["content"][-1]["text"]


def pictures(request):
    return [part for part in request.json["messages"][0]["content"] if part["type"] == "image_url"]


def images_of(request):
    files = (base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in pictures(request))
    return [Image.open(io.BytesIO(file)) for file in files]


def is_shown(event):
    """The fake's opinion: arbitrary, but always the same."""
    return zlib.crc32(event.encode()) % 3 > 0


def verdicts(request):
    """A sound reply to any request of either protocol."""
    text = question(request)
    shown = [is_shown(event) for event in re.findall(r"^\d+\. (.*)$", text, re.MULTILINE)]
    if "[COMPLETE_LIST]" in text:
        return completion(f"Thinking it over.\n**[COMPLETE_LIST]: {', '.join(str(int(one)) for one in shown)}**.")
    if '"event_1"' in text:
        events = {
            f"event_{number}": {"reason": "Seen.", "shown": one, "start": number / 10, "end": number / 5}
            for number, one in enumerate(shown, 1)
        }
        return completion(json.dumps(events))
    if asked := re.findall(r"^Question (\d+):", text, re.MULTILINE):
        return completion(json.dumps({f"q{number}": "A" for number in asked}))
    return completion("A" if text.endswith("letter.") else "Colours change.")


class FakeJudge(Loopback):
    """Gives the `script`'s responses in turn, and then what `answer` says."""

    def __init__(self, *script, answer=verdicts, latency=0.0):
        self.script, self.answer, self.latency = list(script), answer, latency

    def respond(self, request):
        with self.lock:
            if self.script:
                return self.script.pop(0)
        time.sleep(self.latency)
        return self.answer(request)


def events_of(number):
    return [f"Story {number}: step {step}" for step in range(2 + number % 3)]


def make_videos(folder, count, frames=8):
    """`count` different videos in `folder`, and the path of their suite."""
    folder.mkdir(parents=True)
    for number in range(count):
        colours = np.random.default_rng(number).integers(0, 255, (frames, 1, 1, 3), dtype=np.uint8)
        write_video(folder / f"s{number}.mp4", np.tile(colours, (1, 32, 48, 1)), 8)
    suite = folder.with_suffix(".jsonl")
    rows = ({"id": f"s{n}", "prompt": f"Story {n}.", "events": events_of(n)} for n in range(count))
    suite.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return suite
