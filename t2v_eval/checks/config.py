"""The options that say how videos are judged."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from pydantic import PrivateAttr

from t2v_eval.checks.registry import PROTOCOLS
from t2v_eval.core import Record
from t2v_eval.errors import InputError, require_extra, unknown
from t2v_eval.utils.arguments import read_settings
from t2v_eval.utils.identity import target_of
from t2v_eval.utils.plugins import runs_new_code
from t2v_eval.video.frame import Decoder

if TYPE_CHECKING:
    from t2v_eval.checks.base import Check
    from t2v_eval.judges.base import Judge

JudgeSpec: TypeAlias = "str | Judge | type[Judge]"
CheckSpec: TypeAlias = "str | Check | type[Check]"


REMOVED_SETTINGS = {"method", "face_rule", "motion_reader", "face_method", "face_moments", "expression_clip"}


class JudgeConfig(Record):
    judge: str = "auto"
    protocol: str = "default"
    base_url: str | None = None
    votes: int | None = None
    checks: tuple[str, ...] = ()
    settings: dict[str, Any] = {}
    decoder: str = "pyav"
    early_stop: bool = False
    _objects: dict[str, Any] = PrivateAttr({})  # plug-ins that were given as objects, by the names above

    @classmethod
    def of(cls, **given: Any) -> "JudgeConfig":
        """From the arguments of a public function, in which None means the default."""
        given, objects = {name: value for name, value in given.items() if value is not None}, dict[str, Any]()

        def named(plugin: Any, option: str) -> str:
            if isinstance(plugin, str):
                return plugin
            if type(plugin).__module__ in ("builtins", "pathlib") and not callable(plugin):
                raise InputError(f"The option {option} takes a name or a plug-in, not {repr(plugin)[:60]}.")
            name = target_of(plugin)
            while objects.setdefault(name, plugin) is not plugin:
                name += "_"
            return name

        checks, settings = given.get("checks", ()), given.get("settings", {})
        if not isinstance(settings, Mapping):
            raise InputError("The option judge_settings must be a dict, such as {'frames': 8}.")
        several = isinstance(checks, Iterable) and not isinstance(checks, str)
        given["checks"] = [named(one, "checks") for one in (checks if several else [checks])]
        given["judge"] = named(given.get("judge", "auto"), "judge")
        given["settings"] = settings = dict(settings)
        if (reader := settings.get("face_reader")) is not None:
            settings["face_reader"] = named(reader, "face_reader")
        if type(device := settings.get("device")).__module__ == "torch":  # accelerate numbers even a CPU
            settings["device"] = str(device).replace("cpu:0", "cpu").replace("mps:0", "mps")
        config = read_settings(cls, given, "The option")
        config._objects = objects
        return config

    def object_named(self, name: object) -> Any:
        return self._objects.get(name) if isinstance(name, str) else None

    def code_to_import(self) -> list[str]:
        """The plug-ins that building it would import, by their MODULE:NAME."""
        from t2v_eval.judges.catalog import is_built_in  # slow to import, and every command reads this module

        named = [*self.checks, str(self.settings.get("face_reader"))]
        if not is_built_in(self.judge):
            named.append(self.judge)
        return [name for name in named if runs_new_code(name)]

    def check(self) -> None:
        choices = [("protocol", self.protocol, ("default", *PROTOCOLS)), ("decoder", self.decoder, get_args(Decoder))]
        for what, name, known in choices:
            if name not in known:
                raise unknown(what, name, known)
        if self.votes is not None and self.votes < 1:
            raise InputError(f"--votes must be 1 or more, not {self.votes}.")
        if self.decoder == "decord":
            require_extra("decord", "--decoder decord", "decord")
