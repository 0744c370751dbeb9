"""What the submit, poll and download core needs to know about one API."""

import re
from abc import ABC, abstractmethod
from typing import Any

from t2v_eval.core import Record
from t2v_eval.errors import Refused
from t2v_eval.generators.hosted.connection import Connection, HttpResponse, JobFailed
from t2v_eval.generators.hosted.models import HostedModel
from t2v_eval.generators.hosted.settings import OutputSettings
from t2v_eval.utils.http import excerpt

_MODERATION = re.compile(r"moderat|safety|sensitive|risk control|content.policy|prohibited|nsfw", re.IGNORECASE)


class JobHandle(Record):
    """The id and addresses by which a job is polled."""

    id: str
    status_url: str | None = None
    result_url: str | None = None


class Provider(ABC):
    """One API. A reply of an unexpected shape may raise LookupError or TypeError, which counts as `OutcomeUnknown`."""

    headers = {"Authorization": "Bearer {key}"}
    submit_headers: dict[str, str] = {}
    can_look_up = False

    def __init__(self, model: HostedModel, output: OutputSettings, timeout: float) -> None:
        self.model, self.output = model, output
        self.connection = Connection(model.vendor, timeout, self.headers, self.submit_headers)
        self.rewritten: dict[str, str] = {}  # by job: the prompt that the model saw, where the service says

    def as_sent(self, text: str) -> str:
        return text

    def look_up(self, token: str) -> JobHandle | None:
        """The job that was submitted with `token`, if there is one."""
        return None

    def call(self, method: str, path: str, body: Any = None, **query: str) -> Any:
        reply = self.connection.call(method, path, body, **query)
        if fault := self.fault_in(reply):
            raise fault
        if not 200 <= reply.status < 300 or reply.body is None:
            raise self.connection.fault_of(reply)
        return reply.body

    @abstractmethod
    def fault_in(self, reply: HttpResponse) -> Exception | None:
        """The errors to which this provider gives a meaning of its own."""

    def note_rewriting(self, handle: JobHandle, result: dict[str, Any]) -> None:
        for name in ("actual_prompt", "revised_prompt", "expanded_prompt"):
            if isinstance(result.get(name), str) and result[name].strip():
                self.rewritten[handle.id] = result[name]

    def refusal(self, why: object) -> Refused:
        return Refused(f"{self.model.vendor.title}'s moderation refused it: {excerpt(str(why))}")

    def failure(self, why: object) -> Exception:
        """The error for a job that ended badly, where only its words tell moderation from a fault."""
        return self.refusal(why) if _MODERATION.search(str(why)) else JobFailed(excerpt(str(why)))


class VideoProvider(Provider):
    @abstractmethod
    def submit(self, text: str, seed: int | None, token: str) -> JobHandle: ...

    @abstractmethod
    def poll(self, handle: JobHandle) -> str | bytes | None:
        """The address of the video, or the video itself. None while the job is queued or running."""


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
