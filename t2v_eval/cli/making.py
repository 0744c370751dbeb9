"""The commands that make and judge videos."""

import json
from dataclasses import asdict
from datetime import timedelta
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import t2v_eval
from t2v_eval.cli import options
from t2v_eval.cli.output import finish, leave_if_failed, printable
from t2v_eval.reporting.formats import check_output


def demo(out: Annotated[Path, Option(help="The run folder.", metavar="RUN")] = Path("runs/demo")) -> None:
    """Draw a scene and score it against a right story and a wrong one, with no GPU and no key."""
    finish(t2v_eval.demo(out))


@options.takes(options.GENERATING, "shard", options.PAYING)
def generate(**shared: Any) -> None:
    """Make a video for each prompt and seed."""
    finish(t2v_eval.generate(**shared))


@options.takes("out", options.JUDGING, "limit events_per_shot seconds", options.CHOOSING, "shard dry_run max_cost yes")
def score(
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


@options.takes(options.GENERATING, options.JUDGING, "vote unscored shard", options.PAYING)
def run(format: options.Format = None, output: options.Output = None, **shared: Any) -> None:
    """Generate, score and report."""
    from t2v_eval.suites.load import suite_file

    check_output(output, format, [suite_file(shared["suite"]) if "suite" in shared else None])
    finish(t2v_eval.run(**shared), format, output)


@options.takes("out")
def import_results(
    files: Annotated[list[Path], Argument(help="Result files, named MODEL_JUDGE_final.json.")],
    model: Annotated[str | None, Option(help="What made the videos.  [default: from the file's name]")] = None,
    judge: Annotated[str | None, Option(help="What judged them.  [default: from the file's name]")] = None,
    **shared: Any,
) -> None:
    """Read StoryEval's result files as runs."""
    finish(t2v_eval.import_results(*files, model=model, judge=judge, **shared))


@options.takes("model mode checkpoint settings judge base_url votes judge_settings max_cost yes resend")
def search(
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
    findings = t2v_eval.search(budget=budget, below=below, seed=seed, random=random, out=out, **shared)
    for name, score in findings.scores.items():
        print(f"{score:.2f}  {name}")
    print(printable(f"{len(findings.scores)} failing of {findings.tried} tried. The run is {findings.folder}"))
    if findings.suite:
        print(printable(f"The suite is {findings.suite}"))
    leave_if_failed(findings.failed)


@options.takes(options.PAYING)
def sweep(
    file: Annotated[Path, Argument(help="The sweep, in YAML.", metavar="SWEEP.yaml")],
    executor: Annotated[Literal["local", "slurm", "ray"] | None, Option(help="Overrides the file's.")] = None,
    out: Annotated[Path | None, Option(help="The folder of the sweep's runs. Overrides the file's.")] = None,
    **shared: Any,
) -> None:
    """Run suites x models x settings x seeds x judges, here or on a cluster."""
    finish(t2v_eval.sweep(file, executor=executor, out=out, **shared), plans_as_table=True)


def status(
    target: Annotated[Path, Argument(help="A run, a folder of runs, or a sweep file.")] = Path("runs"),
    format: Annotated[Literal["table", "json"], Option()] = "table",
) -> None:
    """Show what is done, failed and left, also while work goes on."""
    from t2v_eval.api.status import comparisons_of

    rows, comparisons = t2v_eval.status(target), comparisons_of(target)
    if format == "json":
        document = {"stages": [asdict(row) for row in rows]}
        if comparisons:
            document["comparisons"] = [comparison.model_dump() for comparison in comparisons]
        print(json.dumps(document, indent=2, default=str))
        return
    print(f"{'done':>8} {'failed':>7} {'left':>8} {'time left':>10}  stage")
    for title, stages in groupby(rows, lambda row: f"{row.model} on {row.suite} ({row.folder})"):
        print(printable(title))
        for row in stages:
            left = "-" if row.seconds_left is None else str(timedelta(seconds=round(row.seconds_left)))
            print(f"{row.done:>8} {row.failed:>7} {row.left:>8} {left:>10}  {printable(row.stage)}")
    for comparison in comparisons:
        print(printable(str(comparison)))
