"""Runway's API, for its own model and those that it resells."""

from t2v_eval.generators.hosted.connection import HttpResponse
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider, without_none


class Runway(VideoProvider):
    """The adapter for Runway's text-to-video API."""

    headers = {"Authorization": "Bearer {key}", "X-Runway-Version": "2024-11-06"}

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a video job and return its handle."""
        output = self.output
        body = without_none(
            model=self.model.id, promptText=text, ratio=output.ratio, duration=output.seconds, seed=seed
        )
        body |= without_none(resolution=output.resolution)
        if self.model.id == "h3_max":
            body["promptExpansionMode"] = "disabled"
        return JobHandle(id=str(self.call("POST", "/v1/text_to_video", self.model.fixed | body | output.extra)["id"]))

    def poll(self, handle: JobHandle) -> str | None:
        """Return the video's URL, or None while the job runs. Raises if the job failed."""
        task = self.call("GET", f"/v1/tasks/{handle.id}")
        if task["status"] in {"FAILED", "CANCELLED"}:
            raise self.job_error(f"{task.get('failureCode') or task['status']}: {task.get('failure')}")
        return str(task["output"][0]) if task["status"] == "SUCCEEDED" else None

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for an account that is out of credits; otherwise None."""
        if reply.status == 400 and "credit" in reply.text.lower():
            return self.connection.no_money(reply)
        return None
