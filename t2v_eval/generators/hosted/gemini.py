"""Gemini Omni, through background interactions."""

import base64
import re

from t2v_eval.generators.hosted.connection import HttpResponse, JobFailed
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider, mentions_moderation
from t2v_eval.utils.http import GOOGLE_NO_MONEY

# The last two wait for input that will never come.
_FAILED_STATUSES = {"failed", "cancelled", "incomplete", "budget_exceeded", "requires_action", "idle"}


class Gemini(VideoProvider):
    """The adapter for the Gemini interactions API."""

    headers = {"x-goog-api-key": "{key}"}

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a background interaction that makes the video, and return its handle."""
        output = self.output
        video = {"aspect_ratio": output.ratio, "resolution": output.resolution, "duration": f"{output.seconds}s"}
        body = {
            "model": self.model.id,
            "input": text,
            "response_format": {"type": "video", "delivery": "uri"} | video,
            "generation_config": {"seed": (seed or 0) % 2**31},
            "background": True,
            "store": True,  # or it could not be polled
        }
        return JobHandle(id=str(self.call("POST", "/v1beta/interactions", body)["id"]))

    def poll(self, handle: JobHandle) -> str | bytes | None:
        """Return the video's bytes or download path, or None until it is ready. Raises if the job gave no video."""
        job = self.call("GET", f"/v1beta/interactions/{handle.id}")
        if job["status"] != "completed" and job["status"] not in _FAILED_STATUSES:
            return None
        steps = [step for step in job.get("steps") or () if step["type"] == "model_output"]
        parts = [part for step in steps for part in step.get("content") or ()]
        video = next((part for part in parts if part["type"] == "video"), None)
        step_errors = (step["error"] for step in steps if step.get("error"))
        error = job.get("error") or job.get("errors") or next(step_errors, None)
        if video is None and (error or job["status"] != "completed"):
            raise self.job_error(f"{job['status']}: {error or 'no reason given'}")
        if video is None:
            raise self.moderation_error(
                " ".join(part.get("text", "") for part in parts) or "it completed without a video"
            )
        return base64.b64decode(video["data"]) if video.get("data") else self._download_path(video["uri"])

    def _download_path(self, uri: str) -> str | bytes | None:
        """Return the API path from which to download a file, or None while Google is still processing it.

        The host in the URI is ignored, since this download needs the key.
        """
        path = "/v1beta/files/" + re.findall(r"files/([\w-]+)", uri)[0]
        state = self.call("GET", path)["state"]
        if state == "FAILED":
            raise JobFailed("Google could not process the video's file")
        return f"{path}:download?alt=media" if state == "ACTIVE" else None

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for a bad key, an empty balance or a moderation refusal; otherwise None."""
        if reply.status == 400 and "API_KEY_INVALID" in reply.text:
            return self.connection.bad_key(reply.status)
        if reply.status in {403, 429} and GOOGLE_NO_MONEY.search(reply.text):
            return self.connection.no_money(reply)
        if reply.status == 400 and mentions_moderation(reply.text):
            return self.moderation_error(reply.text)
        return None
