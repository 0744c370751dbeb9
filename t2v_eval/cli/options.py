"""Options that several commands share, and the parsing of their values."""

import functools
import json
from collections.abc import Callable, Sequence
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from t2v_eval.checks.registry import OPTIONAL_CHECKS
from t2v_eval.engine.seeds import parse_seeds
from t2v_eval.errors import InputError
from t2v_eval.reporting.formats import ReportFormat

Runs = Annotated[list[Path], Argument(help="Runs, or a sweep's folder of runs.", metavar="RUN...")]
Format = Annotated[
    ReportFormat | None, Option(help="pdf and png are figures.  [default: by the name after -o, else table]")
]
Output = Annotated[Path | None, Option("--output", "-o", help="Write to this file.", metavar="FILE")]

CHOOSING = "tags ids max_events sample sample_seed all"
GENERATING = f"model suite mode checkpoint seeds limit settings out events_per_shot seconds {CHOOSING}"
JUDGING = "judge protocol base_url votes checks judge_settings decoder early_stop"
PAYING = "dry_run max_cost yes resend"


class Shared:
    """The options that several commands take, under the names of the Python functions' arguments."""

    model: Annotated[str, Option(help="A name from `list models`, a diffusers hub id or folder, or MODULE:FUNCTION.")]
    suite: Annotated[
        str | None,
        Option(help="A name from `list suites`, BENCHMARK:PATH, or a file.  [default: the run's, or social-short]"),
    ] = None
    mode: Annotated[Literal["told", "implied"], Option(help="Implied prompts withhold the belief-driven events.")] = (
        "told"
    )
    checkpoint: Annotated[Path | None, Option(help="A local folder of the model's weights.")] = None
    seeds: Annotated[str, Option(help="One video per seed, such as 0,1 or 0-4.")] = "0"
    limit: Annotated[int | None, Option(help="Take only the first N stories.", metavar="N")] = None
    tags: Annotated[list[str] | None, Option("--tag", help="Take the stories with any of these tags.")] = None
    ids: Annotated[list[str] | None, Option(help="Take these stories or twin pairs.", metavar="ID,ID")] = None
    max_events: Annotated[int | None, Option(help="Take stories of at most N events.", metavar="N")] = None
    sample: Annotated[int | None, Option(help="Draw N stories at random, twins together.", metavar="N")] = None
    sample_seed: Annotated[int, Option(help="The seed of that draw.", metavar="N")] = 0
    all: Annotated[bool, Option("--all", help="Add the stories that a benchmark leaves out by default.")] = False
    events_per_shot: Annotated[int | None, Option(help="Cut stories into shots of N events.", metavar="N")] = None
    seconds: Annotated[
        float | None, Option(help="Stage stories for clips of this length.  [default: the model's]", metavar="S")
    ] = None
    settings: Annotated[
        list[str] | None, Option("--set", help="A setting of the model. Repeatable.", metavar="KEY=VALUE")
    ] = None
    out: Annotated[Path | None, Option(help="The run folder.  [default: runs/MODEL]", metavar="RUN")] = None
    judge: Annotated[
        str, Option(help="auto, hf:ID_OR_DIR, openai:MODEL, azure:DEPLOYMENT, clip:ARCH/TAG or a plug-in.")
    ] = "auto"
    protocol: Annotated[str, Option(help="default, storyeval, written or choices.")] = "default"
    base_url: Annotated[str | None, Option(help="The address of an OpenAI-compatible server.", metavar="URL")] = None
    votes: Annotated[int | None, Option(help="Votes per video.  [default: the protocol's]", metavar="N")] = None
    checks: Annotated[
        list[str] | None, Option("--check", help=f"Also check {', '.join(OPTIONAL_CHECKS)} or a plug-in. Repeatable.")
    ] = None
    judge_settings: Annotated[
        list[str] | None,
        Option("--judge-set", help="A setting of the judge or a check. Repeatable.", metavar="KEY=VALUE"),
    ] = None
    decoder: Annotated[str, Option(help="pyav or decord.")] = "pyav"
    early_stop: Annotated[bool, Option("--early-stop", help="Skip votes that cannot change the unanimous result.")] = (
        False
    )
    vote: Annotated[Literal["unanimous", "majority", "mean"], Option(help="How an event's votes are counted.")] = (
        "unanimous"
    )
    unscored: Annotated[Literal["skip", "zero"], Option(help="Leave unscored videos out, or count them as 0.")] = "skip"
    panel: Annotated[bool, Option("--panel", help="Count the votes of a run's judges together.")] = False
    shard: Annotated[str | None, Option(help="Do one part of the work, counting from 0.", metavar="I/N")] = None
    dry_run: Annotated[bool, Option("--dry-run", help="Show the work and its cost, and do nothing.")] = False
    max_cost: Annotated[float | None, Option(help="Stop before this command spends more.", metavar="DOLLARS")] = None
    yes: Annotated[bool, Option("--yes", "-y", help="Spend more than $20 without asking.")] = False
    resend: Annotated[bool, Option("--resend", help="Send again a paid request that may have been accepted.")] = False


def takes(*groups: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add these shared options to a command. They arrive in its `**shared`, parsed, and left out where not given.

    Each group is a string of attribute names of `Shared`, separated by spaces.
    """
    names = " ".join(groups).split()
    parsers: dict[str, Callable[[Any], Any]] = {
        "seeds": parse_seeds,
        "settings": parse_settings,
        "judge_settings": parse_settings,
    }

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        """Wrap the command, with a signature from which typer reads both its own and the shared options."""

        @functools.wraps(command)
        def wrapped(**given: Any) -> None:
            given = {name: value for name, value in given.items() if name not in names or value is not None}
            parsed = {name: parse(given[name]) for name, parse in parsers.items() if name in given}
            command(**(given | parsed))

        declared = signature(command).parameters.values()
        parameters = [parameter for parameter in declared if parameter.kind != Parameter.VAR_KEYWORD]
        for name in names:
            default, annotation = getattr(Shared, name, Parameter.empty), Shared.__annotations__[name]
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation))
        wrapped.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapped

    return decorate


def parse_settings(pairs: Sequence[str] | None) -> dict[str, Any]:
    """Parse KEY=VALUE pairs into a dict. A value is JSON where it parses as JSON, and text otherwise."""
    settings = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"The setting {pair!r} must be KEY=VALUE, such as steps=50.")
        try:
            decoded = json.loads(value.lower() if value in {"True", "False"} else value, parse_constant=str)
        except ValueError:
            decoded = value
        settings[key.strip()] = decoded
    return settings
