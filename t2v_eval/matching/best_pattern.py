"""Reads a folder's names as a whole: finds the pattern around a story's id or prompt that fits the suite best."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from shlex import quote
from statistics import median

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.matching.mentions import Mentions
from t2v_eval.matching.name_pattern import (
    ANY,
    WORD,
    Hit,
    Key,
    NamePattern,
    Scope,
    forms_of,
    has_digit,
    hits_of,
    other_words,
    pattern_of,
    read,
)
from t2v_eval.matching.numbers import STORY_WORDS, TAKE_WORDS, Match, shape

_TAKE = re.compile(rf"(?<![a-z])(?:{'|'.join(TAKE_WORDS - {'sample'} | {'shot'})})[-_= ]?$", re.I)


class Readings:
    def __init__(self, entries: Sequence[ListedVideo], prompts: Sequence[Prompt], mentions: Mentions) -> None:
        self._prompts = {prompt.id: prompt for prompt in prompts}
        self._names: defaultdict[Scope, set[str]] = defaultdict(set)
        found: dict[tuple[str, str, str, int], NamePattern] = {}
        for entry in entries:
            for depth, name in enumerate(parts := entry.parts):
                self._names[parts[:depth]].add(name)
            hits = hits_of(entry, mentions)
            worded = any(not hit.text.isdecimal() for hit in hits)
            for hit in (hit for hit in hits if not (hit.text.isdecimal() and (worded or _TAKE.search(hit.around[0])))):
                for key in forms_of(hit):
                    if key not in found:
                        found[key] = NamePattern(*key)
                    found[key].hits.setdefault(entry, hit)
        self._ends = {
            scope: Counter(end for name in own for end in _ends(shape(name))) for scope, own in self._names.items()
        }
        self._usual_length = {scope: median(map(len, own)) for scope, own in self._names.items()}
        for reading in found.values():
            reading.hits = self._cut_alike(reading) if reading.kind == "prompt" else reading.hits
            reading.stories = len({hit.mention.stories for hit in reading.hits.values() if not hit.mention.rival})
        self._all = sorted((one for one in found.values() if one.hits), key=lambda one: one.rank)
        self._of_entry: defaultdict[ListedVideo, list[NamePattern]] = defaultdict(list)
        self._of_key: defaultdict[Key, dict[NamePattern, Hit]] = defaultdict(dict)
        self._credible = {one: self._credible_hits(one) for one in self._all}
        for reading in self._all:
            for hit in reading.hits.values():
                self._of_entry[hit.entry].append(reading)
                self._of_key[hit.key].setdefault(reading, hit)

    def overrules(self, usual: Mapping[ListedVideo, str], doubtful: Collection[ListedVideo]) -> bool:
        """Whether one pattern fits every name that was read alone, and makes better sense of them."""
        best = next((one for one in self._all if self._credible[one]), None)
        if not (best and all(entry in best.hits for entry in (*usual, *doubtful))):
            return False

        if best.kind == "number" and (best.below or doubtful):  # numbered folders, one within another
            self._refuse_rivals(best, list(best.hits.values()), ())

        def agrees(reading: NamePattern) -> bool:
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
                found += read(reading, free, self._prompts)
                used.update(hit.entry for hit in free)
                taken.update(hit.key for hit in free)
        return found

    def guess(self) -> str | None:
        """The best pattern, though it is too doubtful to be used unasked."""
        best = next((one for one in self._all if one.stories > (one.kind == "number")), None)
        return pattern_of(best, list(best.hits.values())) if best else None

    def _cut_alike(self, reading: NamePattern) -> dict[ListedVideo, Hit]:
        """A tool cuts all prompts at one length, so a shorter start is another prompt, and one as long may be cut."""
        kept = {}
        for scope, hits in _by_scope(reading.hits.values()).items():
            sizes = [_sizes(hit.text) for hit in hits]
            shares = [0.6 if hit.mention.cut else 0.85 for hit in hits]
            least = [max(share * size[n] for share, size in zip(shares, sizes, strict=True)) for n in (0, 1)]
            least.append(max(size[2] for size in sizes))
            usual = 0 if self._is_most(hits) else 0.75 * self._usual_length[scope]
            cuts = {
                hit.entry: size[0]
                for hit, size in zip(hits, sizes, strict=True)
                if hit.mention.cut
                and len(hit.parts[hit.depth]) >= usual
                and any(own >= needed for own, needed in zip(size, least, strict=True))
            }
            shortest_cut = min(cuts.values(), default=None)
            for hit in (hit for hit in hits if hit.entry in cuts or not hit.mention.cut):
                if hit.mention.longer and shortest_cut and len(hit.text) >= shortest_cut:
                    hit = hit._replace(mention=hit.mention._replace(rival=hit.mention.longer))
                kept[hit.entry] = hit
        return kept

    def _is_most(self, hits: Sequence[Hit]) -> bool:
        return 2 * len({hit.parts[hit.depth] for hit in hits}) > len(self._names[hits[0].scope])

    def _credible_hits(self, reading: NamePattern) -> list[Hit]:
        """Words around a story's name may make it another's, unless most names in the folder have them."""
        hits, told = list(reading.hits.values()), len({hit.mention.stories for hit in reading.hits.values()})
        if reading.kind == "number":  # any counter looks like one
            leads = "#" not in reading.before and set(WORD.findall(reading.before)) <= STORY_WORDS - {"video", "clip"}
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
            or any(2 * self._ends[scope][end] > len(self._names[scope]) for end in ends if other_words(end[1]))
        }
        return [hit for hit in hits if hit.scope in common] if told > 1 else []

    def _refuse_rivals(self, reading: NamePattern, hits: Sequence[Hit], used: Collection[ListedVideo]) -> None:
        """Stop where another reading fits as well: it gives these files other stories, or these stories other files."""
        shared: Counter[NamePattern] = Counter()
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

    def _may_be_any_number(self, best: NamePattern, other: NamePattern) -> bool:
        both = best.kind == other.kind == "number" and len(other.hits) >= len(best.hits)
        return both and best.stories < len(self._prompts)


def _without_versions(hits: Sequence[Hit], held: Collection[Key], own: Collection[Key]) -> list[Hit]:
    """Names such as ID_old beside ID are of other versions, which do not stand in for a story that has no video."""
    kept = []
    for alike in _by_scope(hits).values():
        new = [hit for hit in alike if hit.key not in held or hit.key in own or hit.mention.rival]
        kept += new if 4 * len(new) > 3 * len(alike) else []
    return kept


def _is_distinct(hit: Hit) -> bool:
    """Whether a lone id among other words is more than a word of some sentence."""
    return not hit.text.isdecimal() and (has_digit(hit.text) or len(other_words(shape(" ".join(hit.around)))) < 2)


def _ends(text: str) -> list[tuple[int, str]]:
    words = re.findall(r"[^\W\d_]+|\|", text)
    return [(0, words[0]), (1, words[-1])] if words else []


def _sizes(text: str) -> tuple[int, int, int]:
    """In characters, bytes and words, by any of which a tool may cut."""
    return len(text), len(text.encode()), len(WORD.findall(text))


def _by_scope(hits: Collection[Hit]) -> dict[Scope, list[Hit]]:
    found = defaultdict(list)
    for hit in hits:
        found[hit.scope].append(hit)
    return found


def _option(reading: NamePattern) -> str:
    return f"--match {quote(pattern_of(reading, list(reading.hits.values())))}"
