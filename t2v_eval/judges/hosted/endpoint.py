"""A chat-completions server: its address and credentials, and one request to it."""

import base64
import ipaddress
import json
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, parse_qsl, quote, quote_plus, unquote, urlsplit

from t2v_eval.core.record import digest
from t2v_eval.errors import InputError, Stopped, unknown
from t2v_eval.judges.hosted.decisions import as_completion
from t2v_eval.judges.hosted.errors import NotServed, error_of
from t2v_eval.judges.hosted.reply import Reply, read_completion
from t2v_eval.judges.hosted.services import SERVERS, server_at
from t2v_eval.judges.hosted.video import gemini_completion, gemini_request
from t2v_eval.utils.http import (
    MOST_REPLY_BYTES,
    OutcomeUnknown,
    Service,
    TimedOut,
    TooLarge,
    excerpt,
    limit_size,
    within,
)

if TYPE_CHECKING:
    import openai

OPENAI_URL = "https://api.openai.com/v1"
AZURE_API_VERSION = "2025-04-01-preview"  # for the older route, which names the deployment and a version
_AZURE_DOMAINS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_PRIVATE_DOMAINS = (".localhost", ".local", ".internal", ".lan")
HTTP_LOG = logging.getLogger("httpx2")  # it names each URL with its query


class Endpoint(Service):
    """One OpenAI-compatible or Azure server. It decides which key may go there, and hides secrets in messages."""

    def __init__(
        self, azure: bool, base_url: str | None, timeout: float, server: str | None = None, key_env: str | None = None
    ) -> None:
        self._azure = azure
        self._url_variable = "AZURE_OPENAI_ENDPOINT" if azure else "OPENAI_BASE_URL"
        url = (base_url or os.environ.get(self._url_variable) or ("" if azure else OPENAI_URL)).strip()
        try:
            self._url = urlsplit(url)
            valid = self._url.scheme in ("http", "https") and self._url.hostname and self._url.port != 0
        except ValueError:
            valid = False
        if url and not (valid and url.isprintable()):
            raise InputError(f"--base-url or {self._url_variable} must be a URL such as http://localhost:8000/v1.")
        self.server = server or ("azure" if azure else server_at(self._url.hostname or ""))
        if self.server not in SERVERS:
            raise unknown("kind of server", self.server, SERVERS)
        self._kind = SERVERS["azure" if azure else self.server]
        self._sends_key = bool(key_env) or self._may_receive_key()
        self._needs_key = bool(key_env) or (self._sends_key and self._kind.needs_key)
        self._query = dict(parse_qsl(self._url.query))
        password = unquote(self._url.password or "")
        login = f"{unquote(self._url.username or '')}:{password}"
        self._basic_auth = base64.b64encode(login.encode()).decode() if self._url.username is not None else ""
        values = [value for name, value in self._query.items() if name != "api-version"]
        origin = f"{self._url.scheme}://{self._url.netloc.rpartition('@')[2]}"  # safe to show
        vendor_keys = [os.environ.get(name, "").strip() for name in self._kind.keys]
        key_variables = self._kind.keys if self._sends_key else ()
        if key_env:
            key_variables = (key_env,)
        secrets = [password, self._basic_auth, *values, *map(quote_plus, values), *vendor_keys]
        super().__init__(origin, key_variables, secrets)
        self._timeout, self._lock, self.has_answered = timeout, threading.Lock(), False
        self._sdk: openai.OpenAI | None = None
        self._api_version = self._query.get("api-version") or os.environ.get("OPENAI_API_VERSION")
        versioned = "/openai/v1" not in self._url.path and (self._api_version or "/deployments/" in self._url.path)
        self._azure_v1 = azure and not versioned

    def _may_receive_key(self) -> bool:
        """Whether the environment's API key may go here: to its vendor's host, or the base URL set beside it."""
        host, is_secure = self._url.hostname or "", self._url.scheme == "https"
        if self._azure or self.server == "azure":
            named = os.environ.get("AZURE_OPENAI_ENDPOINT", "").strip()
            return not named or _origin(named) == _origin(self._url) or (is_secure and host.endswith(_AZURE_DOMAINS))
        if is_secure and SERVERS[server_at(host)].hosts and SERVERS[server_at(host)].keys == self._kind.keys:
            return True
        return _origin(os.environ.get("OPENAI_BASE_URL", "").strip()) == _origin(self._url)

    @property
    def is_self_hosted(self) -> bool:
        """Whether it is no vendor's server, and is on a private network or gets no credentials to bill by."""
        if self._kind.needs_key or server_at(self._url.hostname or "") != "compatible":
            return False
        return _is_private(self._url.hostname or "") or not (self._key or self._basic_auth or self._query)

    def identity(self, moved_from: str | None) -> str:
        """Return what identifies this server in a judge's key. `moved_from` is an earlier address to use instead."""
        return server_identity(moved_from or self._url.geturl(), self._azure)

    def bad_key(self, status: int) -> Stopped:
        """Return the error for a rejected key, or for a server that wants a key and was sent none."""
        if self._sends_key:
            return super().bad_key(status)
        return Stopped(
            f"{self.title} wants a key (HTTP {status}). {self._kind.keys[0]} is sent only to the host that it is for. "
            "Name the variable that holds this server's key with --judge-set key_env=NAME, or set OPENAI_BASE_URL to "
            "this server."
        )

    def check(self) -> None:
        """Raise `InputError` if the address or a needed key is missing."""
        if not self._url.hostname:
            raise InputError(f"An Azure judge needs its endpoint. Set {self._url_variable} or pass --base-url.")
        self.check_key(self._needs_key, ", or pass --base-url for a server of your own")

    def connect(self) -> "openai.OpenAI":
        """Return the OpenAI SDK's client, which is built on first use."""
        with self._lock:
            if self._sdk is None:
                self._sdk = self._build_sdk()
                _ = self._sdk.chat.completions  # a slow import, which must not pass for the server's latency
            return self._sdk

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Turn the SDK's errors into ours."""
        import openai

        try:
            with self.sending(openai.APIConnectionError):
                yield
        except openai.APIStatusError as error:
            self.has_answered = True
            raise error_of(error.status_code, error.response.text, error.response.headers, self) from None

    def post(self, body: dict[str, Any]) -> tuple[Reply, Any]:
        """Send one request, once. Returns the reply, and the JSON that it was read from."""
        try:
            return self._post(body)
        except NotServed:
            if not self._azure_v1:
                raise
        with self._lock:  # a gateway may pass on only the older route
            self._azure_v1, self._sdk = False, None
        return self._post(body)

    def _post(self, body: dict[str, Any]) -> tuple[Reply, Any]:
        """Send the body by the route that it is for (chat, Decisions or Gemini's own), and read it as a chat
        completion.
        """
        sdk, is_decision = self.connect(), "questions" in body
        gemini_body = None if is_decision else gemini_request(body)
        if gemini_body:
            opened = self._open_gemini(body["model"], gemini_body)
        elif is_decision:
            opened = sdk.decisions.with_streaming_response.create(**body)
        else:
            chat = sdk.chat.completions.with_streaming_response
            opened = chat.create(model=body["model"], messages=[], extra_body=body)
        try:
            response, text = within(self._timeout, partial(self._receive, opened))
        except TimedOut:
            raise TimedOut(f"no reply within the timeout of {self._timeout:g} s") from None
        if response.status_code >= 300:
            raise error_of(response.status_code, text, response.headers, self)
        try:
            data = json.loads(text)
            if gemini_body:
                data = gemini_completion(data)
            elif is_decision:
                data = as_completion(data)
            reply = read_completion(data)
        except (ValueError, RecursionError):
            shown = excerpt(self.hide_secrets(text), 120)
            raise OutcomeUnknown(f"the reply is not a chat completion: {shown}") from None
        return reply.model_copy(update={"text": self.hide_secrets(reply.text)}), data

    def _receive(self, opened: Any) -> tuple[Any, str]:
        """Send the request and read the reply. It hangs up when late, so that a server stops writing for nobody."""
        deadline, received = time.monotonic() + self._timeout, bytearray()
        with self.calling(), opened as response:
            self.has_answered = True
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > MOST_REPLY_BYTES:  # a compressed one gets past `limit_size`
                    raise TooLarge
                if time.monotonic() > deadline:
                    raise TimedOut("too slow")
        return response, received.decode(errors="replace")

    def _open_gemini(self, model: str, body: dict[str, Any]) -> Any:
        """Prepare a streaming request to Gemini's generateContent route, since its chat route takes no video."""
        import httpx2

        root = self._url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/openai")
        url = f"{self.title}{root}/models/{quote(model.removeprefix('models/'), safe='')}:generateContent"
        headers = {"x-goog-api-key": self._key} | (
            {"Authorization": f"Basic {self._basic_auth}"} if self._basic_auth else {}
        )
        return httpx2.stream("POST", url, json=body, params=self._query, headers=headers, timeout=self._timeout)

    def _build_sdk(self) -> "openai.OpenAI":
        """Build the SDK's client for OpenAI or for either of Azure's routes, with no retries and no redirects."""
        import openai

        self.check()
        HTTP_LOG.addFilter(self._hide_secrets_in_log)
        address = self.title + self._url.path.rstrip("/").removesuffix("/chat/completions")
        options: dict[str, Any] = {
            "api_key": self._key or "none",
            "timeout": openai.Timeout(self._timeout, connect=min(self._timeout / 2, 15)),
            "max_retries": 0,  # the SDK would also repeat a request that failed for lack of money
            "default_query": self._query,
            "default_headers": {"Authorization": f"Basic {self._basic_auth}"} if self._basic_auth else {},
            "http_client": openai.DefaultHttpx2Client(
                follow_redirects=False,  # a key goes to the named host only
                event_hooks={"response": [limit_size]},
            ),
        }
        if not self._sends_key:  # the SDK would take the account's names from the environment
            options["default_headers"] |= {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        if not self._azure:
            return openai.OpenAI(base_url=address, **options)
        resource = f"{address}/".partition("/openai/")[0].rstrip("/")  # the portal shows a deployment's whole URL
        if not self._azure_v1:
            return openai.AzureOpenAI(
                azure_endpoint=resource, api_version=self._api_version or AZURE_API_VERSION, **options
            )
        options["default_headers"]["api-key"] = self._key
        options["default_query"] = {name: value for name, value in self._query.items() if name != "api-version"}
        return openai.OpenAI(base_url=f"{resource}/openai/v1", **options)

    def close(self) -> None:
        if self._sdk is not None:
            self._sdk.close()
        HTTP_LOG.removeFilter(self._hide_secrets_in_log)

    def _hide_secrets_in_log(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.hide_secrets(record.getMessage()), ()
        return True


def server_identity(address: str, azure: bool = False) -> str:
    """Return a normalised address without secrets, to tell apart servers that use the same model names.

    It is empty for a listed vendor.
    """
    url = urlsplit(address)
    if not url.hostname or server_at(url.hostname) != "compatible":
        return ""
    path = "" if azure else url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")
    path_hash = digest(path)[:8] if path else url.fragment  # a path can hold a secret
    host = url.netloc.rpartition("@")[2].lower().replace("127.0.0.1", "localhost")
    origin = f"{url.scheme}://{host}"
    return f"{origin}#{path_hash}" if path_hash else origin


def _origin(address: str | SplitResult) -> tuple[object, ...]:
    """Return the URL's scheme, host and port for comparing, or () if it is invalid."""
    try:
        url = urlsplit(address) if isinstance(address, str) else address
        host = "localhost" if url.hostname == "127.0.0.1" else url.hostname
        return url.scheme, host, url.port or (443 if url.scheme == "https" else 80)
    except ValueError:
        return ()


def _is_private(host: str) -> bool:
    """Whether the host is a non-global IP address or a name on a local network."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_PRIVATE_DOMAINS)
