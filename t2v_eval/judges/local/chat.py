"""Turns frames and questions into a model's input tokens, and finds the tokens that stand for each answer."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from PIL.Image import Image
from transformers import LogitsProcessor

from t2v_eval.errors import ItemError
from t2v_eval.judges.base import YES_NO, Choice
from t2v_eval.video.frame import Frame

VERSION = 2  # raise it with any change in this package that moves a probability

_WHOLE_FRAME = {"do_image_splitting": False, "crop_to_patches": False, "do_pan_and_scan": False}
_VERDICT = re.compile(r"\b(?:true|false)\b", re.IGNORECASE)
_OPEN_THOUGHT = re.compile(r"<think>\s*\Z")


@dataclass(frozen=True)
class ChatTurn:
    """One chat turn: the user's text after the frames, and the prefilled opening of the model's reply."""

    text: str
    opening: str = ""


class Chat:
    """Applies a model's chat template and processor."""

    def __init__(self, processor: Any) -> None:
        self._processor = processor
        self.tokenizer = processor.tokenizer
        pictures = processor.image_processor
        # A frame is one picture: cutting it into tiles would multiply the cost by up to 17.
        self._image_options: dict[str, Any] = {
            name: value for name, value in _WHOLE_FRAME.items() if hasattr(pictures, name)
        }
        if isinstance(side := getattr(pictures, "max_image_size", None), dict):
            self._image_options["size"] = side  # or it is enlarged for tiling, only to be shrunk again
        self._no_thinking = {"enable_thinking": False} if "enable_thinking" in str(processor.chat_template) else {}
        control = [token for token in self.tokenizer.get_added_vocab() if len(token) > 2 and token[0] in "<["]
        self._control_tokens = re.compile("|".join(map(re.escape, control)) or "(?!)")

    def pose(self, choice: Choice) -> tuple[ChatTurn, list[list[int]]]:
        """Word a multiple-choice question as a chat turn. Also return, for each option, the tokens that can begin it.

        The answer is asked for as yes or no, as one word if the options' first tokens differ, or else as a letter.
        """
        if choice.options == YES_NO:
            return ChatTurn(f"{choice.text} Answer yes or no."), self._first_tokens(YES_NO, str.lower)
        if all(option.isalpha() for option in choice.options):
            tokens = self._first_tokens(choice.options, str.lower, str.capitalize)
            all_tokens = list(chain.from_iterable(tokens))
            if len(set(all_tokens)) == len(all_tokens):
                return ChatTurn(f"{choice.text} Answer with one word: {', '.join(choice.options)}."), tokens
        if len(choice.options) > len(string.ascii_uppercase):
            raise ItemError(f"A local judge takes at most 26 options, and {choice.text!r} has {len(choice.options)}.")
        letters = string.ascii_uppercase[: len(choice.options)]
        listed = "".join(f"{letter}. {option}\n" for letter, option in zip(letters, choice.options, strict=True))
        turn = ChatTurn(f"{choice.text}\nChoices:\n{listed}Answer with the letter.", "Answer:")
        return turn, self._first_tokens(letters)

    def _first_tokens(self, words: Sequence[str], *cases: Any) -> list[list[int]]:
        """Return for each word the token ids that begin it, with or without a space and in each of the `cases`."""
        tokens_by_word = []
        for word in words:
            spellings = {word, *(case(word) for case in cases)}
            spellings |= {f" {spelling}" for spelling in spellings}
            encoded = [self.tokenizer.encode(spelling, add_special_tokens=False) for spelling in spellings]
            # Whole words are preferred, since a first piece, such as the "S" of "Sad", may begin anything.
            first_tokens = {tokens[0] for tokens in encoded if len(tokens) == 1}
            if not first_tokens:
                first_tokens = {tokens[0] for tokens in encoded if self.tokenizer.decode(tokens[:1]).strip()}
            tokens_by_word.append(sorted(first_tokens))
        return tokens_by_word

    def render(self, frames: Sequence[Frame], turn: ChatTurn) -> str:
        """Return the prompt text: a placeholder and time for each frame, the question, and the reply's opening."""
        text = self._control_tokens.sub(
            lambda token: f"{token[0][0]} {token[0][1:]}", turn.text
        )  # "<image>" stays text
        content: list[dict[str, str]] = []
        for frame in frames:
            if frame.time is not None and len(frames) > 1:
                content.append({"type": "text", "text": f"\nAt {round(frame.time, 2):g} s:"})
            content.append({"type": "image"})
        content.append({"type": "text", "text": f"\n{text}" if len(frames) > 1 else text})
        rendered: str = self._processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, **self._no_thinking
        )
        if rendered.count(text) == 1 and len(frames) > 1 and not _interleaves(rendered, content):
            times = ", ".join(f"{frame.time:.2f}" for frame in frames if frame.time is not None)
            stills = [Frame(frame.image) for frame in frames]
            return self.render(stills, ChatTurn(f"The frames are from {times} seconds.\n{turn.text}", turn.opening))
        rendered = _OPEN_THOUGHT.sub("<think>\n\n</think>\n\n", rendered)  # a template that has no switch for it
        if turn.opening and not rendered[-1].isspace():
            rendered += " "
        return rendered + turn.opening

    def inputs(self, frames: Sequence[Frame], turn: ChatTurn) -> dict[str, Any]:
        """Return the keyword arguments of the model's forward pass for one turn about these frames."""
        text = self.render(frames, turn)
        pictures = {"images": [[frame.image for frame in frames]], **self._image_options} if frames else {}
        return dict(
            self._processor(
                text=[text], **pictures, add_special_tokens=self._needs_bos_token(text), return_tensors="pt"
            )
        )

    def rows(self, frames: Sequence[Frame], turns: Sequence[ChatTurn], first_row: list[int]) -> list[list[int]]:
        """Return the input ids of every turn about the same frames, without processing the pictures again.

        `first_row` holds the first turn's ids with the picture placeholders expanded, which the others reuse.
        """
        texts = [self.render(frames, turn) for turn in turns]
        unexpanded = self.tokenizer(texts, add_special_tokens=self._needs_bos_token(texts[0]))["input_ids"]
        tail_length = common_length([first_row[::-1], unexpanded[0][::-1]])  # what follows the last picture
        expanded_head = first_row[: len(first_row) - tail_length]
        head_length = len(unexpanded[0]) - tail_length
        rows = []
        for row, turn in zip(unexpanded, turns, strict=True):
            if row[:head_length] == unexpanded[0][:head_length]:
                rows.append(expanded_head + row[head_length:])
            else:
                rows.append(self.inputs(frames, turn)["input_ids"][0].tolist())
        return rows

    def pixels(self, groups: list[list[Image]]) -> dict[str, Any]:
        """Run the image processor on groups of pictures, one group for each prompt."""
        return dict(self._processor.image_processor(groups, **self._image_options, return_tensors="pt"))

    def _needs_bos_token(self, text: str) -> bool:
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))


def _interleaves(rendered: str, content: list[dict[str, str]]) -> bool:
    """Whether the template keeps pictures beside their captions. LLaVA's moves them all ahead."""
    captions = [part["text"] for part in content[:-1] if part["type"] == "text"]
    return len(captions) < 2 or "".join((captions[0] + captions[1]).split()) not in "".join(rendered.split())


def common_length(rows: Sequence[Sequence[int]]) -> int:
    """Return the length of the prefix that all rows share."""
    for index, column in enumerate(zip(*rows, strict=False)):
        if len(set(column)) > 1:
            return index
    return min(map(len, rows))


class VerdictOdds(LogitsProcessor):
    """Notes at each step of a generation the probability of "true" against "false". It changes nothing."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._true, self._false = _spellings(tokenizer, "true"), _spellings(tokenizer, "false")
        self._steps: list[torch.Tensor] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        row = scores[0].float()
        self._steps.append((row[self._true].logsumexp(0) - row[self._false].logsumexp(0)).sigmoid())
        return scores

    def by_offset(self, tokens: Sequence[int], text: str) -> dict[int, float]:
        """Map the offset of each "true" or "false" in `text` to the probability that "true" had there.

        `text` is `tokens` decoded. A word that took several tokens is left out.
        """
        probabilities = {}
        for step, token in enumerate(tokens):
            if self._true and self._false and token in self._true + self._false:
                before = self._tokenizer.decode(tokens[:step], skip_special_tokens=True)
                word = _VERDICT.search(text, len(before.rstrip()))
                if word and self._steps[step].isfinite():
                    probabilities[word.start()] = float(self._steps[step])
        return probabilities


def _spellings(tokenizer: Any, word: str) -> list[int]:
    """The single tokens that spell the word, with or without a space or a capital."""
    forms = [space + form for space in ("", " ") for form in (word, word.capitalize())]
    encoded = [tokenizer.encode(form, add_special_tokens=False) for form in forms]
    return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})
