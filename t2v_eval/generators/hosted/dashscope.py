"""Alibaba's hosted Wan, through DashScope."""

from t2v_eval.generators.hosted.connection import HttpResponse, NotFound
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider

_MODERATION_CODES = ("DataInspectionFailed", "IPInfringementSuspect")


class DashScope(VideoProvider):
    """The adapter for DashScope's asynchronous video API."""

    submit_headers = {"X-DashScope-Async": "enable"}

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a video job and return its handle."""
        output = self.output
        shape = {"resolution": output.resolution, "ratio": output.ratio, "duration": output.seconds}
        parameters = shape | {"seed": (seed or 0) % 2**31} | self.model.fixed
        body = {"model": self.model.id, "input": {"prompt": text}, "parameters": parameters}
        task = self.call("POST", "/api/v1/services/aigc/video-generation/video-synthesis", body)
        return JobHandle(id=str(task["output"]["task_id"]))

    def poll(self, handle: JobHandle) -> str | None:
        """Return the video's URL, or None while the job runs. Raises if the job failed or has expired."""
        task = self.call("GET", f"/api/v1/tasks/{handle.id}")["output"]
        if task["task_status"] == "UNKNOWN":
            raise NotFound("DashScope keeps a job for 24 hours, in the region that made it")
        if task["task_status"] in {"FAILED", "CANCELED"}:
            reason = f"{task.get('code') or task['task_status']}: {task.get('message')}"
            raise self.moderation_error(reason) if task.get("code") in _MODERATION_CODES else self.job_error(reason)
        self.record_rewritten_prompt(handle, task)
        return str(task["video_url"]) if task["task_status"] == "SUCCEEDED" else None

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for the reply's top-level error `code`, which may also come with HTTP 200."""
        code = reply.body.get("code") if isinstance(reply.body, dict) else None
        if code in _MODERATION_CODES:
            return self.moderation_error(reply.body.get("message"))
        if code in ("Arrearage", "AllocationQuota.FreeTierOnly"):
            return self.connection.no_money(reply)
        if code and reply.status == 200 and not reply.body.get("output"):
            return self.connection.rejection_error(reply)
        return None
