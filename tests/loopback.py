"""A threaded HTTP server on 127.0.0.1, the base of every fake of a paid service.

Subclass `Loopback`, write `respond`, and use it as a context manager.
"""

import json
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message  # looked up without regard to case
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = b""  # bytes go as they are, anything else as JSON
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    cut_at: int | None = None  # promise the whole body, send this many bytes, and close
    trickle: float = 0.0  # seconds between bytes of the body
    drip: float = 0.0  # seconds between bytes of a header that takes ten seconds


_USED_PORTS = set()
DROP = object()  # reset the connection without a reply
HANG = object()  # say nothing until the server stops


class Loopback:
    """`url` is its address, `requests` what it has received, and `peak` the most that it has handled at once."""

    has_dripped = False  # a slow header to its end

    def respond(self, request):
        """A `Response`, `DROP` or `HANG`. Runs on the connection's thread; `self.lock` is there for shared state."""
        raise NotImplementedError

    def __enter__(self):
        self.requests, self.peak, self._busy, self._faults = [], 0, 0, []
        self.lock = threading.RLock()
        self.stopping = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        while self._server.server_port in _USED_PORTS:  # a judge's proof is kept by its address
            self._server.server_close()
            self._server = _Server(("127.0.0.1", 0), _Handler)
        _USED_PORTS.add(self._server.server_port)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()
        if self._faults:  # a bug in the fake must not pass for a dropped connection
            raise self._faults[0]

    def _answer(self, request):
        with self.lock:
            self.requests.append(request)
            self._busy += 1
            self.peak = max(self.peak, self._busy)
        try:
            return self.respond(request)
        except Exception as fault:  # noqa: BLE001
            self._faults.append(fault)
            return DROP
        finally:
            with self.lock:
                self._busy -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        fake, url = self.server.fake, urlsplit(self.path)
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length or fake.stopping.is_set():
            return self._drop()
        response = fake._answer(Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body))
        if response is HANG:
            fake.stopping.wait()
        return self._drop() if response is HANG or response is DROP else self._send(response)

    do_POST = do_PUT = do_DELETE = do_GET

    def _drop(self):
        self.close_connection = True
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def _send(self, response):
        raw = isinstance(response.body, bytes)
        body = response.body if raw else json.dumps(response.body).encode()
        self.send_response(response.status)
        kind = "application/octet-stream" if raw else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": str(len(body)), **response.headers}.items():
            self.send_header(name, value)
        if response.drip:
            self.flush_headers()
            for byte in b"X-Slow: " + b"." * int(10 / response.drip) + b"\r\n":
                if self.server.fake.stopping.wait(response.drip):
                    return
                self.wfile.write(bytes([byte]))
            self.server.fake.has_dripped = True
        self.end_headers()
        if response.cut_at is not None:
            self.close_connection, body = True, body[: response.cut_at]
        if not response.trickle:
            self.wfile.write(body)
            return
        for byte in body:
            if self.server.fake.stopping.wait(response.trickle):
                return
            self.wfile.write(bytes([byte]))
