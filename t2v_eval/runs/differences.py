"""Tells whether work belongs in an existing run, and otherwise how to go on with that run."""

import json
from pathlib import Path
from shlex import quote
from typing import Any

from t2v_eval.errors import InputError
from t2v_eval.generators.base import CODE, SAME_CODE, GeneratorInfo
from t2v_eval.runs.records import Manifest

_NOT_SETTABLE = {"model", "pipeline", "weights", "setup", "drawing", "lora", "lora_2"}  # they follow from other input


def refuse_if_different(path: Path, held: Manifest, wanted: Manifest) -> None:
    """Raise `InputError` unless the videos that `wanted` asks for may stand beside those of the run at `path`."""
    advice = ""
    if not is_same_suite(held, wanted.suite, wanted.suite_content):
        holds = f"the suite {held.suite!r}, not {wanted.suite!r}"
    elif not (held.generator and wanted.generator):
        if held.generator == wanted.generator and held.model == wanted.model:
            return
        holds = f"videos of {_origin(held)}, not of {_origin(wanted)}"
        if not (held.generator or wanted.generator):
            advice = f" If these are more videos of that model, add --model {quote(held.model)}."
    elif held.generator.name != wanted.generator.name:
        holds = f"videos of {held.generator.name!r}, not of {wanted.generator.name!r}"
    elif held.events_per_shot != wanted.events_per_shot:
        holds = f"videos made with --events-per-shot {held.events_per_shot or 'left out'}"
    elif held.seconds != wanted.seconds:
        holds = "stories staged for " + (f"clips of {held.seconds:g} s" if held.seconds else "no length")
        advice = " To go on with this run, leave out --seconds."
    elif changed := changed_settings(held.generator, wanted.generator):
        holds = "videos made with " + "; ".join(
            f"{key}={_brief(old)}, not {_brief(new)}" for key, (old, new) in changed.items()
        )
        advice = _way_to_go_on({key: old for key, (old, _) in changed.items()}, wanted.generator.assumed)
    else:
        return
    raise InputError(f"{path} holds {holds}. One score must not mix them: choose another --out.{advice}")


def is_same_suite(held: Manifest, name: str, content: str) -> bool:
    """Whether the suite has the name of the run's, or is the same file under another name."""
    return held.suite == name or bool(content and held.suite_content == content)


def changed_settings(held: GeneratorInfo, wanted: GeneratorInfo) -> dict[str, tuple[Any, Any]]:
    """The run's value and the wanted one, for each setting in which they differ."""
    old = wanted.assumed | held.settings
    new = wanted.model_dump(mode="json")["settings"]
    return {key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}


def _way_to_go_on(held: dict[str, Any], assumed: dict[str, Any]) -> str:
    if CODE in held:
        return (
            " The plug-in's code has changed, or an object that it is given. If that changes no video, go on with "
            f"--set {SAME_CODE}={quote(_typed(held[CODE]))}"
        )
    if _NOT_SETTABLE & held.keys():
        return ""
    values = {key: value for key, value in held.items() if key != "extra"} | (held.get("extra") or {})
    to_set = {key: value for key, value in values.items() if value is not None or key in assumed}
    options = [f"--set {quote(f'{key}={_typed(value)}')}" for key, value in to_set.items()]
    steps = [f"give {' '.join(options)}"] if options else []
    if unset := [key for key in values if key not in to_set]:
        steps.append(f"leave out {', '.join(unset)}, or set to null what you did not give")
    return f" To go on with this run, {', and '.join(steps)}" if steps else ""


def _brief(value: Any) -> str:
    return repr(value) if len(repr(value)) <= 80 else f"{repr(value)[:60]}..."


def _typed(value: Any) -> str:
    """The value as it is typed after --set, where text that parses as JSON needs quotes."""
    if isinstance(value, str):
        try:
            json.loads(value)
        except ValueError:
            return value
    return json.dumps(value)


def _origin(manifest: Manifest) -> str:
    return f"{manifest.model!r} made {'here' if manifest.generator else 'elsewhere'}"
