"""Reads a folder's names as a whole: finds the pattern around a story's id or prompt that fits the suite best."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from shlex import quote
from statistics import median
from typing import NamedTuple

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.suites.clips import Part
from t2v_eval.suites.listing import Entry
from t2v_eval.suites.mentions import Mention, Mentions
from t2v_eval.suites.names import ambiguous
from t2v_eval.suites.numbers import STORY_WORDS, TAKE_WORDS, Columns, Match, Row, is_part_of_token, last_number, shape

ANY = "*"
_WORD = re.compile(r"[^\W\d_]+")
_NEUTRAL = TAKE_WORDS | STORY_WORDS | {"shot", "output", "out"}
_TAKE = re.compile(rf"(?<![a-z])(?:{'|'.join(TAKE_WORDS - {'sample'} | {'shot'})})[-_= ]?$", re.I)
_LONG_PROMPT = 20  # bytes: a shorter one among other words may be part of another prompt

Scope = tuple[str, ...]  # the folders above the name that gives the story
Key = tuple[Scope, str]  # and the story


class Hit(NamedTuple):
    """A mention of a story in one part of a video's path."""

    entry: Entry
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
class Reading:
    """The names that have the same words around an id, or around a prompt. Numbers may differ."""

    kind: str  # "id", "prompt", or "number" for an id that is one
    before: str
    after: str
    below: int  # how many parts of the path follow
    hits: dict[Entry, Hit] = field(default_factory=dict)
    stories: int = 0  # that it names beyond doubt

    @property
    def has_words(self) -> bool:
        return self.before == ANY or bool(_words(self.before + " " + self.after))

    @property
    def rank(self) -> tuple[int, bool, bool, int, bool, int]:
        """Better readings sort first."""
        return -self.stories, self.before == ANY, self.has_words, -len(self.hits), self.kind == "prompt", self.below


def hits_of(entry: Entry, mentions: Mentions) -> list[Hit]:
    parts = entry.parts
    found = ((depth, name, one) for depth, name in enumerate(parts) for one in mentions.find(name))
    return [
        Hit(entry, parts, depth, one)
        for depth, name, one in found
        if one.kind == "prompt" or not is_part_of_token(name, one.start, one.end)
    ]


class Readings:
    def __init__(self, entries: Sequence[Entry], prompts: Sequence[Prompt], mentions: Mentions) -> None:
        self._prompts = {prompt.id: prompt for prompt in prompts}
        self._names: defaultdict[Scope, set[str]] = defaultdict(set)
        found: dict[tuple[str, str, str, int], Reading] = {}
        for entry in entries:
            for depth, name in enumerate(parts := entry.parts):
                self._names[parts[:depth]].add(name)
            hits = hits_of(entry, mentions)
            worded = any(not hit.text.isdecimal() for hit in hits)
            for hit in (hit for hit in hits if not (hit.text.isdecimal() and (worded or _TAKE.search(hit.around[0])))):
                for key in _forms(hit):
                    if key not in found:
                        found[key] = Reading(*key)
                    found[key].hits.setdefault(entry, hit)
        self._ends = {
            scope: Counter(end for name in own for end in _ends(shape(name))) for scope, own in self._names.items()
        }
        self._usual_length = {scope: median(map(len, own)) for scope, own in self._names.items()}
        for reading in found.values():
            reading.hits = self._cut_alike(reading) if reading.kind == "prompt" else reading.hits
            reading.stories = len({hit.mention.stories for hit in reading.hits.values() if not hit.mention.rival})
        self._all = sorted((one for one in found.values() if one.hits), key=lambda one: one.rank)
        self._of_entry: defaultdict[Entry, list[Reading]] = defaultdict(list)
        self._of_key: defaultdict[Key, dict[Reading, Hit]] = defaultdict(dict)
        self._credible = {one: self._credible_hits(one) for one in self._all}
        for reading in self._all:
            for hit in reading.hits.values():
                self._of_entry[hit.entry].append(reading)
                self._of_key[hit.key].setdefault(reading, hit)

    def overrules(self, usual: Mapping[Entry, str], doubtful: Collection[Entry]) -> bool:
        """Whether one pattern fits every name that was read alone, and makes better sense of them."""
        best = next((one for one in self._all if self._credible[one]), None)
        if not (best and all(entry in best.hits for entry in (*usual, *doubtful))):
            return False

        if best.kind == "number" and best.below:  # numbered folders, one within another
            self._refuse_rivals(best, list(best.hits.values()), ())

        def agrees(reading: Reading) -> bool:
            hits = reading.hits
            return all(entry in hits and story in hits[entry].mention.stories for entry, story in usual.items())

        if doubtful or not usual or agrees(best):
            return bool(doubtful) and (best.kind != "number" or best.below > 0)
        told = len(set(usual.values()))
        alike = any(map(agrees, self._of_entry[next(iter(usual))]))
        return best.stories > told or (best.stories == told and not alike)

    def matches(self, known: Sequence[Match]) -> list[Match]:
        """The videos that `known` leaves over, by the best readings first."""
        used, held = {match.entry for match in known}, {(match.folders, match.story) for match in known}
        models = {match.folders[:depth] for match in known for depth in range(1, len(match.folders) + 1)}
        found: list[Match] = []
        taken = set(held)
        for reading in self._all:
            credible = self._credible[reading]
            hits = reading.hits.values() if reading.stories > 1 and (credible or reading.has_words) else credible
            free = [hit for hit in hits if hit.entry not in used and hit.parts[: hit.depth + 1] not in models]
            own = {hit.key for hit in hits if hit.entry in used and reading.before != ANY}
            free = _without_versions(free, taken if reading.has_words else held, own)
            self._refuse_rivals(reading, free, used)
            trusted = {hit.entry for hit in credible}
            if free := [hit for hit in free if hit.entry in trusted]:
                found += self._read(reading, free)
                used.update(hit.entry for hit in free)
                taken.update(hit.key for hit in free)
        return found

    def guess(self) -> str | None:
        """The best pattern, though it is too doubtful to be used unasked."""
        best = next((one for one in self._all if one.stories > 1), None)
        return _pattern(best, list(best.hits.values())) if best else None

    def _cut_alike(self, reading: Reading) -> dict[Entry, Hit]:
        """A tool cuts all prompts at one length, so a shorter start is another prompt, and one as long may be cut."""
        kept = {}
        for scope, hits in _by_scope(reading.hits.values()).items():
            sizes = [_sizes(hit.text) for hit in hits]
            shares = [0.6 if hit.mention.cut else 0.85 for hit in hits]
            least = [max(share * size[n] for share, size in zip(shares, sizes, strict=True)) for n in range(3)]
            least[2] = max(size[2] for size in sizes)
            usual = 0 if self._is_most(hits) else 0.75 * self._usual_length[scope]
            cuts = {
                hit.entry: size[0]
                for hit, size in zip(hits, sizes, strict=True)
                if hit.mention.cut
                and len(hit.parts[hit.depth]) >= usual
                and any(map(float.__le__, map(float, least), map(float, size)))
            }
            shortest_cut = min(cuts.values(), default=None)
            for hit in (hit for hit in hits if hit.entry in cuts or not hit.mention.cut):
                if hit.mention.longer and shortest_cut and len(hit.text) >= shortest_cut:
                    hit = hit._replace(mention=hit.mention._replace(rival=hit.mention.longer))
                kept[hit.entry] = hit
        return kept

    def _is_most(self, hits: Sequence[Hit]) -> bool:
        return 2 * len({hit.parts[hit.depth] for hit in hits}) > len(self._names[hits[0].scope])

    def _credible_hits(self, reading: Reading) -> list[Hit]:
        """Words around a story's name may make it another's, unless most names in the folder have them."""
        hits, told = list(reading.hits.values()), len({hit.mention.stories for hit in reading.hits.values()})
        if reading.kind == "number":  # any counter looks like one
            leads = "#" not in reading.before and set(_WORD.findall(reading.before)) <= STORY_WORDS - {"video", "clip"}
            if not (leads or reading.stories == len(self._prompts)):
                return []
        if not reading.has_words:
            return hits
        scopes = _by_scope(hits)
        if reading.before == ANY:
            hits = [hit for own in scopes.values() if self._is_most(own) for hit in own]
            return hits if told > 1 or reading.kind == "prompt" else list(filter(_is_distinct, hits))
        ends = [end for end in _ends(f"{reading.before}|{reading.after}") if end[1] != "|"]
        common = {
            scope
            for scope, own in scopes.items()
            if self._is_most(own)
            or any(2 * self._ends[scope][end] > len(self._names[scope]) for end in ends if _words(end[1]))
        }
        return [hit for hit in hits if hit.scope in common] if told > 1 else []

    def _refuse_rivals(self, reading: Reading, hits: Sequence[Hit], used: Collection[Entry]) -> None:
        """Stop where another reading fits as well: it gives these files other stories, or these stories other files."""
        shared: Counter[Reading] = Counter()
        for hit in hits:
            for other in self._of_entry[hit.entry]:
                theirs = other.hits[hit.entry].mention
                if theirs.rival or theirs.stories == hit.mention.stories or not self._credible[other]:
                    continue
                if other.stories == reading.stories or self._may_be_any_number(reading, other):
                    raise InputError(
                        f"{hit.entry.path} could belong to {hit.mention.stories[0]!r} or to {theirs.stories[0]!r}. "
                        f"Say which with {_option(reading)} or {_option(other)}."
                    )
            for other, rival in self._of_key[hit.key].items() if reading.has_words and reading.before != ANY else ():
                apart = rival.entry not in reading.hits and rival.entry not in used
                shared[other] += apart and other.has_words and other.before != ANY and other.kind == reading.kind
        for other, count in shared.most_common(1):
            if count > 1 and 2 * count > len(hits):
                raise InputError(
                    f"The folder has two sets of videos of the same stories, such as {hits[0].entry.path}. Choose one "
                    f"with {_option(reading)} or {_option(other)}, or put {{model}} for the words that differ."
                )

    def _may_be_any_number(self, best: Reading, other: Reading) -> bool:
        both = best.kind == other.kind == "number" and len(other.hits) >= len(best.hits)
        return both and best.stories < len(self._prompts)

    def _read(self, reading: Reading, hits: Sequence[Hit]) -> Iterator[Match]:
        for hit in hits:
            if hit.mention.rival:
                raise ambiguous(hit.entry.path, [hit.mention.stories[0], hit.mention.rival])
        # A folder between the story's and the file names a model, if there are several such.
        between = [tuple(name for name in hit.parts[hit.depth + 1 : -1] if _words(shape(name))) for hit in hits]
        scopes = [hit.scope + (own if len(set(between)) > 1 else ()) for hit, own in zip(hits, between, strict=True)]
        columns = _columns(reading, hits, scopes)
        shot = columns.named("shot")
        place = columns.seed_place(ignore=shot)
        if place is None and reading.before != ANY and not reading.below:
            ending = (at for at, one in columns.examples.items() if at[0] == 1 and one.last and at != shot)
            place = next((at for at in ending if not columns.examples[at].glued), None)
        pattern = _pattern(reading, hits, columns, {place: "{seed}"} if place else {})
        for hit, scope, numbers in zip(hits, scopes, columns.numbers, strict=True):
            seed, clip = (numbers.get(at) if at else None for at in (place, shot))
            for story in hit.mention.stories:
                part = Part(clip.value, len(self._prompts[story].shots) or 1) if clip else None
                bare = bool(seed and not part and seed.word not in TAKE_WORDS)
                yield Match(hit.entry, story, seed.value if seed else None, scope, pattern, part, bare)


def _without_versions(hits: Sequence[Hit], held: Collection[Key], own: Collection[Key]) -> list[Hit]:
    """Names such as ID_old beside ID are of other versions, which do not stand in for a story that has no video."""
    kept = []
    for alike in _by_scope(hits).values():
        new = [hit for hit in alike if hit.key not in held or hit.key in own or hit.mention.rival]
        kept += new if 4 * len(new) > 3 * len(alike) else []
    return kept


def _forms(hit: Hit) -> Iterator[tuple[str, str, str, int]]:
    """The readings that a hit is evidence for: that of its very words, and perhaps that of any words."""
    before, after = map(shape, hit.around)
    kind, below = "number" if hit.text.isdecimal() else hit.mention.kind, len(hit.parts) - hit.depth - 1
    if kind == "prompt":  # the marks beside it may be its own
        before, after = re.sub(r"[^\w#]*$", "", before).rstrip("_"), re.sub(r"^(?:[^\w#]|_)*", "", after)
    yield kind, before, after, below
    if _words(f"{before} {after}"):
        if kind == "prompt" and (_words(after) or len(hit.text.encode()) < _LONG_PROMPT):
            return
        if kind == "prompt" or not before or (kind == "id" and (_has_digit(hit.text) or not _words(after))):
            yield kind, ANY, ANY, below


def _is_distinct(hit: Hit) -> bool:
    """Whether a lone id among other words is more than a word of some sentence."""
    return not hit.text.isdecimal() and (_has_digit(hit.text) or len(_words(shape(" ".join(hit.around)))) < 2)


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if word not in _NEUTRAL]


def _ends(text: str) -> list[tuple[int, str]]:
    words = re.findall(r"[^\W\d_]+|\|", text)
    return [(0, words[0]), (1, words[-1])] if words else []


def _sizes(text: str) -> tuple[int, int, int]:
    return len(text), len(text.encode()), len(_WORD.findall(text))


def _by_scope(hits: Collection[Hit]) -> dict[Scope, list[Hit]]:
    found = defaultdict(list)
    for hit in hits:
        found[hit.scope].append(hit)
    return found


def _columns(reading: Reading, hits: Sequence[Hit], scopes: Sequence[Scope]) -> Columns:
    def around(hit: Hit) -> tuple[str, str]:
        if reading.before != ANY:
            return hit.around
        whole = " ".join(hit.around)  # among any words, numbers have no fixed place
        return " ".join(_WORD.findall(shape(whole))), last_number(whole)

    rows = (
        Row(hit.entry, (scope, hit.mention.stories), (*around(hit), *hit.parts[hit.depth + 1 :]))
        for hit, scope in zip(hits, scopes, strict=True)
    )
    return Columns(list(rows))


def _pattern(
    reading: Reading, hits: Sequence[Hit], columns: Columns | None = None, names: Mapping[tuple[int, int], str] = {}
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


def _last_varying(columns: Columns) -> tuple[int, int] | None:
    try:
        return columns.seed_place()
    except InputError:
        return None


def _option(reading: Reading) -> str:
    return f"--match {quote(_pattern(reading, list(reading.hits.values())))}"
