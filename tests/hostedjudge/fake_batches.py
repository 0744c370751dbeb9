"""OpenAI's Batch API on loopback, which keeps a bill."""

import json
import time
from collections import Counter
from email import message_from_bytes

from tests.hostedjudge.fake_judge import FakeJudge, error
from tests.loopback import DROP, Request, Response


class FakeBatches(FakeJudge):
    """`fates` lists what becomes of the next batches. `on_request` runs after a request has had its effect."""

    def __init__(self, *fates, **options):
        super().__init__(**options)
        self.fates, self.files, self.batches, self.bill = list(fates), {}, [], Counter()
        self.on_request, self.ready = lambda request: None, True

    @property
    def ordinary(self):
        return [request for request in self.requests if request.path.endswith("/chat/completions")]

    def respond(self, request):
        with self.lock:
            response = self._route(request, *request.path.removeprefix("/v1/").split("/"))
        self.on_request(request)
        return response

    def _route(self, request, kind, name=None, _=None):
        match request.method, kind, name:
            case "POST", "files", None:
                form = message_from_bytes(
                    f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.body
                )
                parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
                assert parts["purpose"].get_payload() == "batch"
                return Response({"id": self._store(parts["file"].get_payload(decode=True))})
            case "GET", "files", _:
                return Response(self.files[name])
            case "DELETE", "files", _:
                self.files[name] = None
                return Response({"id": name, "deleted": True})
            case "POST", "batches", None:
                return self._create(request.json)
            case "GET", "batches", None:
                after = request.query.get("after", "batch_999").removeprefix("batch_")
                older = self.batches[: int(after)][::-1]
                return Response({"data": older[:2], "has_more": len(older) > 2})
            case "GET", "batches", _:
                batch = self.batches[int(name.removeprefix("batch_"))]
                batch["polls"] += 1
                return Response(batch if batch["polls"] > 1 and self.ready else {"id": name, "status": "in_progress"})
        return self.answer(request)

    def _store(self, content):
        self.files[name := f"file-{len(self.files)}"] = content
        return name

    def _create(self, asked):
        assert (asked["endpoint"], asked["completion_window"]) == ("/v1/chat/completions", "24h")
        fate = self.fates.pop(0) if self.fates else "completed"
        if fate in ("lost", "broke"):
            return DROP if fate == "lost" else error(400, "Limit reached", "billing_hard_limit_reached")
        lines = [json.loads(line) for line in self.files[asked["input_file_id"]].splitlines()]
        assert len({line["custom_id"] for line in lines}) == len(lines)
        done = {"expired": len(lines) // 2, "failed": 0}.get(fate, len(lines))
        rows = [self._run(line) for line in lines[:done]][::-1]
        rows += [
            {"custom_id": line["custom_id"], "response": None, "error": {"code": "batch_expired"}}
            for line in lines[done:]
        ]
        batch = {"id": f"batch_{len(self.batches)}", "created_at": int(time.time()), "polls": 0, **asked}
        batch["status"] = "completed" if fate == "drop" else fate
        if fate == "failed":
            batch["errors"] = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}]}
        else:
            for field, good in (("output_file_id", True), ("error_file_id", False)):
                chosen = [row for row in rows if ((row["response"] or {}).get("status_code") == 200) == good]
                batch[field] = (
                    self._store("".join(json.dumps(row) + "\n" for row in chosen).encode()) if chosen else None
                )
        self.batches.append(batch)
        return DROP if fate == "drop" else Response(batch | {"status": "validating"})

    def _run(self, line):
        body = json.dumps(line["body"]).encode()
        reply = self.script.pop(0) if self.script else self.answer(Request(line["method"], line["url"], {}, None, body))
        self.bill[body] += reply.status == 200
        return {"custom_id": line["custom_id"], "response": {"status_code": reply.status, "body": reply.body}}
