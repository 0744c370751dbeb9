"""The options that say how videos are judged."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from pydantic import PrivateAttr

from t2v_eval.checks.registry import OPTIONAL_CHECKS, PROTOCOLS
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


# Former --judge-set keys, each with what to do now.
REMOVED_SETTINGS = {
    **dict.fromkeys(("method", "face_rule", "motion_reader", "face_method", "face_moments"), "Leave it out."),
    **dict.fromkeys(("expression_clip", "face_fps", "tries", "backoff", "poll_seconds"), "Leave it out."),
    **dict.fromkeys(
        ("structured", "logprobs"),
        "Leave it out: a field that the server rejects is dropped. To send no optional field: --judge-set server=plain",
    ),
    "fast": "Leave it out. To look at fewer frames: --judge-set frames=N",
    "belief_frames": "Leave it out. The questions are asked on the events' frames, which --judge-set frames=N sets.",
}
# Old name -> (new name, the kinds of judge for which it changed).
RENAMED_SETTINGS = {
    "max_tokens": ("max_output_tokens", ("auto", "hf")),
    "batch": ("questions_per_request", ("openai", "azure")),
}
_GENERIC_KEYS = {"tries", "backoff", "poll_seconds", "structured", "logprobs"}  # a plug-in judge may take these


class JudgeConfig(Record):
    """Which judge, protocol and checks to use, with their settings. It is stored in the run."""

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
        """Build a config from the arguments of a public function, in which None means the default."""
        given = {name: value for name, value in given.items() if value is not None}
        objects: dict[str, Any] = {}

        def name_of(plugin: Any, option: str) -> str:
            """Return a name as it is. Give a plug-in object a unique name, and keep the object under it."""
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
        if isinstance(checks, str) or not isinstance(checks, Iterable):
            checks = [checks]
        given["checks"] = [name_of(check, "checks") for check in checks]
        given["judge"] = name_of(given.get("judge", "auto"), "judge")
        given["settings"] = settings = dict(settings)
        if (reader := settings.get("face_reader")) is not None:
            settings["face_reader"] = name_of(reader, "face_reader")
        device = settings.get("device")
        if type(device).__module__ == "torch":  # accelerate gives even a CPU an index
            settings["device"] = str(device).replace("cpu:0", "cpu").replace("mps:0", "mps")
        config = read_settings(cls, given, "The option")
        config._objects = objects
        return config

    def object_named(self, name: object) -> Any:
        """Return the plug-in object that was given under this name, or None."""
        return self._objects.get(name) if isinstance(name, str) else None

    def code_to_import(self) -> list[str]:
        """Return the plug-ins, as MODULE:NAME, that building a scorer from this config would import."""
        from t2v_eval.judges.catalog import is_built_in  # slow to import, and every command reads this module

        named = [*self.checks, str(self.settings.get("face_reader"))]
        if not is_built_in(self.judge):
            named.append(self.judge)
        return [name for name in named if runs_new_code(name)]

    def check(self) -> None:
        """Raise `InputError` for an invalid protocol, decoder or vote count, or a removed or renamed setting."""
        choices = [("protocol", self.protocol, ("default", *PROTOCOLS)), ("decoder", self.decoder, get_args(Decoder))]
        for what, name, known in choices:
            if name not in known:
                raise unknown(what, name, known)
        if self.votes is not None and self.votes < 1:
            raise InputError(f"--votes must be 1 or more, not {self.votes}.")
        if self.decoder == "decord":
            require_extra("decord", "--decoder decord", "decord")
        self._reject_former_settings()

    def current_settings(self) -> dict[str, Any]:
        """Return a stored config's settings with renamed keys under their new names, and without removed keys.

        A plug-in judge keeps the keys that may be arguments of its own.
        """
        from t2v_eval.judges.catalog import is_built_in

        removed = REMOVED_SETTINGS.keys() if is_built_in(self.judge) else REMOVED_SETTINGS.keys() - _GENERIC_KEYS
        new_names = self._new_names()
        return {new_names.get(key, key): value for key, value in self.settings.items() if key not in removed}

    def _new_names(self) -> dict[str, str]:
        """Map the old name of each renamed setting of this kind of judge to its new name."""
        kind = self.judge.partition(":")[0]
        return {old: new for old, (new, kinds) in RENAMED_SETTINGS.items() if kind in kinds}

    def _reject_former_settings(self) -> None:
        """Raise `InputError` for a removed or renamed key, unless there is a plug-in, which may take such a key."""
        from t2v_eval.judges.catalog import is_built_in

        if not is_built_in(self.judge) or not set(self.checks) <= OPTIONAL_CHECKS.keys():
            return
        new_names = self._new_names()
        for key in sorted(self.settings):
            if key in REMOVED_SETTINGS:
                raise InputError(f"--judge-set {key!r} is no longer a setting. {REMOVED_SETTINGS[key]}")
            if key in new_names:
                raise InputError(f"--judge-set {key!r} has been renamed. Write {new_names[key]} instead.")
