"""A judge and its checks, put together to cast one vote on one video."""

import logging
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args

from t2v_eval.checks.base import Check
from t2v_eval.core.prompt import Prompt
from t2v_eval.core.record import Record
from t2v_eval.core.usage import Usage
from t2v_eval.core.verdict import Instrument, Status, Verdict
from t2v_eval.errors import InputError, ItemError, Refused, Unreadable, require_extra, unknown
from t2v_eval.judges.base import Judge, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.environment import versions
from t2v_eval.video.frame import Decoder
from t2v_eval.video.reader import Video

log = logging.getLogger("t2v_eval")
Protocol = Literal["default", "choices", "written", "storyeval"]
OPTIONAL_CHECKS = ("beliefs", "identity")
_CLASSES = {
    "events": "EventCheck",
    "written": "WrittenCheck",
    "expressions": "ExpressionCheck",
    "beliefs": "BeliefCheck",
    "identity": "IdentityCheck",
}


class JudgeConfig(Record):
    """How the user wants videos judged."""

    judge: str = "auto"
    protocol: str = "default"
    base_url: str | None = None
    votes: int | None = None
    checks: tuple[str, ...] = ()
    settings: dict[str, Any] = {}
    decoder: str = "pyav"
    early_stop: bool = False

    @property
    def is_hosted(self) -> bool:
        return self.judge.startswith(("openai:", "azure:"))


class Scorer:
    def __init__(self, judge: Judge, checks: Sequence[Check], protocol: str, votes: int, config: JudgeConfig) -> None:
        self.judge, self._checks = judge, checks
        self.config = config.model_copy(update={"judge": judge.name, "base_url": None})
        self._decoder: Decoder = "decord" if config.decoder == "decord" else "pyav"
        settings = {"judge": judge.settings, "decoder": self._decoder} | {
            check.name: check.settings for check in checks
        }
        instrument = Instrument(
            judge=judge.name,
            revision=judge.revision,
            protocol=protocol,
            settings=settings,
            votes=votes,
            note=judge.note,
        )
        self.instrument = Instrument.model_validate_json(instrument.model_dump_json())  # as it will be read back

    def open(self, path: Path) -> Video:
        return Video(path, self._decoder)

    def look(self, video: Video, prompt: Prompt) -> None:
        for check in self._checks:
            check.look(video, prompt)

    def estimate(self, video: Video, prompt: Prompt) -> Usage:
        return Usage.total(check.estimate(video, prompt) for check in self._checks)

    def vote(self, video: Video, prompt: Prompt, number: int = 0) -> Verdict:
        transcript, verdict = Transcript(vote=number), Verdict(vote=number)
        try:
            for check in self._checks:
                verdict = check.apply(video, prompt, verdict, transcript)
        except ItemError as error:
            verdict = Verdict(status=_status_of(error), reason=str(error), vote=number, frames=verdict.frames)
        return verdict.model_copy(
            update={
                "exchanges": tuple(transcript.exchanges),
                "usage": transcript.usage,
                "environment": versions() | self.judge.environment(),
            }
        )


def create_scorer(config: JudgeConfig, budget: Budget, replies: Path | None) -> Scorer:
    """Checks every option, and loads no weights."""
    _validate(config)
    protocol = config.protocol if config.protocol != "default" else "written" if config.is_hosted else "choices"
    # The published protocol has one way to judge every event, so it gets no expression check.
    later = [*([] if protocol == "storyeval" else ["expressions"]), *sorted(set(config.checks))]
    first = "events" if protocol == "choices" else "written"
    modules = {name: import_module(f"t2v_eval.checks.{name}") for name in (first, *later)}
    taken = {key for module in modules.values() for key in module.SETTINGS}
    for_judge = {key: value for key, value in config.settings.items() if key not in taken}
    try:
        judge = create_judge(config.judge, JudgeOptions(config.base_url, for_judge, budget, replies))
    except InputError as error:
        if any(repr(key) in str(error) for key in for_judge):
            raise InputError(f"{error} The checks also take: {', '.join(sorted(taken))}.") from None
        raise

    def build(name: str, *arguments: str) -> Any:
        own = {key: value for key, value in config.settings.items() if key in modules[name].SETTINGS}
        return getattr(modules[name], _CLASSES[name])(judge, *arguments, own)

    if protocol == "choices":
        check, name, votes = build(first), "choices@1", 1
        if (config.votes or 1) > 1:
            log.warning("Probabilities are read, not sampled, so further votes would repeat the first. Casting one.")
    elif judge.kind == "clip":
        raise InputError(f"A clip: judge cannot write, which --protocol {protocol} needs. Leave the protocol out.")
    else:
        check = build(first, "storyeval" if protocol == "storyeval" else "default")
        name, votes = check.protocol, config.votes or check.default_votes
    return Scorer(judge, [check, *map(build, later)], name, votes, config)


def _validate(config: JudgeConfig) -> None:
    choices = [("protocol", config.protocol, get_args(Protocol)), ("decoder", config.decoder, get_args(Decoder))]
    for what, name, known in choices + [("check", name, OPTIONAL_CHECKS) for name in config.checks]:
        if name not in known:
            raise unknown(what, name, known)
    if config.votes is not None and config.votes < 1:
        raise InputError(f"--votes must be 1 or more, not {config.votes}.")
    if config.decoder == "decord":
        require_extra("decord", "--decoder decord", "decord")


def _status_of(error: ItemError) -> Status:
    if isinstance(error, Unreadable):
        return "unreadable"
    return "judge_refused" if isinstance(error, Refused) else "failed"
