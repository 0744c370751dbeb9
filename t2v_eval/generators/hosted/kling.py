"""Kling's current API, the only one here in which a job can be found again by a name of ours."""

from t2v_eval.generators.hosted.connection import HttpResponse, NotFound
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider
from t2v_eval.utils.http import NotAccepted, OutcomeUnknown


class Kling(VideoProvider):
    can_look_up = True

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        output = self.output
        settings = {"resolution": output.resolution, "aspect_ratio": output.ratio, "duration": output.seconds}
        settings |= {name: value for name, value in self.model.fixed.items() if name not in self.model.lacks}
        body = {"prompt": text, "settings": settings, "options": {"external_task_id": token}}
        return JobHandle(id=str(self.call("POST", f"/text-to-video/{self.model.id}", body)["data"]["id"]))

    def look_up(self, token: str) -> JobHandle | None:
        try:
            tasks = self.call("GET", "/tasks", external_task_ids=token)["data"]
        except NotFound:
            return None
        return JobHandle(id=str(tasks[0]["id"])) if tasks else None

    def poll(self, handle: JobHandle) -> str | None:
        tasks = self.call("GET", "/tasks", task_ids=handle.id)["data"]
        if not tasks:
            raise NotFound("Kling does not know the job")
        task = tasks[0]
        if task["status"] == "failed":
            raise self.failure(task.get("message"))
        if task["status"] != "succeeded":
            return None
        return str({output["type"]: output["url"] for output in task["outputs"]}["video"])

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        code = reply.body.get("code") if isinstance(reply.body, dict) else None
        if not code or not isinstance(code, int):
            return None
        if 1000 <= code <= 1004:
            return self.connection.bad_key(reply.status)
        if code in {1100, 1101, 1102}:  # these arrive as 429, and waiting does not help
            return self.connection.no_money(reply)
        if code in {1300, 1301}:
            return self.refusal(reply.body.get("message"))
        if code in {1302, 1303}:
            return NotAccepted(str(reply), reply.wait)
        if code == 1203:
            return NotFound(str(reply))
        return self.connection.rejected(reply) if code in {1103, 1200, 1201, 1202, 1304} else OutcomeUnknown(str(reply))
