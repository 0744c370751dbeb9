"""What requests to a paid service used and cost."""

from collections.abc import Iterable

from t2v_eval.core.record import Record


class Usage(Record):
    """Requests, tokens and US dollars. `cost` is None where the price is unknown."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage.total((self, other))

    def times(self, factor: float) -> "Usage":
        """Return this usage scaled by `factor`."""
        return Usage(
            requests=round(self.requests * factor),
            input_tokens=round(self.input_tokens * factor),
            output_tokens=round(self.output_tokens * factor),
            cost=None if self.cost is None else self.cost * factor,
        )

    @staticmethod
    def total(parts: Iterable["Usage"]) -> "Usage":
        """Add up usages. The cost is None if any part's is."""
        requests = input_tokens = output_tokens = 0
        cost: float | None = 0.0
        for part in parts:
            requests += part.requests
            input_tokens += part.input_tokens
            output_tokens += part.output_tokens
            cost = None if cost is None or part.cost is None else cost + part.cost
        return Usage(requests=requests, input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)
