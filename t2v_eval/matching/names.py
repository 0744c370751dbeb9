"""Looks up the story and seed that a video's name stands for, where the name is of a usual form."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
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


def to_nfc(name: str) -> str:
    """Return a name in Unicode NFC, since macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name)


def without_copy_mark(name: str) -> str:
    """Remove the ending that marks a second copy of a file, such as ` (2)` or ` copy`."""
    return _COPY.sub("", name) or name


def split_seed(name: str) -> tuple[str, int | None]:
    """Split off a named seed: `clip_seed3` gives ("clip", 3), `seed-3` gives ("", 3), and `clip` ("clip", None)."""
    parts = _NAMED_SEED.fullmatch(name)
    return (parts[1] or "", int(parts[2])) if parts else (name, None)


def _loose_key(name: str) -> str:
    """Return a name without what saving a file may change: case, punctuation, and a number's leading zeros."""
    if not name.isascii():
        name = "".join(" " if unicodedata.category(char)[0] in "PSZC" else char for char in name)
    words = " ".join(re.sub(r"[^0-9a-z\x80-\U0010ffff]+", " ", to_nfc(name).casefold()).split())
    return (words.lstrip("0") or "0") if words.isdecimal() else words


class Names:
    """An index of a suite's stories by every name that their videos may have: id, prompt, path or job sheet name."""

    def __init__(self, prompts: Sequence[Prompt]) -> None:
        self._by_id = {to_nfc(prompt.id): prompt for prompt in prompts}
        self._by_slug: defaultdict[str, list[Prompt]] = defaultdict(list)
        self._by_loose_id: defaultdict[str, list[Prompt]] = defaultdict(list)
        self._by_loose_text: defaultdict[str, list[Prompt]] = defaultdict(list)
        self._by_text: defaultdict[str, list[Prompt]] = defaultdict(list)
        self._by_id_ending: defaultdict[tuple[str, ...], list[Prompt]] = defaultdict(list)  # of ids that are paths
        for prompt in prompts:
            self._by_slug[slug(prompt.id)].append(prompt)
            self._by_loose_id[_loose_key(prompt.id)].append(prompt)
            for name in {_loose_key(prompt.text), _loose_key(file_stem(prompt.text))}:
                self._by_loose_text[name].append(prompt)
            self._by_text[to_nfc(prompt.text)].append(prompt)
            parts = re.split(r"[/\\]", without_suffix(to_nfc(prompt.id)))
            if len(parts) > 1:
                for start in range(len(parts)):
                    self._by_id_ending[tuple(parts[start:])].append(prompt)

    @cached_property
    def _by_stamp(self) -> dict[str, Prompt]:
        return {stamp_of(prompt): prompt for prompt in self._by_id.values()}

    @property
    def may_be_misread(self) -> bool:
        """Whether some id or prompt is a number, or another's with a number added, and so could pass for a seed."""
        keys = self._by_loose_id.keys() | self._by_loose_text.keys()
        for key in keys:
            stem, _, last_word = key.rpartition(" ")
            if last_word.isdecimal() and (not stem or stem in keys):
                return True
        return False

    def is_story(self, name: str) -> bool:
        """Whether a name is a story's id or prompt with nothing added."""
        key = _loose_key(name)
        return (
            name in self._by_id
            or (name,) in self._by_id_ending
            or bool(key and (key in self._by_loose_id or key in self._by_loose_text))
        )

    def of_path(self, path: Path, name: str) -> tuple[str, int | None, int] | None:
        """For ids that are paths, find the story whose id shares the longest ending with this video's path.

        Returns its id, the seed, and how many folders the two share; or None.
        """
        if not self._by_id_ending or name in self._by_id:
            return None
        seeded = _ANY_SEED.fullmatch(name)
        stem, seed = (seeded[1], int(seeded[2])) if seeded and (name,) not in self._by_id_ending else (name, None)
        parts = (*(to_nfc(readable(part)) for part in path.absolute().parent.parts), stem)
        for start in range(len(parts)):
            if prompts := self._by_id_ending.get(parts[start:]):
                story, _ = _require_one_story(prompts, seed, path, compare_texts=False)[0]
                return story, seed, len(parts) - start - 1
        return None

    def of_file(self, path: Path, stem: str) -> list[tuple[str, int | None]]:
        """Return the story ids and seed for a file's name, also trying it with its extension and without its shot."""
        # An id may include the extension, and Windows users may type a second one.
        for name in dict.fromkeys((stem, stem + path.suffix, without_suffix(stem), split_shot(stem)[0])):
            if stories := self.find(name, path):
                return stories
        return []

    def find(self, name: str, path: Path) -> list[tuple[str, int | None]]:
        """Return the id of each story that `name` stands for, with the seed if it gives one.

        There are several only if their prompts are the same. Otherwise that raises an `InputError` about `path`.
        """
        name = to_nfc(name)
        if exact := self._look_up_exactly(name, None):
            return exact
        stamped = read_stamped(name)
        if stamped and (candidates := self._by_slug.get(stamped.slug)):
            prompt = self._by_stamp.get(stamped.stamp)
            if prompt and slug(prompt.id) == stamped.slug:
                candidates = [prompt]
            return _require_one_story(candidates, stamped.seed, path, compare_texts=False)
        if copy := _COPY.search(name):  # a second download: `take (2)` is neither a seed nor the story `take_2`
            return self.find(name[: copy.start()], path) or self._look_up_loosely(name, None, path)
        seeded = _ANY_SEED.fullmatch(name)
        if seeded and seeded[1] in self._by_text:
            return self._look_up_exactly(seeded[1], int(seeded[2]))
        by_whole_name = self._look_up_loosely(name, None, path)
        by_stem = self._look_up_loosely(seeded[1], int(seeded[2]), path) if seeded else []
        if by_whole_name and by_stem:
            raise ambiguity_error(path, [by_whole_name[0][0], by_stem[0][0]])
        return by_whole_name or by_stem

    def _look_up_exactly(self, name: str, seed: int | None) -> list[tuple[str, int | None]]:
        """Return the story with exactly this id, or else those with exactly this prompt, each paired with `seed`."""
        prompts = [self._by_id[name]] if name in self._by_id else self._by_text.get(name, [])
        return [(prompt.id, seed) for prompt in prompts]

    def _look_up_loosely(self, name: str, seed: int | None, path: Path) -> list[tuple[str, int | None]]:
        """Like `_look_up_exactly`, but fall back on ignoring case and punctuation. Raises if that is ambiguous."""
        if exact := self._look_up_exactly(name, seed):
            return exact
        if not (key := _loose_key(name)):
            return []
        by_text = self._by_loose_text.get(key, [])
        candidates = {prompt.id: prompt for prompt in (*self._by_loose_id.get(key, ()), *by_text)}
        spelled = [prompt for prompt in by_text if _spells_text(name, prompt.text)]
        return _require_one_story(spelled or list(candidates.values()), seed, path, compare_texts=bool(by_text))


def _spells_text(name: str, text: str) -> bool:
    """Whether a name is this text with the same case and punctuation, apart from what file names cannot hold."""
    return SPACING.sub("", name).rstrip(".") == SPACING.sub("", to_nfc(text)).rstrip(".")


def _require_one_story(
    prompts: Sequence[Prompt], seed: int | None, path: Path, compare_texts: bool
) -> list[tuple[str, int | None]]:
    """Pair each prompt's id with `seed`. Raises if they differ in id or, with `compare_texts`, in text."""
    if len({prompt.text if compare_texts else prompt.id for prompt in prompts}) > 1:
        raise ambiguity_error(path, [prompt.id for prompt in prompts])
    return [(prompt.id, seed) for prompt in prompts]


def ambiguity_error(path: Path, ids: list[str]) -> InputError:
    """Return the error for a video that could belong to either of the first two stories."""
    return InputError(
        f"{path} could belong to {ids[0]!r} or to {ids[1]!r}. Name it by its id, or use --map or, if the files are "
        "numbered, --match index."
    )
