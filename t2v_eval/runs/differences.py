"""Refuses work that does not belong in an existing run, and says how to continue that run instead."""

import json
from collections.abc import Sequence
from pathlib import Path
from shlex import quote
from typing import Any

from t2v_eval.core import Prompt, Suite, with_stored_events
from t2v_eval.errors import InputError
from t2v_eval.generators.base import CODE, SAME_CODE, GeneratorInfo
from t2v_eval.runs.records import Manifest
from t2v_eval.utils import log

_NOT_SETTABLE = {"model", "pipeline", "weights", "setup", "drawing", "lora", "lora_2"}  # they follow from other input


def refuse_if_different(path: Path, stored: Manifest, wanted: Manifest) -> None:
    """Raise `InputError` if `wanted` differs from the run at `path` in suite, model or generation settings."""
    advice = ""
    if not is_same_suite(stored, wanted.suite, wanted.suite_content):
        difference = f"the suite {stored.suite!r}, not {wanted.suite!r}"
    elif not (stored.generator and wanted.generator):
        if stored.generator == wanted.generator and stored.model == wanted.model:
            return
        difference = f"videos of {_describe_origin(stored)}, not of {_describe_origin(wanted)}"
        if not (stored.generator or wanted.generator):
            advice = f" If these are more videos of that model, add --model {quote(stored.model)}."
    elif stored.generator.name != wanted.generator.name:
        difference = f"videos of {stored.generator.name!r}, not of {wanted.generator.name!r}"
    elif stored.events_per_shot != wanted.events_per_shot:
        difference = f"videos made with --events-per-shot {stored.events_per_shot or 'left out'}"
    elif stored.seconds != wanted.seconds:
        difference = "stories staged for " + (f"clips of {stored.seconds:g} s" if stored.seconds else "no length")
        advice = " To go on with this run, leave out --seconds."
    elif changed := changed_settings(stored.generator, wanted.generator):
        difference = "videos made with " + "; ".join(
            f"{key}={_short_repr(old)}, not {_short_repr(new)}" for key, (old, new) in changed.items()
        )
        advice = _how_to_continue({key: old for key, (old, _) in changed.items()}, wanted.generator.assumed)
    else:
        return
    raise InputError(f"{path} holds {difference}. One score must not mix them: choose another --out.{advice}")


def refuse_if_other_suite(suite_file: Path, origin: str, stored: Sequence[Prompt], suite: Suite) -> None:
    """Raise `InputError` if `suite` is not the one that a run was made from, and warn if it has been edited since.

    `stored` are the stories in the run's `suite_file`, which were read from `origin`.
    """
    offered = {(prompt.story_key, prompt.text) for prompt in with_stored_events(suite.prompts, stored)}
    lost = sum((prompt.story_key, prompt.text) not in offered for prompt in stored)
    if not lost:
        return
    folder, total = suite_file.parent, len(stored)
    shared_ids = {prompt.id for prompt in stored} & {prompt.id for prompt in suite.prompts}
    is_edited = origin == suite.origin and (total == 1 or bool(shared_ids))
    if not is_edited:
        source = f", from {origin}" if origin else ""
        raise InputError(
            f"{folder} holds another suite called {suite.name!r}{source}: "
            f"{suite.origin} lacks or changes {lost} of its {total} stories. Choose another --out. If it is the "
            f"same suite, moved and edited, give it once unedited from its new place (see {suite_file})."
        )
    log.warning("%d of the %d stories in %s have changed in %s, or left it.", lost, total, folder, suite.origin)


def is_same_suite(stored: Manifest, name: str, content: str) -> bool:
    """Return whether a suite has the same name as the run's, or the same content hash under another name."""
    return stored.suite == name or bool(content and stored.suite_content == content)


def changed_settings(stored: GeneratorInfo, wanted: GeneratorInfo) -> dict[str, tuple[Any, Any]]:
    """Return the run's value and the wanted one, for each generator setting in which they differ."""
    old = wanted.assumed | stored.settings
    new = wanted.model_dump(mode="json")["settings"]
    return {key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}


def _how_to_continue(stored: dict[str, Any], assumed: dict[str, Any]) -> str:
    """Return advice on the options that restore the run's `stored` settings, or "" if no option can."""
    if CODE in stored:
        return (
            " The plug-in's code has changed, or an object that it is given. If that changes no video, go on with "
            f"--set {SAME_CODE}={quote(_as_typed(stored[CODE]))}"
        )
    if _NOT_SETTABLE & stored.keys():
        return ""
    values = {key: value for key, value in stored.items() if key != "extra"} | (stored.get("extra") or {})
    to_set = {key: value for key, value in values.items() if value is not None or key in assumed}
    options = [f"--set {quote(f'{key}={_as_typed(value)}')}" for key, value in to_set.items()]
    steps = [f"give {' '.join(options)}"] if options else []
    if unset := [key for key in values if key not in to_set]:
        steps.append(f"leave out {', '.join(unset)}, or set to null what you did not give")
    return f" To go on with this run, {', and '.join(steps)}" if steps else ""


def _short_repr(value: Any) -> str:
    return repr(value) if len(repr(value)) <= 80 else f"{repr(value)[:60]}..."


def _as_typed(value: Any) -> str:
    """Return the value as it is typed after --set, where text that parses as JSON needs quotes."""
    if isinstance(value, str):
        try:
            json.loads(value)
        except ValueError:
            return value
    return json.dumps(value)


def _describe_origin(manifest: Manifest) -> str:
    return f"{manifest.model!r} made {'here' if manifest.generator else 'elsewhere'}"
