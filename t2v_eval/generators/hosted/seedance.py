"""ByteDance's Seedance, through Volcengine's Ark API."""

from t2v_eval.generators.hosted.connection import HttpResponse, JobFailed
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider

_TASKS = "/api/v3/contents/generations/tasks"


class Seedance(VideoProvider):
    """The adapter for Ark's video generation tasks."""

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a video job and return its handle."""
        output = self.output
        body = {"model": self.model.id, "content": [{"type": "text", "text": text}], "seed": (seed or 0) % 2**31}
        body |= {"resolution": output.resolution, "ratio": output.ratio, "duration": output.seconds}
        return JobHandle(id=str(self.call("POST", _TASKS, body | self.model.fixed)["id"]))

    def poll(self, handle: JobHandle) -> str | None:
        """Return the video's URL, or None while the job runs. Raises if the job failed, was cancelled or expired."""
        task = self.call("GET", f"{_TASKS}/{handle.id}")
        if task["status"] == "failed":
            error = {"code": "", "message": ""} | (task.get("error") or {})
            raise self.job_error(f"{error['code']}: {error['message']}")
        if task["status"] in {"cancelled", "expired"}:  # it expires in the queue, without having run
            raise JobFailed(task["status"])
        self.record_rewritten_prompt(handle, task)
        return str(task["content"]["video_url"]) if task["status"] == "succeeded" else None

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for an overdue account or a moderation refusal; otherwise None."""
        if reply.status < 400:
            return None
        if "Overdue" in reply.text:
            return self.connection.no_money(reply)
        return self.moderation_error(reply.text) if "SensitiveContentDetected" in reply.text else None
