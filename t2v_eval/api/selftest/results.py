"""What a self-test found."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from t2v_eval.errors import InputError, Unavailable

Status = Literal["ok", "warning", "failed", "skipped"]


class Step(NamedTuple):
    name: str
    status: Status
    detail: str


class Row(NamedTuple):
    subject: str
    name: str
    status: Status
    detail: str


@dataclass(frozen=True)
class SelfTest:
    """As text, it is fit for a bug report."""

    machine: tuple[str, ...]
    rows: tuple[Row, ...]

    @property
    def failures(self) -> list[Row]:
        return [row for row in self.rows if row.status == "failed"]

    @property
    def passed(self) -> bool:
        """Whether something was tested, and nothing failed."""
        return not self.failures and any(row.status != "skipped" for row in self.rows)

    def __str__(self) -> str:
        lines = ["Machine", *(f"  {line}" for line in self.machine)]
        for subject, rows in groupby(self.rows, lambda row: row.subject):
            lines += [subject, *(f"  {row.status:<9}{row.name:<10}{' '.join(row.detail.split())}" for row in rows)]
        skipped = sum(row.status == "skipped" for row in self.rows)
        passed = f"Passed, but {skipped} not tested." if skipped else "Passed."
        ending = passed if self.passed else f"Failed: {len(self.failures)}." if self.failures else "Nothing was tested."
        return "\n".join([*lines, ending])


class Mistyped(InputError):
    """A name or a setting is wrong, which says nothing of this machine."""


@contextmanager
def reading_options() -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except InputError as error:
        raise Mistyped(str(error)) from None


def unpaid(cost: float | None) -> Step:
    price = "may cost money" if cost is None else f"costs about ${max(cost, 0.01):.2f}"
    return Step("money", "skipped", f"The test {price}. Agree to it with --yes or --max-cost.")
