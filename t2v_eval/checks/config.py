"""The options that say how videos are judged."""

from typing import Any, get_args

from t2v_eval.checks.registry import OPTIONAL_CHECKS, PROTOCOLS
from t2v_eval.core import Record
from t2v_eval.errors import InputError, require_extra, unknown
from t2v_eval.utils.settings import read_settings
from t2v_eval.video.frame import Decoder


class JudgeConfig(Record):
    judge: str = "auto"
    protocol: str = "default"
    base_url: str | None = None
    votes: int | None = None
    checks: tuple[str, ...] = ()
    settings: dict[str, Any] = {}
    decoder: str = "pyav"
    early_stop: bool = False

    @classmethod
    def of(cls, **given: Any) -> "JudgeConfig":
        """From the arguments of a public function, in which None means the default."""
        return read_settings(cls, {name: value for name, value in given.items() if value is not None}, "The option")

    def check(self) -> None:
        choices = [("protocol", self.protocol, ("default", *PROTOCOLS)), ("decoder", self.decoder, get_args(Decoder))]
        for what, name, known in choices + [("check", name, tuple(OPTIONAL_CHECKS)) for name in self.checks]:
            if name not in known:
                raise unknown(what, name, known)
        if self.votes is not None and self.votes < 1:
            raise InputError(f"--votes must be 1 or more, not {self.votes}.")
        if self.decoder == "decord":
            require_extra("decord", "--decoder decord", "decord")
