"""The run's folder of paid replies: one file for each, whose `usage` fields add up to what was spent."""

import json
import threading
import uuid
from pathlib import Path

from t2v_eval.judges.hosted.reply import Reply
from t2v_eval.utils.files import require_writable, write_text


class ReplyCache:
    """Stores paid replies by key. Without a folder it stores nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._claimed_keys: set[str] = set()

    def find(self, key: str) -> Reply | None:
        """Return the reply stored under this key, or None if it is absent or damaged."""
        if self._folder is None:
            return None
        try:
            return Reply.model_validate(json.loads((self._folder / f"{key}.json").read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def require_writable(self) -> None:
        """Raise `InputError` if a reply could not be kept, before one is paid for."""
        if self._folder is not None:
            require_writable(self._folder, "paid replies")

    def keep(self, key: str, reply: Reply) -> None:
        """Store a usable reply. If two videos sent the same request, the second reply is stored only as a cost."""
        if self._folder is None:
            return
        with self._lock:
            is_first = key not in self._claimed_keys and self.find(key) is None
            self._claimed_keys.add(key)
        if is_first:
            self.put(key, reply)
        else:
            self.record_cost(reply)

    def record_cost(self, reply: Reply) -> None:
        """Note the cost of a reply that will not be used again."""
        self.put(f"spent-{uuid.uuid4().hex}", Reply(text="", ending=reply.ending, usage=reply.usage))

    def put(self, name: str, reply: Reply) -> None:
        """Write the reply under this name, replacing any that is there."""
        if self._folder is not None:
            write_text(
                self._folder / f"{name}.json", json.dumps({**reply.as_dict(), "usage": reply.usage.model_dump()})
            )
