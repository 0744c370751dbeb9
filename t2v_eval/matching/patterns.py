"""Matches videos by the user's own `--match` pattern, such as `{model}_{id}_{seed}`."""

import re
from collections.abc import Iterator, Sequence

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, unknown
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.matching.mentions import Mentions
from t2v_eval.matching.name_pattern import find_hits
from t2v_eval.matching.names import ambiguity_error, to_nfc
from t2v_eval.matching.numbers import TOKEN, Match, token_value
from t2v_eval.matching.positions import infer_first_index
from t2v_eval.utils.files import readable
from t2v_eval.video.kinds import without_suffix

_STORY_FIELDS = ("id", "prompt", "index", "index0", "index1")
_PUNCTUATION = r"(?:[^\w/\x00]|_)"
_STORY_MARKER = "\0"  # stands for the id or prompt, once that has been found
_INDEX = r"(?<!\d)(?P<index>\d+)(?!\d)"
_FIELD_REGEXES = {
    "seed": f"(?P<seed>{TOKEN})",
    "model": "(?P<model>[^/\0]+?)",
    "id": _STORY_MARKER,
    "prompt": f"{_PUNCTUATION}*{_STORY_MARKER}{_PUNCTUATION}*",
    "index": _INDEX,
    "index0": _INDEX,
    "index1": _INDEX,
}
_MAX_STARS = 8


class Pattern:
    """A `--match` pattern for the end of a video's path. It ignores case, the extension and the kind of punctuation."""

    def __init__(self, text: str) -> None:
        self._text = text = without_suffix(to_nfc(readable(text)).replace("\\", "/"))
        fields = re.findall(r"\{([^{}]*)\}", text)
        for name in set(fields) - _FIELD_REGEXES.keys():
            raise unknown("field of --match", name, _FIELD_REGEXES)
        story_fields = [name for name in fields if name in _STORY_FIELDS]
        if len(story_fields) != 1 or len(set(fields)) < len(fields):
            raise InputError(
                f"--match {text!r} must hold one of {{id}}, {{prompt}} and {{index}}, and may hold {{seed}} and "
                "{model} once. Put * for the rest."
            )
        if text.count("*") > _MAX_STARS:
            raise InputError(f"--match {text!r} has more than {_MAX_STARS} stars. Let one stand for several numbers.")
        self._story_field = story_fields[0]
        self._depth = text.count("/") + 1  # how many parts of a path it covers
        pieces = re.findall(rf"\{{\w+\}}|\*+|(?:(?![*{{]){_PUNCTUATION})+|.", text)
        self._regex = re.compile("".join(map(_regex_of_piece, pieces)), re.I)

    def matches(self, entries: Sequence[ListedVideo], prompts: Sequence[Prompt], mentions: Mentions) -> Iterator[Match]:
        """Yield the story, seed and model folders of each video whose path fits the pattern."""
        if self._story_field.startswith("index"):
            fitting = self._by_index(entries, prompts)
        else:
            fitting = self._by_name(entries, mentions)
        for entry, story, regex_match in fitting:
            fields = regex_match.groupdict()
            folders = entry.parts[: -self._depth]
            if "model" in fields:
                folders += (fields["model"],)
            seed = token_value(fields["seed"]) if "seed" in fields else None
            yield Match(entry, story, seed, folders, self._text, by_position_alone="index" in fields)

    def _by_name(
        self, entries: Sequence[ListedVideo], mentions: Mentions
    ) -> Iterator[tuple[ListedVideo, str, re.Match[str]]]:
        """Yield each video that fits a pattern with `{id}` or `{prompt}`, with its story's id and the regex's match."""
        for entry in entries:
            fits = []
            for hit in find_hits(entry, mentions):
                if hit.mention.kind != self._story_field:
                    continue
                parts = (*hit.scope, _STORY_MARKER.join(hit.around), *hit.parts[hit.depth + 1 :])
                if regex_match := self._regex.fullmatch("/".join(parts[-self._depth :])):
                    fits.append((hit.mention, regex_match))
            if not fits:
                continue
            longest, regex_match = max(fits, key=lambda fit: fit[0].end - fit[0].start)
            other_stories = (
                other.stories[0]
                for other, _ in fits
                if other.start != longest.start and other.stories != longest.stories
            )
            if rival := longest.rival or next(other_stories, None):
                raise ambiguity_error(entry.path, [longest.stories[0], rival])
            for story in longest.stories:
                yield entry, story, regex_match

    def _by_index(
        self, entries: Sequence[ListedVideo], prompts: Sequence[Prompt]
    ) -> Iterator[tuple[ListedVideo, str, re.Match[str]]]:
        """Yield each video that fits a pattern with `{index}`, with its story's id and the regex's match."""
        fits = []
        for entry in entries:
            if regex_match := self._regex.fullmatch("/".join(entry.parts[-self._depth :])):
                fits.append((entry, int(regex_match["index"]), regex_match))
        if not fits:
            return
        if self._story_field == "index":
            numbers = {number for _, number, _ in fits}
            first = infer_first_index(numbers, len(prompts), fits[0][0], "{index0} or {index1}")
        else:
            first = int(self._story_field.removeprefix("index"))
        for entry, number, regex_match in fits:
            if 0 <= number - first < len(prompts):
                yield entry, prompts[number - first].id, regex_match


def _regex_of_piece(piece: str) -> str:
    """Translate one piece of a pattern into a regex: a `{field}`, stars, a run of punctuation, or one character."""
    if piece[1:-1] in _FIELD_REGEXES and piece[0] == "{":
        return _FIELD_REGEXES[piece[1:-1]]
    if piece[0] == "*":
        return "[^/\0]*?"
    return f"{_PUNCTUATION}+" if re.match(_PUNCTUATION, piece) else re.escape(piece)
