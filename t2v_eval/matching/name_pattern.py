"""Infers a naming pattern from videos' names: the words round a story's id or prompt, and its seed and shot numbers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.clips import ClipNumber
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.matching.mentions import Mention, Mentions
from t2v_eval.matching.names import ambiguity_error
from t2v_eval.matching.numbers import (
    STORY_WORDS,
    TAKE_WORDS,
    Match,
    NumberColumns,
    NumberedVideo,
    NumberPosition,
    is_inside_time_or_hash,
    last_number,
    mask_numbers,
)

ANY_WORDS = "*"  # as `before` and `after` of a pattern that accepts any text round the story's name
WORD = re.compile(r"[^\W\d_]+")
_GENERIC_WORDS = TAKE_WORDS | STORY_WORDS | {"shot", "output", "out"}
_LONG_PROMPT_BYTES = 20  # a shorter one among other words may be part of another prompt

Folders = tuple[str, ...]  # the folders above the name that gives the story
StoryInFolder = tuple[Folders, str]  # those folders, and the story's id


class Hit(NamedTuple):
    """A mention of a story in one part of a video's path."""

    entry: ListedVideo
    parts: tuple[str, ...]  # the video's folders and name
    depth: int  # the index of the part that has the mention
    mention: Mention

    @property
    def scope(self) -> Folders:
        """The folders above the part that mentions the story."""
        return self.parts[: self.depth]

    @property
    def key(self) -> StoryInFolder:
        return self.scope, self.mention.stories[0]

    @property
    def text(self) -> str:
        """The id or prompt as it is written in the name."""
        return self.parts[self.depth][self.mention.start : self.mention.end]

    @property
    def around(self) -> tuple[str, str]:
        """The text before the mention, and the text after it."""
        name = self.parts[self.depth]
        return name[: self.mention.start], name[self.mention.end :]


@dataclass(eq=False)
class NamePattern:
    """A way of naming videos: the same words before and after a story's id or prompt, with any numbers among them."""

    kind: str  # "id", "prompt", or "number" for an id that is one
    before: str  # with # for each number
    after: str
    parts_below: int  # how many parts of the path follow
    hits: dict[ListedVideo, Hit] = field(default_factory=dict)
    story_count: int = 0  # how many stories its hits name without ambiguity

    @property
    def has_words(self) -> bool:
        """Whether it has words round the story's name, other than generic ones such as "seed" and "video"."""
        return self.before == ANY_WORDS or bool(distinctive_words(self.before + " " + self.after))

    @property
    def rank(self) -> tuple[int, bool, bool, int, bool, int]:
        """A sort key that puts better patterns first: those that name more stories, then the more exact."""
        return (
            -self.story_count,
            self.before == ANY_WORDS,
            self.has_words,
            -len(self.hits),
            self.kind == "prompt",
            self.parts_below,
        )


def find_hits(entry: ListedVideo, mentions: Mentions) -> list[Hit]:
    """Return every mention of a story in a video's path, except ids that are only a piece of a timestamp or hash."""
    parts = entry.parts
    hits = []
    for depth, name in enumerate(parts):
        for mention in mentions.find(name):
            if mention.kind == "prompt" or not is_inside_time_or_hash(name, mention.start, mention.end):
                hits.append(Hit(entry, parts, depth, mention))
    return hits


def pattern_keys(hit: Hit) -> Iterator[tuple[str, str, str, int]]:
    """Yield the `(kind, before, after, parts_below)` of each pattern that a hit supports.

    The first has the hit's exact words. One that accepts any words follows, if a match by chance is unlikely.
    """
    before, after = map(mask_numbers, hit.around)
    kind = "number" if hit.text.isdecimal() else hit.mention.kind
    parts_below = len(hit.parts) - hit.depth - 1
    if kind == "prompt":  # the punctuation beside it may be the prompt's own
        before = re.sub(r"[^\w#]*$", "", before).rstrip("_")
        after = re.sub(r"^(?:[^\w#]|_)*", "", after)
    yield kind, before, after, parts_below
    if not distinctive_words(f"{before} {after}"):
        return
    if kind == "prompt":
        accepts_any_words = not distinctive_words(after) and len(hit.text.encode()) >= _LONG_PROMPT_BYTES
    elif kind == "id":
        accepts_any_words = not before or has_digit(hit.text) or not distinctive_words(after)
    else:
        accepts_any_words = not before
    if accepts_any_words:
        yield kind, ANY_WORDS, ANY_WORDS, parts_below


def matches_from_hits(pattern: NamePattern, hits: Sequence[Hit], prompts: Mapping[str, Prompt]) -> Iterator[Match]:
    """Yield the story, seed, shot and model folders of each video that a pattern fits. Raises if one is ambiguous."""
    for hit in hits:
        if hit.mention.rival:
            raise ambiguity_error(hit.entry.path, [hit.mention.stories[0], hit.mention.rival])
    model_folders = _model_folders(hits)
    columns = _number_columns(pattern, hits, model_folders)
    shot_position = columns.position_after("shot")
    seed_position = columns.find_seed_position(ignore=shot_position)
    if seed_position is None and pattern.before != ANY_WORDS and not pattern.parts_below:
        seed_position = _trailing_number(columns, ignore=shot_position)
    description = format_pattern(pattern, hits, columns, {seed_position: "{seed}"} if seed_position else {})
    for hit, folders, numbers in zip(hits, model_folders, columns.numbers, strict=True):
        seed = numbers.get(seed_position) if seed_position else None
        shot = numbers.get(shot_position) if shot_position else None
        for story in hit.mention.stories:
            clip = ClipNumber(shot.value, len(prompts[story].shots) or 1) if shot else None
            may_be_shot = bool(seed and not clip and seed.word not in TAKE_WORDS)
            yield Match(hit.entry, story, seed.value if seed else None, folders, description, clip, may_be_shot)


def _model_folders(hits: Sequence[Hit]) -> list[Folders]:
    """Return, for each hit, the folders that name its model.

    These are the folders above the story's name, and those between it and the file if they differ among the hits.
    """
    between = [
        tuple(name for name in hit.parts[hit.depth + 1 : -1] if distinctive_words(mask_numbers(name))) for hit in hits
    ]
    if len(set(between)) > 1:
        return [hit.scope + folders for hit, folders in zip(hits, between, strict=True)]
    return [hit.scope for hit in hits]


def _trailing_number(columns: NumberColumns, ignore: NumberPosition | None) -> NumberPosition | None:
    """Return the position of a free-standing number that ends the text after the story's name, if there is one."""
    for position, number in columns.examples.items():
        if position[0] == 1 and number.is_last and not number.touches_letters and position != ignore:
            return position
    return None


def _number_columns(pattern: NamePattern, hits: Sequence[Hit], model_folders: Sequence[Folders]) -> NumberColumns:
    """Tabulate the numbers in the text before the story's name, the text after it, and the rest of the path."""
    rows = []
    for hit, folders in zip(hits, model_folders, strict=True):
        before, after = hit.around
        if pattern.before == ANY_WORDS:  # among any words, numbers have no fixed position
            surroundings = f"{before} {after}"
            before, after = " ".join(WORD.findall(mask_numbers(surroundings))), last_number(surroundings)
        pieces = (before, after, *hit.parts[hit.depth + 1 :])
        rows.append(NumberedVideo(hit.entry, (folders, hit.mention.stories), pieces))
    return NumberColumns(rows)


def format_pattern(
    pattern: NamePattern,
    hits: Sequence[Hit],
    columns: NumberColumns | None = None,
    placeholders: Mapping[NumberPosition, str] = {},
) -> str:
    """Write a pattern as the text that `--match` takes, such as `take_{id}_{seed}`."""
    columns = columns or _number_columns(pattern, hits, [hit.scope for hit in hits])
    if not placeholders and (seed_position := columns.position_after("seed") or _seed_position_if_clear(columns)):
        placeholders = {seed_position: "{seed}"}
    before, after, *lower_parts = columns.templates(placeholders)
    if pattern.before == ANY_WORDS:
        seed_ending = after if "{seed}" in after else ""
        before = "*" if any(hit.around[0] for hit in hits) else ""
        after = f"*{seed_ending}" if any(hit.around[1] for hit in hits) else seed_ending
    lower_parts = [name if "{seed}" in name else "*" for name in lower_parts]
    return "/".join([f"{before}{{{hits[0].mention.kind}}}{after}", *lower_parts])


def _seed_position_if_clear(columns: NumberColumns) -> NumberPosition | None:
    """Return the seed's position, or None if there is none or the number may be a setting."""
    try:
        return columns.find_seed_position()
    except InputError:
        return None


def has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def distinctive_words(text: str) -> list[str]:
    """Return the words of a lower-case text, except generic ones such as "seed", "video" and "output"."""
    return [word for word in WORD.findall(text) if word not in _GENERIC_WORDS]
