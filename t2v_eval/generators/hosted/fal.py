"""fal's queue, which reaches Pika and many other models."""

from t2v_eval.generators.hosted.connection import HttpResponse, JobFailed
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider, given


class Fal(VideoProvider):
    # Without the second, fal may answer with another model than the one under test.
    headers = {"Authorization": "Key {key}", "x-app-fal-disable-fallback": "true"}

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        output = self.output
        body = given(seed=seed, duration=output.seconds, resolution=output.resolution, aspect_ratio=output.ratio)
        job = self.call("POST", f"/{self.model.id}", {"prompt": text} | body | output.extra)
        return JobHandle(id=job["request_id"], status_url=job.get("status_url"), result_url=job.get("response_url"))

    def poll(self, handle: JobHandle) -> str | None:
        home = f"/{'/'.join(self.model.id.split('/')[:2])}/requests/{handle.id}"
        job = self.call("GET", self._on_api(handle.status_url) or f"{home}/status")
        if job["status"] != "COMPLETED":
            return None
        if job.get("error"):  # a failure is COMPLETED too
            raise self.failure(f"{job.get('error_type')}: {job['error']}")
        result = self.call("GET", self._on_api(handle.result_url) or home)
        video = result.get("video") or (result.get("videos") or [None])[0]
        if not video:
            raise self.connection.rejected(f"{self.model.id} returned no video, but {', '.join(result)}")
        self.note_rewriting(handle, result)
        return str(video["url"])

    def _on_api(self, url: str | None) -> str | None:
        return url if url and self.connection.is_api(url) else None

    def fault_in(self, reply: HttpResponse) -> Exception | None:
        if reply.status == 403 and "exhausted balance" in reply.text.lower():
            return self.connection.no_money(reply)
        if reply.status != 422:
            return None
        return self.refusal(reply.text) if "content_policy_violation" in reply.text else JobFailed(str(reply))
