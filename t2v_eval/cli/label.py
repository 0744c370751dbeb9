import logging
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import t2v_eval


def command(
    runs: Annotated[list[Path], Argument(help="Runs, or a sweep's folder. Their videos are mixed.", metavar="RUN...")],
    name: Annotated[str, Option(help="The labeller's name.  [default: the page asks]", show_default=False)] = "",
    pairwise: Annotated[bool, Option("--pairwise", help="Pick the better of two videos of one story.")] = False,
    budget: Annotated[int | None, Option(help="Draw N videos at random, to correct the scores.", metavar="N")] = None,
    port: Annotated[int, Option(help="The port on 127.0.0.1; 0 takes any free one.")] = 8642,
    browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    sheet: Annotated[
        Path | None, Option("--output", "-o", help="Write the questions as a CSV sheet instead.", metavar="FILE")
    ] = None,
) -> None:
    """Label videos yourself, blind to the model and the judge."""
    if sheet:
        if pairwise:
            raise t2v_eval.InputError("A sheet holds questions on single videos. Leave out --pairwise or -o.")
        print(t2v_eval.label_sheet(*runs, path=sheet, budget=budget, name=name))
        logging.getLogger("t2v_eval").info("Fill in its answer column, and give it to `t2v-eval audit` as --labels.")
        return
    with (
        t2v_eval.label(*runs, name=name, pairwise=pairwise, port=port, budget=budget) as server,
        suppress(KeyboardInterrupt),
    ):
        print(server.url, flush=True)
        logging.getLogger("t2v_eval").info("Open that address. Each answer is saved at once; Ctrl-C stops the server.")
        if browser:
            webbrowser.open(server.opening_page().as_uri())
        server.serve_forever()
