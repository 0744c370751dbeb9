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
) -> None:
    """Label videos yourself, blind to the model and the judge."""
    with (
        t2v_eval.label(*runs, name=name, pairwise=pairwise, port=port, budget=budget) as server,
        suppress(KeyboardInterrupt),
    ):
        print(server.url, flush=True)
        logging.getLogger("t2v_eval").info("Open that address. Each answer is saved at once; Ctrl-C stops the server.")
        if browser:
            webbrowser.open(server.url)
        server.serve_forever()
