"""The `t2v-eval` command. Each command imports its work only when it runs."""

import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from t2v_eval.cli import looking, making, results
from t2v_eval.cli.output import log_to_stderr, reporting_errors

_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": making.demo,
    "list": looking.listing,
    "prompts": looking.prompts,
    "generate": making.generate,
    "score": making.score,
    "run": making.run,
    "import": making.import_results,
    "report": results.report,
    "compare": results.compare,
    "audit": results.audit,
    "label": results.label,
    "search": making.search,
    "sweep": making.sweep,
    "status": making.status,
    "doctor": looking.doctor,
    "selftest": looking.selftest,
}

app = typer.Typer(
    name="t2v-eval",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which can hold keys
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name, _command in _COMMANDS.items():
    app.command(_name)(reporting_errors(_command))


def _show_version(wanted: bool) -> None:
    if wanted:
        from t2v_eval.utils.environment import installed

        print(installed("t2v-eval"))
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show warnings but no progress.")] = False,
) -> None:
    """Does a text-to-video model tell the story? Start with: t2v-eval demo"""
    log_to_stderr(quiet)


def main() -> None:
    """Run the command line, first restarting Python in UTF-8 mode if the locale is ASCII."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        # In the C locale no argument or path could hold an accent.
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # an old console must not cost a finished report
    app()
