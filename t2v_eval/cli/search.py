from pathlib import Path
from typing import Annotated, Any

from typer import Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import leave_if_failed, printable


@options.takes("model mode checkpoint settings judge base_url votes judge_settings max_cost yes resend")
def command(
    budget: Annotated[int, Option(help="How many stories to generate and judge.", metavar="N")] = 50,
    below: Annotated[float, Option(help="A story fails if a smaller share of its events is done.")] = 1.0,
    people: Annotated[int, Option(help="People in a story.", metavar="N")] = 3,
    moves: Annotated[int, Option(help="Times that the object is moved.", metavar="N")] = 2,
    actions: Annotated[int, Option(help="Most actions before the closing search.", metavar="N")] = 5,
    seed: Annotated[int, Option(help="The seed of the search.", metavar="N")] = 0,
    random: Annotated[bool, Option("--random", help="Sample stories at random, as a baseline.")] = False,
    out: Annotated[Path | None, Option(help="The run folder.  [default: runs/search-MODEL]", metavar="RUN")] = None,
    **shared: Any,
) -> None:
    """Find stories that a model fails, and write them as a suite."""
    shared |= {"people": people, "moves": moves, "actions": actions}
    found = t2v_eval.search(budget=budget, below=below, seed=seed, random=random, out=out, **shared)
    for name, score in found.scores.items():
        print(f"{score:.2f}  {name}")
    print(printable(f"{len(found.scores)} failing of {found.tried} tried. The run is {found.folder}"))
    if found.suite:
        print(printable(f"The suite is {found.suite}"))
    leave_if_failed(found.failed)
