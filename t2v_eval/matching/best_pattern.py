"""Finds the naming pattern that best explains all of a folder's videos, where their names are not of a usual form."""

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
    ANY_WORDS,
    WORD,
    Folders,
    Hit,
    NamePattern,
    StoryInFolder,
    distinctive_words,
    find_hits,
    format_pattern,
    has_digit,
    matches_from_hits,
    pattern_keys,
)
from t2v_eval.matching.numbers import STORY_WORDS, TAKE_WORDS, Match, mask_numbers

_ENDS_IN_TAKE_WORD = re.compile(rf"(?<![a-z])(?:{'|'.join(TAKE_WORDS - {'sample'} | {'shot'})})[-_= ]?$", re.I)


class PatternFinder:
    """The candidate naming patterns of a folder's videos, best first, and the matches that follow from them."""

    def __init__(self, entries: Sequence[ListedVideo], prompts: Sequence[Prompt], mentions: Mentions) -> None:
        self._prompts = {prompt.id: prompt for prompt in prompts}
        self._names_in_folder: defaultdict[Folders, set[str]] = defaultdict(set)
        for entry in entries:
            parts = entry.parts
            for depth, name in enumerate(parts):
                self._names_in_folder[parts[:depth]].add(name)
        self._end_word_counts = {
            folder: Counter(end for name in names for end in _end_words(mask_numbers(name)))
            for folder, names in self._names_in_folder.items()
        }
        self._median_name_length = {folder: median(map(len, names)) for folder, names in self._names_in_folder.items()}

        candidates = _candidate_patterns(entries, mentions)
        for pattern in candidates:
            if pattern.kind == "prompt":
                pattern.hits = self._filter_truncated_prompts(pattern)
            pattern.story_count = len({hit.mention.stories for hit in pattern.hits.values() if not hit.mention.rival})
        self._patterns = sorted((pattern for pattern in candidates if pattern.hits), key=lambda pattern: pattern.rank)
        self._trusted_hits = {pattern: self._find_trusted_hits(pattern) for pattern in self._patterns}

        self._patterns_of_video: defaultdict[ListedVideo, list[NamePattern]] = defaultdict(list)
        self._hits_of_story: defaultdict[StoryInFolder, dict[NamePattern, Hit]] = defaultdict(dict)
        for pattern in self._patterns:
            for hit in pattern.hits.values():
                self._patterns_of_video[hit.entry].append(pattern)
                self._hits_of_story[hit.key].setdefault(pattern, hit)

    def overrules(self, story_by_name: Mapping[ListedVideo, str], ambiguous_videos: Collection[ListedVideo]) -> bool:
        """Whether the best pattern should replace the matches that were made name by name.

        It must fit all of those videos and all the ambiguous ones. It then wins if it resolves the ambiguous ones, or
        finds more stories, or finds as many while no pattern explains the matches by name.
        """
        best = next((pattern for pattern in self._patterns if self._trusted_hits[pattern]), None)
        if not (best and all(entry in best.hits for entry in (*story_by_name, *ambiguous_videos))):
            return False
        if best.kind == "number" and (best.parts_below or ambiguous_videos):  # numbered folders, one within another
            self._refuse_rivals(best, list(best.hits.values()), ())

        def agrees(pattern: NamePattern) -> bool:
            hits = pattern.hits
            return all(entry in hits and story in hits[entry].mention.stories for entry, story in story_by_name.items())

        if ambiguous_videos:
            return best.kind != "number" or best.parts_below > 0
        if not story_by_name or agrees(best):
            return False
        stories_by_name = len(set(story_by_name.values()))
        if best.story_count != stories_by_name:
            return best.story_count > stories_by_name
        return not any(map(agrees, self._patterns_of_video[next(iter(story_by_name))]))

    def matches(self, known: Sequence[Match]) -> list[Match]:
        """Match the videos that `known` does not cover, trying the best patterns first."""
        matched_videos = {match.entry for match in known}
        known_stories = {(match.folders, match.story) for match in known}
        matched_stories = set(known_stories)
        model_folders = {match.folders[:depth] for match in known for depth in range(1, len(match.folders) + 1)}
        matches: list[Match] = []
        for pattern in self._patterns:
            trusted = self._trusted_hits[pattern]
            # Hits that are not trusted are never matched, but they may show that the folder is ambiguous.
            hits = pattern.hits.values() if pattern.story_count > 1 and (trusted or pattern.has_words) else trusted
            unmatched = [
                hit
                for hit in hits
                if hit.entry not in matched_videos and hit.parts[: hit.depth + 1] not in model_folders
            ]
            named_alike = {hit.key for hit in hits if hit.entry in matched_videos and pattern.before != ANY_WORDS}
            unmatched = _without_versions(
                unmatched, matched_stories if pattern.has_words else known_stories, named_alike
            )
            self._refuse_rivals(pattern, unmatched, matched_videos)
            trusted_videos = {hit.entry for hit in trusted}
            if accepted := [hit for hit in unmatched if hit.entry in trusted_videos]:
                matches += matches_from_hits(pattern, accepted, self._prompts)
                matched_videos.update(hit.entry for hit in accepted)
                matched_stories.update(hit.key for hit in accepted)
        return matches

    def guess(self) -> str | None:
        """Return the best pattern as text to suggest for `--match`, even if it is too doubtful to use unasked."""
        for pattern in self._patterns:
            stories_needed = 2 if pattern.kind == "number" else 1
            if pattern.story_count >= stories_needed:
                return format_pattern(pattern, list(pattern.hits.values()))
        return None

    def _filter_truncated_prompts(self, pattern: NamePattern) -> dict[ListedVideo, Hit]:
        """Return a pattern's hits, keeping a truncated prompt only if it is about as long as the others in its folder.

        A tool truncates all prompts at one length, so a much shorter start is of another prompt. A whole prompt of that
        length may itself be a longer prompt truncated, and is then marked as ambiguous.
        """
        kept = {}
        for hits in _group_by_folder(pattern.hits.values()).values():
            truncated_lengths = self._plausible_truncations(hits)
            shortest = min(truncated_lengths.values(), default=None)
            for hit in hits:
                if hit.mention.is_truncated and hit.entry not in truncated_lengths:
                    continue
                if hit.mention.longer_story and shortest and len(hit.text) >= shortest:
                    hit = hit._replace(mention=hit.mention._replace(rival=hit.mention.longer_story))
                kept[hit.entry] = hit
        return kept

    def _plausible_truncations(self, hits: Sequence[Hit]) -> dict[ListedVideo, int]:
        """Of one folder's hits, return the truncated prompts that are long enough, with their lengths in characters."""
        min_characters = min_bytes = min_words = 0.0
        for hit in hits:
            characters, byte_count, words = _lengths(hit.text)
            share = 0.6 if hit.mention.is_truncated else 0.85
            min_characters = max(min_characters, share * characters)
            min_bytes = max(min_bytes, share * byte_count)
            min_words = max(min_words, words)
        min_name_length = 0 if self._cover_most_of_folder(hits) else 0.75 * self._median_name_length[hits[0].scope]
        plausible = {}
        for hit in hits:
            characters, byte_count, words = _lengths(hit.text)
            is_long_enough = characters >= min_characters or byte_count >= min_bytes or words >= min_words
            if hit.mention.is_truncated and is_long_enough and len(hit.parts[hit.depth]) >= min_name_length:
                plausible[hit.entry] = characters
        return plausible

    def _cover_most_of_folder(self, hits: Sequence[Hit]) -> bool:
        """Whether these hits, all of one folder, are in more than half of its names."""
        return 2 * len({hit.parts[hit.depth] for hit in hits}) > len(self._names_in_folder[hits[0].scope])

    def _find_trusted_hits(self, pattern: NamePattern) -> list[Hit]:
        """Return the hits of a pattern that are safe to match without asking the user.

        Words round a story's id may make it the name of something else, unless most names in the folder have them.
        """
        hits = list(pattern.hits.values())
        has_several_stories = len({hit.mention.stories for hit in hits}) > 1
        if pattern.kind == "number":  # any counter looks like such an id
            words_before = set(WORD.findall(pattern.before))
            leads_name = "#" not in pattern.before and words_before <= STORY_WORDS - {"video", "clip"}
            if not (leads_name or pattern.story_count == len(self._prompts)):
                return []
        if not pattern.has_words:
            return hits
        by_folder = _group_by_folder(hits)
        if pattern.before == ANY_WORDS:
            hits = [hit for group in by_folder.values() if self._cover_most_of_folder(group) for hit in group]
            if has_several_stories or pattern.kind == "prompt":
                return hits
            return list(filter(_is_distinctive_id, hits))
        if not has_several_stories:
            return []
        ends = [end for end in _end_words(f"{pattern.before}|{pattern.after}") if distinctive_words(end[1])]
        trusted_folders = set()
        for folder, group in by_folder.items():
            half = len(self._names_in_folder[folder]) / 2
            if self._cover_most_of_folder(group) or any(self._end_word_counts[folder][end] > half for end in ends):
                trusted_folders.add(folder)
        return [hit for hit in hits if hit.scope in trusted_folders]

    def _refuse_rivals(self, pattern: NamePattern, hits: Sequence[Hit], matched: Collection[ListedVideo]) -> None:
        """Raise `InputError` if another pattern fits these hits' videos, or their stories, as well as this one does."""
        self._refuse_other_stories(pattern, hits)
        if pattern.has_words and pattern.before != ANY_WORDS:
            self._refuse_second_set(pattern, hits, matched)

    def _refuse_other_stories(self, pattern: NamePattern, hits: Sequence[Hit]) -> None:
        """Raise `InputError` if an equally good pattern gives one of these videos to another story."""
        for hit in hits:
            for other in self._patterns_of_video[hit.entry]:
                mention = other.hits[hit.entry].mention
                if mention.rival or mention.stories == hit.mention.stories or not self._trusted_hits[other]:
                    continue
                if other.story_count == pattern.story_count or self._may_be_any_number(pattern, other):
                    raise InputError(
                        f"{hit.entry.path} could belong to {hit.mention.stories[0]!r} or to {mention.stories[0]!r}. "
                        f"Say which with {_match_option(pattern)} or {_match_option(other)}."
                    )

    def _refuse_second_set(self, pattern: NamePattern, hits: Sequence[Hit], matched: Collection[ListedVideo]) -> None:
        """Raise `InputError` if a pattern with other words names other, unmatched videos of most of these stories."""
        overlap: Counter[NamePattern] = Counter()
        for hit in hits:
            for other, other_hit in self._hits_of_story[hit.key].items():
                is_other_video = other_hit.entry not in pattern.hits and other_hit.entry not in matched
                is_comparable = other.has_words and other.before != ANY_WORDS and other.kind == pattern.kind
                overlap[other] += int(is_other_video and is_comparable)
        if not overlap:
            return
        other, count = overlap.most_common(1)[0]
        if count > 1 and 2 * count > len(hits):
            raise InputError(
                f"The folder has two sets of videos of the same stories, such as {hits[0].entry.path}. Choose one "
                f"with {_match_option(pattern)} or {_match_option(other)}, or put {{model}} for the words that differ."
            )

    def _may_be_any_number(self, best: NamePattern, other: NamePattern) -> bool:
        """Whether `other` takes another number for the id in as many names, while `best` misses some stories."""
        both_are_numbers = best.kind == other.kind == "number"
        return both_are_numbers and len(other.hits) >= len(best.hits) and best.story_count < len(self._prompts)


def _candidate_patterns(entries: Sequence[ListedVideo], mentions: Mentions) -> list[NamePattern]:
    """Return every pattern that some video's path supports, each with its hits."""
    patterns: dict[tuple[str, str, str, int], NamePattern] = {}
    for entry in entries:
        hits = find_hits(entry, mentions)
        has_non_numeric_hit = any(not hit.text.isdecimal() for hit in hits)
        for hit in hits:
            # A number is no id where the path names a story in words, or where it follows a word such as "seed".
            if hit.text.isdecimal() and (has_non_numeric_hit or _ENDS_IN_TAKE_WORD.search(hit.around[0])):
                continue
            for key in pattern_keys(hit):
                if key not in patterns:
                    patterns[key] = NamePattern(*key)
                patterns[key].hits.setdefault(entry, hit)
    return list(patterns.values())


def _without_versions(
    hits: Sequence[Hit], matched_stories: Collection[StoryInFolder], named_alike: Collection[StoryInFolder]
) -> list[Hit]:
    """Drop the hits that look like other versions of matched videos, such as `ID_old` beside `ID`.

    If a quarter or more of a folder's hits are such, all of them go: an old version does not stand in for a story that
    has no video. A hit is no version if its story is in `named_alike`, whose matched videos fit the same pattern.
    """
    kept = []
    for group in _group_by_folder(hits).values():
        new = [hit for hit in group if hit.key not in matched_stories or hit.key in named_alike or hit.mention.rival]
        if 4 * len(new) > 3 * len(group):
            kept += new
    return kept


def _is_distinctive_id(hit: Hit) -> bool:
    """Whether an id is unlikely to be a chance word: it is no number, and has a digit or few words round it."""
    return not hit.text.isdecimal() and (
        has_digit(hit.text) or len(distinctive_words(mask_numbers(" ".join(hit.around)))) < 2
    )


def _end_words(text: str) -> list[tuple[int, str]]:
    """Return `(0, first word)` and `(1, last word)` of a text. A `|`, put for a story's name, counts as a word."""
    words = re.findall(r"[^\W\d_]+|\|", text)
    return [(0, words[0]), (1, words[-1])] if words else []


def _lengths(text: str) -> tuple[int, int, int]:
    """Return a text's length in characters, bytes and words, by any of which a tool may truncate it."""
    return len(text), len(text.encode()), len(WORD.findall(text))


def _group_by_folder(hits: Collection[Hit]) -> dict[Folders, list[Hit]]:
    groups = defaultdict(list)
    for hit in hits:
        groups[hit.scope].append(hit)
    return groups


def _match_option(pattern: NamePattern) -> str:
    """Return the `--match` option that selects this pattern, for a message."""
    return f"--match {quote(format_pattern(pattern, list(pattern.hits.values())))}"
