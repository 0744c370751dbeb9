"""MiniMax: the v2 API of the H3 family, and the v1 API of Hailuo."""

import re

from t2v_eval.generators.hosted.connection import HttpResponse, NotFound
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider
from t2v_eval.utils.http import NotAccepted, OutcomeUnknown

_MODERATION_CODES = {1026, 1027}


class MiniMax(VideoProvider):
    """The adapter for MiniMax's v2 API."""

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a video job and return its handle."""
        body = self._common_fields() | {"content": [{"type": "text", "text": text}], "ratio": self.output.ratio}
        return JobHandle(id=str(self.call("POST", "/v2/video_generation", body)["task_id"]))

    def poll(self, handle: JobHandle) -> str | None:
        """Return the video's URL, or None while the job runs. Raises if the job failed or has expired."""
        task = self.call("GET", f"/v2/query/video_generation/{handle.id}")["task"]
        if task["status"] == "succeeded":
            return str(task["content"]["url"])
        if task["status"] == "expired":
            raise NotFound("MiniMax says that the job has expired")
        if task["status"] in {"failed", "cancelled"}:
            error = task.get("error") or {}
            reason = error.get("message") or task["status"]
            if str(error.get("code")) in map(str, _MODERATION_CODES):
                raise self.moderation_error(reason)
            raise self.job_error(reason)
        return None

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for the code that ends an error's message, as in "... (1008)"; otherwise None."""
        if not (isinstance(reply.body, dict) and reply.body.get("type") == "error"):
            return None
        code = re.search(r"\((\d+)\)\s*$", str(reply.body["error"].get("message")))
        return self._error_for_code(int(code[1]), reply) if code and reply.status != 404 else None

    def _common_fields(self) -> dict[str, object]:
        """Return the request fields that the v1 and v2 APIs share."""
        output = self.output
        return {
            "model": self.model.id,
            "resolution": output.resolution,
            "duration": output.seconds,
        } | self.model.fixed

    def _error_for_code(self, code: int, reply: HttpResponse) -> Exception:
        """Return the exception for one of MiniMax's error codes."""
        if code in _MODERATION_CODES:
            return self.moderation_error(reply.text)
        errors = {
            1002: NotAccepted(str(reply), reply.wait),
            1004: self.connection.bad_key(reply.status),
            1008: self.connection.no_money(reply),
            2013: self.connection.rejection_error(reply),
        }
        return errors.get(code, OutcomeUnknown(str(reply)))


class Hailuo(MiniMax):
    """The adapter for MiniMax's v1 API."""

    def as_sent(self, text: str) -> str:
        return text.replace("[", "(").replace("]", ")")  # square brackets would be read as camera commands

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a video job and return its handle."""
        task = self.call("POST", "/v1/video_generation", self._common_fields() | {"prompt": text})
        return JobHandle(id=str(task["task_id"]))

    def poll(self, handle: JobHandle) -> str | None:
        """Return the video's URL, or None while the job runs. Raises if the job failed."""
        task = self.call("GET", "/v1/query/video_generation", task_id=handle.id)
        if task["status"] in {"Fail", "Failed"}:
            raise self.job_error(task["base_resp"].get("status_msg"))
        if task["status"] != "Success":
            return None
        return str(self.call("GET", "/v1/files/retrieve", file_id=str(task["file_id"]))["file"]["download_url"])

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for the error code that v1 sends inside HTTP 200. A failed job is left to `poll`."""
        body = reply.body if isinstance(reply.body, dict) else {}
        code = (body.get("base_resp") or {}).get("status_code")
        job_failed = body.get("status") in {"Fail", "Failed"} and code not in _MODERATION_CODES
        return self._error_for_code(code, reply) if code and not job_failed else None
