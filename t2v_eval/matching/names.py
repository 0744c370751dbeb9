"""Which story and seed a video's name stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from t2v_eval.core import Prompt
from t2v_eval.errors import InputError
from t2v_eval.sources.storyeval import file_stem
from t2v_eval.suites.job_sheet import read_stamped, split_shot, stamp_of
from t2v_eval.utils.files import readable, slug
from t2v_eval.video.kinds import without_suffix

_NAMED_SEED = re.compile(r"(?:(.*?)[-_. ]+)?(?:seed|sample)[-_= ]?(\d+)", re.I)
_ANY_SEED = re.compile(r"(.+?)(?:[-_. ]+(?:seed|sample|s)[-_= ]?|[-_])(\d+)", re.I)
SPACING = re.compile(r'[\s_\\/:*?"<>|]')  # what a file's name may drop, or put for a space
_COPY = re.compile(r"(?: ?\(\d+\)|(?: -)? copy(?: \d+| \(\d+\))?)$", re.I)


def composed(name: str) -> str:
    """The name in Unicode NFC, since macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name)


def without_copy(name: str) -> str:
    return _COPY.sub("", name) or name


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
        self._exact_texts: defaultdict[str, list[Prompt]] = defaultdict(list)
        self._paths: defaultdict[tuple[str, ...], list[Prompt]] = defaultdict(list)  # by each ending of an id
        for prompt in prompts:
            self._slugs[slug(prompt.id)].append(prompt)
            self._ids[_loose(prompt.id)].append(prompt)
            for name in {_loose(prompt.text), _loose(file_stem(prompt.text))}:
                self._texts[name].append(prompt)
            self._exact_texts[composed(prompt.text)].append(prompt)
            parts = re.split(r"[/\\]", without_suffix(composed(prompt.id)))
            for start in range(len(parts)) if parts[1:] else ():
                self._paths[tuple(parts[start:])].append(prompt)

    @cached_property
    def _stamps(self) -> dict[str, Prompt]:
        return {stamp_of(prompt): prompt for prompt in self._exact.values()}

    @property
    def may_be_misread(self) -> bool:
        """Whether some id or prompt is a number, or another's with a number added, and so could pass for a seed."""
        keys = self._ids.keys() | self._texts.keys()
        return any(
            last.isdecimal() and (not stem or stem in keys) for stem, _, last in (key.rpartition(" ") for key in keys)
        )

    def is_story(self, name: str) -> bool:
        key = _loose(name)
        return name in self._exact or (name,) in self._paths or bool(key and (key in self._ids or key in self._texts))

    def of_path(self, path: Path, name: str) -> tuple[str, int | None, int] | None:
        """Where ids are paths: the story whose id ends most like this, its seed, and how many folders they share."""
        if not self._paths or name in self._exact:
            return None
        seeded = _ANY_SEED.fullmatch(name)
        stem, seed = (seeded[1], int(seeded[2])) if seeded and (name,) not in self._paths else (name, None)
        parts = (*(composed(readable(part)) for part in path.absolute().parent.parts), stem)
        for start in range(len(parts)):
            if found := self._paths.get(parts[start:]):
                return *_unique(((one, seed) for one in found), path, alike=False)[0], len(parts) - start - 1
        return None

    def of_file(self, path: Path, stem: str) -> list[tuple[str, int | None]]:
        """Stories and seeds for a file's name. An id may include the extension; Windows users may type a second."""
        names = dict.fromkeys((stem, stem + path.suffix, without_suffix(stem), split_shot(stem)[0]))
        return next(filter(None, (self.find(name, path) for name in names)), [])

    def find(self, name: str, path: Path) -> list[tuple[str, int | None]]:
        """The stories that `name` stands for, with the seed if it gives one. Several only if their text is the same."""
        name = composed(name)
        if exact := self._read_exactly(name, None):
            return exact
        if (ours := read_stamped(name)) and (alike := self._slugs.get(ours.slug)):
            stamped = [one for one in [self._stamps.get(ours.stamp)] if one and slug(one.id) == ours.slug]
            return _unique(((prompt, ours.seed) for prompt in stamped or alike), path, alike=False)
        if copy := _COPY.search(name):  # a second download: `take (2)` is neither a seed nor the story `take_2`
            return self.find(name[: copy.start()], path) or self._read(name, None, path)
        seeded = _ANY_SEED.fullmatch(name)
        if seeded and seeded[1] in self._exact_texts:
            return self._read_exactly(seeded[1], int(seeded[2]))
        readings = self._read(name, None, path)
        if seeded:
            others = self._read(seeded[1], int(seeded[2]), path)
            if readings and others:
                raise ambiguous(path, [readings[0][0], others[0][0]])
            return readings or others
        return readings

    def _read_exactly(self, name: str, seed: int | None) -> list[tuple[str, int | None]]:
        found = [self._exact[name]] if name in self._exact else self._exact_texts.get(name, [])
        return [(prompt.id, seed) for prompt in found]

    def _read(self, name: str, seed: int | None, path: Path) -> list[tuple[str, int | None]]:
        if exact := self._read_exactly(name, seed):
            return exact
        if not (key := _loose(name)):
            return []
        by_text = self._texts.get(key, [])
        found = {prompt.id: prompt for prompt in (*self._ids.get(key, ()), *by_text)}
        spelled = [one for one in by_text if _is_spelled(name, one.text)]
        return _unique(((prompt, seed) for prompt in spelled or found.values()), path, alike=bool(by_text))


def _is_spelled(name: str, text: str) -> bool:
    """Whether the name is the text with its case and signs, but for what a file's name cannot hold."""
    return SPACING.sub("", name).rstrip(".") == SPACING.sub("", composed(text)).rstrip(".")


def _unique(readings: Iterable[tuple[Prompt, int | None]], path: Path, alike: bool) -> list[tuple[str, int | None]]:
    found = list(readings)
    if len({prompt.text if alike else prompt.id for prompt, _ in found}) > 1:
        raise ambiguous(path, [prompt.id for prompt, _ in found])
    return [(prompt.id, seed) for prompt, seed in found]


def ambiguous(path: Path, ids: list[str]) -> InputError:
    return InputError(
        f"{path} could belong to {ids[0]!r} or to {ids[1]!r}. Name it by its id, or use --map or, if the files are "
        "numbered, --match index."
    )
