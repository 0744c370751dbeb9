"""Results to standard output, everything else to standard error, and the exit status."""

import errno
import functools
import logging
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from t2v_eval.errors import InputError, Stopped
from t2v_eval.utils.signals import Terminated, interrupted_by_sigterm

if TYPE_CHECKING:
    from t2v_eval.api.outcome import Outcome

RESUME = "Finished work is kept, and the same command goes on from there."


class _StderrHandler(logging.Handler):
    """Prints log records to standard error, which it looks up each time, since a progress bar swaps the stream."""

    def emit(self, record: logging.LogRecord) -> None:
        _print_to_stderr(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def log_to_stderr(quiet: bool = False) -> None:
    """Send the package's log to standard error: everything, or with `quiet` only warnings."""
    logger = logging.getLogger("t2v_eval")
    logger.handlers = [_StderrHandler()]
    logger.setLevel(logging.WARNING if quiet else logging.INFO)


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that an expected failure prints one message and sets the exit status, with no traceback."""

    @functools.wraps(command)
    def wrapped(*args: Any, **options: Any) -> None:
        try:
            with interrupted_by_sigterm():
                command(*args, **options)
        except InputError as error:
            _exit_with(2, f"error: {error}")
        except Stopped as error:
            _exit_with(1, f"stopped: {error}")
        except Terminated:
            _exit_with(143, f"Terminated. {RESUME}")
        except KeyboardInterrupt:
            _exit_with(130, f"Interrupted. {RESUME}")
        except OSError as error:
            if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
                _exit_with(1, f"stopped: {error.strerror}. Free some space. {RESUME}")
            if error.filename is None:
                raise
            _exit_with(2, f"error: cannot use {error.filename}: {error.strerror}.")

    return wrapped


def finish(outcome: "Outcome", format: Any = None, file: Path | None = None, plans_as_table: bool = False) -> None:
    """Print a command's plans, its report (or save that to `file`) or its folder. Exit with 1 if any video failed."""
    if plans_as_table and outcome.plans:
        from t2v_eval.reporting import plans

        print(printable(plans.render(outcome.plans, outcome.total)))
    else:
        shown = list(outcome.plans)
        if len(shown) > 1:
            shown.append(outcome.total)
        for plan in shown:
            print(printable(f"{plan}. {plan.forecast}" if plan.forecast else str(plan)))
    for problem in dict.fromkeys(plan.problem for plan in outcome.plans if plan.problem):
        print(printable(f"Cannot run here: {problem}"))
    for power in dict.fromkeys(plan.power for plan in outcome.plans if plan.power):
        print(printable(power))
    if outcome.report and file:
        print(outcome.report.save(file, format))
    elif outcome.report:
        print(outcome.report.render(format or "table").rstrip("\n"))
    elif not outcome.plans:
        print(outcome.folder)
    leave_if_failed(outcome.failed)


def leave_if_failed(failed: int) -> None:
    """Exit with status 1, and say so, if any item failed."""
    if failed:
        _exit_with(1, f"{failed} failed or were not reached. The same command tries those again.")


def printable(text: str) -> str:
    """Replace control characters by "?", so that prompts, file names and servers' replies cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def _print_to_stderr(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _exit_with(status: int, message: str) -> NoReturn:
    _print_to_stderr(message)
    raise typer.Exit(status)
