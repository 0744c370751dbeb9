"""Finds the numbers in videos' names, and works out which of them is the seed."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from t2v_eval.errors import InputError
from t2v_eval.matching.clips import ClipNumber
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.suites.job_sheet import read_stamped

_ALONE = r"(?<![^\W_])(?:{})(?![^\W_])"
_TIME = r"(?<!\d)20\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?:[-_T. ]| at )?[0-2]\d[-_:.]?[0-5]\d(?:[-_:.]?[0-5]\d)?(?!\d)"
_HASH = r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{6,}|(?=(?:[a-z]*\d+[a-z]){3})[\da-z]{12,}"
TOKEN = rf"{_TIME}|{_ALONE.format(_HASH)}|\d+"
_NUMBER = re.compile(rf"{_TIME}|{_ALONE.format(_HASH)}|\d+(?:\.\d(?!\d))?", re.I)
_TOKEN = re.compile(TOKEN, re.I)
_WORD_BEFORE = re.compile(r"([^\W\d_]+)([-_=. ]*)$")

TAKE_WORDS = frozenset({"seed", "sample", "take", "run", "rep", "repeat", "try", "s", "v", "n"})
_SEED_WORDS = TAKE_WORDS - {"v"}  # v2 is a version
_LONG_NUMBER = re.compile(r"\d{7,}")  # a time or a seed: no size, step count or checkpoint is this long
STORY_WORDS = frozenset({"prompt", "story", "case", "item", "task", "id", "idx", "index", "p", "video", "vid", "clip"})
# Videos that differ in one of these are of different models, or parts of one video.
_SETTING_WORDS = re.compile(
    r"cfg|guidance|scale|shift|steps?|ckpt|checkpoint|epoch|iter|lora|fps|part|scene|segment|chunk"
)

NumberPosition = tuple[int, int]  # which part of the path, and which number in it


class Number(NamedTuple):
    """A number, timestamp or hash in a name."""

    text: str
    word: str  # the one before it, in lower case
    touches_letters: bool  # as in t2v and 720p; also true of a version such as 2.1
    is_last: bool  # no letter or digit follows

    @property
    def value(self) -> int:
        return token_value(self.text)


class Match(NamedTuple):
    """A video with the story and seed that it is of."""

    entry: ListedVideo
    story: str
    seed: int | None
    folders: tuple[str, ...]  # those above it that name its model and seed
    reading: str  # the pattern or map file by which it was matched, to show to the user
    part: ClipNumber | None = None  # None for a whole video
    bare: bool = False  # nothing says whether its seed is one, or a shot
    by_position_alone: bool = False  # nothing in its name bears out that it is of this story


class NumberedVideo(NamedTuple):
    """A video whose story is known, and the rest of its name."""

    entry: ListedVideo
    story: Hashable  # with the folders above it
    pieces: Sequence[str]


def token_value(text: str) -> int:
    """Return a token as an integer: the digits of a number or timestamp, or a checksum of anything else."""
    return int(re.sub(r"\D", "", text)) if re.fullmatch(rf"\d+|{_TIME}", text) else zlib.crc32(text.encode())


def mask_numbers(text: str) -> str:
    """Return the text in lower case, with # in place of each number, timestamp and hash."""
    return _NUMBER.sub("#", text).casefold()


def is_inside_time_or_hash(name: str, start: int, end: int) -> bool:
    """Whether `name[start:end]` begins inside a timestamp, hash or number, or is only the first digits of one."""
    for token in _TOKEN.finditer(name):
        if token.start() < start < token.end():
            return True
        if token.start() == start and end < token.end() and name[start].isdigit():
            return True
    return False


def last_number(text: str) -> str:
    """Return the piece of a text such as `seed_3`, or else its final number with the word before, if any."""
    match = re.search(r"seed[-_= ]?\d+", text, re.I) or re.search(rf"[^\W\d_]*[-_= ]?(?:{TOKEN})[\W_]*$", text, re.I)
    return match[0] if match else ""


def numbers_in(pieces: Sequence[str]) -> dict[NumberPosition, Number]:
    """Return the numbers in these pieces of a path, by the index of the piece and their index within it."""
    return {
        (piece_index, number_index): number
        for piece_index, piece in enumerate(pieces)
        for number_index, number in enumerate(_numbers(piece))
    }


def _numbers(text: str) -> Iterator[Number]:
    """Yield each number, timestamp and hash in a text, with what stands round it."""
    for match in _NUMBER.finditer(text):
        before = _WORD_BEFORE.search(text[max(0, match.start() - 20) : match.start()])
        word, separator = (before[1].lower(), before[2]) if before else ("", "")
        after = text[match.end() :]
        is_label = word in TAKE_WORDS | STORY_WORDS | {"shot"}  # as in seed3
        ends_a_word = bool(word) and not separator and not is_label
        touches_letters = after[:1].isalpha() or ends_a_word or _is_version(match[0])
        yield Number(match[0], word, touches_letters, is_last=not any(map(str.isalnum, after)))


def _is_version(text: str) -> bool:
    return bool(re.fullmatch(r"\d+\.\d", text))


class NumberColumns:
    """A table of the numbers in similar names, with a row for each video and a column for each `NumberPosition`."""

    def __init__(self, rows: Sequence[NumberedVideo], numbers: Sequence[dict[NumberPosition, Number]] = ()) -> None:
        """`numbers` are those of each row, if they have been found already."""
        self.rows, self.numbers = rows, numbers or [numbers_in(row.pieces) for row in rows]
        self.examples: dict[NumberPosition, Number] = {}  # the first number of each column
        self._values: defaultdict[NumberPosition, set[str]] = defaultdict(set)
        for row_numbers in self.numbers:
            for position, number in row_numbers.items():
                self.examples.setdefault(position, number)
                self._values[position].add(number.text)

    def templates(self, placeholders: Mapping[NumberPosition, str]) -> list[str]:
        """Return the first row's pieces, with these placeholders for their numbers and * for others that vary."""
        templates = []
        for piece_index, piece in enumerate(self.rows[0].pieces):
            template, copied = "", 0
            for number_index, match in enumerate(_NUMBER.finditer(piece)):
                position = (piece_index, number_index)
                default = "*" if len(self._values[position]) > 1 else match[0]
                template += piece[copied : match.start()] + placeholders.get(position, default)
                copied = match.end()
            templates.append(template + piece[copied:])
        return templates

    def position_after(self, word: str) -> NumberPosition | None:
        """Return the position of the last number that follows this word, such as "seed", or None."""
        return max((position for position, number in self.examples.items() if number.word == word), default=None)

    def find_seed_position(self, ignore: NumberPosition | None = None) -> NumberPosition | None:
        """Return the position of the number after "seed", or else of the one that varies most among a story's videos.

        Videos that differ in the number at `ignore`, their shot, are not compared. Raises `InputError` if a number that
        varies looks like a setting.
        """
        rows_by_story: defaultdict[Hashable, list[int]] = defaultdict(list)
        for index, row in enumerate(self.rows):
            shot = self.numbers[index].get(ignore) if ignore else None
            rows_by_story[row.story, shot].append(index)
        variation: Counter[NumberPosition] = Counter()
        for indices in rows_by_story.values():
            if len(indices) == 1:
                continue
            if len({tuple(map(mask_numbers, self.rows[index].pieces)) for index in indices}) > 1:
                return None  # they differ in words, which may name models
            for position, number in self.numbers[indices[0]].items():
                video_by_value = {self.numbers[index][position].text: self.rows[index].entry for index in indices}
                variation[position] += len(video_by_value) - 1
                if len(video_by_value) > 1 and (number.touches_letters or _SETTING_WORDS.fullmatch(number.word)):
                    first, second, *_ = video_by_value.values()
                    raise InputError(
                        f"{first.path} and {second.path} are of one story, and differ in what may be a setting. Say "
                        "what it is with a pattern, such as --match '{id}_{model}' or --match '{id}_*{seed}'."
                    )
        most_varying = max(
            (position for position, count in variation.items() if count),
            key=lambda position: (variation[position], self.examples[position].text.isdecimal()),
            default=None,
        )
        return self.position_after("seed") or most_varying


def refuse_if_settings(matches: Sequence[Match], options: str) -> None:
    """Raise `InputError` if the numbers that were taken for a story's seeds may be settings, such as sizes.

    Numbers that are called seeds, counters, timestamps and hashes are accepted. `options` ends the message, and says
    how to settle any others.
    """
    by_story = defaultdict(list)
    for match in matches:
        if match.seed is not None and not read_stamped(match.entry.name):
            by_story[match.folders, match.story].append(match)
    for story_matches in by_story.values():
        seeds = sorted({match.seed or 0 for match in story_matches})
        if len(seeds) < 2:
            continue
        is_counter = seeds[-1] - seeds[0] < len(seeds) or seeds[-1] <= 2 * len(seeds)
        doubtful = {match.seed: match for match in story_matches if not _is_seed(_seed_number(match), is_counter)}
        if len(doubtful) > 1:
            first, second, *_ = doubtful.values()
            raise InputError(
                f"{first.entry.path} and {second.entry.path} are of one story, and their numbers may be seeds, or "
                f"settings such as a size or a version. {options}"
            )


def _seed_number(match: Match) -> Number | None:
    """Return the number in a video's path that was taken for its seed, or None if that was no plain number."""
    numbers = reversed(numbers_in(match.entry.parts).values())
    return next((number for number in numbers if number.text.isdecimal() and number.value == match.seed), None)


def _is_seed(number: Number | None, is_counter: bool) -> bool:
    """Whether a number is surely a seed. `is_counter` says that the story's seeds are consecutive or small."""
    if number is None or number.word in _SEED_WORDS or _LONG_NUMBER.fullmatch(number.text):
        return True
    is_padded = len(number.text) > 1 and number.text.startswith("0")
    return number.word not in ("v", "ver", "version") and (is_counter or is_padded)
