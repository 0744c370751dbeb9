"""Words multiple-choice questions as one request, and reads the options' probabilities from its reply."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from string import ascii_uppercase
from typing import Any

from t2v_eval.errors import ItemError
from t2v_eval.judges.base import Choice
from t2v_eval.judges.hosted.reply import WRAPPER, Reply, Token

VERSION = 1  # of the wording
# A letter must end its line or value, or the article in "1. A woman..." would pass for an answer.
LETTER = r"[\s\"'*`(]*(?P<letter>[A-Z])(?=[\"'*`).,}]|[ \t\r]*$)"
NUMBERED = re.compile(rf"(?:^|[{{,])[\s\"'*-]*(?i:q|question )?(?P<number>\d+)[\"'*]*\s*[:.)]{LETTER}", re.MULTILINE)
ALONE = re.compile(rf"\A\s*(?:Answer:)?{LETTER}")


class ChoicePrompt:
    """The text and JSON schema of a request for several multiple-choice questions, and the parser of its reply."""

    def __init__(self, choices: Sequence[Choice]) -> None:
        if any(len(choice.options) > len(ascii_uppercase) for choice in choices):
            raise ItemError(f"A hosted judge takes at most {len(ascii_uppercase)} options to a question.")
        self._choices = choices
        self._letters = [ascii_uppercase[: len(choice.options)] for choice in choices]

    @property
    def text(self) -> str:
        questions = [
            "\n".join([choice.text, *map("{}. {}".format, ascii_uppercase, choice.options)]) for choice in self._choices
        ]
        if len(questions) == 1:
            return f"{questions[0]}\nAnswer with the letter."
        form = ", ".join(f'"q{number}": "<letter>"' for number in range(1, len(questions) + 1))
        return "\n\n".join(
            [
                *(f"Question {number}: {question}" for number, question in enumerate(questions, 1)),
                f"Answer each question on its own, with one option's letter. Reply with this JSON only: {{{form}}}",
            ]
        )

    @property
    def schema(self) -> dict[str, Any]:
        answers = {f"q{n}": {"type": "string", "enum": list(letters)} for n, letters in enumerate(self._letters, 1)}
        return {"type": "object", "properties": answers, "required": list(answers), "additionalProperties": False}

    def read(self, reply: Reply) -> list[tuple[float, ...]]:
        """Return each option's probability, from log-probabilities if there are any, else 1 for the letter given."""
        given = [match["letter"] for match in self._find_answers(reply.answer)]
        letter_tokens = self._letter_tokens(reply.tokens, given)
        return [
            _option_probabilities(letters, letter, token, offset)
            for letters, letter, (token, offset) in zip(self._letters, given, letter_tokens, strict=True)
        ]

    def _find_answers(self, text: str, start: int = 0) -> list[re.Match[str]]:
        """Return the regex match of each question's answer letter, searching from `start`.

        Raises `ValueError` unless every question has exactly one valid letter.
        """
        matches: dict[int, re.Match[str]] = {}
        text = "\n" * start + text[start:]  # keeps each match's position in the whole text
        for match in NUMBERED.finditer(text):
            if matches.setdefault(int(match["number"]), match)["letter"] != match["letter"]:
                raise ValueError(f"it gives two answers to question {match['number']}")
        if not matches and len(self._choices) == 1 and (alone := ALONE.match(text)):
            matches[1] = alone
        if sorted(matches) != list(range(1, len(self._choices) + 1)):
            raise ValueError(f"it does not give one letter for each of {len(self._choices)} questions")
        for number, letters in enumerate(self._letters, 1):
            if matches[number]["letter"] not in letters:
                raise ValueError(f"question {number} has no option {matches[number]['letter']}")
        return [matches[number] for number in sorted(matches)]

    def _letter_tokens(self, tokens: Sequence[Token], given: list[str]) -> list[tuple[Token | None, int]]:
        """Return the token that holds each answer letter and the letter's offset in it, or (None, 0) if unknown."""
        spelled = WRAPPER.sub(lambda wrapper: " " * len(wrapper[0]), "".join(token.text for token in tokens))
        thinking, mark, _ = spelled.rpartition("</think>")
        try:
            matches = self._find_answers(spelled, len(thinking + mark))
        except ValueError:
            matches = []
        if [match["letter"] for match in matches] != given:
            return [(None, 0)] * len(given)
        starts = [0, *accumulate(len(token.text) for token in tokens)]
        letter_tokens: list[tuple[Token | None, int]] = []
        for match in matches:
            index = bisect_right(starts, match.start("letter")) - 1
            letter_tokens.append((tokens[index], match.start("letter") - starts[index]))
        return letter_tokens


def _option_probabilities(letters: str, given: str, token: Token | None, offset: int) -> tuple[float, ...]:
    """Return each letter's probability from the alternatives to the answer's token, or else 1 for the letter given."""
    probabilities = dict.fromkeys(letters, 0.0)
    if token is not None:
        before = token.text[:offset].strip()
        for text, probability in token.rivals.items():
            rival = re.fullmatch(rf"\s*{re.escape(before)}\s*([A-Z])\W*", text)
            if rival and rival[1] in probabilities:
                probabilities[rival[1]] += probability
    if not probabilities[given]:
        return tuple(float(letter == given) for letter in letters)
    return tuple(share / sum(probabilities.values()) for share in probabilities.values())
