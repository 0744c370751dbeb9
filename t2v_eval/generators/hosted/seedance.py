"""ByteDance's Seedance, through Volcengine's Ark API."""

from t2v_eval.generators.hosted.connection import HttpResponse, JobFailed
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider

_TASKS = "/api/v3/contents/generations/tasks"


class Seedance(VideoProvider):
    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        output = self.output
        body = {"model": self.model.id, "content": [{"type": "text", "text": text}], "seed": (seed or 0) % 2**31}
        body |= {"resolution": output.resolution, "ratio": output.ratio, "duration": output.seconds}
        return JobHandle(id=str(self.call("POST", _TASKS, body | self.model.fixed)["id"]))

    def poll(self, handle: JobHandle) -> str | None:
        task = self.call("GET", f"{_TASKS}/{handle.id}")
        if task["status"] == "failed":
            raise self.failure("{code}: {message}".format_map({"code": "", "message": ""} | (task.get("error") or {})))
        if task["status"] in {"cancelled", "expired"}:  # it expires in the queue, without having run
            raise JobFailed(task["status"])
        self.note_rewriting(handle, task)
        return str(task["content"]["video_url"]) if task["status"] == "succeeded" else None

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        if reply.status < 400:
            return None
        if "Overdue" in reply.text:
            return self.connection.no_money(reply)
        return self.refusal(reply.text) if "SensitiveContentDetected" in reply.text else None
