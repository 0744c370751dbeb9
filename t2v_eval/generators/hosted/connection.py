"""HTTP to one provider. The only module here that holds a key, and it sends that to the provider's API alone."""

import json
import os
import re
import time
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import httpx2

from t2v_eval.errors import InputError, Stopped
from t2v_eval.generators.hosted.models import Vendor
from t2v_eval.utils.http import (
    MOST_REPLY_BYTES,
    SLOWEST_TRANSFER,
    NotAccepted,
    OutcomeUnknown,
    Service,
    TimedOut,
    TooLarge,
    asked_wait,
    excerpt,
    within,
)

MAX_REDIRECTS = 5


class JobFailed(Exception):
    """The provider says that the job ended without a video, so another one is not a second payment for it."""


class NotFound(Exception):
    """The job or its file is no longer there."""


@dataclass(frozen=True)
class HttpResponse:
    """A provider's reply, with secrets hidden in its text."""

    status: int
    body: Any  # None unless it is JSON
    text: str
    wait: float  # seconds that the server asks for before a retry

    def __str__(self) -> str:
        return f"HTTP {self.status}: {excerpt(self.text)}"


class Connection(Service):
    """An HTTP client for one vendor's API, which raises typed errors and never retries."""

    def __init__(self, vendor: Vendor, timeout: float, headers: dict[str, str], post_headers: dict[str, str]) -> None:
        """In `headers`, `{key}` stands for the API key. A POST also gets `post_headers`."""
        super().__init__(vendor.title, vendor.keys)
        self.vendor, self._post_headers = vendor, post_headers
        self._headers = {name: value.format(key=self._key) for name, value in headers.items()}
        self._base_url = (os.environ.get(vendor.url_variable) or vendor.url).strip().rstrip("/")
        self._timeout = timeout

    def check(self) -> None:
        """Raise an error if the API key is missing or the configured base URL is malformed."""
        self.check_key()
        if not re.fullmatch(r"https?://[\w.\[\]:-]+(/[\w./-]*)?", self._base_url):
            raise InputError(f"{self.vendor.url_variable} must be an address such as {self.vendor.url}.")

    @cached_property
    def _client(self) -> httpx2.Client:
        timeout = httpx2.Timeout(self._timeout, connect=min(self._timeout / 2, 15))
        # A POST on a kept connection that the server has just closed would look like one of unknown fate.
        return httpx2.Client(timeout=timeout, limits=httpx2.Limits(max_keepalive_connections=0))

    def is_api_url(self, url: str) -> bool:
        """Whether the URL has the API's scheme, host and port, so that the key may be sent to it."""
        target, api = httpx2.URL(url), httpx2.URL(self._base_url)
        return (target.scheme, target.host, target.port) == (api.scheme, api.host, api.port)

    def call(self, method: str, path: str, body: Any = None, **query: str) -> HttpResponse:
        """Send a request to a path on the API, or a whole address. Nothing is retried and no redirect followed."""
        url = self._base_url + path if path.startswith("/") else path
        headers: dict[str, str] = {}
        if self.is_api_url(url):
            headers |= self._headers
            if method == "POST":
                headers |= self._post_headers
        with self.sending():
            request = self._client.build_request(method, url, json=body, params=query or None, headers=headers)
            response, content = within(self._timeout, partial(self._send_and_read, request))
        text = self.hide_secrets(content.decode(errors="replace"))
        try:
            parsed = json.loads(text)
        except ValueError:
            parsed = None
        return HttpResponse(response.status_code, parsed, text, asked_wait(response.headers, text))

    def _send_and_read(self, request: httpx2.Request) -> tuple[httpx2.Response, bytearray]:
        """Send the request and read the reply's body, up to a size limit."""
        content = bytearray()
        with closing(self._client.send(request, stream=True)) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MOST_REPLY_BYTES:
                    raise OutcomeUnknown(str(TooLarge()))  # the request may have been accepted
        return response, content

    def download(self, address: str, path: Path) -> None:
        """Save a file. An address that starts with / is on the API, and gets the key for that first hop only."""
        url, headers = (self._base_url + address, self._headers) if address.startswith("/") else (address, {})
        for _ in range(MAX_REDIRECTS):
            with self.sending(), closing(self._open_download(url, headers)) as response:
                if response.has_redirect_location:
                    url, headers = str(response.url.join(response.headers["location"])), {}
                    continue
                if response.status_code in {408, 429} or response.status_code >= 500:
                    raise NotAccepted(f"the download gave HTTP {response.status_code}", asked_wait(response.headers))
                if response.status_code != 200:
                    raise NotFound(f"the download gave HTTP {response.status_code}")
                return self._save_body(response, path)
        raise NotFound("the download redirects in a circle")

    def _open_download(self, url: str, headers: dict[str, str]) -> httpx2.Response:
        """Start a streaming GET, and return once the headers have arrived."""
        request = self._client.build_request("GET", url, headers=headers)
        return within(self._timeout, partial(self._client.send, request, stream=True))

    def _save_body(self, response: httpx2.Response, path: Path) -> None:
        """Write the response's body to a file. Raises `TimedOut` if it arrives too slowly."""
        deadline = time.monotonic() + self._timeout
        with path.open("wb") as file:
            for chunk in response.iter_bytes():
                file.write(chunk)
                if time.monotonic() > deadline + file.tell() / SLOWEST_TRANSFER:
                    raise TimedOut("the download was too slow")

    def error_for_status(self, reply: HttpResponse) -> Exception:
        """Return the usual exception for a failed reply's HTTP status, whatever the provider."""
        if error := self.error_for(reply.status, str(reply), reply.wait, reply.text):
            return error
        if reply.status < 400:
            return OutcomeUnknown(str(reply))
        return NotFound(str(reply)) if reply.status in {404, 410} else self.rejection_error(reply)

    def rejection_error(self, reason: object) -> Stopped:
        """Return the error that stops the run because the provider rejected the request as invalid."""
        return Stopped(f"{self.title} rejected the request ({reason}). Check the model, its settings and your access.")

    def close(self) -> None:
        """Close the HTTP client, if one has been created."""
        if client := self.__dict__.pop("_client", None):
            client.close()
