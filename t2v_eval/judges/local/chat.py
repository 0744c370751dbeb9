"""Turns frames and questions into a model's input tokens, and finds the tokens that stand for each answer."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL.Image import Image
from transformers import LogitsProcessor

from t2v_eval.errors import ItemError
from t2v_eval.judges.base import YES_NO, Choice
from t2v_eval.video.frame import Frame

VERSION = 2  # raise it with any change in this package that moves a probability

_WHOLE_FRAME = {"do_image_splitting": False, "crop_to_patches": False, "do_pan_and_scan": False}
_OPEN_THOUGHT = re.compile(r"<think>\s*\Z")


@dataclass(frozen=True)
class ChatTurn:
    """One chat turn: the user's text after the frames, and the prefilled opening of the model's reply."""

    text: str
    opening: str = ""


class Chat:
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
        self._control = re.compile("|".join(map(re.escape, control)) or "(?!)")

    def pose(self, choice: Choice) -> tuple[ChatTurn, list[list[int]]]:
        """The question as asked, and for each option the tokens that can begin it."""
        if choice.options == YES_NO:
            return ChatTurn(f"{choice.text} Answer yes or no."), self._first_tokens(YES_NO, str.lower)
        if all(option.isalpha() for option in choice.options):
            tokens = self._first_tokens(choice.options, str.lower, str.capitalize)
            every = [token for option in tokens for token in option]
            if len(set(every)) == len(every):
                return ChatTurn(f"{choice.text} Answer with one word: {', '.join(choice.options)}."), tokens
        if len(choice.options) > len(string.ascii_uppercase):
            raise ItemError(f"A local judge takes at most 26 options, and {choice.text!r} has {len(choice.options)}.")
        letters = string.ascii_uppercase[: len(choice.options)]
        listed = "".join(f"{letter}. {option}\n" for letter, option in zip(letters, choice.options, strict=True))
        return ChatTurn(f"{choice.text}\nChoices:\n{listed}Answer with the letter.", "Answer:"), self._first_tokens(
            letters
        )

    def _first_tokens(self, words: Sequence[str], *cases: Any) -> list[list[int]]:
        found = []
        for word in words:
            forms = {space + form for form in (word, *(case(word) for case in cases)) for space in ("", " ")}
            encoded = [self.tokenizer.encode(form, add_special_tokens=False) for form in forms]
            # A whole word is sure. A first piece, such as the "S" of "Sad", may begin anything.
            whole = {tokens[0] for tokens in encoded if len(tokens) == 1}
            found.append(
                sorted(whole or {tokens[0] for tokens in encoded if self.tokenizer.decode(tokens[:1]).strip()})
            )
        return found

    def render(self, frames: Sequence[Frame], turn: ChatTurn) -> str:
        text = self._control.sub(lambda token: f"{token[0][0]} {token[0][1:]}", turn.text)  # "<image>" stays text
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
        return rendered + (" " if turn.opening and not rendered[-1].isspace() else "") + turn.opening

    def inputs(self, frames: Sequence[Frame], turn: ChatTurn) -> dict[str, Any]:
        """Everything that the model's forward pass takes, for one turn."""
        text = self.render(frames, turn)
        pictures = {"images": [[frame.image for frame in frames]], **self._image_options} if frames else {}
        return dict(
            self._processor(text=[text], **pictures, add_special_tokens=self._lacks_start(text), return_tensors="pt")
        )

    def rows(self, frames: Sequence[Frame], turns: Sequence[ChatTurn], first: list[int]) -> list[list[int]]:
        """The tokens of every turn, given those of the first, without preparing the pictures again."""
        texts = [self.render(frames, turn) for turn in turns]
        plain = self.tokenizer(texts, add_special_tokens=self._lacks_start(texts[0]))["input_ids"]
        after_pictures = common_length([first[::-1], plain[0][::-1]])
        head, skipped = first[: len(first) - after_pictures], len(plain[0]) - after_pictures
        return [
            head + row[skipped:]
            if row[:skipped] == plain[0][:skipped]
            else self.inputs(frames, turn)["input_ids"][0].tolist()
            for row, turn in zip(plain, turns, strict=True)
        ]

    def pixels(self, groups: list[list[Image]]) -> dict[str, Any]:
        return dict(self._processor.image_processor(groups, **self._image_options, return_tensors="pt"))

    def _lacks_start(self, text: str) -> bool:
        return not (self.tokenizer.bos_token and text.startswith(self.tokenizer.bos_token))


def _interleaves(rendered: str, content: list[dict[str, str]]) -> bool:
    """Whether the template keeps pictures beside their captions. LLaVA's moves them all ahead."""
    captions = [part["text"] for part in content[:-1] if part["type"] == "text"]
    return len(captions) < 2 or "".join((captions[0] + captions[1]).split()) not in "".join(rendered.split())


def common_length(rows: Sequence[Sequence[int]]) -> int:
    """How many tokens all rows begin with."""
    columns = enumerate(zip(*rows, strict=False))
    return next((place for place, column in columns if len(set(column)) > 1), min(map(len, rows)))


_VERDICT = re.compile(r"\b(?:true|false)\b", re.IGNORECASE)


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

    def by_place(self, tokens: Sequence[int], text: str) -> dict[int, float]:
        """By the place in `text`, which is `tokens` decoded. A word that took several tokens is left out."""
        found = {}
        for step, token in enumerate(tokens):
            if self._true and self._false and token in self._true + self._false:
                before = self._tokenizer.decode(tokens[:step], skip_special_tokens=True)
                word = _VERDICT.search(text, len(before.rstrip()))
                if word and self._steps[step].isfinite():
                    found[word.start()] = float(self._steps[step])
        return found


def _spellings(tokenizer: Any, word: str) -> list[int]:
    """The single tokens that spell the word, with or without a space or a capital."""
    forms = [space + form for space in ("", " ") for form in (word, word.capitalize())]
    encoded = [tokenizer.encode(form, add_special_tokens=False) for form in forms]
    return sorted({tokens[0] for tokens in encoded if len(tokens) == 1})
