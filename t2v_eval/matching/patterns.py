"""Reads names by the user's own pattern, such as `{model}_{id}_{seed}`."""

import re
from collections.abc import Iterator, Sequence

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError, unknown
from t2v_eval.matching.listing import ListedVideo
from t2v_eval.matching.mentions import Mentions
from t2v_eval.matching.name_pattern import hits_of
from t2v_eval.matching.names import ambiguous, composed
from t2v_eval.matching.numbers import TOKEN, Match, token_value
from t2v_eval.matching.positions import first_number
from t2v_eval.utils.files import readable
from t2v_eval.video.kinds import without_suffix

_STORY = ("id", "prompt", "index", "index0", "index1")
_MARKS = r"(?:[^\w/\x00]|_)"
_HOLE = "\0"  # stands for the id or prompt, once that has been found
_FIELDS = {"seed": f"(?P<seed>{TOKEN})", "model": "(?P<model>[^/\0]+?)", "id": _HOLE}
_FIELDS |= {"prompt": f"{_MARKS}*{_HOLE}{_MARKS}*"} | dict.fromkeys(_STORY[2:], r"(?<!\d)(?P<index>\d+)(?!\d)")
_MOST_STARS = 8


class Pattern:
    """It is held against the end of a video's path. Case, the extension and the kind of punctuation are ignored."""

    def __init__(self, text: str) -> None:
        self._text = text = without_suffix(composed(readable(text)).replace("\\", "/"))
        fields = re.findall(r"\{([^{}]*)\}", text)
        for name in set(fields) - _FIELDS.keys():
            raise unknown("field of --match", name, _FIELDS)
        if len(stories := [name for name in fields if name in _STORY]) != 1 or len(set(fields)) < len(fields):
            raise InputError(
                f"--match {text!r} must hold one of {{id}}, {{prompt}} and {{index}}, and may hold {{seed}} and "
                "{model} once. Put * for the rest."
            )
        if text.count("*") > _MOST_STARS:
            raise InputError(f"--match {text!r} has more than {_MOST_STARS} stars. Let one stand for several numbers.")
        self.story, self._depth = stories[0], text.count("/") + 1
        self._regex = re.compile(
            "".join(map(_regex, re.findall(rf"\{{\w+\}}|\*+|(?:(?![*{{]){_MARKS})+|.", text))), re.I
        )

    def matches(self, entries: Sequence[ListedVideo], prompts: Sequence[Prompt], mentions: Mentions) -> Iterator[Match]:
        read = self._by_index(entries, prompts) if self.story.startswith("index") else self._by_name(entries, mentions)
        for entry, story, found in read:
            fields = found.groupdict()
            folders = (*entry.parts[: -self._depth], *([fields["model"]] if "model" in fields else ()))
            seed = token_value(fields["seed"]) if "seed" in fields else None
            yield Match(entry, story, seed, folders, self._text, by_position_alone="index" in fields)

    def _by_name(
        self, entries: Sequence[ListedVideo], mentions: Mentions
    ) -> Iterator[tuple[ListedVideo, str, re.Match[str]]]:
        for entry in entries:
            fits = []
            for hit in (hit for hit in hits_of(entry, mentions) if hit.mention.kind == self.story):
                parts = (*hit.scope, _HOLE.join(hit.around), *hit.parts[hit.depth + 1 :])
                if found := self._regex.fullmatch("/".join(parts[-self._depth :])):
                    fits.append((hit.mention, found))
            if fits:
                mention, found = max(fits, key=lambda fit: fit[0].end - fit[0].start)
                others = (
                    one.stories[0] for one, _ in fits if one.start != mention.start and one.stories != mention.stories
                )
                if rival := mention.rival or next(others, None):
                    raise ambiguous(entry.path, [mention.stories[0], rival])
                yield from ((entry, story, found) for story in mention.stories)

    def _by_index(
        self, entries: Sequence[ListedVideo], prompts: Sequence[Prompt]
    ) -> Iterator[tuple[ListedVideo, str, re.Match[str]]]:
        named = ((entry, self._regex.fullmatch("/".join(entry.parts[-self._depth :]))) for entry in entries)
        if not (rows := [(entry, int(found["index"]), found) for entry, found in named if found]):
            return
        said, numbers = self.story.removeprefix("index"), {number for _, number, _ in rows}
        first = int(said) if said else first_number(numbers, len(prompts), rows[0][0], "{index0} or {index1}")
        yield from ((entry, prompts[n - first].id, found) for entry, n, found in rows if 0 <= n - first < len(prompts))


def _regex(piece: str) -> str:
    if piece[1:-1] in _FIELDS and piece[0] == "{":
        return _FIELDS[piece[1:-1]]
    if piece[0] == "*":
        return "[^/\0]*?"
    return f"{_MARKS}+" if re.match(_MARKS, piece) else re.escape(piece)
