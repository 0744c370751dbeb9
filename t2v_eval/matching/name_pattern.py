"""One reading of names: the words round a story's id or prompt, and what its numbers say of seeds and shots."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.clips import ClipNumber
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.matching.mentions import Mention, Mentions
from t2v_eval.matching.names import ambiguous
from t2v_eval.matching.numbers import (
    STORY_WORDS,
    TAKE_WORDS,
    Match,
    NumberColumns,
    NumberedVideo,
    is_part_of_token,
    last_number,
    shape,
)

ANY = "*"
WORD = re.compile(r"[^\W\d_]+")
_NEUTRAL = TAKE_WORDS | STORY_WORDS | {"shot", "output", "out"}
_LONG_PROMPT = 20  # bytes: a shorter one among other words may be part of another prompt

Scope = tuple[str, ...]  # the folders above the name that gives the story
Key = tuple[Scope, str]  # and the story


class Hit(NamedTuple):
    """A mention of a story in one part of a video's path."""

    entry: ListedVideo
    parts: tuple[str, ...]
    depth: int
    mention: Mention

    @property
    def scope(self) -> Scope:
        return self.parts[: self.depth]

    @property
    def key(self) -> Key:
        return self.scope, self.mention.stories[0]

    @property
    def text(self) -> str:
        return self.parts[self.depth][self.mention.start : self.mention.end]

    @property
    def around(self) -> tuple[str, str]:
        name = self.parts[self.depth]
        return name[: self.mention.start], name[self.mention.end :]


@dataclass(eq=False)
class NamePattern:
    """The names that have the same words around an id, or around a prompt. Numbers may differ."""

    kind: str  # "id", "prompt", or "number" for an id that is one
    before: str
    after: str
    below: int  # how many parts of the path follow
    hits: dict[ListedVideo, Hit] = field(default_factory=dict)
    stories: int = 0  # that it names beyond doubt

    @property
    def has_words(self) -> bool:
        return self.before == ANY or bool(other_words(self.before + " " + self.after))

    @property
    def rank(self) -> tuple[int, bool, bool, int, bool, int]:
        """Better readings sort first."""
        return -self.stories, self.before == ANY, self.has_words, -len(self.hits), self.kind == "prompt", self.below


def hits_of(entry: ListedVideo, mentions: Mentions) -> list[Hit]:
    parts = entry.parts
    found = ((depth, name, one) for depth, name in enumerate(parts) for one in mentions.find(name))
    return [
        Hit(entry, parts, depth, one)
        for depth, name, one in found
        if one.kind == "prompt" or not is_part_of_token(name, one.start, one.end)
    ]


def forms_of(hit: Hit) -> Iterator[tuple[str, str, str, int]]:
    """The readings that a hit is evidence for: that of its very words, and perhaps that of any words."""
    before, after = map(shape, hit.around)
    kind, below = "number" if hit.text.isdecimal() else hit.mention.kind, len(hit.parts) - hit.depth - 1
    if kind == "prompt":  # the marks beside it may be its own
        before, after = re.sub(r"[^\w#]*$", "", before).rstrip("_"), re.sub(r"^(?:[^\w#]|_)*", "", after)
    yield kind, before, after, below
    if other_words(f"{before} {after}"):
        if kind == "prompt" and (other_words(after) or len(hit.text.encode()) < _LONG_PROMPT):
            return
        if kind == "prompt" or not before or (kind == "id" and (has_digit(hit.text) or not other_words(after))):
            yield kind, ANY, ANY, below


def read(reading: NamePattern, hits: Sequence[Hit], prompts: Mapping[str, Prompt]) -> Iterator[Match]:
    """The story, seed and model of each of these videos."""
    for hit in hits:
        if hit.mention.rival:
            raise ambiguous(hit.entry.path, [hit.mention.stories[0], hit.mention.rival])
    # A folder between the story's and the file names a model, if there are several such.
    between = [tuple(name for name in hit.parts[hit.depth + 1 : -1] if other_words(shape(name))) for hit in hits]
    several = len(set(between)) > 1
    scopes = [hit.scope + (own if several else ()) for hit, own in zip(hits, between, strict=True)]
    columns = _columns(reading, hits, scopes)
    shot = columns.named("shot")
    place = columns.seed_place(ignore=shot)
    if place is None and reading.before != ANY and not reading.below:
        ending = (at for at, one in columns.examples.items() if at[0] == 1 and one.last and at != shot)
        place = next((at for at in ending if not columns.examples[at].glued), None)
    pattern = pattern_of(reading, hits, columns, {place: "{seed}"} if place else {})
    for hit, scope, numbers in zip(hits, scopes, columns.numbers, strict=True):
        seed, clip = (numbers.get(at) if at else None for at in (place, shot))
        for story in hit.mention.stories:
            part = ClipNumber(clip.value, len(prompts[story].shots) or 1) if clip else None
            bare = bool(seed and not part and seed.word not in TAKE_WORDS)
            yield Match(hit.entry, story, seed.value if seed else None, scope, pattern, part, bare)


def _columns(reading: NamePattern, hits: Sequence[Hit], scopes: Sequence[Scope]) -> NumberColumns:
    def around(hit: Hit) -> tuple[str, str]:
        if reading.before != ANY:
            return hit.around
        whole = " ".join(hit.around)  # among any words, numbers have no fixed place
        return " ".join(WORD.findall(shape(whole))), last_number(whole)

    rows = (
        NumberedVideo(hit.entry, (scope, hit.mention.stories), (*around(hit), *hit.parts[hit.depth + 1 :]))
        for hit, scope in zip(hits, scopes, strict=True)
    )
    return NumberColumns(list(rows))


def pattern_of(
    reading: NamePattern,
    hits: Sequence[Hit],
    columns: NumberColumns | None = None,
    names: Mapping[tuple[int, int], str] = {},
) -> str:
    columns = columns or _columns(reading, hits, [hit.scope for hit in hits])
    if not names and (seed := columns.named("seed") or _last_varying(columns)):
        names = {seed: "{seed}"}
    before, after, *below = columns.pattern(names)
    if reading.before == ANY:
        ending = after if "{seed}" in after else ""
        before, after = ANY * any(hit.around[0] for hit in hits), ANY * any(hit.around[1] for hit in hits) + ending
    below = [name if "{seed}" in name else ANY for name in below]
    return "/".join([f"{before}{{{hits[0].mention.kind}}}{after}", *below])


def _last_varying(columns: NumberColumns) -> tuple[int, int] | None:
    try:
        return columns.seed_place()
    except InputError:
        return None


def has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def other_words(text: str) -> list[str]:
    return [word for word in WORD.findall(text) if word not in _NEUTRAL]
