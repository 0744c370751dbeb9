"""Finds a story's id, its prompt or the start of its prompt anywhere in a name."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from os.path import commonprefix
from typing import Literal, NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.matching.names import SPACING

SHORTEST_START = 8  # bytes of letters and digits
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_MOST_COMPARED = 20


class Mention(NamedTuple):
    kind: Literal["id", "prompt"]
    start: int
    end: int
    stories: tuple[str, ...]  # several if their prompts are the same
    rival: str | None = None  # another story that fits as well
    cut: bool = False
    longer: str | None = None  # a story whose prompt only starts with this whole one


class Mentions:
    def __init__(self, prompts: Sequence[Prompt]) -> None:
        self._unsorted = prompts
        self.find = cache(self._find)

    @cached_property
    def _text_of(self) -> dict[str, str]:
        return {prompt.id: _letters(prompt.text) for prompt in self._unsorted}

    @cached_property
    def _prompts(self) -> list[Prompt]:
        return sorted(self._unsorted, key=lambda prompt: self._text_of[prompt.id])

    @cached_property
    def _keys(self) -> list[str]:
        return [self._text_of[prompt.id] for prompt in self._prompts]

    @cached_property
    def _ids(self) -> dict[tuple[str, ...], list[str]]:
        """By their words. An id that only spells its prompt is found as that."""
        ids = defaultdict(list)
        for story, text in self._text_of.items():
            if "".join(words := _words(story)) != text:
                ids[tuple(map(_unpadded, words))].append(story)
        return ids

    @cached_property
    def _id_starts(self) -> set[tuple[str, ...]]:
        return {words[:count] for words in self._ids for count in range(1, len(words) + 1)}

    def fits(self, story: str, name: str, mention: Mention) -> bool:
        """Whether the story's prompt starts as the one in the name does."""
        return self._text_of[story].startswith(_letters(name[mention.start : mention.end]))

    def _find(self, name: str) -> list[Mention]:
        """All of them, less those that are only words of a longer one."""
        tokens = list(_TOKEN.finditer(name))
        words = [_folded(token[0]) for token in tokens]
        found = [*self._of_prompts(name, tokens, words), *self._of_ids(name, tokens, words)]
        return [one for one in found if not any(_is_inside(one, other, name) for other in found)]

    def _of_ids(self, name: str, tokens: list[re.Match[str]], words: list[str]) -> Iterator[Mention]:
        words = list(map(_unpadded, words))
        for first in range(len(words)):
            for last in range(first, len(words)):
                if (key := tuple(words[first : last + 1])) not in self._id_starts:
                    break
                start, end = tokens[first].start(), tokens[last].end()
                if key in self._ids and not (name[start - 1 : start].isdigit() or name[end : end + 1].isalpha()):
                    ids = [one for one in self._ids[key] if one == name[start:end]] or self._ids[key]
                    yield Mention("id", start, end, (ids[0],), ids[1] if ids[1:] else None)

    def _of_prompts(self, name: str, tokens: list[re.Match[str]], words: list[str]) -> Iterator[Mention]:
        letters, bounds, reached = "".join(words), [0, *accumulate(map(len, words))], 0
        for first in range(len(words)):
            if first < reached:
                continue
            rest = letters[bounds[first] :]
            place = bisect_left(self._keys, rest)
            near = self._keys[max(0, place - 1) : place + 1]
            shared = max((len(commonprefix([rest, key])) for key in near), default=0)  # noqa: RUF071
            count = bisect_right(bounds, bounds[first] + shared) - 1
            while count > first:
                start, end = tokens[first].start(), tokens[count - 1].end()
                goes_on = re.match(r"[ ,]+[^\W\d_]", name[end:]) and not re.match(r"[ ,]+(?i:seed|take)", name[end:])
                key = letters[bounds[first] : bounds[count]]
                if not goes_on and (mention := self._of_start(key, name[start:end], start)):
                    reached = max(reached, count)
                    yield mention
                if not words[count - 1].isdecimal():  # a number at the end may be the prompt's, or a seed
                    break
                count -= 1

    def _of_start(self, key: str, written: str, start: int) -> Mention | None:
        low, high = bisect_left(self._keys, key), bisect_left(self._keys, key + "\U0010ffff")
        whole = bisect_right(self._keys, key)
        if len(key.encode()) < (SHORTEST_START if whole == low else SHORTEST_START // 2):
            return None
        last = whole if whole > low else high
        fitting = self._prompts[low : min(last, low + _MOST_COMPARED)]
        if last - low > _MOST_COMPARED:
            fitting.append(self._prompts[last - 1])
        elif fitting[1:]:  # case and signs may tell them apart
            exact = SPACING.sub("", written)
            fitting = [one for one in fitting if SPACING.sub("", one.text).startswith(exact)] or fitting
        stories = tuple(one.id for one in fitting if one.text == fitting[0].text)
        rival = next((one.id for one in fitting if one.text != fitting[0].text), None)
        longer = self._prompts[whole].id if low < whole < high else None
        return Mention("prompt", start, start + len(written), stories, rival, whole == low, longer)


def _is_inside(one: Mention, other: Mention, name: str) -> bool:
    around = name[other.start : one.start] + name[one.end : other.end]
    return other.start <= one.start and one.end <= other.end and any(map(str.isalpha, around))


def _folded(word: str) -> str:
    """In lower case and without accents."""
    if word.isascii():
        return word.lower()
    return "".join(mark for mark in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(mark))


def _words(text: str) -> list[str]:
    return [_folded(word) for word in _TOKEN.findall(unicodedata.normalize("NFC", text))]


def _letters(text: str) -> str:
    return "".join(_words(text))


def _unpadded(word: str) -> str:
    return (word.lstrip("0") or "0") if word.isdecimal() else word
