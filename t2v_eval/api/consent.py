"""Asks for the user's consent, once over all of a command's stages, before it spends much."""

import sys
from collections.abc import Sequence

from t2v_eval.engine.jobs import Plan
from t2v_eval.errors import InputError, Stopped
from t2v_eval.utils.budget import Budget

UNASKED_REQUESTS_AT_UNKNOWN_PRICE = 10


def ask_to_spend(plans: Sequence[Plan], budget: Budget) -> None:
    """Ask the user to confirm plans that cost much or pay for finished work again. Nothing has been sent by then.

    Raises `Stopped` if they decline, and `InputError` if there is no terminal to ask on.
    """
    if budget.is_agreed:
        return
    paid = [plan for plan in plans if plan.usage.requests and plan.usage.cost != 0]
    reasons = [plan.repeats for plan in paid if plan.repeats]
    dollars = sum(plan.usage.cost or 0 for plan in paid)
    unpriced = sum(plan.usage.requests for plan in paid if plan.usage.cost is None)
    if dollars > budget.unasked or unpriced > UNASKED_REQUESTS_AT_UNKNOWN_PRICE:
        total = f", of about ${dollars:,.2f} in all" if len(paid) > 1 and not unpriced else ""
        reasons.append(f"This is a large paid run{total}.")
    if not reasons:
        return
    summary = "\n".join([*map(str, paid), *reasons])
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError(f"{summary}\nAgree to it with --yes, or cap it with --max-cost.")
    print(f"{summary}\nSpend this? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in {"y", "yes"}:
        raise Stopped("Nothing was sent.")
    budget.agree()
