"""A judge and its checks, built from a `JudgeConfig`."""

import copy
import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from pydantic import ValidationError

from t2v_eval.checks.base import Check, ProtocolCheck
from t2v_eval.checks.config import REMOVED_SETTINGS, JudgeConfig
from t2v_eval.checks.registry import EXPRESSION_CHECK, OPTIONAL_CHECKS, PROTOCOLS
from t2v_eval.core import EVENTS, EXPRESSIONS, CheckResult, Instrument, Prompt, status_of
from t2v_eval.errors import InputError, ItemError, UnknownName
from t2v_eval.judges.base import Judge, JudgeOptions, Transcript
from t2v_eval.judges.catalog import create_judge, is_built_in
from t2v_eval.utils import identity, log, plugins
from t2v_eval.utils.budget import Budget
from t2v_eval.utils.environment import versions
from t2v_eval.utils.identity import plain_arguments
from t2v_eval.video.frame import Decoder
from t2v_eval.video.reader import Video

_RESERVED_NAMES = {"judge", "decoder", "panel", EVENTS, EXPRESSIONS, *OPTIONAL_CHECKS}


class PluggedCheck:
    """Wraps a plug-in check to look like a check class: it has `Settings`, and calling it builds the check."""

    def __init__(self, spec: str, given: object | None, taken: Collection[str]) -> None:
        plugin = plugins.find(spec, "checks", "check", OPTIONAL_CHECKS) if given is None else given
        self._check = check = plugins.build(plugin, Check, "check")
        if isinstance(check, ProtocolCheck):
            raise InputError(f"{spec} is a protocol. A plug-in check adds a score, and does not decide events.")
        snake_case = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(check).__name__.removesuffix("Check") or "check")
        self.name = check.name or (snake_case.lower().strip("_") if plugins.is_target(spec) else spec)
        if self.name in _RESERVED_NAMES or self.name in taken:
            raise InputError(f"The check {spec} is called {self.name!r}, which is taken. Give it another `name`.")
        self.Settings = check.Settings
        if not (inspect.isclass(self.Settings) and hasattr(self.Settings, "model_fields")):
            raise InputError(f"The Settings of the check {spec} must be a subclass of t2v_eval.Check.Settings.")

    def __call__(self, judge: Judge, given: Mapping[str, Any], events: ProtocolCheck) -> Check:
        """Return a copy of the plug-in's check for `judge`, whose `settings` identify its arguments and code."""
        check: Check = copy.copy(self._check)  # the user's object may serve several judges
        check.attach(judge, given, events)
        arguments = {} if type(check).__init__ is Check.__init__ else identity.plain_arguments(self._check)
        check.settings = arguments | check.settings | {"code": identity.fingerprint(self._check)}
        if revision := getattr(check, "revision", ""):
            check.settings["revision"] = str(revision)
        if not identity.is_json(check.settings):
            raise InputError(f"The settings of the check {self.name} must be plain JSON values.")
        return check


class VideoScorer:
    """A judge with its checks, to run on videos. Building one validates every option, and loads no weights."""

    def __init__(
        self,
        config: JudgeConfig,
        budget: Budget,
        replies: Callable[[str], Path] | None = None,
        judge: Judge | None = None,
        earlier_instruments: Sequence[Instrument] = (),
    ) -> None:
        """`replies` gives the folder for a server's paid replies, and `judge` is one that is already built.

        `earlier_instruments` are those of the run to be scored, whose verdicts may be reused.
        """
        config.check()
        # The default protocol goes by the judge, which is built from the settings that no check takes.
        candidates = ["choices", "written"] if config.protocol == "default" else [config.protocol]
        protocols = {name: _import_check_class(PROTOCOLS[name]) for name in candidates}
        other_checks = _other_check_classes(config, with_expressions=not protocols[candidates[0]].reads_faces)
        check_keys: set[str] = set()
        for check_class in (*protocols.values(), *other_checks.values()):
            check_keys.update(check_class.Settings.model_fields)
        settings = dict(config.settings)
        if (reader := config.object_named(settings.get("face_reader"))) is not None:
            settings["face_reader"] = reader

        judge_settings = {key: value for key, value in settings.items() if key not in check_keys}
        options = JudgeOptions(config.base_url, judge_settings, budget, replies)
        self.judge = judge = judge or _build_judge(config, options, check_keys)

        protocol = judge.profile.protocol if config.protocol == "default" else config.protocol
        _refuse_other_protocols_settings(settings, protocols, protocol, judge.name)
        self.events: ProtocolCheck = protocols[protocol](judge, settings)
        self.checks: dict[str, Check] = {EVENTS: self.events}
        for name, check_class in other_checks.items():
            self.checks[name] = check_class(judge, settings, self.events)

        judge.votes = votes = _vote_count(config, self.events)
        self.votes = {name: votes if check.repeats else 1 for name, check in self.checks.items()}
        self.config = _config_to_store(config, judge, check_keys)
        check_settings = {name: check.settings for name, check in self.checks.items()}
        instrument = Instrument(
            **judge.identity(),
            protocol=self.events.protocol,
            settings={"judge": judge.settings, "decoder": config.decoder} | check_settings,
            votes=votes,
            note=judge.note,
        )
        self.instrument = Instrument.model_validate_json(instrument.model_dump_json())  # as it will be read back
        self._reuse_key_across_reply_caps(earlier_instruments)

    def _reuse_key_across_reply_caps(self, earlier_instruments: Sequence[Instrument]) -> None:
        """Key the work by an earlier instrument's judge settings, if only the token limit of replies has changed.

        Stored verdicts are then reused. The new limit is still the one that is sent.
        """
        judge, current = self.judge, self.instrument.settings["judge"]

        def without_cap(settings: dict[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in settings.items() if name != judge.reply_cap}

        earlier_settings = [
            instrument.settings.get("judge", {})
            for instrument in earlier_instruments
            if judge.identity().items() <= dict(instrument).items()
        ]
        equivalent = [settings for settings in earlier_settings if without_cap(settings) == without_cap(current)]
        if equivalent and current not in equivalent:
            self.instrument = self.instrument.with_settings({"judge": equivalent[0]})
            if judge.profile.paid:  # it serves this run alone, and keys its replies by these
                judge.settings = equivalent[0]

    def open(self, path: Path) -> Video:
        """Open a video with the configured decoder."""
        return Video(path, cast(Decoder, self.config.decoder))

    def run(self, name: str, video: Video, prompt: Prompt, vote: int = 0) -> CheckResult:
        """Run the check `name` once on a video. Return its result or failure, with what was sent and spent."""
        transcript = Transcript(vote=vote)
        try:
            result = self.checks[name].run(video, prompt, transcript)
        except ItemError as error:
            result = CheckResult(status=status_of(error), reason=str(error))
        except ValidationError as error:
            if error.title != CheckResult.__name__:
                raise
            result = _result_for_invalid_answer(name, error)
        if not isinstance(result, CheckResult):
            raise InputError(f"The check {name} must return a t2v_eval.CheckResult, not {type(result).__name__}.")
        logged = {"exchanges": tuple(transcript.exchanges), "usage": transcript.usage}
        return result.model_copy(update=logged | {"environment": versions() | self.judge.environment()})

    def close(self) -> None:
        """Free the weights and connections of the checks and the judge."""
        self.close_checks()
        self.judge.close()

    def close_checks(self) -> None:
        """Free the weights that the built-in checks have loaded. The judge may serve other scorers too."""
        for name in self.checks.keys() & {EXPRESSIONS, *OPTIONAL_CHECKS}:
            self.checks[name].close()


def _other_check_classes(config: JudgeConfig, with_expressions: bool) -> dict[str, Any]:
    """Return the classes of all checks other than the one on events, by name."""
    classes = {EXPRESSIONS: _import_check_class(EXPRESSION_CHECK)} if with_expressions else {}
    for spec in sorted(set(config.checks)):
        if spec in OPTIONAL_CHECKS:
            classes[spec] = _import_check_class(OPTIONAL_CHECKS[spec])
        else:
            plugged = PluggedCheck(spec, config.object_named(spec), classes)
            classes[plugged.name] = plugged
    return classes


def _build_judge(config: JudgeConfig, options: JudgeOptions, check_keys: Collection[str]) -> Judge:
    """Create the judge. If it does not know a setting, say that it was removed, or list those that the checks take."""
    try:
        return create_judge(config.judge, options, config.object_named(config.judge))
    except UnknownName as error:
        if error.name not in options.settings:
            raise
        if error.name in REMOVED_SETTINGS:
            raise InputError(
                f"--judge-set {error.name!r} is no longer a setting. {REMOVED_SETTINGS[error.name]}"
            ) from None
        raise InputError(f"{error} The checks also take: {', '.join(sorted(check_keys))}.") from None


def _refuse_other_protocols_settings(
    settings: Mapping[str, Any], protocols: Mapping[str, Any], chosen: str, judge_name: str
) -> None:
    """Raise `InputError` for a setting that another protocol takes and the chosen one does not."""
    for other, protocol_class in protocols.items():
        for key in settings:
            if key in protocol_class.Settings.model_fields and key not in protocols[chosen].Settings.model_fields:
                raise InputError(
                    f"--judge-set {key} is for --protocol {other}, and {judge_name} uses {chosen}. Leave it out, or "
                    f"add --protocol {other}."
                )


def _vote_count(config: JudgeConfig, events: ProtocolCheck) -> int:
    """Return how many votes each video gets: one, unless the protocol samples its answers."""
    if events.repeats:
        return config.votes or events.default_votes
    if (config.votes or 1) > 1:
        log.warning("Probabilities are read, not sampled, so further votes would repeat the first. Casting one.")
    return 1


def _config_to_store(config: JudgeConfig, judge: Judge, check_keys: Collection[str]) -> JudgeConfig:
    """Return a config that builds this judge again: with `auto` resolved, and without the URL, which can be secret."""
    judge_object = config.object_named(config.judge)
    arguments = plain_arguments(judge_object) if isinstance(judge_object, Judge) else {}
    settings = config.settings | {key: value for key, value in arguments.items() if key not in check_keys}
    spec = judge.name if is_built_in(config.judge) else config.judge
    return config.model_copy(update={"judge": spec, "base_url": None, "settings": settings})


def _result_for_invalid_answer(check: str, error: ValidationError) -> CheckResult:
    """Return a failed result if the check answered NaN, as for a judge. Raise `InputError` for any other bad result."""
    detail = error.errors()[0]
    if detail["type"] != "finite_number":
        raise InputError(f"The check {check} gave a wrong {detail['loc'][0]}: {detail['msg']}.") from None
    return CheckResult(status="failed", reason=f"The check {check} answered with NaN or infinity.")


def _import_check_class(path: str) -> Any:
    return resolve_name(f"{__package__}.{path}")
