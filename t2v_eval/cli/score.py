from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import finish


@options.takes("out", options.JUDGING, "limit events_per_shot seconds", options.CHOOSING, "shard dry_run max_cost yes")
def command(
    target: Annotated[Path, Argument(help="A run, a folder of videos, or one video.")],
    suite: Annotated[str | None, Option(help="For a folder of videos: the suite that they were made from.")] = None,
    events: Annotated[list[str] | None, Option("--event", help="For one video: an event. Repeatable.")] = None,
    model: Annotated[str | None, Option(help="What made the videos.  [default: the folder's name]")] = None,
    mode: Annotated[
        Literal["told", "implied"] | None, Option(help="For a folder: the mode of its prompts.  [default: told]")
    ] = None,
    match: Annotated[
        str | None,
        Option(
            help="auto (by id or prompt); index, index0 or index1 (by row); shots, seeds or frames (what ID-1 means); "
            "or a pattern, such as '{model}_{id}_{seed}'.  [default: auto]"
        ),
    ] = None,
    mapping: Annotated[Path | None, Option("--map", help="A table of ids and files.")] = None,
    replace: Annotated[bool, Option("--replace", help="Drop the run's other videos of these stories.")] = False,
    **shared: Any,
) -> None:
    """Judge a run, a folder of videos made elsewhere, or one video."""
    outside: dict[str, Any] = {"mode": mode, "model": model, "match": match, "mapping": mapping, "replace": replace}
    finish(t2v_eval.score(target, suite=suite, events=events or (), **outside, **shared))
