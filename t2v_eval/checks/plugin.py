"""A user's own check, with its name and identity."""

import copy
import inspect
import re
from collections.abc import Collection, Mapping
from typing import Any

from t2v_eval.checks.base import Check, ProtocolCheck
from t2v_eval.checks.registry import OPTIONAL_CHECKS
from t2v_eval.core import EVENTS, EXPRESSIONS
from t2v_eval.errors import InputError
from t2v_eval.judges.base import Judge
from t2v_eval.utils import identity, plugins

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
