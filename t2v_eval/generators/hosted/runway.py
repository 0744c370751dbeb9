"""Runway's API, for its own model and those that it resells."""

from t2v_eval.generators.hosted.connection import HttpResponse
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider, given


class Runway(VideoProvider):
    headers = {"Authorization": "Bearer {key}", "X-Runway-Version": "2024-11-06"}

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        output = self.output
        body = given(model=self.model.id, promptText=text, ratio=output.ratio, duration=output.seconds, seed=seed)
        body |= given(resolution=output.resolution)
        if self.model.id == "h3_max":
            body["promptExpansionMode"] = "disabled"
        return JobHandle(id=str(self.call("POST", "/v1/text_to_video", self.model.fixed | body | output.extra)["id"]))

    def poll(self, handle: JobHandle) -> str | None:
        task = self.call("GET", f"/v1/tasks/{handle.id}")
        if task["status"] in {"FAILED", "CANCELLED"}:
            raise self.failure(f"{task.get('failureCode') or task['status']}: {task.get('failure')}")
        return str(task["output"][0]) if task["status"] == "SUCCEEDED" else None

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        return self.connection.no_money(reply) if reply.status == 400 and "credit" in reply.text.lower() else None
