"""Options that several commands share, and the parsing of their values."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from t2v_eval.engine.seeds import parse_seeds
from t2v_eval.errors import InputError
from t2v_eval.reporting.formats import ReportFormat

Model = Annotated[str, Option(help="A name from `list models`, a diffusers hub id or folder, or MODULE:FUNCTION.")]
Suite = Annotated[str, Option(help="A name from `list suites`, BENCHMARK:PATH, or the path of your own suite.")]
Mode = Annotated[Literal["told", "implied"], Option(help="Implied prompts withhold the belief-driven events.")]
Checkpoint = Annotated[Path | None, Option(help="A local folder of the model's weights.")]
Seeds = Annotated[str, Option(help="One video per seed, such as 0,1 or 0-4.")]
Limit = Annotated[int | None, Option(help="Take only the first N stories.", metavar="N")]
Settings = Annotated[list[str] | None, Option("--set", help="A setting of the model. Repeatable.", metavar="KEY=VALUE")]
Out = Annotated[Path | None, Option(help="The run folder.  [default: runs/MODEL]", metavar="RUN")]
Judge = Annotated[str, Option(help="auto, hf:ID_OR_DIR, openai:MODEL, azure:DEPLOYMENT or clip:ARCH/TAG.")]
Protocol = Annotated[str, Option(help="default, storyeval, written or choices.")]
BaseUrl = Annotated[str | None, Option(help="The address of an OpenAI-compatible server.", metavar="URL")]
Votes = Annotated[int | None, Option(help="Votes per video.  [default: the protocol's]", metavar="N")]
Checks = Annotated[list[str] | None, Option("--check", help="Also check beliefs or identity. Repeatable.")]
JudgeSettings = Annotated[
    list[str] | None, Option("--judge-set", help="A setting of the judge or a check. Repeatable.", metavar="KEY=VALUE")
]
Decoder = Annotated[str, Option(help="pyav or decord.")]
EarlyStop = Annotated[bool, Option("--early-stop", help="Skip votes that cannot change the unanimous result.")]
Shard = Annotated[str | None, Option(help="Do one part of the work, counting from 0.", metavar="I/N")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the work and its cost, and do nothing.")]
MaxCost = Annotated[float | None, Option(help="Stop before this command spends more.", metavar="DOLLARS")]
Yes = Annotated[bool, Option("--yes", "-y", help="Start a large paid run without asking.")]
Resend = Annotated[bool, Option("--resend", help="Send again a paid request that may have been accepted.")]

Runs = Annotated[list[Path], Argument(help="Runs, or a sweep's folder of runs.", metavar="RUN...")]
Vote = Annotated[Literal["unanimous", "majority", "mean"], Option(help="How an event's votes are counted.")]
Unscored = Annotated[Literal["skip", "zero"], Option(help="Leave unscored videos out, or count them as 0.")]
Panel = Annotated[bool, Option("--panel", help="Count the votes of a run's judges together.")]
Format = Annotated[
    ReportFormat | None, Option(help="pdf and png are figures.  [default: by the name after -o, else table]")
]
Output = Annotated[Path | None, Option("--output", "-o", help="Write to this file.", metavar="FILE")]


def parsed(given: Mapping[str, Any], without: Sequence[str] = ()) -> dict[str, Any]:
    """A command's options as the arguments of its Python function, which has the same names."""
    parsers: dict[str, Callable[[Any], Any]] = {
        "seeds": parse_seeds,
        "settings": parse_settings,
        "judge_settings": parse_settings,
    }
    return {
        name: parsers[name](value) if name in parsers else value
        for name, value in given.items()
        if name not in without and value is not None
    }


def parse_settings(pairs: Sequence[str] | None) -> dict[str, Any]:
    """A value is JSON where it parses as JSON, and text otherwise."""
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
