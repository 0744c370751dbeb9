"""The numbers in videos' names, and which of them tells the takes of a story apart."""

import re
import zlib
from collections import defaultdict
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
STORY_WORDS = frozenset({"prompt", "story", "case", "item", "task", "id", "idx", "index", "p", "video", "vid", "clip"})
# Videos that differ in one of these are of different models, or parts of one video.
_SETTINGS = re.compile(r"cfg|guidance|scale|shift|steps?|ckpt|checkpoint|epoch|iter|lora|fps|part|scene|segment|chunk")

Place = tuple[int, int]  # which part of the path, and which number in it


class Number(NamedTuple):
    """A number, a time or a hash."""

    text: str
    word: str  # the one before it, in lower case
    glued: bool  # to letters, as in t2v and 720p
    last: bool

    @property
    def value(self) -> int:
        return token_value(self.text)


class Match(NamedTuple):
    entry: ListedVideo
    story: str
    seed: int | None
    folders: tuple[str, ...]  # those above it that name its model and seed
    reading: str
    part: ClipNumber | None = None  # None for a whole video
    bare: bool = False  # nothing says whether its seed is one, or a shot
    by_position_alone: bool = False  # nothing in its name bears out that it is of this story


class NumberedVideo(NamedTuple):
    """A video whose story is known, and the rest of its name."""

    entry: ListedVideo
    story: Hashable  # with the folders above it
    pieces: Sequence[str]


def token_value(text: str) -> int:
    return int(re.sub(r"\D", "", text)) if re.fullmatch(rf"\d+|{_TIME}", text) else zlib.crc32(text.encode())


def shape(text: str) -> str:
    return _NUMBER.sub("#", text).casefold()


def is_part_of_token(name: str, start: int, end: int) -> bool:
    """Whether this stretch of a name is only some of a time or a hash."""
    spans = (found.span() for found in _TOKEN.finditer(name))
    return any(
        first <= start < last and (first < start or (end < last and name[start].isdigit())) for first, last in spans
    )


def last_number(text: str) -> str:
    """The seed that the text names, or else the number that ends it, with the word before."""
    found = re.search(r"seed[-_= ]?\d+", text, re.I) or re.search(rf"[^\W\d_]*[-_= ]?(?:{TOKEN})[\W_]*$", text, re.I)
    return found[0] if found else ""


def numbers_in(pieces: Sequence[str]) -> dict[Place, Number]:
    return {(at, place): one for at, piece in enumerate(pieces) for place, one in enumerate(_numbers(piece))}


def _numbers(text: str) -> Iterator[Number]:
    for found in _NUMBER.finditer(text):
        before, after = _WORD_BEFORE.search(text[max(0, found.start() - 20) : found.start()]), text[found.end() :]
        word = before[1].lower() if before else ""
        named = word in TAKE_WORDS | STORY_WORDS | {"shot"}
        glued = after[:1].isalpha() or bool(before and not before[2] and not named) or _is_version(found[0])
        yield Number(found[0], word, glued, not any(map(str.isalnum, after)))


def _is_version(text: str) -> bool:
    return bool(re.fullmatch(r"\d+\.\d", text))


class NumberColumns:
    """The numbers of videos that are named alike."""

    def __init__(self, rows: Sequence[NumberedVideo], numbers: Sequence[dict[Place, Number]] = ()) -> None:
        """`numbers` are those of each row, if they have been found already."""
        self.rows, self.numbers = rows, numbers or [numbers_in(row.pieces) for row in rows]
        self.examples: dict[Place, Number] = {}
        self._values: defaultdict[Place, set[str]] = defaultdict(set)
        for own in self.numbers:
            for place, number in own.items():
                self.examples.setdefault(place, number)
                self._values[place].add(number.text)

    def pattern(self, names: Mapping[Place, str]) -> list[str]:
        """The first row's pieces with these names for numbers, and * for others that vary."""

        def piece(at: int, text: str) -> str:
            places = ((at, place) for place in range(len(text)))
            return _NUMBER.sub(
                lambda found: names.get(place := next(places)) or ("*" if len(self._values[place]) > 1 else found[0]),
                text,
            )

        return [piece(at, text) for at, text in enumerate(self.rows[0].pieces)]

    def named(self, word: str) -> Place | None:
        return max((place for place, one in self.examples.items() if one.word == word), default=None)

    def seed_place(self, ignore: Place | None = None) -> Place | None:
        """The number that is called a seed, or else one in which the videos of a story differ."""
        takes: defaultdict[Hashable, list[int]] = defaultdict(list)
        for at, row in enumerate(self.rows):
            takes[row.story, self.numbers[at].get(ignore) if ignore else None].append(at)
        distinct: dict[Place, int] = {}
        for group in (group for group in takes.values() if group[1:]):
            if len({tuple(map(shape, self.rows[at].pieces)) for at in group}) > 1:
                return None  # they differ in words, which may name models
            for place in self.numbers[group[0]]:
                texts = {self.numbers[at][place].text: self.rows[at].entry for at in group}
                distinct[place] = distinct.get(place, 0) + len(texts) - 1
                if len(texts) > 1 and ((one := self.numbers[group[0]][place]).glued or _SETTINGS.fullmatch(one.word)):
                    first, second, *_ = texts.values()
                    raise InputError(
                        f"{first.path} and {second.path} are of one story, and differ in what may be a setting. Say "
                        "what it is with a pattern, such as --match '{id}_{model}' or --match '{id}_*{seed}'."
                    )
        varying = [place for place, count in distinct.items() if count]
        best = max(varying, key=lambda place: (distinct[place], self.examples[place].text.isdecimal()), default=None)
        return self.named("seed") or best


_SEED_WORDS = TAKE_WORDS - {"v"}  # v2 is a version
_TIME_OR_SEED = re.compile(r"\d{7,}")  # no size, step count or checkpoint is this long


def refuse_if_settings(matches: Sequence[Match], options: str) -> None:
    """Seeds are numbers that are called so, counters, times and hashes. `options` says how to settle any others."""
    stories = defaultdict(list)
    for match in matches:
        if match.seed is not None and not read_stamped(match.entry.name):
            stories[match.folders, match.story].append(match)
    for own in stories.values():
        seeds = sorted({match.seed or 0 for match in own})
        if len(seeds) < 2:
            continue
        is_counter = seeds[-1] - seeds[0] < len(seeds) or seeds[-1] <= 2 * len(seeds)
        doubtful = {match.seed: match for match in own if not _is_seed(_seed_number(match), is_counter)}
        if len(doubtful) > 1:
            first, second, *_ = doubtful.values()
            raise InputError(
                f"{first.entry.path} and {second.entry.path} are of one story, and their numbers may be seeds, or "
                f"settings such as a size or a version. {options}"
            )


def _seed_number(match: Match) -> Number | None:
    numbers = reversed(numbers_in(match.entry.parts).values())
    return next((one for one in numbers if one.text.isdecimal() and one.value == match.seed), None)


def _is_seed(number: Number | None, is_counter: bool) -> bool:
    if number is None or number.word in _SEED_WORDS or _TIME_OR_SEED.fullmatch(number.text):
        return True
    is_padded = len(number.text) > 1 and number.text.startswith("0")
    return number.word not in ("v", "ver", "version") and (is_counter or is_padded)
