"""Kling's current API, the only one here in which a job can be found again by a name of ours."""

from t2v_eval.generators.hosted.connection import HttpResponse, NotFound
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider
from t2v_eval.utils.http import NotAccepted, OutcomeUnknown


class Kling(VideoProvider):
    """The adapter for Kling's text-to-video API."""

    can_find_jobs = True

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a video job, tagged with `token` so that `find_job` can find it, and return its handle."""
        output = self.output
        settings = {"resolution": output.resolution, "aspect_ratio": output.ratio, "duration": output.seconds}
        settings |= {name: value for name, value in self.model.fixed.items() if name not in self.model.lacks}
        body = {"prompt": text, "settings": settings, "options": {"external_task_id": token}}
        return JobHandle(id=str(self.call("POST", f"/text-to-video/{self.model.id}", body)["data"]["id"]))

    def find_job(self, token: str) -> JobHandle | None:
        """Return the job that was submitted with `token`, or None if Kling has none."""
        try:
            tasks = self.call("GET", "/tasks", external_task_ids=token)["data"]
        except NotFound:
            return None
        return JobHandle(id=str(tasks[0]["id"])) if tasks else None

    def poll(self, handle: JobHandle) -> str | None:
        """Return the video's URL, or None while the job runs. Raises if the job failed or is unknown."""
        tasks = self.call("GET", "/tasks", task_ids=handle.id)["data"]
        if not tasks:
            raise NotFound("Kling does not know the job")
        task = tasks[0]
        if task["status"] == "failed":
            raise self.job_error(task.get("message"))
        if task["status"] != "succeeded":
            return None
        return str({output["type"]: output["url"] for output in task["outputs"]}["video"])

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for the numeric error `code` in the reply, or None if it has none."""
        code = reply.body.get("code") if isinstance(reply.body, dict) else None
        if not code or not isinstance(code, int):
            return None
        if 1000 <= code <= 1004:
            return self.connection.bad_key(reply.status)
        if code in {1100, 1101, 1102}:  # these arrive as 429, and waiting does not help
            return self.connection.no_money(reply)
        if code in {1300, 1301}:
            return self.moderation_error(reply.body.get("message"))
        if code in {1302, 1303}:
            return NotAccepted(str(reply), reply.wait)
        if code == 1203:
            return NotFound(str(reply))
        if code in {1103, 1200, 1201, 1202, 1304}:
            return self.connection.rejection_error(reply)
        return OutcomeUnknown(str(reply))
