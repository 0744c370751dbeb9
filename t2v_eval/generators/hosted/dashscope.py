"""Alibaba's hosted Wan, through DashScope."""

from t2v_eval.generators.hosted.connection import HttpResponse, NotFound
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider

_REFUSED = ("DataInspectionFailed", "IPInfringementSuspect")


class DashScope(VideoProvider):
    submit_headers = {"X-DashScope-Async": "enable"}

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        output = self.output
        shape = {"resolution": output.resolution, "ratio": output.ratio, "duration": output.seconds}
        parameters = shape | {"seed": (seed or 0) % 2**31} | self.model.fixed
        body = {"model": self.model.id, "input": {"prompt": text}, "parameters": parameters}
        task = self.call("POST", "/api/v1/services/aigc/video-generation/video-synthesis", body)
        return JobHandle(id=str(task["output"]["task_id"]))

    def poll(self, handle: JobHandle) -> str | None:
        task = self.call("GET", f"/api/v1/tasks/{handle.id}")["output"]
        if task["task_status"] == "UNKNOWN":
            raise NotFound("DashScope keeps a job for 24 hours, in the region that made it")
        if task["task_status"] in {"FAILED", "CANCELED"}:
            why = f"{task.get('code') or task['task_status']}: {task.get('message')}"
            raise self.refusal(why) if task.get("code") in _REFUSED else self.failure(why)
        self.note_rewriting(handle, task)
        return str(task["video_url"]) if task["task_status"] == "SUCCEEDED" else None

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        """An error has a `code` at the top, also inside HTTP 200."""
        code = reply.body.get("code") if isinstance(reply.body, dict) else None
        if code in _REFUSED:
            return self.refusal(reply.body.get("message"))
        if code in ("Arrearage", "AllocationQuota.FreeTierOnly"):
            return self.connection.no_money(reply)
        return (
            self.connection.rejected(reply) if code and reply.status == 200 and not reply.body.get("output") else None
        )
