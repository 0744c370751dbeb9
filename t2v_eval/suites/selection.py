"""Chooses among a suite's stories."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from pydantic import ConfigDict, Field, ValidationError, field_validator

from t2v_eval.core import LEFT_OUT, Prompt, Record, Suite, digest
from t2v_eval.errors import InputError, unknown
from t2v_eval.utils import log


class SelectionOptions(TypedDict, total=False):
    """The arguments by which any function that reads stories chooses among them."""

    tags: str | Sequence[str]  # stories with any of these
    ids: str | Sequence[str]  # of stories, or of pairs of twins
    max_events: int | None  # that must happen
    sample: int | None
    sample_seed: int
    all: bool  # also the stories that a benchmark leaves out by default


class Selection(Record):
    """Which of a suite's stories are asked for. `SelectionOptions` describes the fields."""

    model_config = ConfigDict(extra="forbid")

    tags: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    max_events: int | None = Field(default=None, ge=1)
    sample: int | None = Field(default=None, ge=1)
    sample_seed: int = 0
    all: bool = False

    @field_validator("tags", "ids", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> list[str]:
        if value is None:
            return []
        if isinstance(value, Iterable) and not isinstance(value, str):
            return [str(member) for member in value]
        return [str(value)]

    @staticmethod
    def of(options: SelectionOptions) -> "Selection":
        """Build a selection from keyword arguments, with errors that name the command-line option."""
        if unexpected := options.keys() - Selection.model_fields.keys():
            raise TypeError(f"unexpected keyword argument {min(unexpected)!r}")
        try:
            return Selection.model_validate(options)
        except ValidationError as error:
            problem = error.errors()[0]
            option = str(problem["loc"][0]).replace("_", "-")
            raise InputError(f"--{option} {problem['input']!r}: {problem['msg'].lower()}.") from None

    @property
    def narrows(self) -> bool:
        """Whether any filter or sample is set."""
        return bool(self.tags or self.ids or self.max_events or self.sample)

    def __str__(self) -> str:
        """Return the selection as command-line options, with at most three ids."""
        ids = self.ids if len(self.ids) <= 3 else (*self.ids[:3], "...")
        given = {"tag": ",".join(self.tags), "ids": ",".join(ids)}
        numbers = {"max-events": self.max_events, "sample": self.sample, "sample-seed": self.sample_seed}
        return " ".join(f"--{option} {value}" for option, value in (given | numbers).items() if value)

    def check(self, prompts: Sequence[Prompt]) -> None:
        """Raise `InputError` for a tag or id that no story has, since the result would silently lack those."""
        known_tags, known_ids = _all_tags(prompts), _all_ids(prompts)
        normalised_tags = set(map(_normalised_tag, known_tags))
        for tag in _split_at_commas(self.tags, known_tags):
            if not known_tags:
                raise InputError("These stories have no tags. Leave out --tag.")
            if _normalised_tag(tag) not in normalised_tags:
                raise unknown("tag", tag, known_tags)
        for name in _split_at_commas(self.ids, known_ids):
            if name not in known_ids:
                raise unknown("story id", name, known_ids)

    def pick(self, prompts: Sequence[Prompt]) -> list[Prompt]:
        """Return the selected stories, in their order.

        One that is left out by default is included with `all`, by its id, or by the tag that says why it is left out.
        """
        tags = {_normalised_tag(tag) for tag in _split_at_commas(self.tags, _all_tags(prompts))}
        ids = set(_split_at_commas(self.ids, _all_ids(prompts)))
        left_out_tags = {tag for tag in tags if tag.startswith(LEFT_OUT)}
        selected = []
        for prompt in prompts:
            prompt_tags = set(map(_normalised_tag, prompt.tags))
            if tags and tags.isdisjoint(prompt_tags):
                continue
            if ids and ids.isdisjoint(_id_and_pair(prompt)):
                continue
            if prompt.left_out and not (self.all or ids or left_out_tags & prompt_tags):
                continue
            if self.max_events and len(prompt.required) > self.max_events:
                continue
            selected.append(prompt)
        return self._sample(selected, self.sample) if self.sample else selected

    def apply(self, suite: Suite) -> Suite:
        """Return the suite with the selected ids as `chosen`. It keeps the other stories, which a run may hold.

        Stories that exist only in told mode take part in the draw, so that a sample is the same in both modes.
        """
        suite_ids = {prompt.id for prompt in suite.prompts}
        drawn = self.pick([*suite.prompts, *(prompt for prompt in suite.told_only if prompt.id not in suite_ids)])
        chosen = [prompt for prompt in drawn if prompt.id in suite_ids]
        if self.sample and len(chosen) < len(drawn):
            log.info("Of the %d stories that are drawn in both modes, %d can be implied.", len(drawn), len(chosen))
        chosen_per_pair = Counter(prompt.twin.pair for prompt in chosen if prompt.twin and prompt.mode == "implied")
        if self.tags and (alone := sum(count == 1 for count in chosen_per_pair.values())):
            log.warning(
                "%d stories are chosen without their twins, and alone they can be passed by a stock ending. To rank "
                "on twin pairs, choose by a tag that both twins have, such as a family's.",
                alone,
            )
        if not chosen and self.narrows:
            raise InputError(f"No story of {suite.name} is chosen by {self}.")
        if not chosen:
            raise InputError(
                f"{suite.name} leaves out all its stories by default, as unfit for a video. Add --all to take them."
            )
        return suite.model_copy(update={"chosen": frozenset(prompt.id for prompt in chosen)})

    def _sample(self, prompts: Sequence[Prompt], count: int) -> list[Prompt]:
        """Draw `count` stories by a hash of their ids, whatever their order.

        Twins are drawn together, so there may be one fewer, or a pair where `count` is 1.
        """
        units = defaultdict(set)
        for prompt in prompts:
            units[prompt.twin.pair if prompt.twin else prompt.id].add(prompt.id)
        order = sorted(units, key=lambda name: digest(self.sample_seed, name))
        drawn: set[str] = set()
        for name in order:
            if len(drawn) + len(units[name]) <= count:
                drawn |= units[name]
        if order and not drawn:
            drawn = units[order[0]]
        return [prompt for prompt in prompts if prompt.id in drawn]


def _normalised_tag(tag: str) -> str:
    return tag.casefold().replace("_", "-")


def _id_and_pair(prompt: Prompt) -> list[str]:
    """Return the names by which `--ids` can select a story: its id and, for a twin, its pair's."""
    return [prompt.id, prompt.twin.pair] if prompt.twin else [prompt.id]


def _all_tags(prompts: Sequence[Prompt]) -> set[str]:
    return {tag for prompt in prompts for tag in prompt.tags}


def _all_ids(prompts: Sequence[Prompt]) -> set[str]:
    return {name for prompt in prompts for name in _id_and_pair(prompt)}


def _split_at_commas(given: Iterable[str], known: set[str]) -> list[str]:
    """Split each text into names at its commas, unless it is itself a known name."""
    names = []
    for text in given:
        if text in known:
            names.append(text)
        else:
            names.extend(name.strip() for name in text.split(","))
    return [name for name in names if name]
