"""Loopback imitations of the paid video and image APIs, which keep a bill.

`script` lists what happens to the next submits; after that they succeed. A job needs two polls to finish.
"""

import base64
from collections import Counter
from dataclasses import dataclass
from io import BytesIO

from PIL import Image

from tests.loopback import DROP, Loopback, Response

KEY = "sk-test-0123456789"


class Storage(Loopback):
    """The download host. A link works if its signature is not in `expired`."""

    def __init__(self, video):
        self.video, self.expired, self.cuts = video, set(), 0

    def respond(self, request):
        if request.query["signature"] in self.expired:
            return Response(b"<Error>Request has expired</Error>", 403)
        with self.lock:
            cut, self.cuts = self.cuts > 0, self.cuts - 1
        return Response(self.video, cut_at=len(self.video) // 2 if cut else None)


@dataclass
class Job:
    id: str
    prompt: str
    fate: str
    token: str | None = None
    polls: int = 0


class Api(Loopback):
    key_header, key_form = "Authorization", "Bearer {}"

    def __init__(self, storage):
        self.storage, self.script, self.jobs, self.bodies, self.links = storage, [], {}, [], 0
        self.on_request = lambda request: None

    @property
    def bill(self):
        return Counter(job.prompt for job in self.jobs.values())

    def respond(self, request):
        if request.headers.get(self.key_header) != self.key_form.format(KEY):
            return self.turn_down("bad key")
        with self.lock:
            response = self._submit(request) if request.method == "POST" else self.read(request)
        self.on_request(request)
        return response

    def _submit(self, request):
        fate = self.script.pop(0) if self.script else "ok"
        prompt, token = self.parse(request)
        self.bodies.append(request.json)
        if isinstance(fate, dict):  # the job's last state, as it is
            return self.accept(self.jobs.setdefault("1", Job("1", prompt, fate, token)))
        if fate == "lost":
            return DROP
        if fate in {"busy", "broke", "refused"} and (response := self.turn_down(fate)):
            return response
        job = Job(str(1000 + len(self.jobs)), prompt, fate, token)
        self.jobs[job.id] = job
        return {"drop": DROP, "500": Response(b"oops", 500), "garbage": Response({})}.get(fate) or self.accept(job)

    def state(self, job):
        job.polls += 1
        return "running" if job.polls < 2 else job.fate if job.fate in {"refused", "failed"} else "done"

    def link(self, job):
        self.links += 1
        if job.fate == "gone" or (job.fate == "expired" and job.polls == 2):
            self.storage.expired.add(str(self.links))
        return f"{self.storage.url}/{job.id}.mp4?signature={self.links}"

    def job_at(self, request):
        return self.jobs[request.path.removesuffix("/status").rpartition("/")[2]]


class Kling(Api):
    model, variables = "kling-3.0", ("KLING_BASE_URL", "KLING_API_KEY")

    def parse(self, request):
        assert request.path.startswith("/text-to-video/kling-")
        assert type(request.json["settings"]["duration"]) is int
        return request.json["prompt"], request.json["options"]["external_task_id"]

    def turn_down(self, why):
        status, code = {"bad key": (401, 1000), "busy": (429, 1303), "broke": (429, 1102), "refused": (400, 1301)}[why]
        return Response({"code": code, "message": "risk words" if why == "refused" else why}, status)

    def accept(self, job):
        return Response({"code": 0, "data": {"id": job.id, "status": "submitted", "external_id": job.token}})

    def read(self, request):
        assert request.path == "/tasks"
        ((field, value),) = request.query.items()
        found = [
            job for job in self.jobs.values() if value == {"task_ids": job.id, "external_task_ids": job.token}[field]
        ]
        return Response({"code": 0, "data": [self._task(job) for job in found]})

    def _task(self, job):
        status = {"running": "processing", "done": "succeeded", "failed": "failed"}[self.state(job)]
        outputs = [{"type": "video", "url": self.link(job)}] if status == "succeeded" else []
        return {"id": job.id, "status": status, "message": "render error", "outputs": outputs}


MINIMAX_CODES = {"bad key": (401, 1004), "busy": (429, 1002), "broke": (402, 1008), "refused": (422, 1026)}


class MiniMax(Api):
    model, variables = "minimax-h3-max", ("MINIMAX_API_HOST", "MINIMAX_API_KEY")

    def parse(self, request):
        assert request.path == "/v2/video_generation"
        assert request.json["ratio"] != "adaptive"
        return request.json["content"][0]["text"], None

    def turn_down(self, why):
        status, code = MINIMAX_CODES[why]
        message = f"{'risk words' if why == 'refused' else why} ({code})"
        return Response({"type": "error", "error": {"type": "error", "message": message, "http_code": status}}, status)

    def accept(self, job):
        return Response({"task_id": job.id})

    def read(self, request):
        assert request.path.startswith("/v2/query/video_generation/")
        job = self.job_at(request)
        task = {"id": job.id, "status": {"done": "succeeded"}.get(state := self.state(job), state)}
        if state == "failed":
            task["error"] = {"code": "1000", "message": "render error"}
        return Response({"task": task | ({"content": {"url": self.link(job)}} if state == "done" else {})})


class Hailuo(Api):
    model, variables = "hailuo-2.3", ("MINIMAX_API_HOST", "MINIMAX_API_KEY")
    fine = {"base_resp": {"status_code": 0, "status_msg": "success"}}

    def parse(self, request):
        assert request.path == "/v1/video_generation"
        return request.json["prompt"], None

    def turn_down(self, why):
        message = "risk words" if why == "refused" else why
        return Response({"task_id": "", "base_resp": {"status_code": MINIMAX_CODES[why][1], "status_msg": message}})

    def accept(self, job):
        return Response({"task_id": job.id} | self.fine)

    def read(self, request):
        if request.path == "/v1/files/retrieve":
            job = self.jobs[request.query["file_id"]]
            return Response({"file": {"file_id": int(job.id), "download_url": self.link(job)}} | self.fine)
        assert request.path == "/v1/query/video_generation"
        job = self.jobs[request.query["task_id"]]
        status = {"running": "Processing", "done": "Success", "failed": "Fail"}[self.state(job)]
        failure = {"base_resp": {"status_code": 1000, "status_msg": "render error"}}
        return Response({"status": status, "file_id": job.id} | (failure if status == "Fail" else self.fine))


class Runway(Api):
    model, variables = "runway-gen4.5", ("RUNWAYML_BASE_URL", "RUNWAYML_API_SECRET")

    def parse(self, request):
        assert (request.path, request.headers["X-Runway-Version"]) == ("/v1/text_to_video", "2024-11-06")
        return request.json["promptText"], None

    def turn_down(self, why):
        return {
            "bad key": Response({"error": "bad key"}, 401),
            "busy": Response({"error": "slow down"}, 429, {"Retry-After": "0"}),
            "broke": Response({"error": "You do not have enough credits to run this task."}, 400),
        }.get(why)

    def accept(self, job):
        return Response({"id": job.id, "estimatedCost": {"credits": 60}})

    def read(self, request):
        job = self.job_at(request)
        match self.state(job):
            case "running":
                return Response({"status": "THROTTLED"})
            case "refused":
                return Response({"status": "FAILED", "failure": "risk words", "failureCode": "SAFETY.INPUT.TEXT"})
            case "failed":
                return Response({"status": "FAILED", "failure": "render error", "failureCode": "INTERNAL"})
        return Response({"status": "SUCCEEDED", "output": [self.link(job)]})


class Gemini(Api):
    model, variables = "gemini-omni-1.2-flash", ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY")
    key_header, key_form = "x-goog-api-key", "{}"

    def parse(self, request):
        assert request.path == "/v1beta/interactions"
        assert request.json["background"]
        assert request.json["response_format"]["duration"].endswith("s")
        return request.json["input"], None

    def turn_down(self, why):
        return {
            "bad key": Response({"error": {"details": [{"reason": "API_KEY_INVALID"}]}}, 400),
            "busy": Response({"error": {"message": "Quota exceeded; check your plan and billing details"}}, 429),
            "broke": Response({"error": {"message": "Your prepayment credits are depleted."}}, 429),
        }.get(why)

    def accept(self, job):
        return Response({"id": job.id, "status": "queued"})

    def read(self, request):
        if request.path.endswith(":download"):
            job = self.jobs[request.path.removesuffix(":download").rpartition("/")[2]]
            return Response(b"", 302, {"Location": self.link(job)})
        job = self.job_at(request)
        if "/files/" in request.path:
            return Response({"state": "ACTIVE"})
        if isinstance(job.fate, dict):
            return Response(job.fate)
        state = self.state(job)
        if state in {"running", "failed"}:
            return Response(
                {"status": "in_progress"} if state == "running" else {"status": state, "error": "render error"}
            )
        video = {"type": "video", "uri": f"https://files.invalid/v1beta/files/{job.id}:download?alt=media"}
        if job.fate == "inline":
            video = {"type": "video", "data": base64.b64encode(self.storage.video).decode()}
        content = [{"type": "text", "text": "risk words"} if state == "refused" else video]
        return Response({"status": "completed", "steps": [{"type": "model_output", "content": content}]})


class Fal(Api):
    model, variables = "pika-2.2", ("FAL_BASE_URL", "FAL_KEY")
    key_form = "Key {}"

    def parse(self, request):
        assert request.path == "/fal-ai/pika/v2.2/text-to-video"
        assert request.headers["x-app-fal-disable-fallback"] == "true"
        return request.json["prompt"], None

    def turn_down(self, why):
        return {
            "bad key": Response({"detail": "bad key"}, 401),
            "busy": Response({"detail": "slow down"}, 429),
            "broke": Response({"detail": "User is locked. Reason: Exhausted balance."}, 403),
        }.get(why)

    def accept(self, job):
        home = f"{self.url}/fal-ai/pika/requests/{job.id}"
        return Response({"request_id": job.id, "status_url": f"{home}/status", "response_url": home})

    def read(self, request):
        assert request.path.startswith("/fal-ai/pika/requests/")
        job = self.job_at(request)
        if not request.path.endswith("/status"):
            refusal = Response({"detail": [{"msg": "risk words", "type": "content_policy_violation"}]}, 422)
            return refusal if job.fate == "refused" else Response({"video": {"url": self.link(job)}})
        if (state := self.state(job)) == "running":
            return Response({"status": "IN_QUEUE", "queue_position": 0}, 202)
        return Response({"status": "COMPLETED"} | ({"error": "render error"} if state == "failed" else {}))


class Seedance(Api):
    model, variables = "seedance-2.5", ("ARK_VIDEO_BASE_URL", "ARK_API_KEY")

    def parse(self, request):
        assert request.path == "/api/v3/contents/generations/tasks"
        assert (request.json["watermark"], request.json["generate_audio"], request.json["duration"]) == (
            False,
            False,
            5,
        )
        return request.json["content"][0]["text"], None

    def turn_down(self, why):
        status, code = {
            "bad key": (401, "AuthenticationError"),
            "busy": (429, "RateLimitExceeded"),
            "broke": (403, "AccountOverdueError"),
            "refused": (400, "InputTextSensitiveContentDetected"),
        }[why]
        return Response({"error": {"code": code, "message": "risk words" if why == "refused" else why}}, status)

    def accept(self, job):
        return Response({"id": job.id})

    def read(self, request):
        assert request.path.startswith("/api/v3/contents/generations/tasks/")
        job = self.job_at(request)
        if (state := self.state(job)) == "done":
            return Response({"id": job.id, "status": "succeeded", "content": {"video_url": self.link(job)}})
        error = {"code": "InternalServiceError", "message": "render error"} if state == "failed" else None
        return Response({"id": job.id, "status": state, "error": error})


class DashScope(Api):
    model, variables = "wan-3.0", ("DASHSCOPE_VIDEO_BASE_URL", "DASHSCOPE_API_KEY")

    def parse(self, request):
        assert request.path == "/api/v1/services/aigc/video-generation/video-synthesis"
        assert (request.headers["X-DashScope-Async"], request.json["parameters"]["prompt_extend"]) == ("enable", False)
        return request.json["input"]["prompt"], None

    def turn_down(self, why):
        status, code = {
            "bad key": (401, "InvalidApiKey"),
            "busy": (429, "Throttling"),
            "broke": (400, "Arrearage"),
        }.get(why, (0, 0))
        return status and Response({"code": code, "message": why}, status)

    def accept(self, job):
        return Response({"output": {"task_id": job.id, "task_status": "PENDING"}})

    def read(self, request):
        assert request.path.startswith("/api/v1/tasks/")
        assert "X-DashScope-Async" not in request.headers
        job = self.job_at(request)
        if (state := self.state(job)) == "done":
            return Response(
                {"output": {"task_status": "SUCCEEDED", "video_url": self.link(job), "actual_prompt": "Longer."}}
            )
        code, message = (
            ("DataInspectionFailed", "risk words") if state == "refused" else ("InternalError", "render error")
        )
        failed = {"task_status": "FAILED", "code": code, "message": message}
        return Response({"output": {"task_status": "SUSPENDED"} if state == "running" else failed})


class Images(Api):
    model, variables = "gpt-image-2.6-flare", ("OPENAI_IMAGES_BASE_URL", "OPENAI_API_KEY")

    def parse(self, request):
        assert request.path == ("/images/edits" if "images" in request.json else "/images/generations")
        assert not request.json.keys() & {"response_format", "style", "input_fidelity", "seed"}
        return request.json["prompt"], None

    def turn_down(self, why):
        status, code = {
            "bad key": (401, "invalid_api_key"),
            "busy": (429, "rate_limit_exceeded"),
            "broke": (429, "credit_balance_exhausted"),
            "refused": (400, "moderation_blocked"),
        }[why]
        return Response({"error": {"code": code, "message": "risk words" if why == "refused" else why}}, status)

    def accept(self, job):
        image = BytesIO()
        Image.new("RGB", (64, 48), (60 * len(self.jobs) % 256,) * 3).save(image, "JPEG")
        return Response({"data": [{"b64_json": base64.b64encode(image.getvalue()).decode()}]})


VIDEO_APIS = (Kling, MiniMax, Hailuo, Runway, Gemini, Fal, Seedance, DashScope)
