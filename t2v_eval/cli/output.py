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
    """Looks the stream up each time, since a progress bar swaps it."""

    def emit(self, record: logging.LogRecord) -> None:
        _say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def log_to_stderr(quiet: bool = False) -> None:
    logger = logging.getLogger("t2v_eval")
    logger.handlers = [_StderrHandler()]
    logger.setLevel(logging.WARNING if quiet else logging.INFO)


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def wrapped(*args: Any, **options: Any) -> None:
        try:
            with interrupted_by_sigterm():
                command(*args, **options)
        except InputError as error:
            _leave(2, f"error: {error}")
        except Stopped as error:
            _leave(1, f"stopped: {error}")
        except Terminated:
            _leave(143, f"Terminated. {RESUME}")
        except KeyboardInterrupt:
            _leave(130, f"Interrupted. {RESUME}")
        except OSError as error:
            if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
                _leave(1, f"stopped: {error.strerror}. Free some space. {RESUME}")
            if error.filename is None:
                raise
            _leave(2, f"error: cannot use {error.filename}: {error.strerror}.")

    return wrapped


def finish(outcome: "Outcome", format: Any = None, file: Path | None = None, plans_as_table: bool = False) -> None:
    if plans_as_table and outcome.plans:
        from t2v_eval.reporting import plans

        print(printable(plans.render(outcome.plans, outcome.total)))
    else:
        for plan in (*outcome.plans, outcome.total) if len(outcome.plans) > 1 else outcome.plans:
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
    if failed:
        _leave(1, f"{failed} failed or were not reached. The same command tries those again.")


def printable(text: str) -> str:
    """Prompts, file names and servers' replies must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def _leave(status: int, message: str) -> NoReturn:
    _say(message)
    raise typer.Exit(status)
