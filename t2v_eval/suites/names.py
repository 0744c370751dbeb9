"""Which story and seed a video's name stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.sources.storyeval import file_stem
from t2v_eval.suites.job_sheet import read_stamped, split_shot, stamp_of
from t2v_eval.utils.files import slug
from t2v_eval.video.kinds import without_suffix

_NAMED_SEED = re.compile(r"(?:(.*?)[-_. ]+)?(?:seed|sample)[-_= ]?(\d+)", re.I)
_ANY_SEED = re.compile(r"(.+?)(?:[-_. ]+(?:seed|sample|s)[-_= ]?|[-_])(\d+)", re.I)
_COPY = re.compile(r"(?: ?\(\d+\)|(?: -)? copy(?: \d+| \(\d+\))?)$", re.I)


def composed(name: str) -> str:
    """The name in Unicode NFC, since macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name)


def split_seed(name: str) -> tuple[str, int | None]:
    """A name's stem and seed: `clip_seed3` is ("clip", 3), `seed-3` is ("", 3), and `clip` is ("clip", None)."""
    parts = _NAMED_SEED.fullmatch(name)
    return (parts[1] or "", int(parts[2])) if parts else (name, None)


def _loose(name: str) -> str:
    """The name without what saving a file may change: case, punctuation, and a number's leading zeros."""
    kept = (
        "".join(" " if unicodedata.category(mark)[0] in "PSZC" else mark for mark in name)
        if not name.isascii()
        else name
    )
    words = " ".join(re.sub(r"[^0-9a-z\x80-\U0010ffff]+", " ", composed(kept).casefold()).split())
    return (words.lstrip("0") or "0") if words.isdecimal() else words


class Names:
    """Every name that a suite's videos may go by."""

    def __init__(self, prompts: Sequence[Prompt]) -> None:
        self._exact = {composed(prompt.id): prompt for prompt in prompts}
        self._slugs: defaultdict[str, list[Prompt]] = defaultdict(list)
        self._ids: defaultdict[str, list[Prompt]] = defaultdict(list)
        self._texts: defaultdict[str, list[Prompt]] = defaultdict(list)
        for prompt in prompts:
            self._slugs[slug(prompt.id)].append(prompt)
            self._ids[_loose(prompt.id)].append(prompt)
            for name in {_loose(prompt.text), _loose(file_stem(prompt.text))}:
                self._texts[name].append(prompt)

    def of_file(self, path: Path) -> list[tuple[str, int | None]]:
        """Stories and seeds for a file's name. An id may include the extension; Windows users may type a second."""
        stem = without_suffix(path.name)
        names = dict.fromkeys((stem, path.name, without_suffix(stem), split_shot(stem)[0]))
        return next(filter(None, (self.find(name, path) for name in names)), [])

    def find(self, name: str, path: Path) -> list[tuple[str, int | None]]:
        """The stories that `name` stands for, with the seed if it gives one. Several only if their text is the same."""
        name = composed(name)
        if name in self._exact:
            return [(self._exact[name].id, None)]
        if (ours := read_stamped(name)) and (alike := self._slugs.get(ours.slug)):
            stamped = [prompt for prompt in alike if stamp_of(prompt) == ours.stamp]
            return _unique(((prompt, ours.seed) for prompt in stamped or alike), path, alike=False)
        if copy := _COPY.search(name):  # a second download: `take (2)` is neither a seed nor the story `take_2`
            return self.find(name[: copy.start()], path) or self._read(name, None, path)
        readings = self._read(name, None, path)
        if seeded := _ANY_SEED.fullmatch(name):
            others = self._read(seeded[1], int(seeded[2]), path)
            if readings and others:
                raise ambiguous(path, [readings[0][0], others[0][0]])
            return readings or others
        return readings

    def _read(self, name: str, seed: int | None, path: Path) -> list[tuple[str, int | None]]:
        if name in self._exact:
            return [(self._exact[name].id, seed)]
        if not (key := _loose(name)):
            return []
        by_text = self._texts.get(key, [])
        found = {prompt.id: prompt for prompt in (*self._ids.get(key, ()), *by_text)}
        return _unique(((prompt, seed) for prompt in found.values()), path, alike=bool(by_text))


def _unique(readings: Iterable[tuple[Prompt, int | None]], path: Path, alike: bool) -> list[tuple[str, int | None]]:
    found = list(readings)
    if len({prompt.text if alike else prompt.id for prompt, _ in found}) > 1:
        raise ambiguous(path, [prompt.id for prompt, _ in found])
    return [(prompt.id, seed) for prompt, seed in found]


def ambiguous(path: Path, ids: list[str]) -> InputError:
    return InputError(f"{path} could belong to {ids[0]!r} or to {ids[1]!r}. Name it by its id, or use --map.")
