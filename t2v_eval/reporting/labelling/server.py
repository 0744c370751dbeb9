"""Serves the labelling page on this machine, to those who know its address."""

import json
import os
import re
import secrets
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qs, urlsplit

from pydantic import StringConstraints, TypeAdapter

from t2v_eval.core import Record
from t2v_eval.reporting.labelling.tasks import Task
from t2v_eval.reporting.media import playable
from t2v_eval.reporting.templating import fill
from t2v_eval.utils import log
from t2v_eval.utils.cache import cache_folder

HOST = "127.0.0.1"
LOOPBACK_NAME = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, since a tunnel may change it
LONGEST_BODY = 4096
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class PostedAnswer(Record):
    """An answer as the page posts it. `ask` is the question's index, and None clears the answer."""

    labeller: Name
    task: str
    ask: int
    answer: str | None


def _token() -> str:
    """Return this user's secret for the page's address, making it at first use.

    It outlives the server, so that an open page goes on working after a restart.
    """
    file = cache_folder() / f"label-token-{os.getuid()}"
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "a+", opener=lambda path, flags: os.open(path, flags, 0o600)) as token_file:
        if token_file.tell() == 0:
            token_file.write(secrets.token_hex(16))
        token_file.seek(0)
        return token_file.read()


class LabelServer(ThreadingHTTPServer):
    """The labelling page's server; it listens once built. Call `serve_forever`, then `server_close` or use `with`."""

    def __init__(self, tasks: Sequence[Task], port: int, name: str = "") -> None:
        self.tasks: dict[str, list[Task]] = {}  # runs that hold the same clip share its task
        for task in sorted(tasks, key=lambda task: task.key):
            self.tasks.setdefault(task.key, []).append(task)
        self._names = {name for book in {task.book for task in tasks} for name in book.labellers}
        self._logged_as_left_out: set[str] = set()
        self.token = _token()
        self._unplayable: set[str] = set()
        self.page = fill("label", ["label"], name=name).encode()
        self.saving, self._converting = threading.Lock(), threading.Lock()
        self._scratch = tempfile.TemporaryDirectory(prefix="t2v-eval-label-")
        super().__init__((HOST, port), _Handler)

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_port}/{self.token}/"

    def opening_page(self) -> Path:
        """Write and return a private file that redirects to the page, to keep the token off the command line."""
        file = Path(self._scratch.name, "open.html")
        file.write_text(f'<meta http-equiv="refresh" content="0; url={self.url}">', encoding="utf-8")
        return file

    def labeller(self, name: str) -> str:
        """Return a labeller's name as it was first spelled, since `ana` and `Ana` are one person."""
        with self.saving:
            if name not in self._names:
                name = min((known for known in self._names if known.casefold() == name.casefold()), default=name)
            self._names.add(name)
        return name

    def is_left_out(self, key: str) -> bool:
        """Return whether a task is left out, because a video has changed or cannot be played.

        The first time that it is, its files are named in the log, since the page must not name them.
        """
        task = self.tasks[key][0]
        if key not in self._unplayable and not task.has_changed:
            return False
        if key not in self._logged_as_left_out:
            self._logged_as_left_out.add(key)
            files = " and ".join(str(video_file.file) for video_file in task.takes)
            why = "has changed" if task.has_changed else "cannot be played"
            log.warning("Number %d is left out, since it %s: %s", list(self.tasks).index(key) + 1, why, files)
        return True

    def leave_out(self, key: str) -> None:
        """Mark a task as having a video that cannot be played."""
        if key in self.tasks:
            self._unplayable.add(key)

    def video(self, key: str, number: int) -> Path | None:
        """Return a playable file of a task's video. If there is none, leave the task out and return None."""
        video_file = self.tasks[key][0].takes[number]
        with self._converting:
            if self.is_left_out(key):
                file = None
            else:
                file = playable(video_file.file, Path(self._scratch.name, f"{video_file.sha256}.mp4"))
        if file is None:
            self.leave_out(key)
        return file

    def server_close(self) -> None:
        super().server_close()
        self._scratch.cleanup()


class _Handler(BaseHTTPRequestHandler):
    """Answers one request of the labelling page."""

    server: LabelServer
    timeout = 60

    def handle(self) -> None:
        with suppress(ConnectionError):  # a browser drops a video's connection whenever it seeks
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        log.debug(format, *args)

    def do_GET(self) -> None:
        """Serve the page, a labeller's name, the list of tasks, one task, or a video."""
        route, address, tasks = self._route(), urlsplit(self.path), self.server.tasks
        if route is None or (route != [""] and self.headers["Sec-Fetch-Site"] in {"cross-site", "same-site"}):
            return self.send_error(HTTPStatus.FORBIDDEN, explain="Open the whole address that t2v-eval label printed")
        try:
            match route:
                case [""]:
                    self._send(self.server.page, "text/html; charset=utf-8")
                case ["labeller"]:
                    self._send_json(self._labeller(address.query))
                case ["tasks"]:
                    name, left_out = self._labeller(address.query), self.server.is_left_out
                    done = {key: all(copies[0].answers(name)) for key, copies in tasks.items()}
                    self._send_json([{"key": key, "done": done[key], "left_out": left_out(key)} for key in tasks])
                case ["tasks", key]:
                    self._send_json(tasks[key][0].view(self._labeller(address.query)))
                case ["media", key, "0" | "1" as number] if file := self.server.video(key, int(number)):
                    self._send_video(file)
                case _:
                    self.send_error(HTTPStatus.NOT_FOUND)
        except (LookupError, FileNotFoundError):
            self.send_error(HTTPStatus.NOT_FOUND)
        except ValueError:
            self.send_error(HTTPStatus.BAD_REQUEST)

    def do_POST(self) -> None:
        """Save an answer, or note that the browser cannot play a task's video."""
        route = self._route()
        if route is None or self.headers["Origin"] != f"http://{self.headers['Host']}":
            return self.send_error(HTTPStatus.FORBIDDEN)
        if len(route) == 2 and route[0] == "unplayable":
            self.server.leave_out(route[1])
            return self._send_json({})
        length = self.headers.get("Content-Length", "")
        if route != ["answers"] or not length.isdecimal() or int(length) > LONGEST_BODY:
            return self.send_error(HTTPStatus.BAD_REQUEST)
        body = self.rfile.read(int(length))
        try:
            posted = PostedAnswer.model_validate_json(body)
            if self.server.is_left_out(posted.task):
                return self.send_error(HTTPStatus.CONFLICT)
            name = self.server.labeller(posted.labeller)
            with self.server.saving:
                for task in self.server.tasks[posted.task]:
                    task.save(name, posted.ask, posted.answer)
        except (KeyError, ValueError):
            return self.send_error(HTTPStatus.BAD_REQUEST)
        except OSError as error:
            log.warning("A label was not saved: %s", error)
            return self.send_error(HTTPStatus.INSUFFICIENT_STORAGE)
        return self._send_json({})

    def _labeller(self, query: str) -> str:
        """Return the labeller whom the query string names. Raise `ValueError` if that name is not valid."""
        return self.server.labeller(TypeAdapter(Name).validate_python(parse_qs(query).get("labeller", [""])[0]))

    def _route(self) -> list[str] | None:
        """Return the parts of the path after the token. None if that is wrong, or if the host is no loopback name."""
        token, slash, rest = urlsplit(self.path).path.removeprefix("/").partition("/")
        is_local = LOOPBACK_NAME.fullmatch(self.headers.get("Host", ""))
        if is_local and slash and secrets.compare_digest(token.encode(), self.server.token.encode()):
            return rest.split("/")
        return None

    def _send_json(self, value: object) -> None:
        self._send(json.dumps(value).encode(), "application/json")

    def _send(self, body: bytes, content_type: str) -> None:
        self._send_headers(HTTPStatus.OK, {"Content-Type": content_type, "Content-Length": len(body)})
        self.wfile.write(body)

    def _send_video(self, file: Path) -> None:
        """Send the video or the byte range asked for. Browsers can seek only where the server takes ranges."""
        size = file.stat().st_size
        byte_range = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        first, last = (int(byte_range[1]), min(int(byte_range[2] or size), size - 1)) if byte_range else (0, size - 1)
        if first > last:
            return self._send_headers(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, {"Content-Range": f"bytes */{size}"})
        headers = {"Content-Type": "video/mp4", "Content-Length": last - first + 1, "Accept-Ranges": "bytes"}
        if byte_range:
            headers["Content-Range"] = f"bytes {first}-{last}/{size}"
        with file.open("rb") as video:
            self._send_headers(HTTPStatus.PARTIAL_CONTENT if byte_range else HTTPStatus.OK, headers)
            self.connection.sendfile(video, first, last - first + 1)
        return None

    def _send_headers(self, status: HTTPStatus, headers: dict[str, object]) -> None:
        self.send_response(status)
        security_headers = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}
        for name, value in (headers | security_headers).items():
            self.send_header(name, str(value))
        self.end_headers()
