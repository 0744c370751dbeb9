"""A large paid run asks first."""

import sys
from collections.abc import Sequence

from t2v_eval.core import Usage
from t2v_eval.engine.jobs import Plan
from t2v_eval.errors import InputError, Stopped

LARGE_DOLLARS = 20
LARGE_REQUESTS_AT_UNKNOWN_PRICE = 10


def ask_if_large(plans: Sequence[Plan]) -> None:
    usage = Usage.total(plan.usage for plan in plans)
    if not (usage.requests > LARGE_REQUESTS_AT_UNKNOWN_PRICE if usage.cost is None else usage.cost > LARGE_DOLLARS):
        return
    summary = "\n".join(str(plan) for plan in plans if plan.usage.requests)
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"{summary}\nThis is a large paid run. Agree to it with --yes, or cap it with --max-cost.")
    print(f"{summary}\nSpend this? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in {"y", "yes"}:
        raise Stopped("Nothing was sent.")
