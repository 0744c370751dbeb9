from pathlib import Path
from typing import Annotated

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import leave_if_failed, printable


def command(
    model: options.Model,
    budget: Annotated[int, Option(help="How many stories to generate and judge.", metavar="N")] = 50,
    below: Annotated[float, Option(help="A story fails if a smaller share of its events is done.")] = 1.0,
    mode: options.Mode = "told",
    people: Annotated[int, Option(help="People in a story.", metavar="N")] = 3,
    moves: Annotated[int, Option(help="Times that the object is moved.", metavar="N")] = 2,
    actions: Annotated[int, Option(help="Most actions before the closing search.", metavar="N")] = 5,
    seed: Annotated[int, Option(help="The seed of the search.", metavar="N")] = 0,
    random: Annotated[bool, Option("--random", help="Sample stories at random, as a baseline.")] = False,
    checkpoint: options.Checkpoint = None,
    settings: options.Settings = None,
    out: Annotated[Path | None, Option(help="The run folder.  [default: runs/search-MODEL]", metavar="RUN")] = None,
    judge: options.Judge = "auto",
    base_url: options.BaseUrl = None,
    votes: options.Votes = None,
    judge_settings: options.JudgeSettings = None,
    max_cost: options.MaxCost = None,
    yes: options.Yes = False,
    resend: options.Resend = False,
) -> None:
    """Find stories that a model fails, and write them as a suite."""
    found = t2v_eval.search(**options.parsed(locals()))
    for name, score in found.scores.items():
        print(f"{score:.2f}  {name}")
    print(printable(f"{len(found.scores)} failing of {found.tried} tried. The run is {found.folder}"))
    if found.suite:
        print(printable(f"The suite is {found.suite}"))
    leave_if_failed(found.failed)
