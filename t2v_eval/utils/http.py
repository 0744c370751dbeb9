"""Reading what paid services say when they turn a request down."""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

OPENAI_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|billing_not_active|billing_hard_limit"
    r"|credit balance is too low"
)


def asked_wait(headers: Mapping[str, str]) -> float:
    """The seconds that Retry-After asks for, or 0."""
    for name, unit in (("retry-after-ms", 1e-3), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            date = parsedate_tz(value)
            seconds = mktime_tz(date) - time.time() if date else math.nan
        if math.isfinite(seconds):
            return max(seconds, 0)
    return 0


def excerpt(text: str, length: int = 300) -> str:
    """One printable line."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= length else f"{line[:length]}..."
