"""The known kinds of server and the listed models with their prices, read from services.toml."""

import re
import tomllib
from datetime import UTC, date, datetime
from importlib.resources import files
from typing import Literal

from t2v_eval.core.record import Record

Images = Literal["patches", "tiles", "gemini", "claude"]  # how pictures are counted: see prices.py


class Server(Record):
    """A kind of server: its hosts, its key variables, and the optional request fields that it takes."""

    hosts: tuple[str, ...] = ()
    keys: tuple[str, ...]  # environment variables; the first that is set wins
    needs_key: bool = True
    fields: frozenset[str]
    detail: str | None = None  # of images
    video: Literal["vllm", "gemini"] | None = None  # how it takes video
    video_frames: int = 0
    top_logprobs: int = 20
    batches: bool = False  # may have OpenAI's Batch API
    images: Images | None = None


class LaterPrices(Record):
    """Prices that a vendor has announced."""

    since: date
    price_in: float
    price_out: float
    price_cached: float | None = None


class ListedModel(Record):
    """A model's prices, in dollars per million tokens, and its abilities."""

    price_in: float | None = None
    price_out: float | None = None
    price_cached: float | None = None
    later: LaterPrices | None = None
    reasoning_effort: str | None = None
    marks_cache: bool = False  # caches a prefix only up to a mark, and charges extra for writing it
    takes_temperature: bool = True
    decides: bool = False  # has the Decisions route
    images: Images | None = None
    source: str = ""  # of the prices
    as_of: str = ""
    ends: str | None = None


_DATA = tomllib.loads((files(__package__) / "services.toml").read_text(encoding="utf-8"))
SERVERS: dict[str, Server] = {name: Server(**entry) for name, entry in _DATA["servers"].items()}
MODELS = {name: ListedModel(**entry) for name, entry in _DATA["models"].items()}
THINKING: str = _DATA["thinking"]


def find_model(name: str, day: date | None = None) -> ListedModel:
    """Return the listed model with its prices on `day` or today, or an empty entry if it is not listed.

    A dated snapshot counts as its model.
    """
    name = name.removeprefix("models/")
    model = MODELS.get(name) or MODELS.get(re.sub(r"-\d{4}-?\d\d-?\d\d$", "", name), ListedModel())
    if model.later and (day or datetime.now(UTC).date()) >= model.later.since:
        return model.model_copy(update=model.later.model_dump(exclude={"since"}))
    return model


def server_at(host: str) -> str:
    """The kind of server at this host or one of its regional subdomains."""
    for name, server in SERVERS.items():
        if any(f".{host}".endswith(f".{known}") for known in server.hosts):
            return name
    return "compatible"
