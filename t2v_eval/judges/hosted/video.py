"""Sends frames as one video with their true times, to the servers that take video."""

import base64
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from t2v_eval.errors import Stopped
from t2v_eval.video.frame import Frame

_TICKS = 100  # a second. vLLM times a frame by its index over the rate, and this keeps uneven times true.
_GEMINI_MOST_FPS = 24
_GEMINI_ENDINGS = {"STOP": "stop", "MAX_TOKENS": "length", "CONTINUATION": "length"}
_GEMINI_BLOCKS = ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "LANGUAGE", "ESCALATION")


class VideoInput(NamedTuple):
    """A video as a part of a chat message, with any further request fields that it needs."""

    part: dict[str, Any]  # of the message
    fields: dict[str, Any] = {}  # of the request


def for_vllm(frames: Sequence[Frame], jpeg_urls: Sequence[str]) -> VideoInput:
    """Pack JPEG frames as the `video_url` that vLLM takes, with each frame's time."""
    ticks = [round((frame.time or 0) * _TICKS) for frame in frames]
    timing = {"fps": _TICKS, "frames_indices": ticks, "total_num_frames": ticks[-1] + 1}
    url = "data:video/jpeg;base64," + ",".join(url.partition(",")[2] for url in jpeg_urls)
    fields = {"media_io_kwargs": {"video": timing | {"duration": (ticks[-1] + 1) / _TICKS}}}
    return VideoInput({"type": "video_url", "video_url": {"url": url}}, fields)


def for_gemini(frames: Sequence[Frame]) -> VideoInput:
    """Encode evenly spaced frames as a silent MP4, with the rate at which Gemini must read it to see each."""
    from t2v_eval.video.writer import write_video

    fps = (len(frames) - 1) / (frames[-1].time or 1)
    with TemporaryDirectory() as folder:
        write_video(file := Path(folder, "clip.mp4"), [frame.image for frame in frames], fps)
        data = {"mimeType": "video/mp4", "data": base64.b64encode(file.read_bytes()).decode()}
    rate = {"fps": min(round(fps, 4), _GEMINI_MOST_FPS)}
    return VideoInput({"inlineData": data, "videoMetadata": rate, "mediaProcessing": "STATIC"})  # or it may skip frames


def gemini_request(body: dict[str, Any]) -> dict[str, Any] | None:
    """Convert a chat request that holds a Gemini video to a generateContent request. None for any other request."""
    parts = body["messages"][0]["content"]
    if isinstance(parts, str) or "inlineData" not in parts[0]:
        return None
    config = {"maxOutputTokens": body.get("max_completion_tokens") or body.get("max_tokens")}
    if wanted := body.get("response_format"):
        config |= {"responseMimeType": "application/json", "responseJsonSchema": wanted["json_schema"]["schema"]}
    if effort := body.get("reasoning_effort"):
        config["thinkingConfig"] = {"thinkingBudget": 0} if effort == "none" else {"thinkingLevel": effort}
    config |= {name: body[name] for name in ("temperature", "seed") if name in body}
    contents = [{"role": "user", "parts": [parts[0], {"text": parts[-1]["text"]}]}]
    return {
        "contents": contents,
        "generationConfig": {name: value for name, value in config.items() if value is not None},
    }


def gemini_completion(data: Any) -> dict[str, Any]:
    """Convert generateContent's response to a chat completion. Raises `ValueError` if it is malformed."""
    try:
        candidate = {} if data.get("promptFeedback", {}).get("blockReason") else data["candidates"][0]
        text = "".join(
            part.get("text", "") for part in candidate.get("content", {}).get("parts", ()) if not part.get("thought")
        )
        counts, reason = data.get("usageMetadata", {}), candidate.get("finishReason", "SAFETY")
        if reason == "PUP_LIMITED_DISABLED":
            raise Stopped("Google has disabled this account under its prohibited use policy. Finished work is kept.")
        blocked = reason.removeprefix("IMAGE_") in _GEMINI_BLOCKS
        choice = {
            "message": {"content": text},
            "finish_reason": "content_filter" if blocked else _GEMINI_ENDINGS.get(reason, "error"),
        }
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("not a generateContent reply") from error
    names = {"prompt_tokens": "prompt", "completion_tokens": "candidates", "total_tokens": "total"}
    usage = {ours: counts.get(f"{theirs}TokenCount") for ours, theirs in names.items()}
    return {"choices": [choice], "model": data.get("modelVersion"), "usage": usage}
