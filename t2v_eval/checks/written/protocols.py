"""The wording, sampling and votes of each written protocol, read from the files beside this one."""

import tomllib
from importlib.resources import files

from t2v_eval.core import Record
from t2v_eval.video.frame import Sampling


class Wording(Record):
    text: str
    output_tokens: int = 0  # typical lengths of the reply, for estimates
    output_tokens_per_event: int = 0

    def reply_tokens(self, events: int) -> int:
        return self.output_tokens + self.output_tokens_per_event * events


class Protocol(Record):
    name: str
    version: int
    votes: dict[str, int]  # for a paid judge and for a free one
    sampling: dict[str, Sampling]  # likewise
    events_per_sample: int = 1
    most_samples: int = 1
    actions_need_motion: bool = False
    temperatures: tuple[float, ...]  # by vote; the last one serves the rest
    requests: dict[str, Wording]

    def temperature(self, vote: int) -> float:
        return self.temperatures[min(vote, len(self.temperatures) - 1)]


def load_protocol(name: str) -> Protocol:
    return Protocol(**tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8")))
