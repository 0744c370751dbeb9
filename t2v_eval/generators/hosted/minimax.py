"""MiniMax: the v2 API of the H3 family, and the v1 API of Hailuo."""

import re

from t2v_eval.generators.hosted.connection import HttpResponse, NotFound
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider
from t2v_eval.utils.http import NotAccepted, OutcomeUnknown

_REFUSED = {1026, 1027}


class MiniMax(VideoProvider):
    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        body = self._common() | {"content": [{"type": "text", "text": text}], "ratio": self.output.ratio}
        return JobHandle(id=str(self.call("POST", "/v2/video_generation", body)["task_id"]))

    def poll(self, handle: JobHandle) -> str | None:
        task = self.call("GET", f"/v2/query/video_generation/{handle.id}")["task"]
        if task["status"] == "succeeded":
            return str(task["content"]["url"])
        if task["status"] == "expired":
            raise NotFound("MiniMax says that the job has expired")
        if task["status"] in {"failed", "cancelled"}:
            error = task.get("error") or {}
            why = error.get("message") or task["status"]
            raise self.refusal(why) if str(error.get("code")) in map(str, _REFUSED) else self.failure(why)
        return None

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        if not (isinstance(reply.body, dict) and reply.body.get("type") == "error"):
            return None
        code = re.search(r"\((\d+)\)\s*$", str(reply.body["error"].get("message")))
        return self._fault_of(int(code[1]), reply) if code and reply.status != 404 else None

    def _common(self) -> dict[str, object]:
        output = self.output
        return {
            "model": self.model.id,
            "resolution": output.resolution,
            "duration": output.seconds,
        } | self.model.fixed

    def _fault_of(self, code: int, reply: HttpResponse) -> Exception:
        faults = {
            1002: NotAccepted(str(reply), reply.wait),
            1004: self.connection.bad_key(reply.status),
            1008: self.connection.no_money(reply),
            2013: self.connection.rejected(reply),
        }
        return self.refusal(reply.text) if code in _REFUSED else faults.get(code, OutcomeUnknown(str(reply)))


class Hailuo(MiniMax):
    def as_sent(self, text: str) -> str:
        return text.replace("[", "(").replace("]", ")")  # square brackets would be read as camera commands

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        return JobHandle(
            id=str(self.call("POST", "/v1/video_generation", self._common() | {"prompt": text})["task_id"])
        )

    def poll(self, handle: JobHandle) -> str | None:
        task = self.call("GET", "/v1/query/video_generation", task_id=handle.id)
        if task["status"] in {"Fail", "Failed"}:
            raise self.failure(task["base_resp"].get("status_msg"))
        if task["status"] != "Success":
            return None
        return str(self.call("GET", "/v1/files/retrieve", file_id=str(task["file_id"]))["file"]["download_url"])

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        """v1 reports its errors inside HTTP 200."""
        body = reply.body if isinstance(reply.body, dict) else {}
        code = (body.get("base_resp") or {}).get("status_code")
        job_failed = body.get("status") in {"Fail", "Failed"} and code not in _REFUSED
        return self._fault_of(code, reply) if code and not job_failed else None
