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

MIN_PREFIX_BYTES = 8  # of letters and digits
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_MAX_COMPARED = 20


class Mention(NamedTuple):
    """The stretch of a name, from `start` to `end`, that is a story's id, its prompt or the start of its prompt."""

    kind: Literal["id", "prompt"]
    start: int
    end: int
    stories: tuple[str, ...]  # several if their prompts are the same
    rival: str | None = None  # another story that fits as well
    is_truncated: bool = False
    longer_story: str | None = None  # a story whose prompt only starts with this whole one


class Mentions:
    """An index of a suite's ids and prompts, to find them in names regardless of case, accents and punctuation."""

    def __init__(self, prompts: Sequence[Prompt]) -> None:
        self._prompts_in_order = prompts
        self.find = cache(self._find)

    @cached_property
    def _letters_by_id(self) -> dict[str, str]:
        return {prompt.id: _letters(prompt.text) for prompt in self._prompts_in_order}

    @cached_property
    def _sorted_prompts(self) -> list[Prompt]:
        return sorted(self._prompts_in_order, key=lambda prompt: self._letters_by_id[prompt.id])

    @cached_property
    def _sorted_letters(self) -> list[str]:
        """The letters and digits of each prompt in `_sorted_prompts`, for binary search."""
        return [self._letters_by_id[prompt.id] for prompt in self._sorted_prompts]

    @cached_property
    def _ids_by_words(self) -> dict[tuple[str, ...], list[str]]:
        """The story ids by their normalised words. An id that only spells its prompt is left to be found as that."""
        ids = defaultdict(list)
        for story, text in self._letters_by_id.items():
            words = _words(story)
            if "".join(words) != text:
                ids[tuple(map(_unpadded, words))].append(story)
        return ids

    @cached_property
    def _id_prefixes(self) -> set[tuple[str, ...]]:
        return {words[:count] for words in self._ids_by_words for count in range(1, len(words) + 1)}

    def fits(self, story: str, name: str, mention: Mention) -> bool:
        """Whether the story's prompt starts as the one in the name does."""
        return self._letters_by_id[story].startswith(_letters(name[mention.start : mention.end]))

    def _find(self, name: str) -> list[Mention]:
        """Return all mentions of stories in a name, except those that lie within a longer one."""
        tokens = list(_TOKEN.finditer(name))
        words = [_folded(token[0]) for token in tokens]
        mentions = [*self._find_prompts(name, tokens, words), *self._find_ids(name, tokens, words)]
        return [mention for mention in mentions if not any(_is_inside(mention, other, name) for other in mentions)]

    def _find_ids(self, name: str, tokens: list[re.Match[str]], words: list[str]) -> Iterator[Mention]:
        """Yield each run of a name's words that is a story's id. `words` are the normalised `tokens`."""
        words = list(map(_unpadded, words))
        for first in range(len(words)):
            for last in range(first, len(words)):
                key = tuple(words[first : last + 1])
                if key not in self._id_prefixes:
                    break
                start, end = tokens[first].start(), tokens[last].end()
                is_inside_word = name[start - 1 : start].isdigit() or name[end : end + 1].isalpha()
                if key in self._ids_by_words and not is_inside_word:
                    candidates = self._ids_by_words[key]
                    ids = [story for story in candidates if story == name[start:end]] or candidates
                    yield Mention("id", start, end, (ids[0],), rival=ids[1] if len(ids) > 1 else None)

    def _find_prompts(self, name: str, tokens: list[re.Match[str]], words: list[str]) -> Iterator[Mention]:
        """Yield each run of a name's words that is a prompt or its start. `words` are the normalised `tokens`."""
        letters = "".join(words)
        offsets = [0, *accumulate(map(len, words))]  # where each word starts in `letters`
        covered = 0  # the words before this one are part of a mention
        for first in range(len(words)):
            if first < covered:
                continue
            shared = self._longest_shared_prefix(letters[offsets[first] :])
            stop = bisect_right(offsets, offsets[first] + shared) - 1  # just after the last whole word that is shared
            while stop > first:
                start, end = tokens[first].start(), tokens[stop - 1].end()
                rest = name[end:]
                sentence_goes_on = re.match(r"[ ,]+[^\W\d_]", rest) and not re.match(r"[ ,]+(?i:seed|take)", rest)
                prefix = letters[offsets[first] : offsets[stop]]
                if not sentence_goes_on and (mention := self._mention_of_prefix(prefix, name[start:end], start)):
                    covered = max(covered, stop)
                    yield mention
                if not words[stop - 1].isdecimal():  # a number at the end may be the prompt's, or a seed
                    break
                stop -= 1

    def _longest_shared_prefix(self, letters: str) -> int:
        """Return the length of the longest start that these letters share with any prompt's."""
        index = bisect_left(self._sorted_letters, letters)
        neighbours = self._sorted_letters[max(0, index - 1) : index + 1]
        return max((len(commonprefix([letters, other])) for other in neighbours), default=0)  # noqa: RUF071

    def _mention_of_prefix(self, prefix: str, written: str, start: int) -> Mention | None:
        """Return the mention of the prompts whose letters are `prefix` or else start with it. None if it is too short.

        `written` is that text as it stands in the name, from the index `start`.
        """
        # Prompts from `low` to `equal_end` are the prefix itself, and those from there to `high` go on after it.
        low = bisect_left(self._sorted_letters, prefix)
        equal_end = bisect_right(self._sorted_letters, prefix)
        high = bisect_left(self._sorted_letters, prefix + "\U0010ffff")
        is_truncated = equal_end == low
        if len(prefix.encode()) < (MIN_PREFIX_BYTES if is_truncated else MIN_PREFIX_BYTES // 2):
            return None
        stop = high if is_truncated else equal_end
        fitting = self._sorted_prompts[low : min(stop, low + _MAX_COMPARED)]
        if stop - low > _MAX_COMPARED:
            fitting.append(self._sorted_prompts[stop - 1])
        elif len(fitting) > 1:  # case and punctuation may tell them apart
            exact = SPACING.sub("", written)
            fitting = [prompt for prompt in fitting if SPACING.sub("", prompt.text).startswith(exact)] or fitting
        stories = tuple(prompt.id for prompt in fitting if prompt.text == fitting[0].text)
        rival = next((prompt.id for prompt in fitting if prompt.text != fitting[0].text), None)
        longer_story = self._sorted_prompts[equal_end].id if low < equal_end < high else None
        return Mention("prompt", start, start + len(written), stories, rival, is_truncated, longer_story)


def _is_inside(inner: Mention, outer: Mention, name: str) -> bool:
    """Whether one mention lies within another that has further letters."""
    rest_of_outer = name[outer.start : inner.start] + name[inner.end : outer.end]
    return outer.start <= inner.start and inner.end <= outer.end and any(map(str.isalpha, rest_of_outer))


def _folded(word: str) -> str:
    """Return a word in lower case and without accents."""
    if word.isascii():
        return word.lower()
    return "".join(char for char in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(char))


def _words(text: str) -> list[str]:
    """Split a text into runs of letters and runs of digits, in lower case and without accents."""
    return [_folded(word) for word in _TOKEN.findall(unicodedata.normalize("NFC", text))]


def _letters(text: str) -> str:
    """Return only a text's letters and digits, in lower case and without accents."""
    return "".join(_words(text))


def _unpadded(word: str) -> str:
    """Remove a number's leading zeros. Other words are unchanged."""
    return (word.lstrip("0") or "0") if word.isdecimal() else word
