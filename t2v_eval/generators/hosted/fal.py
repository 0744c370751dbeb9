"""fal's queue, which reaches Pika and many other models."""

from t2v_eval.generators.hosted.connection import HttpResponse, JobFailed
from t2v_eval.generators.hosted.provider import JobHandle, VideoProvider, without_none


class Fal(VideoProvider):
    """The adapter for fal's queue API."""

    # Without the second, fal may answer with another model than the one under test.
    headers = {"Authorization": "Key {key}", "x-app-fal-disable-fallback": "true"}

    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Queue a video job and return its handle."""
        output = self.output
        body = without_none(seed=seed, duration=output.seconds, resolution=output.resolution, aspect_ratio=output.ratio)
        job = self.call("POST", f"/{self.model.id}", {"prompt": text} | body | output.extra)
        return JobHandle(id=job["request_id"], status_url=job.get("status_url"), result_url=job.get("response_url"))

    def poll(self, handle: JobHandle) -> str | None:
        """Return the video's URL, or None while the job runs. Raises if the job failed or gave no video."""
        default_path = f"/{'/'.join(self.model.id.split('/')[:2])}/requests/{handle.id}"
        job = self.call("GET", self._if_api_url(handle.status_url) or f"{default_path}/status")
        if job["status"] != "COMPLETED":
            return None
        if job.get("error"):  # a failure is COMPLETED too
            raise self.job_error(f"{job.get('error_type')}: {job['error']}")
        result = self.call("GET", self._if_api_url(handle.result_url) or default_path)
        video = result.get("video") or (result.get("videos") or [None])[0]
        if not video:
            raise self.connection.rejection_error(f"{self.model.id} returned no video, but {', '.join(result)}")
        self.record_rewritten_prompt(handle, result)
        return str(video["url"])

    def _if_api_url(self, url: str | None) -> str | None:
        """Return the URL if it is on fal's API, and None otherwise."""
        return url if url and self.connection.is_api_url(url) else None

    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for an empty balance, a moderation refusal or a failed job; otherwise None."""
        if reply.status == 403 and "exhausted balance" in reply.text.lower():
            return self.connection.no_money(reply)
        if reply.status != 422:
            return None
        return self.moderation_error(reply.text) if "content_policy_violation" in reply.text else JobFailed(str(reply))
