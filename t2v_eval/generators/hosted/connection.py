"""HTTP to one provider. The only module here that holds a key, and it sends that to the provider's API alone."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx2

from t2v_eval.errors import InputError, Stopped
from t2v_eval.generators.hosted.faults import NotAccepted, NotFound, OutcomeUnknown
from t2v_eval.generators.hosted.models import Vendor
from t2v_eval.utils.http import asked_wait, excerpt

MAX_REDIRECTS = 5


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any  # None unless it is JSON
    text: str
    wait: float

    def __str__(self) -> str:
        return f"HTTP {self.status}: {excerpt(self.text)}"


class Connection:
    def __init__(self, vendor: Vendor, timeout: float, headers: dict[str, str]) -> None:
        """In `headers`, `{key}` stands for the key."""
        self.vendor = vendor
        self.key_variable = next((name for name in vendor.keys if os.environ.get(name, "").strip()), vendor.keys[0])
        self._key = os.environ.get(self.key_variable, "").strip()
        self._headers = {name: value.format(key=self._key) for name, value in headers.items()}
        self._base = (os.environ.get(vendor.url_variable) or vendor.url).strip().rstrip("/")
        self._timeout = httpx2.Timeout(timeout, connect=min(timeout, 15))

    def check(self) -> None:
        if not (self._key and self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self.vendor.title} needs a key. Set {' or '.join(self.vendor.keys)}.")
        if not re.fullmatch(r"https?://[\w.\[\]:-]+(/[\w./-]*)?", self._base):
            raise InputError(f"{self.vendor.url_variable} must be an address such as {self.vendor.url}.")

    @cached_property
    def _client(self) -> httpx2.Client:
        # A POST on a kept connection that the server has just closed would look like one of unknown fate.
        return httpx2.Client(timeout=self._timeout, limits=httpx2.Limits(max_keepalive_connections=0))

    def is_api(self, url: str) -> bool:
        theirs, ours = httpx2.URL(url), httpx2.URL(self._base)
        return (theirs.scheme, theirs.host, theirs.port) == (ours.scheme, ours.host, ours.port)

    def call(self, method: str, path: str, body: Any = None, **query: str) -> Reply:
        """`path` is on the API, or a whole address there. Nothing is retried and no redirect followed."""
        url = self._base + path if path.startswith("/") else path
        headers = self._headers if self.is_api(url) else {}
        with self._sorting_faults():
            response = self._client.request(method, url, json=body, params=query or None, headers=headers)
        text = response.text.replace(self._key, "[hidden]") if len(self._key) > 5 else response.text
        try:
            parsed = json.loads(text)
        except ValueError:
            parsed = None
        return Reply(response.status_code, parsed, text, asked_wait(response.headers))

    def download(self, address: str, path: Path) -> None:
        """An address that starts with / is on the API, and gets the key for that first hop only."""
        url, headers = (self._base + address, self._headers) if address.startswith("/") else (address, {})
        for _ in range(MAX_REDIRECTS):
            with self._sorting_faults(), self._client.stream("GET", url, headers=headers) as response:
                if response.has_redirect_location:
                    url, headers = str(response.url.join(response.headers["location"])), {}
                    continue
                if response.status_code in {408, 429} or response.status_code >= 500:
                    raise NotAccepted(f"the download gave HTTP {response.status_code}", asked_wait(response.headers))
                if response.status_code != 200:
                    raise NotFound(f"the download gave HTTP {response.status_code}")
                with path.open("wb") as file:
                    file.writelines(response.iter_bytes())
                return
        raise NotFound("the download redirects in a circle")

    def fault_of(self, reply: Reply) -> Exception:
        """What an error status means, where the provider gives it no meaning of its own."""
        if reply.status == 401:  # its words are left out, since they may quote part of the key
            return self.bad_key()
        if reply.status == 402:
            return self.no_money(reply)
        if reply.status == 429:
            return NotAccepted(str(reply), reply.wait)
        if reply.status in {408, 409} or not 400 <= reply.status < 500:
            return OutcomeUnknown(str(reply))
        if reply.status in {404, 410}:
            return NotFound(str(reply))
        return self.rejected(reply)

    def bad_key(self) -> Stopped:
        return Stopped(f"{self.vendor.title} did not accept the key. Check {self.key_variable}.")

    def no_money(self, why: object) -> Stopped:
        return Stopped(f"The {self.vendor.title} account has no balance ({why}). Add some, and run the same command.")

    def rejected(self, why: object) -> Stopped:
        return Stopped(
            f"{self.vendor.title} rejected the request ({why}). Check the model, its settings and your access."
        )

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    @contextmanager
    def _sorting_faults(self) -> Iterator[None]:
        try:
            yield
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout) as error:
            raise NotAccepted(f"cannot connect ({type(error).__name__})") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise OutcomeUnknown(f"the connection failed ({type(error).__name__})") from None
