"""A server's reply, reduced to what a judge reads and a run keeps."""

import math
import re
from typing import Any, Literal

from t2v_eval.core.record import Record
from t2v_eval.core.usage import Usage

NEGLIGIBLE = math.log(1e-5)
MOST_TOKENS = 10**8  # a count beyond this is a fault of the server
DECLINED = re.compile(
    r"\W*(?:(?:I['\u2019]m |I am )?sorry\W+(?:but )?)?"
    r"I(?: can['\u2019]?t| cannot| won['\u2019]t|(?:['\u2019]m| am) (?:unable|not able) to)"
    r" (?:assist|help|comply).{0,200}",
    re.IGNORECASE,
)
# What some models put around their answer.
WRAPPER = re.compile(r"<\|(?:begin|end)_of_box\|>|</?answer>|\$?\\boxed\{(?=[A-Z]\})")
_BROKEN = re.compile(r"error|abort|insufficient_system_resource")
_WHITE_SPACE_RUN = 64  # characters of white space in a row
Ending = Literal["complete", "cut off", "refused", "broken"]


class Token(Record):
    """One token of a reply, with the probabilities of its alternatives."""

    text: str
    rivals: dict[str, float] = {}  # the probability of each likely token at this place, this one included


class Reply(Record):
    """A model's reply with its usage, as it is stored in the run."""

    text: str
    ending: Ending = "complete"
    thought: bool = False  # the text is what the server filed as reasoning, since it gave no other
    tokens: tuple[Token, ...] = ()
    model: str = ""  # as the server names it
    usage: Usage = Usage()
    counted: int | None = None  # input tokens, if the server gave their number

    @property
    def answer(self) -> str:
        """The text without the thinking that some open models put first."""
        return WRAPPER.sub("", self.text.rpartition("</think>")[2]).strip()

    @property
    def ran_into_white_space(self) -> bool:
        """Whether it filled its cap with white space, which a JSON schema allows without end."""
        return (
            self.ending == "cut off" and self.text[-_WHITE_SPACE_RUN:].isspace() and len(self.text) >= _WHITE_SPACE_RUN
        )

    @property
    def declines(self) -> bool:
        """Whether it refuses in plain prose, which no field of the reply marks."""
        return DECLINED.fullmatch(self.answer) is not None


def storable(text: str) -> str:
    """Replace lone surrogates, which JSON can spell and UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


def read_completion(body: Any) -> Reply:
    """Parse a chat completion into a `Reply`, without its usage. Raises `ValueError` if it is not one."""
    try:
        choice = body["choices"][0]
        message, finish = choice.get("message") or {}, str(choice.get("finish_reason"))
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        if message.get("refusal") or finish.startswith(("content_filter", "refusal")):
            return Reply(text=storable(message.get("refusal") or text), ending="refused")
        ending: Ending = "complete"
        if _BROKEN.search(finish) or choice.get("error"):
            ending = "broken"
        elif finish == "length":
            ending = "cut off"
        thought = ""
        if not text.strip():
            thought = message.get("reasoning_content") or message.get("reasoning") or ""
        return Reply(
            text=storable(thought or text),
            ending=ending,
            thought=bool(thought),
            tokens=_read_tokens(choice),
            model=str(body.get("model") or ""),
        )
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("not a chat completion") from error


def _read_tokens(choice: dict[str, Any]) -> tuple[Token, ...]:
    """Return a completion's tokens with their probabilities, or () if those are missing or malformed."""
    try:
        return tuple(
            Token(
                text=storable(position["token"]),
                rivals={
                    storable(rival["token"]): math.exp(min(rival["logprob"], 0))
                    for rival in [*(position.get("top_logprobs") or ()), position]
                    if rival["logprob"] > NEGLIGIBLE
                },
            )
            for position in choice["logprobs"]["content"]
        )
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        return ()


def read_count(body: Any, *path: str) -> int | None:
    """Return the token count at this path under the response's `usage`, or None if it is absent or absurd."""
    for name in ("usage", *path):
        body = body.get(name) if isinstance(body, dict) else None
    return body if isinstance(body, int) and 0 <= body <= MOST_TOKENS else None
