"""A chat-completions server on loopback, and small videos for it to judge."""

import base64
import io
import json
import re
import time
import zlib

import av
import numpy as np
from PIL import Image, ImageColor

from t2v_eval.video.writer import write_video
from tests.loopback import Loopback, Response

PALETTE = {name: ImageColor.getrgb(name) for name in ("red", "green", "blue", "yellow", "black", "white")}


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


def frames_of(request):
    """The pictures, or the frames of a video as vLLM or Gemini is sent it."""
    if "contents" in request.json:
        video = base64.b64decode(request.json["contents"][0]["parts"][0]["inlineData"]["data"])
        with av.open(io.BytesIO(video)) as container:
            return [frame.to_image() for frame in container.decode(video=0)]
    if video := request.json["messages"][0]["content"][0].get("video_url"):
        return [Image.open(io.BytesIO(base64.b64decode(file))) for file in video["url"].split(",")[1:]]
    return images_of(request)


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
        usage = (max(1000, len(text) // 2), 100)
        return completion(json.dumps({f"q{number}": "A" for number in asked}), usage=usage)
    return completion("A" if text.endswith("letter.") else "Colours change.")


def is_proof(request):
    return b"This is a test clip" in request.body


def colours_in(images, tokens=10):
    def nearest(image):
        pixel = np.array(image.convert("RGB").getpixel((8, 8)))
        return min(PALETTE, key=lambda name: np.abs(pixel - PALETTE[name]).sum())

    return completion(json.dumps({"colours": list(map(nearest, images))}), usage=(tokens, 0))


class FakeJudge(Loopback):
    """Gives the `script`'s responses in turn, and then what `answer` says.

    It passes the proof that comes before a judge's first use, and keeps those requests apart, in `proofs`. Its count
    of tokens there is too low to go by, since its other counts are constant.
    """

    proof_tokens = 10

    def __init__(self, *script, answer=verdicts, latency=0.0):
        self.script, self.answer, self.latency, self.proofs = list(script), answer, latency, []

    def _answer(self, request):
        if not is_proof(request) or request.path.endswith("/files"):
            return super()._answer(request)
        self.proofs.append(request)
        reply = colours_in(frames_of(request), self.proof_tokens)
        if "contents" not in request.json:
            return reply
        parts = [{"text": reply.body["choices"][0]["message"]["content"]}]
        counts = {"promptTokenCount": 1500, "candidatesTokenCount": 60}
        return Response(
            {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}], "usageMetadata": counts}
        )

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
