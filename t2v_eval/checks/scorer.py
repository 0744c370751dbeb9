"""A judge and its checks, built from a `JudgeConfig`."""

import copy
import inspect
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from pydantic import ValidationError

from t2v_eval.checks.base import Check, ProtocolCheck
from t2v_eval.checks.config import REMOVED_SETTINGS, JudgeConfig
from t2v_eval.checks.registry import EXPRESSION_CHECK, OPTIONAL_CHECKS, PROTOCOLS
from t2v_eval.core import EVENTS, EXPRESSIONS, CheckResult, Instrument, Prompt, status_of
from t2v_eval.errors import InputError, ItemError
from t2v_eval.judges.base import Judge, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge, is_built_in
from t2v_eval.utils import identity, log, plugins
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.environment import versions
from t2v_eval.utils.identity import plain_arguments
from t2v_eval.video.frame import Decoder
from t2v_eval.video.reader import Video

_RESERVED = {"judge", "decoder", "panel", EVENTS, EXPRESSIONS, *OPTIONAL_CHECKS}


class PluggedCheck:
    """Stands for a check's class: it has `Settings`, and a call gives the check for one judge."""

    def __init__(self, spec: str, given: object | None, taken: Collection[str]) -> None:
        found = plugins.find(spec, "checks", "check", OPTIONAL_CHECKS) if given is None else given
        self._check = check = plugins.build(found, Check, "check")
        if isinstance(check, ProtocolCheck):
            raise InputError(f"{spec} is a protocol. A plug-in check adds a score, and does not decide events.")
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(check).__name__.removesuffix("Check") or "check")
        self.name = check.name or (words.lower().strip("_") if plugins.is_target(spec) else spec)
        if self.name in _RESERVED or self.name in taken:
            raise InputError(f"The check {spec} is called {self.name!r}, which is taken. Give it another `name`.")
        self.Settings = check.Settings
        if not (inspect.isclass(self.Settings) and hasattr(self.Settings, "model_fields")):
            raise InputError(f"The Settings of the check {spec} must be a subclass of t2v_eval.Check.Settings.")

    def __call__(self, judge: Judge, given: Mapping[str, Any], events: ProtocolCheck) -> Check:
        check: Check = copy.copy(self._check)  # the user's object may serve several judges
        check.attach(judge, given, events)
        own = {} if type(check).__init__ is Check.__init__ else identity.plain_arguments(self._check)
        check.settings = own | check.settings | {"code": identity.fingerprint(self._check)}
        if revision := getattr(check, "revision", ""):
            check.settings["revision"] = str(revision)
        if not identity.is_json(check.settings):
            raise InputError(f"The settings of the check {self.name} must be plain JSON values.")
        return check


class VideoScorer:
    """Runs checks on videos. Building one checks every option, and loads no weights."""

    def __init__(
        self,
        config: JudgeConfig,
        budget: Budget,
        replies: Callable[[str], Path] | None = None,
        judge: Judge | None = None,
    ) -> None:
        config.check()
        own_judge = config.object_named(config.judge)
        # The default protocol goes by the judge, which is built from the settings that no check takes.
        possible = ["choices", "written"] if config.protocol == "default" else [config.protocol]
        protocols = {name: _load(PROTOCOLS[name]) for name in possible}
        others = {} if protocols[possible[0]].reads_faces else {EXPRESSIONS: _load(EXPRESSION_CHECK)}
        for spec in sorted(set(config.checks)):
            if spec in OPTIONAL_CHECKS:
                others[spec] = _load(OPTIONAL_CHECKS[spec])
            else:
                plugged = PluggedCheck(spec, config.object_named(spec), others)
                others[plugged.name] = plugged
        given = dict(config.settings)
        if (reader := config.object_named(given.get("face_reader"))) is not None:
            given["face_reader"] = reader
        taken = {key for kind in (*protocols.values(), *others.values()) for key in kind.Settings.model_fields}
        for_judge = {key: value for key, value in given.items() if key not in taken}
        try:
            self.judge = judge = judge or create_judge(
                config.judge, JudgeOptions(config.base_url, for_judge, budget, replies), own_judge
            )
        except InputError as error:
            for key in sorted(REMOVED_SETTINGS & for_judge.keys()):
                if repr(key) in str(error):
                    raise InputError(f"--judge-set {key!r} is no longer a setting. Leave it out.") from None
            if any(repr(key) in str(error) for key in for_judge):
                raise InputError(f"{error} The checks also take: {', '.join(sorted(taken))}.") from None
            raise

        protocol = judge.profile.protocol if config.protocol == "default" else config.protocol
        for other, kind in protocols.items():
            for key in (given.keys() & kind.Settings.model_fields) - protocols[protocol].Settings.model_fields.keys():
                raise InputError(
                    f"--judge-set {key} is for --protocol {other}, and {judge.name} uses {protocol}. Leave it out, or "
                    f"add --protocol {other}."
                )
        events: ProtocolCheck = protocols[protocol](judge, given)
        self.events = events
        self.checks: dict[str, Check] = {EVENTS: events} | {n: kind(judge, given, events) for n, kind in others.items()}
        if not events.repeats and (config.votes or 1) > 1:
            log.warning("Probabilities are read, not sampled, so further votes would repeat the first. Casting one.")
        votes = config.votes or events.default_votes if events.repeats else 1
        self.votes = {name: votes if check.repeats else 1 for name, check in self.checks.items()}
        # What builds it again. `auto` has been settled, and a URL can hold a secret.
        spec = judge.name if is_built_in(config.judge) else config.judge
        built_with = plain_arguments(own_judge) if isinstance(own_judge, Judge) else {}
        stored = config.settings | {key: value for key, value in built_with.items() if key not in taken}
        self.config = config.model_copy(update={"judge": spec, "base_url": None, "settings": stored})
        settings = {name: check.settings for name, check in self.checks.items()}
        instrument = Instrument(
            **judge.identity(),
            protocol=events.protocol,
            settings={"judge": judge.settings, "decoder": config.decoder} | settings,
            votes=votes,
            note=judge.note,
        )
        self.instrument = Instrument.model_validate_json(instrument.model_dump_json())  # as it will be read back

    def open(self, path: Path) -> Video:
        return Video(path, cast(Decoder, self.config.decoder))

    def run(self, name: str, video: Video, prompt: Prompt, vote: int = 0) -> CheckResult:
        """One check's result, or its failure, with what was sent and spent."""
        transcript = Transcript(vote=vote)
        try:
            result = self.checks[name].run(video, prompt, transcript)
        except ItemError as error:
            result = CheckResult(status=status_of(error), reason=str(error))
        except ValidationError as error:
            if error.title != CheckResult.__name__:
                raise
            result = _failure_for(name, error)
        if not isinstance(result, CheckResult):
            raise InputError(f"The check {name} must return a t2v_eval.CheckResult, not {type(result).__name__}.")
        told = {"exchanges": tuple(transcript.exchanges), "usage": transcript.usage}
        return result.model_copy(update=told | {"environment": versions() | self.judge.environment()})


def _failure_for(check: str, error: ValidationError) -> CheckResult:
    """NaN fails one video, as it does from a judge. Any other result that cannot be is a fault in the check."""
    fault = error.errors()[0]
    if fault["type"] != "finite_number":
        raise InputError(f"The check {check} gave a wrong {fault['loc'][0]}: {fault['msg']}.") from None
    return CheckResult(status="failed", reason=f"The check {check} answered with NaN or infinity.")


def _load(path: str) -> Any:
    return resolve_name(f"{__package__}.{path}")
