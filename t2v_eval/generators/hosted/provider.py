"""The base classes of the API adapters: what submitting, polling and downloading need to know about one API."""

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
    """An adapter for one vendor's API.

    A reply of an unexpected shape may raise LookupError or TypeError, which counts as `OutcomeUnknown`.
    """

    headers = {"Authorization": "Bearer {key}"}
    submit_headers: dict[str, str] = {}
    can_find_jobs = False

    def __init__(self, model: HostedModel, output: OutputSettings, timeout: float) -> None:
        self.model, self.output = model, output
        self.connection = Connection(model.vendor, timeout, self.headers, self.submit_headers)
        self.rewritten: dict[str, str] = {}  # by job: the prompt that the model saw, where the service says

    def as_sent(self, text: str) -> str:
        """Return the prompt as it must be written for this API. By default it is unchanged."""
        return text

    def find_job(self, token: str) -> JobHandle | None:
        """Return the job that was submitted with `token`, or None if there is none or the API cannot tell."""
        return None

    def call(self, method: str, path: str, body: Any = None, **query: str) -> Any:
        """Send one request and return the reply's JSON body. An error reply is raised as a typed exception."""
        reply = self.connection.call(method, path, body, **query)
        if error := self.provider_error(reply):
            raise error
        if not 200 <= reply.status < 300 or reply.body is None:
            raise self.connection.error_for_status(reply)
        return reply.body

    @abstractmethod
    def provider_error(self, reply: HttpResponse) -> Exception | None:
        """Return the exception for an error that is specific to this provider, or None if the reply holds none."""

    def record_rewritten_prompt(self, handle: JobHandle, result: dict[str, Any]) -> None:
        """Remember the prompt that the model saw, if the job's result reports it."""
        for name in ("actual_prompt", "revised_prompt", "expanded_prompt"):
            if isinstance(result.get(name), str) and result[name].strip():
                self.rewritten[handle.id] = result[name]

    def moderation_error(self, reason: object) -> Refused:
        """Return the error for a prompt or video that the vendor's moderation refused."""
        return Refused(f"{self.model.vendor.title}'s moderation refused it: {excerpt(str(reason))}")

    def job_error(self, reason: object) -> Exception:
        """Return the error for a failed job: `Refused` if the vendor's reason mentions moderation, else `JobFailed`."""
        if mentions_moderation(str(reason)):
            return self.moderation_error(reason)
        return JobFailed(excerpt(str(reason)))


class VideoProvider(Provider):
    """An adapter for an API that makes videos as asynchronous jobs."""

    @abstractmethod
    def submit(self, text: str, seed: int | None, token: str) -> JobHandle:
        """Start a job and return its handle. `token` is our own id for the request, for an API that takes one."""

    @abstractmethod
    def poll(self, handle: JobHandle) -> str | bytes | None:
        """Return the address of the video, or the video itself. None while the job is queued or running."""


def mentions_moderation(reason: str) -> bool:
    """Whether a vendor's error text speaks of moderation. Some vendors have no error code for it."""
    return _MODERATION.search(reason) is not None


def without_none(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
